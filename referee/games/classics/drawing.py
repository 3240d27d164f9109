"""The tables of War, Memory and Old Maid, as rows of cards.

The rows come from what seats were shown and told, so they betray nothing that those seats did
not know.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from math import ceil, sqrt
from typing import Any, ClassVar, Self

import msgspec
from rich.text import Text

from referee.games.drawing import Comment
from referee.games.tic.cards import HIDDEN, Card
from referee.games.tic.drawing import CardScene, draw_card
from referee.match.actions import Action, Move
from referee.match.messages import Event, read_json
from referee.match.table import Table

_ROW_LABEL = 13


class _Row(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str
    cards: Sequence[int | None]  # 0 is face down, and None an empty place
    seat: int | None = None  # whose they are; None in the middle of the table
    columns: int = 0  # if above 0, the cards are numbered places in a grid this wide
    stacked: bool = False  # a pile: only its last card and its size matter
    marked: Sequence[int] = ()  # positions in `cards` to highlight


class _RowsScene(CardScene):
    stage = "rows"
    moves_are_cards: ClassVar[bool] = True

    def lay_out(self, told: Sequence[msgspec.Raw]) -> None:
        self.picture = None  # the rows take its place
        self._state = read_json(next(iter(self.views.values())))
        self.rows = self._rows(self._state, list(map(read_json, told[-2:])))

    def _rows(self, state: Any, told: Sequence[Any]) -> list[_Row]:
        """From one seat's state, and the last two things that it was told."""
        raise NotImplementedError

    def _hand(self, seat: int, size: int) -> Sequence[int]:
        return read_json(self.views[seat])["hand"] if seat in self.views else [HIDDEN] * size

    @classmethod
    def action_words(cls, action: Action) -> list[str | Card]:
        if cls.moves_are_cards:
            return [Card(number) for number in str(action).split("+")]
        return super().action_words(action)

    def draw(self, names: Sequence[str], width: int, active: int | None) -> list[Text]:
        def rows_of(seat: int | None) -> list[Text]:
            return [line for row in self.rows if row.seat == seat for line in _draw_row(row, width)]

        lines = rows_of(None)
        for seat, label in enumerate(self.scored_labels(names, active)):
            lines += [label, *rows_of(seat)]
        return lines

    def for_page(self, number: Callable[[object], int]) -> dict[str, object]:
        return {"rows": list(map(number, self.rows))}


class WarScene(_RowsScene):
    """One round at a time: a state has the next round's cards, and they wait for its first bid."""

    def _rows(self, state: Any, told: Sequence[Any]) -> list[_Row]:
        self.scores = tuple(state["taken"])  # so that a person at the table sees them too
        return self._round({}, None)

    def _round(self, bids: Mapping[int, int], winner: int | None) -> list[_Row]:
        state = self._state
        rows = [
            _Row("prize", [state["prize"]]),
            _Row("next prize", [state["next_prize"]]),
            _Row("pot", state["pot"], stacked=True),
            _Row("stock", [HIDDEN] * state["stock"], stacked=True),
        ]
        for seat in range(len(state["taken"])):
            hand = self._hand(seat, len(state["hand"]) - (seat in bids))
            rows.append(_Row("hand", [card for card in hand if card != bids.get(seat)], seat))
            rows.append(_Row("bid", [bids.get(seat)], seat, marked=[0] * (seat == winner)))
        return rows

    def with_sealed(self, moves: Mapping[int, Action]) -> Self:
        scene = copy(self)
        bids = {seat: int(move.text) for seat, move in moves.items() if isinstance(move, Move)}
        scene.rows = self._round(bids, None)
        return scene

    def follow(self, before: Self, step: Event, whole: Self, table: Table) -> Comment:
        if (ended := self._state["last_round"]) == before._state["last_round"]:
            return Comment()  # a fault has ended the match
        bids, winner = dict(enumerate(ended["cards"])), ended["winner"]
        self.rows = before._round(bids, winner)
        if winner is None:
            return Comment("a tie: the pot stays")
        takes = f"takes {len(before._state['pot']) + len(bids) + 1} cards"
        return Comment(aftermath=f"; seat {winner} {takes}", effects=[(winner, takes)])


class MemoryScene(_RowsScene):
    moves_are_cards = False

    @classmethod
    def tell_words(cls, told: Any) -> str:
        return f"place {told['place']} has {Card(told['card'])}"

    def _rows(self, state: Any, told: Sequence[Any]) -> list[_Row]:
        count = int(self.setting.options["cards"])
        cards: list[int | None] = [HIDDEN if n in state["places"] else None for n in range(count)]
        turned = told[-1:] if state["face_up"] else told
        for each in turned:
            cards[each["place"]] = each["card"]
        taken = [each["place"] for each in turned if each["place"] not in state["places"]]
        return [_Row("table", cards, columns=ceil(sqrt(3 * count)), marked=taken)]


class OldMaidScene(_RowsScene):
    @classmethod
    def tell_words(cls, told: Any) -> str:
        card = Card(told["card"]) if told["card"] else "a card"
        return f"seat {told['from']} passes {card} to seat {told['to']}"

    def _rows(self, state: Any, told: Sequence[Any]) -> list[_Row]:
        passed = told[-1] if told else None
        rows = []
        for seat, size in enumerate(state["hand_sizes"]):
            hand = self._hand(seat, size)
            new = [n for n, card in enumerate(hand) if passed and card and card == passed["card"]]
            rows.append(_Row("hand", hand, seat, marked=new))
            rows.append(_Row("laid", [card for pair in state["laid"][seat] for card in pair], seat))
        return rows


def _draw_row(row: _Row, width: int) -> Iterator[Text]:
    cells = [_card(row, place) for place in range(len(row.cards))]
    if row.columns:
        cells = [Text.assemble((f"{place:3} ", "dim"), cell) for place, cell in enumerate(cells)]
        per_line = max(1, min(row.columns, width // 8))
        for at in range(0, len(cells), per_line):
            yield Text().join(cells[at : at + per_line])
        return
    if row.stacked and cells:
        cells = [Text.assemble(cells[-1], (f"{len(cells)} in all", "dim"))]
    per_line = max(1, (width - _ROW_LABEL) // 4)
    for at in range(0, max(len(cells), 1), per_line):
        label = f"   {'' if at else row.label}".ljust(_ROW_LABEL + 1)
        yield Text.assemble((label, "dim"), *cells[at : at + per_line])


def _card(row: _Row, place: int) -> Text:
    card = row.cards[place]
    face = Text(" · ", "dim") if card is None else draw_card(Card(card))
    return Text.assemble(face, "*" if place in row.marked else " ")
