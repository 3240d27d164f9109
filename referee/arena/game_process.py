"""A game that runs as a program: one line to it, and one line back in time."""

import codecs
import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from referee.arena.event_loop import DescriptorSet, EventLoop
from referee.arena.job import as_authored
from referee.arena.pipes import BotLog, NonBlockingFile
from referee.arena.session import backstop_ms
from referee.arena.think_time import meter_for
from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import sandbox_advice
from referee.bots.process.supervised import Supervised
from referee.match.tick_update import RefusedMove, SeatMove, TickUpdate
from referee.match.wire.game_program import ANSWER_LIMIT, ANSWER_SECONDS, ProgramEngine
from referee.rules.game import GameError, GameProblem
from referee.rules.spec import GameSpec, OptionValue
from referee.text import MIB, printable

_NS = 1_000_000_000
_UNMETERED_NS = 20_000_000  # most answers come sooner, and then cost no reading of the meter
_EXIT_NS = 3 * _NS  # how long one that has closed its output gets to print why, and exit
_FRAME = re.compile(r'^ +File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_NOT_GAME = ("referee/", "<")  # how a log names our own files, and Python's frozen ones
_FLUSH = "If it did write one, end it with a newline and flush standard output"
_ONE_LINE = "Answer each message with one line, and print anything else to standard error"


class GameProcess:
    """It takes over `process`, and waits in the arena's loop so that bots are looked after."""

    def __init__(
        self,
        name: str,
        process: Supervised,
        sandbox: Sandbox | None,
        command: str,
        loop: EventLoop,
        echo: Callable[[str], object] | None = None,
    ) -> None:
        """`command` is for errors. It is empty for a game in Python, whose command is ours."""
        self._sandbox, self._echo = sandbox, echo
        self.has_exited = False
        self._name, self._process, self._command, self._loop = name, process, command, loop
        self._log = BotLog()
        self._unread = bytearray()
        self._has_line = self._has_hung_up = False
        self._descriptors = descriptors = DescriptorSet(loop)
        with contextlib.ExitStack() as undo:
            undo.enter_context(process)
            undo.callback(descriptors.pause)
            self._meter = meter_for(process.pid)
            undo.callback(self._meter.close)
            self._input = NonBlockingFile.of_pipe(process.stdin, descriptors, None)
            undo.callback(self._input.close)
            self._output = NonBlockingFile.of_pipe(process.stdout, descriptors, self._receive)
            undo.callback(self._output.close)
            self._errors = NonBlockingFile.of_pipe(process.stderr, descriptors, self._print)
            undo.callback(self._errors.close)
            descriptors.add(process.exit_fd, self._on_exit)
            self._undo = undo.pop_all()

    def send(self, line: bytes, seconds: float) -> bytes:
        """Returns the line that answers it, or raises `GameError`."""
        if self._unread.strip():
            raise self._error(f"it wrote more than its answer: {self._excerpt()}. {_ONE_LINE}")
        self._unread.clear()  # blank lines, which would be taken for the answer
        self._input.write(line)
        self._await_line(seconds)
        end = self._unread.index(b"\n") + 1
        answer = bytes(self._unread[:end])
        del self._unread[:end]
        self._has_line = False
        return answer

    def explain(self, problem: GameProblem) -> GameProblem:
        """With the end of its standard error, and the place in it if that is a Python stack."""
        self._errors.read()
        if not problem.trace and (log := self._log.quote("Its standard error")):
            stack = self._log.tail().rpartition("most recent call")[2]
            place = problem.place or _place(stack)
            problem = replace(problem, place=place, trace=printable(log.lstrip()))
        advice = sandbox_advice(self._sandbox, f"{problem.message} {problem.trace}")
        return as_authored(replace(problem, message=problem.message + advice))

    def forget_log(self) -> None:
        self._log = BotLog()

    def close(self) -> None:
        self._errors.read()
        self._undo.close()

    def _await_line(self, seconds: float) -> None:
        loop, limit_ns = self._loop, int(seconds * _NS)
        asked_at, metered_at = loop.now(), 0
        while not self._has_line:
            if self._has_hung_up or self.has_exited:
                raise self._ending()
            loop.wait()
            if len(self._unread) > ANSWER_LIMIT:
                raise self._error(f"its answer is over the limit of {ANSWER_LIMIT // MIB} MiB")
            if self._has_line or (now := loop.now()) - asked_at < _UNMETERED_NS:
                continue
            if not metered_at:
                self._meter.charge(0)
                metered_at = now
            is_late = now - asked_at > backstop_ms(limit_ns // 1_000_000) * 1_000_000
            if is_late or self._meter.is_over(now - metered_at, limit_ns):
                unfinished = f", only {self._excerpt()}" if self._unread.strip() else ""
                advice = f". {_FLUSH}" if self._command else ""
                raise self._error(f"it gave no answer in {seconds:g} s{unfinished}{advice}")

    def _ending(self) -> GameError:
        give_up_at = self._loop.now() + _EXIT_NS
        while not self.has_exited and self._loop.now() < give_up_at:
            self._loop.wait()
        if not self.has_exited:
            return self._error("it closed its standard output")
        return self._error(f"it ended ({self._process.exit_description()})")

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
        self._log.add(0, text)
        if self._echo:
            self._echo(printable(text.decode(errors="replace")))

    def _on_exit(self) -> None:
        self.has_exited = True
        self._descriptors.remove(self._process.exit_fd)
        self._output.read()  # an answer that it sent first still counts


class ProcessEngine(ProgramEngine):
    """An error ends the process, and the next `start` launches another."""

    def __init__(self, declaration: GameSpec, launch: Callable[[], GameProcess]) -> None:
        super().__init__(declaration, self._exchange)
        self._launch = launch
        self._process: GameProcess | None = None

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        kept = self._process
        try:
            if kept:
                kept.forget_log()
            return super().start(players, options, seed)
        except GameError as error:
            explained = self._give_up(error)
            if not (kept and kept.has_exited):
                raise explained from None
        return self.start(players, options, seed)  # it may have exited after its last match

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        try:
            return super().play(moves, faulted)
        except GameError as error:
            raise self._give_up(error) from None

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _exchange(self, line: bytes) -> bytes:
        self._process = self._process or self._launch()
        return self._process.send(line, ANSWER_SECONDS)

    def _give_up(self, error: GameError) -> GameError:
        problem = self._process.explain(error.problem) if self._process else error.problem
        self.close()
        return GameError(error.game, problem)


def _place(dump: str) -> str:
    """In the game's file, from what `faulthandler` wrote."""
    frames = [frame for frame in _FRAME.findall(dump)[::-1] if not frame[0].startswith(_NOT_GAME)]
    if not frames:
        return ""
    file, line, function = [frame for frame in frames if frame[0] == frames[0][0]][-1]
    return f"{Path(file).name}, line {line}, in {function}"
