"""From a game's declaration to an engine that runs its rules."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from referee.arena.event_loop import EventLoop
from referee.arena.game.errors import GameBuildError
from referee.arena.game.process import GameProcess
from referee.arena.game.program import ProcessEngine
from referee.arena.job import LaunchOptions, MatchJob
from referee.bots.errors import BuildError
from referee.bots.process import spawn
from referee.bots.program import Program
from referee.errors import InputError, MachineError
from referee.games import GAMES
from referee.loaders.classes import installed_class
from referee.loaders.files import prepare_game
from referee.loaders.run_python import installed_command
from referee.match.engine import Engine, PythonEngine
from referee.rules import Game
from referee.rules.spec import GameSource, GameSpec


@contextmanager
def open_engine(
    declaration: GameSpec,
    launching: LaunchOptions,
    env: Mapping[str, str] | None = None,
    echo: Callable[[str], object] | None = None,
) -> Iterator[Engine]:
    """For use outside an arena. A game that is not built in gets a process, and the usual limits.

    Its files must be in the cache, and `env` is added to its environment. `echo` is given what it
    prints, made safe for a terminal. Raises `GameBuildError`, and the engine `GameError`.
    """
    if not declaration.source:
        yield PythonEngine(GAMES[declaration.name])
        return
    with closing(EventLoop()) as loop, closing(GameHost(launching, loop)) as host:
        host.env.update(env or {})
        host.echo = echo
        yield host.load(declaration)


def build_game(declaration: GameSpec, launching: LaunchOptions) -> Program:
    assert declaration.source
    sandbox = launching.sandbox if launching.sandbox_game else None
    try:
        digest = declaration.source.digest
        return prepare_game(digest, sandbox=sandbox, wheelhouse=launching.wheelhouse_path)
    except BuildError as error:
        if error.missing_tool:
            raise MachineError(f"This machine cannot run {declaration.name}. {error}") from None
        raise GameBuildError(f"The game {declaration.name} cannot be built. {error}") from None


class GameHost:
    """Keeps the engine of the game that was played last."""

    def __init__(self, launching: LaunchOptions, loop: EventLoop) -> None:
        self.env = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
        self.echo: Callable[[str], object] | None = None
        self._launching, self._loop = launching, loop
        self._kept: tuple[GameSpec, Engine] | None = None
        self._program: Program | None = None

    def engine_for(self, job: MatchJob) -> Engine | None:
        """None for a built-in game."""
        if not (declaration := job.setting.declaration):
            return None
        return self.load(declaration)

    def load(self, declaration: GameSpec) -> Engine:
        source = declaration.source
        assert source, "a loader has stamped each game that is not built in"
        if declaration.is_outside:
            raise InputError(
                f"{declaration.name} has an outside referee, which plays whole matches by itself. "
                "Its moves cannot be made or checked one at a time."
            )
        if not (self._kept and self._kept[0] == declaration):
            self.close()
            self._kept = declaration, self._open(declaration, source)
        return self._kept[1]

    def discard(self) -> bool:
        """After an error. False if the cache has lost some of the game, which may be the cause."""
        is_whole = not self._program or self._program.is_whole()
        self.close()
        return is_whole

    def close(self) -> None:
        kept, self._kept, self._program = self._kept, None, None
        if kept and isinstance(kept[1], ProcessEngine):
            kept[1].close()

    def _open(self, declaration: GameSpec, source: GameSource) -> Engine:
        if not declaration.archive:
            rules = installed_class(declaration)
            return ProcessEngine(declaration, lambda: self._launch_installed(declaration, rules))
        program = self._program = build_game(declaration, self._launching)
        command = "" if source.kind == "python" else program.command
        return ProcessEngine(declaration, lambda: self._launch(declaration, command))

    def _launch(self, declaration: GameSpec, command: str) -> GameProcess:
        self._program = build_game(declaration, self._launching)  # again, if the cache has lost it
        process = self._program.start(self.env)
        return GameProcess(
            declaration.name, process, self._program.sandbox, command, self._loop, self.echo
        )

    def _launch_installed(self, declaration: GameSpec, rules: type[Game]) -> GameProcess:
        sandbox = self._launching.sandbox if self._launching.sandbox_game else None
        package = sys.modules[rules.__module__.partition(".")[0]]
        file = Path(package.__file__ or next(iter(package.__path__)))
        home = file.parents[1] if file.name == "__init__.py" else file.parent
        process = spawn(
            installed_command(declaration),
            cwd=Path(sys.prefix),
            env={**({} if sandbox else os.environ), **self.env},
            sandbox=sandbox,
            readable=[] if rules.__module__.startswith("referee.") else [home],
        )
        return GameProcess(declaration.name, process, sandbox, "", self._loop, self.echo)
