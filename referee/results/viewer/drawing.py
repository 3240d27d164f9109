"""Cards and the table as styled text for a terminal.

A card is three cells, number, shape and the colour's initial, so it reads without colour too.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from rich.text import Text

from referee.games.tic.actions import View
from referee.games.tic.cards import COLOURS, SHAPES, Card
from referee.match.actions import Action
from referee.results.viewer.scene import Grid, Hand, Scene, SharedTraits
from referee.results.viewer.words import action_words
from referee.text import one_line

_GLYPHS = dict(zip(SHAPES, "●☾▲■★", strict=True))
_STYLES = dict(
    zip(
        COLOURS,
        (
            "#ffffff on #7a4fd6",
            "#000000 on #45c9e8",
            "#000000 on #f7dc3e",
            "#000000 on #f5922e",
            "#ffffff on #cc2936",
        ),
        strict=True,
    )
)
_BOX = ("╭───╮", "│", "╰───╯")
_HEAVY_BOX = ("┏━━━┓", "┃", "┗━━━┛")
_CELL = 4  # a card and the gap after it
_LONG_ROW = 18  # cards, for an open hand that has outgrown its square
_LABEL = 20  # the column of names
# The mark on an edge of a grid, between neighbours in a row and in a column.
_EDGES = {"Tic": ("═", "║", "green"), "Single": ("─", "│", "dim"), "Nic": ("X", "X", "bold red")}


def draw_view(view: View, seat: int, names: Sequence[str], width: int = 80) -> Text:
    """The table as a seat sees it."""
    safe_names = [one_line(name, _LABEL) for name in names]
    return Text("\n").join(draw_scene(Scene.of_views({seat: view}), safe_names, width, seat))


def draw_action(action: Action, card_game: str = "") -> Text:
    words = action_words(action, card_game)
    return Text(" ").join(draw_card(w) if isinstance(w, Card) else Text(w) for w in words)


def draw_card(card: Card) -> Text:
    if not card:
        return Text.assemble(("░░░", "dim"))
    face = f"{card.number}{_GLYPHS[card.shape]}{card.colour[0].upper()}"
    return Text.assemble((face, _STYLES[card.colour]))


def legend() -> str:
    shapes = " ".join(f"{glyph}{shape}" for shape, glyph in _GLYPHS.items())
    return f"{shapes}  {' '.join(colour.capitalize() for colour in COLOURS)}"


def draw_scene(
    scene: Scene,
    names: Sequence[str],
    width: int,
    active: int | None = None,
    grids: Sequence[Grid] = (),
    link: SharedTraits | None = None,
) -> list[Text]:
    """`active` is the seat to point at, and `link` the play to mark in the centre."""
    labels = [seat_label(seat, name, seat == active) for seat, name in enumerate(names)]
    if scene.columns:
        called = {grid.seat: grid for grid in grids}
        blocks = [
            [labels[seat], *_square(hand, scene.columns, called.get(seat))]
            for seat, hand in enumerate(scene.hands)
        ]
        hands = list(side_by_side(blocks, width, _LABEL))
    else:
        hands = [
            line for seat, label in enumerate(labels) for line in _held(scene, seat, label, width)
        ]
    return [*_middle(scene, link), *hands]


def seat_label(seat: int, name: str, active: bool) -> Text:
    label = Text(f"{'▶' if active else ' '}{seat} {name}", "bold" if active else "")
    label.truncate(_LABEL - 1, overflow="ellipsis")
    return label


def _row(cards: Hand) -> Text:
    return Text(" ").join(map(draw_card, cards))


def _padded(line: Text, width: int) -> Text:
    return Text.assemble(line, " " * (width - line.cell_len))


def _held(scene: Scene, seat: int, label: Text, width: int) -> Iterator[Text]:
    hand = scene.hands[seat]
    status = Text(f"{len(hand):3}", "dim")
    if scene.pairs:
        status.append(f" pairs {scene.pairs[seat]:<2}")
    frozen = f" frozen {scene.frozen[seat]}" if scene.frozen and scene.frozen[seat] else ""
    label.truncate(_LABEL - 3 - len(frozen), overflow="ellipsis")
    start = Text.assemble(_padded(Text.assemble(label, (frozen, "cyan")), _LABEL - 3), status, " ")
    per_line = max(1, (width - start.cell_len + 1) // _CELL)
    if not any(hand):  # face down, so one cell a card is enough
        backs = Text("▒" * len(hand), "dim")
        backs.truncate(max(width - start.cell_len, 1), overflow="ellipsis")
        yield Text.assemble(start, backs)
        return
    for at in range(0, len(hand), per_line):
        yield Text.assemble(" " * start.cell_len if at else start, _row(hand[at : at + per_line]))


def _middle(scene: Scene, link: SharedTraits | None) -> list[Text]:
    """The centre cards in boxes, with a heavy one round a card that has just been laid."""
    if not scene.centre and not scene.stock:
        return []
    top, middle, bottom = Text(" "), Text(" "), Text(" ")
    for card in scene.centre:
        box = _HEAVY_BOX if link and link.card == card else _BOX
        top.append(f"{box[0]} ")
        middle.append(Text.assemble(box[1], draw_card(card), box[1], " "))
        bottom.append(f"{box[2]} ")
    if scene.stock:
        top.append(_BOX[0], "dim")
        middle.append(f"│░░░│ stock {scene.stock}", "dim")
        bottom.append(_BOX[2], "dim")
    return [top, middle, bottom]


def _square(hand: Hand, columns: int, grid: Grid | None) -> Iterator[Text]:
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


def _called(grid: Grid) -> Iterator[Text]:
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


def side_by_side(blocks: list[list[Text]], width: int, column: int) -> Iterator[Text]:
    """As many blocks across as the width allows, each in a column that wide."""
    across = max(1, width // column)
    for at in range(0, len(blocks), across):
        for lines in zip_longest(*blocks[at : at + across], fillvalue=Text()):
            joined = Text().join(_padded(line, column) for line in lines)
            joined.rstrip()
            yield joined
