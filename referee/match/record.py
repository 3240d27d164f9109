"""All that happened in a match: enough, with the rules, to check it or to show it."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from referee.games.actions import Action
from referee.games.cards import Card
from referee.match.position import Position, Score
from referee.match.setting import Setting
from referee.text import MIB

REPLAY_LIMIT = 32 * MIB
FaultKind = Literal["illegal", "timeout", "crash"]


class Header(msgspec.Struct, frozen=True):
    setting: Setting
    bots: tuple[str, ...]
    deck: tuple[Card, ...]  # the chance of a TIC game
    versions: tuple[int, ...] = ()
    seeds: tuple[int, ...] = ()
    params: tuple[dict[str, str], ...] = ()
    game_seed: str = ""  # the chance of an open game: 128 bits, in hex
    moves_only: bool = False  # the positions of an open game are not kept


class Step(msgspec.Struct, frozen=True):
    tick: int
    seat: int
    action: Action
    outcome: str
    auto: bool | None = False  # None, like `think_us`, where a file does not say
    think_us: int | None = 0


class Shuffle(msgspec.Struct, frozen=True):
    cards: tuple[Card, ...]


class Fault(msgspec.Struct, frozen=True):
    tick: int
    seat: int
    kind: FaultKind
    detail: str = ""


class Result(msgspec.Struct, frozen=True):
    ranks: tuple[int, ...]
    scores: tuple[Score, ...]
    reason: str


Entry = Step | Shuffle | Fault | Position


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


def competition_ranks(keys: Sequence[Any]) -> tuple[int, ...]:
    """Places such as 1, 1, 3. A lower key is better."""
    first_place: dict[Any, int] = {}
    for place, key in enumerate(sorted(keys), 1):
        first_place.setdefault(key, place)
    return tuple(first_place[key] for key in keys)
