"""All that happened in a match: enough, with the rules, to check it or to show it."""

import hashlib
from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any, Literal

import msgspec

from referee.match.actions import RESIGN, Action
from referee.match.adjudication import Evaluation
from referee.match.conditions import MatchConditions
from referee.match.tick_update import Score, TickUpdate, plain_score
from referee.match.time_control import TimeControl
from referee.text import MIB

REPLAY_LIMIT = 256 * MIB  # as text, which a worker and a viewer hold in memory
KEPT_LIMIT = 32 * MIB  # once it is compressed
FaultKind = Literal["illegal", "timeout", "crash"]
RESIGNED = "resigned"  # the reason of a result, if too few seats were left after that


class Header(msgspec.Struct, frozen=True):
    setting: MatchConditions
    bots: tuple[str, ...]
    deck: tuple[int, ...]  # the chance of a game with a `recorded_deck`
    versions: tuple[int, ...] = ()
    seeds: tuple[int, ...] = ()
    params: tuple[dict[str, str], ...] = ()
    game_seed: str = ""  # the chance of any other: 128 bits, in hex
    moves_only: bool = False  # the positions are left out
    time_controls: tuple[TimeControl | None, ...] = ()  # by seat, if any has one

    @property
    def keeps_positions(self) -> bool:
        """With a deck there is no need, since its game is built in."""
        return not (self.moves_only or self.deck)


class Step(msgspec.Struct, frozen=True, gc=False):  # a match has many, and none is in a cycle
    tick: int
    seat: int
    action: Action
    outcome: str
    auto: bool | None = False  # None, like `think_us`, where a file does not say
    think_us: int | None = 0
    evaluation: Evaluation | None = None


class Shuffle(msgspec.Struct, frozen=True):
    cards: tuple[int, ...]


class Fault(msgspec.Struct, frozen=True):
    tick: int
    seat: int
    kind: FaultKind
    detail: str = ""


class LogChunk(msgspec.Struct, frozen=True):
    """What a bot printed. It is stored beside the record, and is no part of a replay."""

    turn: int  # the id of the turn that the bot was answering or had last answered; 0 before any
    text: str


class Result(msgspec.Struct, frozen=True):
    ranks: tuple[int, ...]
    scores: tuple[Score, ...]
    reason: str


Entry = Step | Shuffle | Fault | TickUpdate


class Record(msgspec.Struct, frozen=True):
    header: Header
    entries: list[Entry]
    result: Result

    @property
    def steps(self) -> list[Step]:
        return [entry for entry in self.entries if isinstance(entry, Step)]

    @property
    def faults(self) -> list[Fault]:
        return [entry for entry in self.entries if isinstance(entry, Fault)]

    @property
    def moves_played(self) -> list[Step]:
        """The opening, and the steps until a seat left the table by a fault or by resigning."""
        steps, opening = self.steps, len(self.header.setting.opening)
        own = takewhile(lambda one: not (one.auto or one.action == RESIGN), steps[opening:])
        return [*steps[:opening], *own]

    def fingerprint(self) -> int | None:
        """The same for two records of one game. None where a repeat cannot be told or ruled out.

        No shuffled deck comes twice, and a timeout depends on the machine.
        """
        if self.header.deck or any(one.kind == "timeout" for one in self.faults):
            return None
        moves = [(step.seat, str(step.action)) for step in self.steps]
        positions = [entry for entry in self.entries if isinstance(entry, TickUpdate)]
        game = msgspec.json.encode((moves, positions[:1], positions[-1:], self.result))
        return int.from_bytes(hashlib.blake2b(game, digest_size=6).digest())


def payoffs(
    setting: MatchConditions, scores: Sequence[Score], faulted: Collection[int]
) -> list[Score]:
    """The scores, by seat, with nothing gained by a fault and nothing lost to another's.

    The seats without a fault take the best scores at the table, in their own order. A seat with
    one gets the worst at the table, or the worst of the game's range.
    """
    if not faulted:
        return list(scores)
    sign = setting.score_sign
    best_first = sorted(scores, key=lambda score: -sign * score)
    worst = min([*scores, *(setting.score_range or ())], key=lambda score: sign * score)
    others = [seat for seat in range(len(scores)) if seat not in faulted]
    places = competition_ranks([-sign * scores[seat] for seat in others])
    paid = {seat: best_first[place - 1] for seat, place in zip(others, places, strict=True)}
    return [paid.get(seat, plain_score(worst)) for seat in range(len(scores))]


def competition_ranks(keys: Sequence[Any]) -> tuple[int, ...]:
    """Places such as 1, 1, 3. A lower key is better."""
    ordered = sorted(keys)
    return tuple(bisect_left(ordered, key) + 1 for key in keys)
