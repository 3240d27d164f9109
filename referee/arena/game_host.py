"""Builds and starts a game that is not built in, to describe it or to play it."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from referee.arena.event_loop import EventLoop
from referee.arena.game_process import GameProcess, ProcessEngine
from referee.arena.job import LaunchOptions, MatchJob
from referee.bots.cache import scratch_folder, without_cache
from referee.bots.errors import BuildError, GameBuildError, with_output
from referee.bots.game_files import game_manifest, prepare_game
from referee.bots.game_manifest import GAME_FILE, GameManifest, read_declaration
from referee.bots.manifest import PYTHON
from referee.bots.names import built_in_game
from referee.bots.process import sandbox_advice, spawn
from referee.bots.program import Program
from referee.errors import InputError, MachineError
from referee.games import GAMES, openspiel
from referee.games.loader import installed_class
from referee.loaders.inspect_class import ANSWER_FILE, QUESTION_FILE, ClassAnswer, ClassQuestion
from referee.loaders.run_python import installed_command
from referee.match.engine import Engine, PythonEngine
from referee.rules import Game
from referee.rules.options import OptionValue
from referee.rules.spec import GameSource, GameSpec, ScoreRange, Scoring
from referee.text import MIB, printable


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


LOAD_SECONDS = 20

_ANSWER_LIMIT = MIB


class FoundGame(NamedTuple):
    declaration: GameSpec  # with a source, unless the game is built in
    check_options: Callable[[int, Mapping[str, OptionValue]], object] = lambda *_: None
    """Raises `InputError` if the game's own code refuses these players and options."""
    score_range: Callable[[int, Mapping[str, OptionValue]], ScoreRange | None] = lambda *_: None
    """For these players and options, where the declaration has none for all of them."""
    scoring: Callable[[int, Mapping[str, OptionValue]], Scoring | None] = lambda *_: None
    """For these players and options, where that may differ from the declaration's."""
    is_solo: Callable[[int, Mapping[str, OptionValue]], bool] = lambda *_: False
    """Whether these options leave room for one seat only, if asked for these players."""

    @classmethod
    def of_class(cls, game: type[Game], declaration: GameSpec | None = None) -> "FoundGame":
        found = cls(declaration or game.declaration(), game.settle_options)
        if game.name.startswith(openspiel.PREFIX):
            hooks = ("score_range", "scoring", "is_solo")
            return found._replace(**{hook: getattr(game, f"{hook}_with") for hook in hooks})
        return found


def read_game(digest: str, place: Path, build: Callable[[], Program]) -> FoundGame:
    """Of a snapshot, which is built only if it must be asked. Errors speak of `place`."""
    manifest = game_manifest(digest)
    beside = place if place.is_dir() else place.parent

    def ask(players: int = 0, options: Mapping[str, OptionValue] | None = None) -> ClassAnswer:
        question = ClassQuestion(manifest.python, players, dict(options or {}))
        try:
            answer = _ask(program := build(), question)
        except BuildError as error:
            raise InputError(f"{place}: the game cannot be loaded. {error}") from None
        if problem := without_cache(answer.problem):
            if problem.startswith(manifest.python):
                problem = f"{beside / manifest.python}{problem.removeprefix(manifest.python)}"
            raise InputError(printable(problem + sandbox_advice(program.sandbox, answer.problem)))
        return answer

    answer = ClassAnswer(manifest.declaration) if manifest.declaration else ask()
    assert answer.declaration
    _check_declared(answer.declaration, manifest, place)
    source = GameSource(manifest.kind, digest)
    declaration = msgspec.structs.replace(answer.declaration, source=source)
    return FoundGame(declaration, ask) if answer.checks_options else FoundGame(declaration)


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


def _ask(program: Program, question: ClassQuestion) -> ClassAnswer:
    with scratch_folder() as exchange:
        (exchange / QUESTION_FILE).write_bytes(msgspec.json.encode(question))
        words = [PYTHON, "-P", "-B", "-m", "referee.loaders.inspect_class", str(exchange)]
        failure, output = program.run(words, LOAD_SECONDS, writable=exchange)
        if not failure and (answer := _read_answer(exchange / ANSWER_FILE)):
            return answer
    raise BuildError(
        with_output(
            f"Running {question.file} gave no game: {failure or 'it ended early'}. Outside its "
            "class, the file should only import and define things."
            + sandbox_advice(program.sandbox, f"{failure} {output}"),
            output,
        )
    )


def _read_answer(path: Path) -> ClassAnswer | None:
    """The game's code could have put anything there, such as a link or a pipe."""
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > _ANSWER_LIMIT:
            return ClassAnswer(problem="the game's rules and options are over the limit of 1 MiB.")
        answer = msgspec.json.decode(path.read_bytes(), type=ClassAnswer)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    return answer if answer.declaration or answer.problem else None
