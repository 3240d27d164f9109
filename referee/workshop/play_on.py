"""Playing the deal of a recorded match again, from its start or on from one of its steps."""

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import msgspec

from referee.arena.arena import Arena
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult
from referee.arena.seat.player import Player, TimedAction
from referee.bots.build import BuildError
from referee.errors import InputError
from referee.loaders.house_bots import house_bot_name
from referee.match.live import Failure
from referee.match.messages import End, Start, TurnMessage
from referee.match.record import Fault, Header, Record, Shuffle, Step
from referee.match.setting import Setting
from referee.match.verify import Asked, Replay
from referee.rules.errors import GameError
from referee.seeds import Seed
from referee.store import Store
from referee.store.bots import find_bot
from referee.workshop.rerun import bot_name

T = TypeVar("T")
SeatAnswer = TimedAction | Failure


class RecordedDeal(Seed, frozen=True):
    """A replay has no seed, only what was drawn from it. This gives those draws again.

    Once play has taken another course, what was never drawn comes from `key`.
    """

    header: Header
    shuffles: list[Shuffle]
    orders: dict[int, list[int]]  # by tick: the seats, as their answers landed

    @classmethod
    def of(cls, record: Record) -> "RecordedDeal":
        header, orders = record.header, dict[int, list[int]]()
        for entry in record.entries:
            if isinstance(entry, Step | Fault):
                orders.setdefault(entry.tick, []).append(entry.seat)
        shuffles = [entry for entry in record.entries if isinstance(entry, Shuffle)]
        return cls(repr((header.deck, header.game_seed)).encode(), header, shuffles, orders)

    def derive(self, *label: object) -> Seed:
        if label == ("game",):
            return Seed(bytes.fromhex(self.header.game_seed))
        return super().derive(*label)

    def number(self, below: int, *label: object) -> int:
        match label:
            case ("bot", int(seat)) if self.header.seeds:
                return self.header.seeds[seat]
        return super().number(below, *label)

    def shuffled(self, items: Sequence[T], *label: object) -> list[T]:
        recorded: Sequence[Any] = ()
        match label:
            case ("deck",):
                recorded = self.header.deck
            case ("reshuffle", int(nth)) if nth <= len(self.shuffles):
                recorded = self.shuffles[nth - 1].cards
            case ("order", int(tick)):
                drawn = super().shuffled(items, *label)
                recorded = list(dict.fromkeys([*self.orders.get(tick, []), *drawn]))
        return list(recorded) if set(recorded) == set(items) else super().shuffled(items, *label)


class KeptSteps(msgspec.Struct, frozen=True):
    """What stays as it was."""

    record: Record
    replies: list[list[SeatAnswer | None]]  # by seat; None if the match ended before it landed
    absent: dict[int, Failure]


def read_kept_steps(replay: Replay, steps: int) -> KeptSteps:
    """Every turn that was given before the last of these steps landed keeps its answer."""
    replies: list[list[SeatAnswer | None]] = [[] for _ in replay.header.bots]
    absent, kept, landed = {}, set(), 0
    for moment in replay.play():
        if isinstance(moment, Asked):
            if landed < steps:
                replies[moment.seat].append(None)
                kept.add((moment.seat, moment.turn.id))
            continue
        landed, entry = landed + 1, moment.entry
        reply = (
            Failure(entry.kind, entry.detail)
            if isinstance(entry, Fault)
            else TimedAction(entry.action, entry.think_us or 0)
        )
        if moment.answers and (entry.seat, moment.answers.turn.id) in kept:
            replies[entry.seat][-1] = reply
        elif not moment.answers and isinstance(reply, Failure) and landed <= steps:
            absent[entry.seat] = reply
    if steps > landed:
        raise InputError(f"the match has steps 0 to {landed}, so --step cannot be {steps}.")
    return KeptSteps(replay.record(), replies, absent)


def recorded_bot(store: Store, header: Header, seat: int, setting: Setting) -> str:
    """A stored or house bot, and never a path: a replay is anyone's text."""
    name = bot_name(header.bots[seat])
    stored = f"{name}@{header.versions[seat]}" if header.versions else name
    if find_bot(store, stored):
        return stored
    if house_bot_name(name, setting.rules):
        return name
    raise InputError(
        f"{store.path} does not have {stored}, which had seat {seat}. Name a bot for the other "
        "seats with --against."
    )


def play_on(
    kept: KeptSteps, setting: Setting, seats: Sequence[Entrant], hosting: Hosting
) -> MatchResult:
    seats = [msgspec.structs.replace(bot, id=seat) for seat, bot in enumerate(seats)]
    deal = RecordedDeal.of(kept.record)
    job = MatchJob(0, 1, setting, deal, tuple(seats), forfeits=kept.absent)
    with Arena(hosting) as arena, ExitStack() as running:
        players: dict[int, Player] = {}
        for bot in (bot for bot in seats if bot.id not in kept.absent):
            try:
                process = running.enter_context(arena.alone(bot))
            except BuildError as error:
                raise InputError(f"{bot.label} cannot play. {error}") from None
            players[bot.id] = _AfterKeptSteps(process, kept.replies[bot.id])
        result = arena.play(job, players)
    if result.problem:
        raise GameError(setting.game, result.problem)
    return result


class _AfterKeptSteps:
    """The bot gets every turn, so that it knows the match. Its first answers are overruled."""

    def __init__(self, bot: Player, replies: Sequence[SeatAnswer | None]) -> None:
        self._bot, self._replies = bot, replies

    def start(self, start: Start) -> None:
        self._left, self._move_ms = deque(self._replies), start.move_ms
        self._bot.start(start)

    def ask(self, turn: TurnMessage) -> None:
        self._deadline_us = 1000 * turn.deadline_ms(self._move_ms)
        self._bot.ask(turn)

    def answer(self) -> SeatAnswer:
        own = self._bot.answer()
        if not self._left:
            return own
        recorded = self._left.popleft()
        if isinstance(own, Failure) and not isinstance(recorded, Failure):
            return own
        if recorded is None and isinstance(own, TimedAction):
            return own._replace(think_us=self._deadline_us)  # too late to change the kept steps
        return recorded or own

    def end(self, end: End) -> None:
        self._bot.end(end)
