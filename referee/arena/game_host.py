"""Runs a game that is not built in as a process, to ask what it is or to play it."""

import codecs
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from referee.arena.event_loop import DescriptorSet, EventLoop
from referee.arena.job import LaunchOptions, as_authored
from referee.arena.pipes import EXIT_SECONDS, BotLog, WatchedProcess
from referee.arena.think_time import backstop_ms
from referee.bots.errors import BuildError, GameBuildError
from referee.bots.game_files import GameManifest, game_manifest, prepare_game, read_declaration
from referee.bots.game_server import installed_command
from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import sandbox_advice, spawn
from referee.bots.process.supervised import Supervised
from referee.bots.program import Program
from referee.errors import InputError, MachineError
from referee.games.chess.game import Chess
from referee.games.loader import GAME_FILE, built_in_game, installed_class
from referee.games.registry import GAMES
from referee.match.engine import Engine, PythonEngine, place_in
from referee.match.tick_update import RefusedMove, SeatMove, TickUpdate
from referee.match.wire.game_program import (
    ANSWER_LIMIT,
    ANSWER_SECONDS,
    Description,
    ProgramEngine,
    describe,
)
from referee.rules.game import Game, GameError, GameProblem
from referee.rules.spec import GameSource, GameSpec, OptionValue
from referee.text import MIB, printable

LOAD_SECONDS = 20

_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
_NS = 1_000_000_000
_UNMETERED_NS = 20_000_000  # most answers come sooner, and then cost no reading of the meter
_FRAME = re.compile(r'^ +File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_NOT_GAME = ("referee/", "<")  # how a log names our own files, and Python's frozen ones
_FLUSH = "If it did write one, end it with a newline and flush standard output"
_ONE_LINE = "Answer each message with one line, and print anything else to standard error"


class ProcessEngine(ProgramEngine):
    """An error ends the process, and the next `start` launches another."""

    def __init__(
        self,
        spec: GameSpec,
        launching: LaunchOptions,
        loop: EventLoop,
        env: Mapping[str, str] = {},
        echo: Callable[[str], object] | None = None,
    ) -> None:
        if spec.is_outside:
            raise InputError(
                f"{spec.name} has an outside referee, which plays whole matches by itself. "
                "Its moves cannot be made or checked one at a time."
            )
        super().__init__(spec, self._exchange)
        self._launching, self._loop = launching, loop
        self._env, self._echo = {**_ENVIRONMENT, **env}, echo
        self._game: _GameProcess | None = None
        self._program = build_game(spec, launching) if spec.archive else None
        self._installed = None if spec.archive else installed_class(spec)

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        kept = self._game
        try:
            if kept:
                kept.log = BotLog()
            return super().start(players, options, seed)
        except GameError as error:
            explained = self._give_up(error)
            if not (kept and kept.process.has_exited):
                raise explained from None
        return self.start(players, options, seed)  # it may have exited after its last match

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        try:
            return super().play(moves, faulted)
        except GameError as error:
            raise self._give_up(error) from None

    def is_whole(self) -> bool:
        """False if the cache has lost some of the game, which may be the cause of an error."""
        return not self._program or self._program.is_whole()

    def close(self) -> None:
        game, self._game = self._game, None
        if game:
            game.close()

    def _exchange(self, line: bytes) -> bytes:
        self._game = self._game or self._launch()
        return self._game.send(line, ANSWER_SECONDS)

    def _give_up(self, error: GameError) -> GameError:
        problem = self._game.explain(error.problem) if self._game else error.problem
        self.close()
        return GameError(error.game, problem)

    def _launch(self) -> "_GameProcess":
        spec, command = self.declaration, ""
        if self._installed:
            started = self._start_installed(self._installed)
        else:
            self._program = build_game(spec, self._launching)  # again, if the cache lost it
            started = self._program.start(self._env)
            if spec.source and spec.source.kind == "program":
                command = self._program.command
        sandbox = self._launching.game_sandbox
        return _GameProcess(spec.name, started, sandbox, command, self._loop, self._echo)

    def _start_installed(self, rules: type[Game]) -> Supervised:
        sandbox = self._launching.game_sandbox
        package = sys.modules[rules.__module__.partition(".")[0]]
        file = Path(package.__file__ or next(iter(package.__path__)))
        home = file.parents[1] if file.name == "__init__.py" else file.parent
        return spawn(
            installed_command(self.declaration),
            cwd=Path(sys.prefix),
            env={**({} if sandbox else os.environ), **self._env},
            sandbox=sandbox,
            readable=[] if rules.__module__.startswith("referee.") else [home],
        )


class _GameProcess:
    """It takes over `started`, and waits in the arena's loop so that bots are looked after."""

    def __init__(
        self,
        name: str,
        started: Supervised,
        sandbox: Sandbox | None,
        command: str,
        loop: EventLoop,
        echo: Callable[[str], object] | None = None,
    ) -> None:
        """`command` is for errors. It is empty for a game in Python, whose command is ours."""
        self._sandbox, self._echo = sandbox, echo
        self._name, self._command, self._loop = name, command, loop
        self.log = BotLog()
        self._unread = bytearray()
        self._has_line = self._has_hung_up = False
        self.process = WatchedProcess(started, DescriptorSet(loop), self._receive, self._print)

    def send(self, line: bytes, seconds: float) -> bytes:
        """Returns the line that answers it, or raises `GameError`."""
        if self._unread.strip():
            raise self._error(f"it wrote more than its answer: {self._excerpt()}. {_ONE_LINE}")
        self._unread.clear()  # blank lines, which would be taken for the answer
        self.process.input.write(line)
        self._await_line(seconds)
        end = self._unread.index(b"\n") + 1
        answer = bytes(self._unread[:end])
        del self._unread[:end]
        self._has_line = False
        return answer

    def explain(self, problem: GameProblem) -> GameProblem:
        """With the end of its standard error, and the place in it if that is a Python stack."""
        self.process.errors.read()
        if not problem.trace and (log := self.log.quote("Its standard error")):
            stack = self.log.tail().rpartition("most recent call")[2]
            place = problem.place or _place(stack)
            problem = replace(problem, place=place, trace=printable(log.lstrip()))
        advice = sandbox_advice(self._sandbox, f"{problem.message} {problem.trace}")
        return as_authored(replace(problem, message=problem.message + advice))

    def close(self) -> None:
        self.process.errors.read()
        self.process.close()

    def _await_line(self, seconds: float) -> None:
        loop, limit_ns = self._loop, int(seconds * _NS)
        asked_at, metered_at = loop.now(), 0
        while not self._has_line:
            if self._has_hung_up or self.process.has_exited:
                ending = self.process.await_end(EXIT_SECONDS)
                raise self._error(ending or "it closed its standard output")
            loop.wait()
            if len(self._unread) > ANSWER_LIMIT:
                raise self._error(f"its answer is over the limit of {ANSWER_LIMIT // MIB} MiB")
            if self._has_line or (now := loop.now()) - asked_at < _UNMETERED_NS:
                continue
            if not metered_at:
                self.process.meter.charge(0)
                metered_at = now
            is_late = now - asked_at > backstop_ms(limit_ns // 1_000_000) * 1_000_000
            if is_late or self.process.meter.is_over(now - metered_at, limit_ns):
                unfinished = f", only {self._excerpt()}" if self._unread.strip() else ""
                advice = f". {_FLUSH}" if self._command else ""
                raise self._error(f"it gave no answer in {seconds:g} s{unfinished}{advice}")

    def _error(self, what: str) -> GameError:
        command = f" The command was `{self._command}`." if self._command else ""
        return GameError(self._name, GameProblem(printable(f"{what}.{command}")))

    def _excerpt(self) -> str:
        return repr(self._unread[:200].decode(errors="replace").strip())

    def _receive(self, data: bytes) -> None:
        self._has_hung_up |= not data
        if not self._unread:
            data = data.removeprefix(codecs.BOM_UTF8).lstrip()
        if len(self._unread) <= ANSWER_LIMIT:
            self._unread += data
            self._has_line |= b"\n" in data

    def _print(self, text: bytes) -> None:
        self.log.add(text)
        if self._echo:
            self._echo(printable(text.decode(errors="replace")))


def _place(dump: str) -> str:
    """In the game's file, from what `faulthandler` wrote."""
    frames = _FRAME.findall(dump)[::-1]
    return place_in([frame for frame in frames if not frame[0].startswith(_NOT_GAME)])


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
    loop = EventLoop()
    with closing(loop), closing(ProcessEngine(spec, launching, loop, env, echo)) as engine:
        yield engine


def build_game(spec: GameSpec, launching: LaunchOptions) -> Program:
    assert spec.source
    digest, sandbox = spec.source.digest, launching.game_sandbox
    try:
        return prepare_game(digest, sandbox=sandbox, wheelhouse=launching.wheelhouse)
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
        game = _GameProcess("", program.start(_ENVIRONMENT), program.sandbox, command, loop)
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
    # Many have written a chess of their own. They name it by its path, or as chess@1.
    if built_in_game(name) not in (None, Chess):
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
