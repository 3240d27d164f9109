"""The bot processes that a worker keeps between matches."""

from collections.abc import Iterable, Mapping, Set
from contextlib import ExitStack

from msgspec.structs import replace

from referee.arena.bot_process import BotProcess, MessageBotProcess, RelayProcess
from referee.arena.engine_process import EngineProcess
from referee.arena.event_loop import EventLoop
from referee.arena.job import KEPT_PROCESSES, Entrant, LaunchOptions, ProcessKey
from referee.bots.build import prepare
from referee.bots.errors import BuildError
from referee.bots.program import Program
from referee.errors import MachineError
from referee.match.live import Failure


class BotPool:
    def __init__(self, launching: LaunchOptions, loop: EventLoop) -> None:
        self._launching = launching
        self._loop = loop
        self.kept: dict[ProcessKey, BotProcess] = {}  # the longest unused first

    def build(self, entrant: Entrant) -> Program:
        """Raises `BuildError`."""
        confined = replace(self._launching.sandbox, is_required=entrant.submitted)
        sandbox = confined if entrant.sandboxed else None
        return prepare(entrant.digest, sandbox=sandbox, wheelhouse=self._launching.wheelhouse)

    def launch(self, entrant: Entrant) -> BotProcess:
        """A new process, which is the caller's to stop. Raises `BuildError`."""
        program = self.build(entrant)
        own = RelayProcess if program.manifest.address else MessageBotProcess
        kind = EngineProcess if program.manifest.protocol else own
        return kind(entrant, program, self._loop, self._launching.start_ms)

    def adopt(self, bot: BotProcess) -> None:
        """Keep a process that has only said hello. If it is one too many, `trim` ends it."""
        if self.kept.setdefault((bot.entrant.id, 0), bot) is bot:
            bot.descriptors.pause()
        else:
            bot.stop()

    def trim(self) -> None:
        self.kill(list(self.kept)[KEPT_PROCESSES:])

    def seat(
        self, entrants: Mapping[int, Entrant], slot: int, keep: Set[int]
    ) -> tuple[dict[int, BotProcess], dict[int, Failure]]:
        """By seat: the processes, some of which may have failed to start, and why any cannot play.

        All other processes are parked. So a bot that plays match after match never is.
        """
        keys = {seat: (each.id, slot) for seat, each in entrants.items()}
        seated = set(keys.values())
        self.park(self.kept.keys() - seated)
        missing = {seat: each for seat, each in entrants.items() if not self._resume(each, slot)}
        excess = len(self.kept) + len(missing) - max(KEPT_PROCESSES, len(entrants))
        spare = sorted(self.kept, key=lambda key: (key in seated, key[0] in keep))
        with self.dismiss(spare[: max(0, excess)]):
            failures = self._start(missing, slot)
        return {seat: self.kept[key] for seat, key in keys.items() if key in self.kept}, failures

    def park(self, keys: Iterable[ProcessKey]) -> None:
        for key in keys:
            self.kept[key].park()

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
        return [stopping.enter_context(self.kept.pop(key)) for key in keys if key in self.kept]

    def _resume(self, entrant: Entrant, slot: int) -> bool:
        """Whether it has a process that has neither ended nor spoken since its last match."""
        key, tried = (entrant.id, slot), self.kept.get((entrant.id, 0))
        if key not in self.kept and tried and not tried.matches:  # so it can serve any slot
            self.kept[key] = self.kept.pop((entrant.id, 0))
        if key not in self.kept:
            return False
        bot = self.kept[key] = self.kept.pop(key)
        bot.resume()
        owner = bot.entrant
        # Its params may have changed, but they reach it with each `start`.
        if (owner.digest, owner.sandboxed) != (entrant.digest, entrant.sandboxed) or bot.failure:
            self.kill([key])
        return key in self.kept

    def _start(self, entrants: Mapping[int, Entrant], slot: int) -> dict[int, Failure]:
        """All at once. Returns the failures by seat."""
        failures = {}
        for seat, entrant in entrants.items():
            try:
                self.kept[entrant.id, slot] = self.launch(entrant)
            except BuildError as error:
                failures[seat] = build_failure(entrant, error)
        for seat, entrant in entrants.items():
            if seat not in failures and (failure := self.kept[entrant.id, slot].await_hello()):
                failures[seat] = failure
        return failures


def build_failure(entrant: Entrant, error: BuildError) -> Failure:
    """Raises `MachineError` if it is not the bot's."""
    if error.missing_tool:
        raise MachineError(f"This machine cannot run {entrant.label}. {error}") from None
    return Failure("crash", str(error))
