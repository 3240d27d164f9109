"""The bot processes that one arena keeps from match to match."""

import contextlib
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from referee.arena.bot_process import BotProcess
from referee.arena.job import Entrant, Hosting
from referee.arena.watch import Watch
from referee.bots.build import BuildError, prepare
from referee.errors import MachineError
from referee.match.live import Failure

KEPT_PROCESSES = 16
_EXIT_SECONDS = 0.25  # for a dismissed bot to finish with its last match

Key = tuple[int, int]  # entrant, lane


class Pool:
    def __init__(self, hosting: Hosting, watch: Watch) -> None:
        self._hosting = hosting
        self._watch = watch
        self.kept: dict[Key, tuple[Entrant, BotProcess]] = {}  # the longest unused first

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
        reused = {seat: self._reuse(entrant, lane) for seat, entrant in entrants.items()}
        bots = {seat: bot for seat, bot in reused.items() if bot}
        missing = {seat: entrant for seat, entrant in entrants.items() if seat not in bots}
        excess = len(self.kept) + len(missing) - max(KEPT_PROCESSES, len(entrants))
        self.drop(list(self.kept)[: max(0, excess)])
        failures = {}
        for seat, entrant in missing.items():
            try:
                bots[seat] = self.launch(entrant)
            except BuildError as error:
                if error.missing_tool:
                    raise MachineError(
                        f"This machine cannot run {entrant.label}. {error}"
                    ) from None
                failures[seat] = Failure("crash", str(error))
            else:
                self.kept[entrant.id, lane] = (entrant, bots[seat])
        for seat, bot in bots.items():
            if failure := bot.await_hello():
                failures[seat] = failure
                self.drop([(entrants[seat].id, lane)])
        return {seat: bot for seat, bot in bots.items() if seat not in failures}, failures

    def drop(self, keys: Iterable[Key], at_once: bool = False) -> None:
        bots = [self.kept.pop(key)[1] for key in keys if key in self.kept]
        not_before = 0 if at_once else time.monotonic() + _EXIT_SECONDS
        with contextlib.ExitStack() as stopping:
            for bot in bots:
                stopping.callback(bot.stop, not_before)
            for bot in bots:
                bot.dismiss()

    def _reuse(self, entrant: Entrant, lane: int) -> BotProcess | None:
        """Not one that has ended or broken the protocol since its last match."""
        key = (entrant.id, lane)
        if key not in self.kept:
            return None
        owner, bot = self.kept[key] = self.kept.pop(key)
        bot.interests.resume()
        self._watch.catch_up()
        if owner == entrant and not bot.failure:
            return bot
        self.drop([key])
        return None
