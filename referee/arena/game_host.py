"""Builds and starts a game that is not built in, to ask what it is or to play it."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from referee.arena.event_loop import EventLoop
from referee.arena.game_process import GameProcess, ProcessEngine
from referee.arena.job import LaunchOptions
from referee.bots.errors import BuildError, GameBuildError
from referee.bots.game_files import game_manifest, prepare_game
from referee.bots.game_manifest import GameManifest, read_declaration
from referee.bots.game_server import installed_command
from referee.bots.process.start import spawn
from referee.bots.program import Program
from referee.errors import InputError, MachineError
from referee.games import GAMES
from referee.games.loader import GAME_FILE, built_in_game, installed_class
from referee.match.engine import Engine, PythonEngine
from referee.match.wire.game_program import Description, describe
from referee.rules import Game
from referee.rules.game import GameError
from referee.rules.spec import GameSource, GameSpec, OptionValue
from referee.text import printable

LOAD_SECONDS = 20

_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}


class GameHost:
    """Keeps the process of the game that was played last."""

    def __init__(
        self,
        launching: LaunchOptions,
        loop: EventLoop,
        env: Mapping[str, str] = {},
        echo: Callable[[str], object] | None = None,
    ) -> None:
        self._launching, self._loop = launching, loop
        self._env, self._echo = {**_ENVIRONMENT, **env}, echo
        self._engine: ProcessEngine | None = None
        self._program: Program | None = None

    def engine_for(self, spec: GameSpec) -> Engine:
        if spec.is_outside:
            raise InputError(
                f"{spec.name} has an outside referee, which plays whole matches by itself. "
                "Its moves cannot be made or checked one at a time."
            )
        if not self._engine or self._engine.declaration != spec:
            self.close()
            if spec.archive:
                self._program = build_game(spec, self._launching)
                launch = partial(self._launch, spec)
            else:
                launch = partial(self._launch_installed, spec, installed_class(spec))
            self._engine = ProcessEngine(spec, launch)
        return self._engine

    def discard(self) -> bool:
        """After an error. False if the cache has lost some of the game, which may be the cause."""
        is_whole = not self._program or self._program.is_whole()
        self.close()
        return is_whole

    def close(self) -> None:
        engine, self._engine, self._program = self._engine, None, None
        if engine:
            engine.close()

    def _launch(self, spec: GameSpec) -> GameProcess:
        program = self._program = build_game(spec, self._launching)  # again, if the cache lost it
        command = program.command if spec.source and spec.source.kind == "program" else ""
        process = program.start(self._env)
        return GameProcess(spec.name, process, program.sandbox, command, self._loop, self._echo)

    def _launch_installed(self, spec: GameSpec, rules: type[Game]) -> GameProcess:
        sandbox = self._launching.sandbox if self._launching.sandbox_game else None
        package = sys.modules[rules.__module__.partition(".")[0]]
        file = Path(package.__file__ or next(iter(package.__path__)))
        home = file.parents[1] if file.name == "__init__.py" else file.parent
        process = spawn(
            installed_command(spec),
            cwd=Path(sys.prefix),
            env={**({} if sandbox else os.environ), **self._env},
            sandbox=sandbox,
            readable=[] if rules.__module__.startswith("referee.") else [home],
        )
        return GameProcess(spec.name, process, sandbox, "", self._loop, self._echo)


@contextmanager
def open_engine(
    spec: GameSpec,
    launching: LaunchOptions,
    env: Mapping[str, str] = {},
    echo: Callable[[str], object] | None = None,
) -> Iterator[Engine]:
    """For use outside an arena. A game that is not built in gets a process, and the usual limits.

    Its files must be in the cache, and `env` is added to its environment. `echo` is given what it
    prints, made safe for a terminal. Raises `GameBuildError`, and the engine `GameError`.
    """
    if not spec.source:
        yield PythonEngine(GAMES[spec.name])
        return
    with closing(EventLoop()) as loop, closing(GameHost(launching, loop, env, echo)) as host:
        yield host.engine_for(spec)


def build_game(spec: GameSpec, launching: LaunchOptions) -> Program:
    assert spec.source
    sandbox = launching.sandbox if launching.sandbox_game else None
    try:
        digest = spec.source.digest
        return prepare_game(digest, sandbox=sandbox, wheelhouse=launching.wheelhouse_path)
    except BuildError as error:
        if error.missing_tool:
            raise MachineError(f"This machine cannot run {spec.name}. {error}") from None
        raise GameBuildError(f"The game {spec.name} cannot be built. {error}") from None


class FoundGame(NamedTuple):
    declaration: GameSpec  # with a source, unless the game is built in
    spec_with: Callable[[int | None, Mapping[str, OptionValue]], GameSpec]
    """As `Game.spec_with`, wherever the game's code runs."""


def read_game(digest: str, place: Path, build: Callable[[], Program]) -> FoundGame:
    """Of a snapshot, which is built only if it must be asked. Errors speak of `place`."""
    manifest = game_manifest(digest)

    @cache
    def ask(players: int | None, *options: tuple[str, OptionValue]) -> Description:
        try:
            return _describe(build(), manifest, place, players, dict(options))
        except BuildError as error:
            raise InputError(f"{place}: the game cannot be loaded. {error}") from None

    def spec_with(players: int | None, options: Mapping[str, OptionValue]) -> GameSpec:
        if players and answer.checks_options:
            ask(players, *options.items())
        return spec

    answer = Description(manifest.declaration) if manifest.declaration else ask(None)
    assert answer.game
    _check_declared(answer.game, manifest, place)
    spec = replace(
        answer.game,
        source=GameSource(manifest.kind, digest),
        simultaneous=answer.game.simultaneous or answer.game.race,
        bots=answer.game.bots if manifest.python else (),  # which are Python's functions
    )
    return FoundGame(spec, spec_with)


def _describe(
    program: Program,
    manifest: GameManifest,
    place: Path,
    players: int | None,
    options: Mapping[str, OptionValue],
) -> Description:
    """Raises `InputError` for an error that it answers with, and `BuildError` for no answer."""
    file, command = manifest.python, "" if manifest.python else program.command
    with ExitStack() as stack:
        loop = stack.enter_context(closing(EventLoop()))
        game = GameProcess("", program.start(_ENVIRONMENT), program.sandbox, command, loop)
        stack.callback(game.close)
        try:
            answer = describe(partial(game.send, seconds=LOAD_SECONDS), players, options)
        except GameError as error:
            problem = game.explain(error.problem)
            advice = (
                f"Outside its class, {file} should only import and define things."
                if file
                else f'Declare it in {GAME_FILE}, with a line such as name = "nim".'
            )
            message = f"Asked to describe itself, {problem.message}\n{advice}\n{problem.trace}"
            raise BuildError(message.rstrip()) from None
        if not answer.error:
            return answer
        problem = game.explain(answer.error)
    message = f"{problem.place}: {problem.message}" if problem.place else problem.message
    if file and message.startswith(file):  # as the user would find it
        message = f"{(place if place.is_dir() else place.parent) / file}{message[len(file) :]}"
    raise InputError(printable(message))


def _check_declared(game: GameSpec, manifest: GameManifest, place: Path) -> None:
    name = game.name
    if built_in_game(name):
        raise InputError(f"{place}: {name} is a built-in game. Choose a name such as my-{name}.")
    if ":" in name:
        raise InputError(f"{place}: a colon marks a library's games. Take it out of the name.")
    stated = read_declaration({"name": name, **manifest.stated}, f"{place}/{GAME_FILE}")
    for key in manifest.stated:
        if getattr(stated, key) != getattr(game, key):
            raise InputError(
                f"{place}: {GAME_FILE} and the class in {manifest.python} differ on {key}. Remove "
                f"it from {GAME_FILE}."
            )
