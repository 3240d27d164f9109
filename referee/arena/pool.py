"""The bot processes that one arena keeps from match to match."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from referee.arena.bot_process import BotProcess
from referee.arena.job import KEPT_PROCESSES, Entrant, Hosting, ProcessKey
from referee.arena.watch import Watch
from referee.bots.build import BuildError, prepare
from referee.errors import MachineError
from referee.match.live import Failure


class Pool:
    def __init__(self, hosting: Hosting, watch: Watch) -> None:
        self._hosting = hosting
        self._watch = watch
        self.kept: dict[ProcessKey, tuple[Entrant, BotProcess]] = {}  # the longest unused first

    def launch(self, entrant: Entrant) -> BotProcess:
        """A new process, which is the caller's to stop. Raises `BuildError`."""
        hosting = self._hosting
        program = prepare(
            entrant.digest,
            sandbox=hosting.sandbox if entrant.sandboxed else None,
            wheelhouse=Path(hosting.wheelhouse) if hosting.wheelhouse else None,
        )
        return BotProcess(program, self._watch, hosting.start_ms)

    def seat(
        self, entrants: Mapping[int, Entrant], lane: int
    ) -> tuple[dict[int, BotProcess], dict[int, Failure]]:
        """By seat: the processes that are ready to play, and why the others are not."""
        missing = {seat: each for seat, each in entrants.items() if not self._wake(each, lane)}
        excess = len(self.kept) + len(missing) - max(KEPT_PROCESSES, len(entrants))
        with self.dismiss(list(self.kept)[: max(0, excess)]):
            failures = self._start(missing, lane)
        ready = [seat for seat in entrants if seat not in failures]
        return {seat: self.kept[entrants[seat].id, lane][1] for seat in ready}, failures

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

    def _wake(self, entrant: Entrant, lane: int) -> bool:
        """Whether it has a process that has neither ended nor spoken since its last match."""
        key = (entrant.id, lane)
        if key not in self.kept:
            return False
        owner, bot = self.kept[key] = self.kept.pop(key)
        bot.interests.resume()
        self._watch.catch_up()
        if owner != entrant or bot.failure:
            self.kill([key])
        return key in self.kept

    def _start(self, entrants: Mapping[int, Entrant], lane: int) -> dict[int, Failure]:
        """All at once. Returns the failures by seat."""
        failures = {}
        for seat, entrant in entrants.items():
            try:
                self.kept[entrant.id, lane] = (entrant, self.launch(entrant))
            except BuildError as error:
                if error.missing_tool:
                    problem = f"This machine cannot run {entrant.label}. {error}"
                    raise MachineError(problem) from None
                failures[seat] = Failure("crash", str(error))
        for seat, entrant in entrants.items():
            if seat not in failures and (failure := self.kept[entrant.id, lane][1].await_hello()):
                failures[seat] = failure
                self.kill([(entrant.id, lane)])
        return failures
