"""What the referee tells a seat. protos/referee/v1/table.proto explains each field."""

import msgspec

from referee.games.actions import Action, Outcome
from referee.games.game import Options, View
from referee.match.setting import Clock


class Start(msgspec.Struct, frozen=True):
    game: str
    seat: int
    players: int
    seed: int
    move_ms: int
    clock: Clock
    options: Options
    params: dict[str, str]
    tick_ms: int


class Event(msgspec.Struct, frozen=True):
    tick: int
    seat: int
    action: Action
    outcome: Outcome


class Turn(msgspec.Struct, frozen=True):
    id: int
    tick: int
    view: View
    events: list[Event]
    legal: list[Action]
    last_think_us: int


class End(msgspec.Struct, frozen=True):
    ranks: tuple[int, ...]
    scores: tuple[int, ...]
    reason: str
    events: list[Event]
