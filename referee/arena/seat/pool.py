"""The bot processes that one arena keeps from match to match."""

from collections.abc import Iterable, Mapping, Set
from contextlib import ExitStack

from msgspec.structs import replace

from referee.arena.clock.event_loop import EventLoop
from referee.arena.job import KEPT_PROCESSES, Entrant, Hosting, ProcessKey
from referee.arena.seat.bot_process import BotProcess
from referee.bots.build import BuildError, Program, prepare
from referee.errors import MachineError
from referee.match.live import Failure


class BotPool:
    def __init__(self, hosting: Hosting, loop: EventLoop) -> None:
        self._hosting = hosting
        self._loop = loop
        self.kept: dict[ProcessKey, tuple[Entrant, BotProcess]] = {}  # the longest unused first

    def build(self, entrant: Entrant) -> Program:
        """Raises `BuildError`."""
        confined = replace(self._hosting.sandbox, is_required=entrant.submitted)
        sandbox = confined if entrant.sandboxed else None
        return prepare(entrant.digest, sandbox=sandbox, wheelhouse=self._hosting.wheelhouse_path)

    def launch(self, entrant: Entrant) -> BotProcess:
        """A new process, which is the caller's to stop. Raises `BuildError`."""
        return BotProcess(self.build(entrant), self._loop, self._hosting.start_ms)

    def adopt(self, entrant: Entrant, bot: BotProcess) -> None:
        """Keep a process that has only said hello. If it is one too many, `trim` ends it."""
        if (entrant.id, 0) in self.kept:
            bot.stop()
        else:
            bot.descriptors.pause()
            self.kept[entrant.id, 0] = (entrant, bot)

    def trim(self) -> None:
        self.kill(list(self.kept)[KEPT_PROCESSES:])

    def seat(
        self, entrants: Mapping[int, Entrant], lane: int, keep: Set[int]
    ) -> tuple[dict[int, BotProcess], dict[int, Failure]]:
        """By seat: the processes, some of which may have failed to start, and why any cannot play.

        All other processes are parked. So a bot that plays match after match never is.
        """
        seated = {(each.id, lane) for each in entrants.values()}
        self.park(self.kept.keys() - seated)
        missing = {seat: each for seat, each in entrants.items() if not self._resume(each, lane)}
        excess = len(self.kept) + len(missing) - max(KEPT_PROCESSES, len(entrants))
        spare = sorted(self.kept, key=lambda key: (key in seated, key[0] in keep))
        with self.dismiss(spare[: max(0, excess)]):
            failures = self._start(missing, lane)
        keys = {seat: (each.id, lane) for seat, each in entrants.items()}
        return {seat: self.kept[key][1] for seat, key in keys.items() if key in self.kept}, failures

    def park(self, keys: Iterable[ProcessKey]) -> None:
        for key in keys:
            self.kept[key][1].park()

    def dismiss(self, keys: Iterable[ProcessKey]) -> ExitStack:
        """Ask them to exit. Closing the stack sees to it that they have."""
        with ExitStack() as stopping:
            for bot in self._hand_over(keys, stopping):
                bot.dismiss()
            return stopping.pop_all()

    def kill(self, keys: Iterable[ProcessKey]) -> None:
        with ExitStack() as stopping:
            self._hand_over(keys, stopping)

    def _hand_over(self, keys: Iterable[ProcessKey], stopping: ExitStack) -> list[BotProcess]:
        bots = [self.kept.pop(key)[1] for key in keys if key in self.kept]
        for bot in bots:
            stopping.callback(bot.stop)
        return bots

    def _resume(self, entrant: Entrant, lane: int) -> bool:
        """Whether it has a process that has neither ended nor spoken since its last match."""
        key = (entrant.id, lane)
        if key not in self.kept:
            return False
        owner, bot = self.kept[key] = self.kept.pop(key)
        bot.resume()
        # Its params may have changed, but they reach it with each `start`.
        if (owner.digest, owner.sandboxed) != (entrant.digest, entrant.sandboxed) or bot.failure:
            self.kill([key])
        return key in self.kept

    def _start(self, entrants: Mapping[int, Entrant], lane: int) -> dict[int, Failure]:
        """All at once. Returns the failures by seat."""
        failures = {}
        for seat, entrant in entrants.items():
            try:
                self.kept[entrant.id, lane] = (entrant, self.launch(entrant))
            except BuildError as error:
                failures[seat] = build_failure(entrant, error)
        for seat, entrant in entrants.items():
            if seat not in failures and (failure := self.kept[entrant.id, lane][1].await_hello()):
                failures[seat] = failure
        return failures


def build_failure(entrant: Entrant, error: BuildError) -> Failure:
    """Raises `MachineError` if it is not the bot's."""
    if error.missing_tool:
        raise MachineError(f"This machine cannot run {entrant.label}. {error}") from None
    return Failure("crash", str(error))
