"""The table of an open game as styled text for a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from referee.games.classics.drawing import CardRow
from referee.games.tic.cards import Card
from referee.match.tick_update import Score
from referee.results.viewer.drawing import draw_card, seat_label, side_by_side
from referee.results.viewer.open_scene import OpenScene, Sheet, sheets
from referee.text import score_text

_ROW_LABEL = 13
_GAP = 4


def draw_open_scene(
    scene: OpenScene,
    names: Sequence[str],
    width: int,
    active: int | None = None,
    scores: Sequence[Score] = (),
) -> list[Text]:
    """`active` is the seat to point at."""
    labels = [seat_label(seat, name, seat == active) for seat, name in enumerate(names)]
    for label, score in zip(labels, scores, strict=False):
        label.append(f"  {score_text(score)}", "cyan")
    if not scene.rows:
        shown = [_sheet(sheet) for sheet in sheets(scene, len(names))]
        seats = _across([[label] for label in labels], width)
        return [*seats, Text(), *_across(shown or [[Text("Nothing is shown yet.", "dim")]], width)]
    lines = [line for row in scene.rows if row.seat is None for line in _row(row, width)]
    for seat, label in enumerate(labels):
        lines.append(label)
        lines += [line for row in scene.rows if row.seat == seat for line in _row(row, width)]
    return lines


def _sheet(sheet: Sheet) -> list[Text]:
    title = [Text(sheet.title, "dim")] if sheet.title else []
    return [*title, *map(Text, sheet.text.split("\n"))]


def _across(blocks: list[list[Text]], width: int) -> Iterator[Text]:
    widest = max(line.cell_len for block in blocks for line in block)
    return side_by_side(blocks, width + _GAP, widest + _GAP)


def _row(row: CardRow, width: int) -> Iterator[Text]:
    if row.columns:
        yield from _places(row, width)
        return
    cards = [_card(row, place) for place in range(len(row.cards))]
    if row.stacked and cards:
        cards = [Text.assemble(cards[-1], (f"{len(cards)} in all", "dim"))]
    per_line = max(1, (width - _ROW_LABEL) // 4)
    for at in range(0, max(len(cards), 1), per_line):
        label = f"   {'' if at else row.label}".ljust(_ROW_LABEL + 1)
        yield Text.assemble((label, "dim"), *cards[at : at + per_line])


def _places(row: CardRow, width: int) -> Iterator[Text]:
    cells = [
        Text.assemble((f"{place:3} ", "dim"), _card(row, place)) for place in range(len(row.cards))
    ]
    per_line = max(1, min(row.columns, width // 8))
    for at in range(0, len(cells), per_line):
        yield Text().join(cells[at : at + per_line])


def _card(row: CardRow, place: int) -> Text:
    card = row.cards[place]
    face = Text(" · ", "dim") if card is None else draw_card(Card(card))
    return Text.assemble(face, "*" if place in row.marked else " ")
