"""Feeding a bot the turns of a recorded match, or playing on from one of its steps."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import msgspec

from referee.arena.arena import Arena
from referee.arena.job import Entrant, LaunchOptions, MatchJob, MatchResult
from referee.arena.session import Player, TimedAction
from referee.bots.errors import BuildError
from referee.bots.house.snapshots import house_bot_name
from referee.errors import InputError, RefereeError
from referee.match.actions import RESIGN, Action, describe_illegal, why_not_allowed
from referee.match.conditions import MatchConditions
from referee.match.live import Failure
from referee.match.messages import End, Start, TurnMessage
from referee.match.record import Fault, Header, Record, Shuffle, Step
from referee.match.verify import Asked, Replay
from referee.match.wire.json_lines import encode_response
from referee.results.store import Store
from referee.results.store.bots import find_bot
from referee.rules.game import Game, GameError, IllegalAction, Shuffler
from referee.seeds import Seed

T = TypeVar("T")
SeatAnswer = TimedAction | Failure


class RecordedTurn(msgspec.Struct):
    turn: TurnMessage
    game: Game | None  # as it stood, to judge another answer by; an open game is not needed
    answer: Action | Failure | None = None  # None if the match ended before it landed


class Recording(msgspec.Struct, frozen=True):
    """One seat's side of a match."""

    source: str
    start: Start
    turns: list[RecordedTurn]
    end: End
    free_moves: bool


class RerunTurn(msgspec.Struct, frozen=True):
    turn: int
    was: Action | Failure | None
    now: Action | Failure
    think_us: int
    log: str  # in the first turn, also what it printed before

    @property
    def is_fault_gone(self) -> bool:
        return isinstance(self.was, Failure) and not isinstance(self.now, Failure)

    @property
    def differs(self) -> bool:
        if isinstance(self.was, Failure) and isinstance(self.now, Failure):
            return self.was.kind != self.now.kind
        return self.was is not None and self.was != self.now


def read_recording(replay: Replay, source: str, seat: int) -> Recording:
    turns: list[RecordedTurn] = []
    table = replay.table
    for moment in replay.play():
        if isinstance(moment, Asked):
            if moment.seat == seat:
                game = table.game.copy() if table.header.setting.hooks.applies_on_landing else None
                turns.append(RecordedTurn(moment.turn, game))
        elif moment.answers and moment.answers.seat == seat:
            entry = moment.entry
            turns[-1].answer = (
                Failure(entry.kind, entry.detail) if isinstance(entry, Fault) else entry.action
            )
    return Recording(source, table.start(seat), turns, table.end(seat), table.rules.free_moves)


def bot_name(label: str) -> str:
    """Without the version, parameters or number that tell two entrants apart."""
    return re.split("[@,#]", label)[0]


def input_lines(bot: Entrant, recording: Recording, move_ms: int) -> Iterator[bytes]:
    """All that a JSON-lines bot would read."""
    yield encode_response(_start(bot, recording, move_ms))
    yield from (encode_response(recorded.turn) for recorded in recording.turns)
    yield encode_response(recording.end)


def rerun_turns(
    bot: Entrant,
    launching: LaunchOptions,
    recording: Recording,
    move_ms: int,
    earlier: Iterable[Recording] = (),
) -> list[RerunTurn]:
    """Every turn is as recorded, whatever the bot answered before. A crash or timeout ends it.

    The same process gets the `earlier` matches first.
    """
    try:
        with Arena(launching) as arena, arena.alone(bot) as process:
            for before in earlier:
                answers = _feed(process, _start(bot, before, move_ms), before)
                if answers and isinstance(answers[-1], Failure):
                    kind, detail = answers[-1]
                    raise RefereeError(
                        f"{bot.label} failed already in {before.source} ({kind}): {detail}"
                    )
                process.take_log()
            answers = _feed(process, _start(bot, recording, move_ms), recording)
            log = process.take_log()
    except BuildError as error:
        raise InputError(f"{bot.label} cannot play. {error}") from None
    printed: dict[int, str] = {}
    for chunk in log:
        printed[chunk.turn or 1] = printed.get(chunk.turn or 1, "") + chunk.text
    return [
        RerunTurn(
            turn=recorded.turn.id,
            was=recorded.answer,
            now=_judged(answer.action, recorded, recording)
            if isinstance(answer, TimedAction)
            else answer,
            think_us=answer.think_us if isinstance(answer, TimedAction) else 0,
            log=printed.get(recorded.turn.id, ""),
        )
        for recorded, answer in zip(recording.turns, answers, strict=False)
    ]


def _start(bot: Entrant, recording: Recording, move_ms: int) -> Start:
    start = recording.start
    return msgspec.structs.replace(start, move_ms=move_ms, params=bot.params or start.params)


def _feed(process: Player, start: Start, recording: Recording) -> list[SeatAnswer]:
    answers = []
    process.start(start)
    for recorded in recording.turns:
        process.ask(recorded.turn)
        answers.append(process.answer())
        if isinstance(answers[-1], Failure):
            break
    process.end(recording.end)
    return answers


def _judged(action: Action, recorded: RecordedTurn, recording: Recording) -> Action | Failure:
    if action in (recorded.answer, RESIGN) or action in recorded.turn.legal:
        return action
    if recorded.game is None:
        why = why_not_allowed(action, recorded.turn.legal, recording.free_moves)
        return Failure("illegal", describe_illegal(action, why)) if why else action
    game = recorded.game.copy()
    game.random = Shuffler(list)  # the replay has no shuffle for a step that never happened
    try:
        game.apply(recording.start.seat, action)
    except IllegalAction as rule:
        return Failure("illegal", describe_illegal(action, str(rule)))
    return action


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
            else TimedAction(entry.action, entry.think_us or 0, entry.evaluation)
        )
        if moment.answers and (entry.seat, moment.answers.turn.id) in kept:
            replies[entry.seat][-1] = reply
        elif not moment.answers and isinstance(reply, Failure) and landed <= steps:
            absent[entry.seat] = reply
    if steps > landed:
        raise InputError(f"the match has steps 0 to {landed}, so --step cannot be {steps}.")
    return KeptSteps(replay.record(), replies, absent)


def recorded_bot(store: Store, header: Header, seat: int, setting: MatchConditions) -> str:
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
    kept: KeptSteps, setting: MatchConditions, seats: Sequence[Entrant], launching: LaunchOptions
) -> MatchResult:
    seats = [msgspec.structs.replace(bot, id=seat) for seat, bot in enumerate(seats)]
    deal = RecordedDeal.of(kept.record)
    job = MatchJob(0, 1, setting, deal, tuple(seats), forfeits=kept.absent)
    with Arena(launching) as arena, ExitStack() as running:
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
