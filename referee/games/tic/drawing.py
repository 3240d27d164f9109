"""The TIC cards as the viewer draws them, and the tables of the four TIC games.

On a terminal a card is three cells, number, shape and the colour's initial, so it reads without
colour too.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, zip_longest
from math import isqrt
from typing import Any, ClassVar, Literal, Self

import msgspec
from rich.text import Text

from referee.games.drawing import LABEL_WIDTH, Comment, Scene, padded, seat_labels, side_by_side
from referee.games.tic.actions import Ask, Call, Draw, Play
from referee.games.tic.cards import COLOURS, DECK, HIDDEN, SHAPES, Card
from referee.games.tic.gridsy import edges
from referee.match.actions import WAIT, Action
from referee.match.messages import Event
from referee.match.table import Table
from referee.text import counted

_Relation = Literal["Nic", "Single", "Tic"]
_Hand = tuple[Card, ...]
# A seat's number stands for its hand. "aside" is where cards go that leave play, such as a pair.
_Zone = int | Literal["centre", "stock", "aside"]
_Effects = Iterator[tuple[int, str]]

_RELATIONS: tuple[_Relation, ...] = ("Nic", "Single", "Tic", "Tic")
_CARDS = {str(card): card for card in DECK}
_CARD_NAME = re.compile(r"\b(\d-[a-z]+-[a-z]+)")
_GLYPHS = dict(zip(SHAPES, "●☾▲■★", strict=True))
_STYLES = {
    "violet": "#ffffff on #7a4fd6",
    "cyan": "#000000 on #45c9e8",
    "yellow": "#000000 on #f7dc3e",
    "orange": "#000000 on #f5922e",
    "red": "#ffffff on #cc2936",
}
_BOX = ("╭───╮", "│", "╰───╯")
_HEAVY_BOX = ("┏━━━┓", "┃", "┗━━━┛")
_CELL = 4  # a card and the gap after it
_LONG_ROW = 18  # cards, for an open hand that has outgrown its square
# The mark on an edge of a grid, between neighbours in a row and in a column.
_EDGES = {"Tic": ("═", "║", "green"), "Single": ("─", "│", "dim"), "Nic": ("X", "X", "bold red")}


def draw_card(card: Card) -> Text:
    if not card:
        return Text.assemble(("░░░", "dim"))
    face = f"{card.number}{_GLYPHS[card.shape]}{card.colour[0].upper()}"
    return Text.assemble((face, _STYLES[card.colour]))


class CardScene(Scene):
    """Of any game that is played with these cards."""

    legend = " ".join(f"{glyph}{shape}" for shape, glyph in _GLYPHS.items())
    legend += "  " + " ".join(colour.capitalize() for colour in COLOURS)
    reasons: ClassVar = {
        "out": "a hand is empty",
        "deck_out": "the stock ran out",
        "no_tics": "no Tic is left",
    }
    shows_every_move = True
    page_data: ClassVar = {"shapes": SHAPES, "colours": COLOURS}

    @classmethod
    def draw_action(cls, action: Action) -> Text:
        words = cls.action_words(action)
        return Text(" ").join(draw_card(w) if isinstance(w, Card) else Text(w) for w in words)

    @classmethod
    def pieces(cls, sentence: str) -> list[str | Card]:
        return [_CARDS.get(piece, piece) for piece in _CARD_NAME.split(sentence)]


class SharedTraits(msgspec.Struct, frozen=True):
    """Two cards that touch, and the traits that they share."""

    card: Card
    other: Card
    relation: _Relation
    traits: tuple[str, ...]

    @classmethod
    def between(cls, card: Card, other: Card) -> Self:
        traits = tuple(trait for trait in card.traits if trait in other.traits)
        return cls(card, other, _RELATIONS[len(traits)], traits)

    def __str__(self) -> str:
        return f"{self.relation} ({', '.join(self.traits)})" if self.traits else self.relation


class _Grid(msgspec.Struct, frozen=True):
    """A called grid, row by row, with a link for each edge."""

    seat: int
    cards: _Hand
    columns: int
    links: tuple[SharedTraits, ...]

    @classmethod
    def called(cls, seat: int, cards: _Hand) -> Self:
        size = isqrt(len(cards))
        links = tuple(SharedTraits.between(cards[one], cards[other]) for one, other in edges(size))
        return cls(seat, cards, size, links)

    @property
    def nics(self) -> list[SharedTraits]:
        return [link for link in self.links if link.relation == "Nic"]


class _Flight(msgspec.Struct, frozen=True, omit_defaults=True):
    """A card on its way."""

    card: Card
    source: _Zone
    target: _Zone
    bounces: bool = False  # it was refused, and comes back


class HandsScene(CardScene):
    """Hands, a centre and a stock. A card that the watcher may not see is `HIDDEN`."""

    start = "The deal"
    is_won_on_score = lists_end = has_tells = False
    stage = "hands"
    page_values: ClassVar[Mapping[str, object]] = {"rules_text": ""}

    flights: Sequence[_Flight] = ()  # of the step that led here
    _just_laid = HIDDEN

    @classmethod
    def at(cls, table: Table, watcher: int | None, told: Sequence[msgspec.Raw]) -> Self:
        game = table.game  # which changes with each step, where `states` wait for the tick
        views = {seat: game.view(seat) for seat in range(game.players) if watcher in (None, seat)}
        return cls(table.header.setting, views, told, game.scores())

    def lay_out(self, told: Sequence[msgspec.Raw]) -> None:
        self._view = view = next(iter(self.views.values()))
        # A held hand is sorted, to be easy to search. On the table, each card keeps its place.
        self.hands: tuple[_Hand, ...] = view.open_hands or tuple(
            tuple(sorted(self.views[seat].hand)) if seat in self.views else (HIDDEN,) * size
            for seat, size in enumerate(view.hand_sizes)
        )

    def zones(self) -> dict[Card, _Zone]:
        """Where each card that shows is."""
        found: dict[Card, _Zone] = dict.fromkeys(self._view.centre, "centre")
        for seat, hand in enumerate(self.hands):
            found.update(dict.fromkeys(hand, seat))
        found.pop(HIDDEN, None)
        return found

    def follow(self, before: Self, step: Event, whole: Self, table: Table) -> Comment:
        action, link = step.action, None
        if action is None:
            return Comment()
        if isinstance(action, Play):
            link = SharedTraits.between(action.card, action.on)
            self._just_laid = action.card if step.outcome == "ok" else HIDDEN
        if self is whole:
            self.flights = list(self._flights_since(before, step))
        else:
            played = (link.card, link.other) if link else ()
            self.flights = _seen(whole.flights, {*before.zones(), *self.zones(), *played})
        drawn: dict[_Zone, list[str]] = {}  # which no action names
        for flight in self.flights:
            if flight.source == "stock":
                drawn.setdefault(flight.target, []).append(str(flight.card))
        gets = "".join(f"; seat {seat} gets {', '.join(cards)}" for seat, cards in drawn.items())
        counts = Counter({seat: len(cards) for seat, cards in drawn.items()})
        return Comment(str(link or ""), (), gets, [*self._effects(step, counts, table.game)], link)

    def _flights_since(self, before: Self, step: Event) -> Iterator[_Flight]:
        if isinstance(step.action, Play) and step.outcome != "ok":
            yield _Flight(step.action.card, step.seat, "centre", bounces=True)
            return
        was, now = before.zones(), self.zones()
        for card in sorted({card for card, _ in was.items() ^ now.items()}):
            source, target = was.get(card, "stock"), now.get(card, "aside")
            # A centre card that is covered, or uncovered again, stays where it lies.
            if (source, target) not in (("centre", "aside"), ("stock", "centre")):
                yield _Flight(card, source, target)

    def _effects(self, step: Event, drawn: Counter[_Zone], game: Any) -> _Effects:
        """Every seat can see these. `game` stands just after the step."""
        for seat in range(game.players):
            if drawn[seat]:
                yield seat, "draws" if drawn[seat] == 1 else f"draws {drawn[seat]}"

    @classmethod
    def action_words(cls, action: Action) -> list[str | Card]:
        if isinstance(action, Call):
            return ["call a grid"]
        words: list[str | Card] = []
        for word in str(action).split():
            if word in _CARDS:
                words.append(_CARDS[word])
            elif words and isinstance(words[-1], str):
                words[-1] += f" {word}"
            else:
                words.append(word)
        return words

    def draw(self, names: Sequence[str], width: int, active: int | None) -> list[Text]:
        return [*self._draw_middle(), *self._draw_hands(seat_labels(names, active), width)]

    def _draw_middle(self) -> list[Text]:
        """The centre cards in boxes, with a heavy one round a card that has just been laid."""
        centre, stock = self._view.centre, self._view.stock
        if not centre and not stock:
            return []
        top, middle, bottom = Text(" "), Text(" "), Text(" ")
        for card in centre:
            box = _HEAVY_BOX if card == self._just_laid else _BOX
            top.append(f"{box[0]} ")
            middle.append(Text.assemble(box[1], draw_card(card), box[1], " "))
            bottom.append(f"{box[2]} ")
        if stock:
            top.append(_BOX[0], "dim")
            middle.append(f"│░░░│ stock {stock}", "dim")
            bottom.append(_BOX[2], "dim")
        return [top, middle, bottom]

    def _draw_hands(self, labels: list[Text], width: int) -> Iterator[Text]:
        for seat, label in enumerate(labels):
            yield from _held(self.hands[seat], self._status(seat, label), width)

    def _status(self, seat: int, label: Text) -> Text:
        view, room = self._view, LABEL_WIDTH - 3
        status = Text(f"{len(self.hands[seat]):3}", "dim")
        if view.pairs:
            status.append(f" pairs {view.pairs[seat]:<2}")
        frozen = f" frozen {view.frozen[seat]}" if view.frozen and view.frozen[seat] else ""
        label.truncate(room - len(frozen), overflow="ellipsis")
        return Text.assemble(padded(Text.assemble(label, (frozen, "cyan")), room), status, " ")

    def as_text(self, names: Sequence[str]) -> Iterator[str]:
        for seat, hand in enumerate(self.hands):
            cards = " ".join(map(str, hand)) if all(hand) else f"{len(hand)} face down"
            yield f"Seat {seat} ({names[seat]}): {cards}"
        if self._view.centre:
            yield f"Centre: {' '.join(map(str, self._view.centre))}"
        if self._view.stock:
            yield f"Stock: {self._view.stock} face down"

    def as_json(self) -> dict[str, Any]:
        return {"hands": self.hands, "centre": self._view.centre, "stock": self._view.stock}

    def for_page(self, number: Callable[[object], int]) -> dict[str, object]:
        return self.as_json() | {
            "hands": list(map(number, self.hands)),
            "frozen": self._view.frozen,
            "pairs": self._view.pairs,
            "flights": self.flights,
            "columns": 0,
            "grids": [],
        }


class TicALongScene(HandsScene):
    def _effects(self, step: Event, drawn: Counter[_Zone], game: Any) -> _Effects:
        seat = step.seat
        if isinstance(step.action, Draw):
            yield seat, f"had none to play, {'draws' if drawn else 'and the stock is empty'}"
            return
        if step.action == WAIT:
            yield seat, "declines the gift"
        yield from super()._effects(step, drawn, game)
        turn_is_over = game.hands[seat] and not (game.after_tic or game.may_give)
        if turn_is_over and game.options["skip_on"] in game.pile[-1].traits:
            yield (seat + 1) % game.players, "is skipped"


class GoTickingScene(HandsScene):
    is_won_on_score = True

    def _effects(self, step: Event, drawn: Counter[_Zone], game: Any) -> _Effects:
        if step.action == WAIT:
            yield step.seat, "declines the pair"
        if isinstance(step.action, Ask) and drawn[step.seat]:
            yield step.action.seat, "had none"
        yield from super()._effects(step, drawn, game)


class GridsyScene(HandsScene):
    """Hands lie open, in the square of the deal."""

    reasons: ClassVar = {"gridsy": "a grid stands"}
    page_values: ClassVar = {**HandsScene.page_values, "has_grids": True}

    grids: tuple[_Grid, ...] = ()  # those that stand, and one that has just been refused
    _standing: tuple[_Grid, ...] = ()

    def lay_out(self, told: Sequence[msgspec.Raw]) -> None:
        super().lay_out(told)
        self.columns = isqrt(min(map(len, self.hands)))

    def follow(self, before: Self, step: Event, whole: Self, table: Table) -> Comment:
        comment = super().follow(before, step, whole, table)
        self.columns = before.columns
        self.grids = self._standing = before._standing
        if not isinstance(step.action, Call):
            return comment
        grid = _Grid.called(step.seat, step.action.grid)
        self.grids += (grid,)
        if step.outcome == "ok":
            self._standing = self.grids
        nics = [f"{nic.card} | {nic.other}" for nic in grid.nics]
        remark = counted(len(nics), "Nic") if nics else "no Nic"
        return comment._replace(remark=remark, details=nics)

    def _draw_hands(self, labels: list[Text], width: int) -> Iterator[Text]:
        called = {grid.seat: grid for grid in self.grids}
        blocks = [
            [labels[seat], *_square(hand, self.columns, called.get(seat))]
            for seat, hand in enumerate(self.hands)
        ]
        return side_by_side(blocks, width, LABEL_WIDTH)

    def for_page(self, number: Callable[[object], int]) -> dict[str, object]:
        grids = [
            {
                "seat": grid.seat,
                "cards": grid.cards,
                "edges": [(link.card, link.other, link.relation, str(link)) for link in grid.links],
            }
            for grid in self.grids
        ]
        return super().for_page(number) | {"columns": self.columns, "grids": grids}


def _seen(moved: Sequence[_Flight], known: set[Card]) -> list[_Flight]:
    """The same flights for a watcher who knows only these cards."""
    seen = [f if f.card in known else msgspec.structs.replace(f, card=HIDDEN) for f in moved]
    # Their order must not hint at what the hidden cards are.
    return sorted(seen, key=lambda flight: (flight.card, str(flight.source), str(flight.target)))


def _row(cards: _Hand) -> Text:
    return Text(" ").join(map(draw_card, cards))


def _held(hand: _Hand, start: Text, width: int) -> Iterator[Text]:
    per_line = max(1, (width - start.cell_len + 1) // _CELL)
    if not any(hand):  # face down, so one cell a card is enough
        backs = Text("▒" * len(hand), "dim")
        backs.truncate(max(width - start.cell_len, 1), overflow="ellipsis")
        yield Text.assemble(start, backs)
        return
    for at in range(0, len(hand), per_line):
        yield Text.assemble(" " * start.cell_len if at else start, _row(hand[at : at + per_line]))


def _square(hand: _Hand, columns: int, grid: _Grid | None) -> Iterator[Text]:
    spare = hand
    if grid:
        yield from _called(grid)
        spare = tuple(card for card in hand if card not in grid.cards)
    is_square = len(spare) <= columns * (columns + 1)
    per_line = columns if is_square else _LONG_ROW
    for at in range(0, len(spare), per_line):
        if is_square and (at or grid):
            yield Text()
        yield _row(spare[at : at + per_line])


def _called(grid: _Grid) -> Iterator[Text]:
    marks = {(link.card, link.other): _EDGES[link.relation] for link in grid.links}
    rows = [grid.cards[at : at + grid.columns] for at in range(0, len(grid.cards), grid.columns)]
    for row, below in zip_longest(rows, rows[1:]):
        line = draw_card(row[0])
        for pair in pairwise(row):
            line.append(marks[pair][0], marks[pair][2]).append(draw_card(pair[1]))
        yield line
        if below:
            downs = (marks[pair] for pair in zip(row, below, strict=True))
            yield Text.assemble(*((f" {mark}  ", style) for _, mark, style in downs))
