"""The typed actions and the view of the TIC games, and how they are written."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

import msgspec
from msgspec.structs import asdict

from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.match.actions import Action, MalformedAction, Move, Resign, Wait, action_from_json
from referee.rules.game import TypedMessages
from referee.text import printable


class Play(Action, frozen=True):
    card: Card
    on: Card

    def __str__(self) -> str:
        return f"play {self.card} on {self.on}"


class Challenge(Action, frozen=True):
    card: Card

    def __str__(self) -> str:
        return f"challenge {self.card}"


class Swap(Action, frozen=True):
    give: Card
    take: Card

    def __str__(self) -> str:
        return f"swap {self.give} for {self.take}"


class Call(Action, frozen=True):
    grid: tuple[Card, ...]

    def __str__(self) -> str:
        more = " …" if len(self.grid) > 25 else ""
        return f"call {' '.join(map(str, self.grid[:25])) or 'an empty grid'}{more}"


class Draw(Action, frozen=True):
    def __str__(self) -> str:
        return "draw"


class Give(Action, frozen=True):
    card: Card
    to: int

    def __str__(self) -> str:
        return f"give {self.card} to seat {self.to}"


class Ask(Action, frozen=True):
    seat: int
    wanted: str

    def __str__(self) -> str:
        return f"ask seat {self.seat} for {printable(self.wanted[:40]) or 'nothing'}"


Outcome = Literal["ok", "too_slow", "caught", "frozen", "wrong"]

DRAW = Draw()
KINDS: dict[str, type[Action]] = {
    kind.__name__.lower(): kind
    for kind in (Play, Challenge, Swap, Call, Draw, Give, Ask, Wait, Move, Resign)
}


def read_action(typed: str, legal: Sequence[Action]) -> Action:
    """As a person types it: its number in the list, or words such as `play 354 on 3-star-cyan`."""
    for number, action in enumerate(legal, 1):
        if typed in (str(number), str(action)):
            return action
    name, *words = re.split(r"[\s,]+", typed)
    if name not in KINDS:
        raise MalformedAction(f"type a number from 1 to {len(legal)}")
    cards = [_read_card(word) for word in words if word not in ("on", "for")]
    fields = KINDS[name].__struct_fields__
    if fields == ("grid",):
        return action_from_json({name: {"grid": cards}}, KINDS)
    if len(cards) != len(fields):
        raise MalformedAction(f"type a number from 1 to {len(legal)}, or {name} with its cards")
    return action_from_json({name: dict(zip(fields, cards, strict=True))}, KINDS)


def _read_card(word: str) -> int:
    for card in DECK:
        if word in (str(card), str(int(card))):
            return int(card)
    raise MalformedAction(f"{word[:20]!r} is not a card, such as 354 or {Card(354)}")


class View(msgspec.Struct, frozen=True):
    """The table as one seat sees it. What a game does not use is empty."""

    hand: tuple[Card, ...]
    centre: tuple[Card, ...]
    hand_sizes: tuple[int, ...]
    stock: int = 0
    frozen: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()
    open_hands: tuple[tuple[Card, ...], ...] = ()

    def to_fields(self) -> dict[str, Any]:
        """Under the names of table.proto."""
        fields = asdict(self)
        # An encoder takes several times as long over a `Card` as over a plain number.
        fields["hand"], fields["centre"] = [*map(_number, self.hand)], [*map(_number, self.centre)]
        if self.open_hands:
            fields["open_hands"] = [{"cards": [*map(_number, hand)]} for hand in self.open_hands]
        return fields

    @classmethod
    def from_json(cls, text: msgspec.Raw) -> Self:
        return cls.from_protobuf(_decode_view(text))

    @classmethod
    def from_protobuf(cls, view: Any) -> Self:
        # A slice makes a list of a repeated field at once; iterating ends with a costly exception.
        return cls(
            tuple(map(_card, view.hand[:])),
            tuple(map(_card, view.centre[:])),
            tuple(view.hand_sizes[:]),
            view.stock,
            tuple(view.frozen[:]),
            tuple(view.pairs[:]),
            tuple([tuple(map(_card, hand.cards[:])) for hand in view.open_hands[:]]),
        )


class _JsonHand(msgspec.Struct):
    cards: list[int]


class _JsonView(msgspec.Struct):
    hand: list[int]
    centre: list[int]
    hand_sizes: tuple[int, ...]
    stock: int
    frozen: tuple[int, ...]
    pairs: tuple[int, ...]
    open_hands: list[_JsonHand]


_decode_view = msgspec.json.Decoder(_JsonView).decode
_number = {card: int(card) for card in (*DECK, HIDDEN)}.__getitem__
_card = {int(card): card for card in (*DECK, HIDDEN)}.__getitem__

TIC_MESSAGES = TypedMessages(KINDS, get_args(Outcome), View)
