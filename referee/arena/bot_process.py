"""One running bot: its process, its log, and faults that tell its author what to do."""

import contextlib
import socket
import time

from referee.arena.conversation import Conversation
from referee.arena.door import Door
from referee.arena.job import LogChunk
from referee.arena.links import JsonLink, Link
from referee.arena.log import Log
from referee.arena.streams import READ_SIZE, Stream
from referee.arena.think_time import meter_for
from referee.arena.watch import Watch
from referee.bots.build import Program
from referee.match.live import Failure
from referee.match.messages import Start
from referee.text import printable

_HAS_UNIX_SOCKETS = hasattr(socket, "AF_UNIX")
_EXIT_NS = 3_000_000_000  # how long a bot that has hung up gets to print why, and exit
_DISMISSED_SECONDS = 0.25
_FLUSH = "end each message with a newline and flush standard output"


class BotProcess(Conversation):
    """Starts at once. Call `await_hello`, use it as a `Player` until it fails, and `stop` it."""

    def __init__(self, program: Program, watch: Watch, start_ms: int) -> None:
        super().__init__(watch)
        self._command = program.command
        self._log = Log()
        self._matches = 0
        self._exited = False
        self._exit_by = 0.0
        with contextlib.ExitStack() as undo:
            self._door = Door(self.interests, self, loopback=not _HAS_UNIX_SOCKETS)
            undo.callback(self._door.close)
            env = {"REFEREE_ADDRESS": self._door.address, "REFEREE_TOKEN": self._door.token}
            self._process = process = undo.enter_context(program.start(env, self._door.folder))
            undo.callback(self.interests.pause)
            self._door.supervisor = process.pid
            self._meter = meter_for(process.pid)
            undo.callback(self._meter.close)
            self._json = JsonLink(process.stdin, process.stdout, self.interests, self, self._print)
            undo.callback(self._json.output.close)
            undo.callback(self._json.close)
            # Read after standard output, so that a traceback ends the log.
            self._errors = Stream.of_pipe(process.stderr, self.interests, self._print)
            undo.callback(self._errors.close)
            self.interests.add(process.exit_fd, self._on_exit)
            self._undo = undo.pop_all()
        self._expect(start_ms)

    def start(self, start: Start) -> None:
        if self._matches:
            self._meter.excuse_idling()
        else:
            self._meter.charge(0)  # all until its first match is start-up
        self._matches += 1
        super().start(start)

    def excuse_idling(self) -> None:
        if not self.failure:
            self._meter.excuse_idling()

    def take_log(self) -> tuple[LogChunk, ...]:
        """What it has printed since the last call."""
        self._read_output()
        self.turn = 0
        return self._log.take()

    def dismiss(self) -> None:
        """Close its stream, which asks it to exit."""
        if self._link and not self.failure:
            self._exit_by = time.monotonic() + _DISMISSED_SECONDS
            self._link.close()
            self._json.close()
            self._process.close_stdin()

    def stop(self) -> None:
        """Kill it. One that was dismissed first has a moment to exit by itself."""
        self._stop_waiting()
        try:
            if (seconds := self._exit_by - time.monotonic()) > 0:
                self._process.wait(seconds)
        finally:
            self._undo.close()
            self.broke("it was stopped")

    def greeted(self, link: Link) -> bool:
        if not super().greeted(link):
            return False
        self._door.shut()
        if link is not self._json:
            self._json.log_the_rest()
        return True

    def _print(self, text: bytes) -> None:
        self._log.add(self.turn, text)
        if len(text) > READ_SIZE // 2:  # it may have been held up by a full pipe, which is on us
            self._excused_ns += self._watch.held_up

    def _read_output(self) -> None:
        self._json.read()
        self._errors.read()

    def _on_exit(self) -> None:
        self._exited = True
        self.interests.remove(self._process.exit_fd)
        if self._link:
            self._link.read()  # an answer that it sent first still counts
        self._read_output()
        self.hung_up("it ended")

    def _explain(self) -> Failure:
        """Complete the failure with the command, its status, the fix and the end of the log.

        The log starts on the second line, so that others can be shown the first alone.
        """
        kind, what = super()._explain()
        give_up_at = self._watch.now() + _EXIT_NS
        while self.has_hung_up and not self._exited and self._watch.now() < give_up_at:
            self._watch.wait()
        self._read_output()
        unfinished = self._json.log_the_rest()
        if self.has_hung_up and self._exited:
            what = f"it ended ({self._process.exit_description()})"
            what += f" during turn {self.turn}" if self._link else " before it said hello"
        advice = self._advice(kind == "timeout", unfinished)
        self.stop()
        summary = f"{what}. {advice}The command was `{self._command}`."
        return Failure(kind, printable(summary + self._log.quote()))

    def _advice(self, timed_out: bool, unfinished: bytes) -> str:
        silent = timed_out or not self._link
        if silent and unfinished.startswith(b"{"):
            return f"Its last line has no newline: {_FLUSH}. "
        if not self._link:
            return self._start_up_advice()
        if timed_out and self._json.greeted and '"action"' in self._log.tail()[-200:]:
            return "An answer is in its log: a message must start its line, on standard output. "
        if timed_out and self._json.greeted and not self._answered:
            return f"If it did write one, {_FLUSH}; if it is slow, raise move_ms. "
        if timed_out:
            return "Make it think less, between turns too, or raise move_ms. "
        if self._process.exit_code == 0 and self.has_hung_up:
            return "A bot plays match after match: exit only when the referee's messages end. "
        return ""

    def _start_up_advice(self) -> str:
        if self.refusal:
            return f"The nearest thing to one was refused: {self.refusal}. "
        if self.has_hung_up and self._process.exit_code != 0:
            return "Run the command in the bot's folder to see it fail. "
        slow = "" if self.has_hung_up else " If it is slow to start, raise start_ms."
        return (
            'A bot speaks first: with a kit, call its run function; without, print {"hello": {}}, '
            f"{_FLUSH}.{slow} "
        )
