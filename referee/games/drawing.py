"""How a game's table is shown: on a terminal, in a list of moves, as JSON and on a web page."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
from rich.text import Text

from referee.match.actions import Action
from referee.match.conditions import MatchConditions
from referee.match.messages import Event, read_json
from referee.match.table import Table
from referee.match.tick_update import NO_VIEW, Score
from referee.text import one_line, printable, score_text

LABEL_WIDTH = 20  # of the column of names

_GAP = 4  # between blocks that stand side by side
_LIST_WIDTH = 60  # of a JSON list on one line
_WRAPPED_NUMBERS = re.compile(rf"(\S.{{,{_LIST_WIDTH - 1}}}|\S+)(?: |$)")
_DEEPEST = 8
_SVG_ROOT = re.compile(r"\s*+(?:(?:<\?[^>]*+>|<!(?>--.*?-->|[^>]*+>))\s*+)*+<svg(?=[\s>])", re.S)
_SVG_NAMESPACE = "http://www.w3.org/2000/svg"


class Comment(NamedTuple):
    """What a game says of a step, beyond the action's own words."""

    remark: str = ""
    details: Sequence[str] = ()  # follow the remark, in a list of moves
    aftermath: str = ""  # ends the step's line there
    effects: Sequence[tuple[int, str]] = ()  # a seat, and words to follow its name
    link: object = None  # what the page's script draws in place of the remark


class Scene:
    """The table at one moment, as one watcher sees it.

    This class draws any game, by its picture or else by its seats' views. A built-in game can name
    a subclass as its `scene_class`.
    """

    start: ClassVar[str] = "The start"
    legend: ClassVar[str] = ""  # explains the terminal's symbols
    reasons: ClassVar[Mapping[str, str]] = {}  # the game's reasons to end, in words
    shows_every_move: ClassVar[bool] = False  # or else a seat sees the table only in its turns
    is_won_on_score: ClassVar[bool] = True  # rather than by the very thing that ends the match
    lists_end: ClassVar[bool] = True  # a list of moves closes with the last table
    has_tells: ClassVar[bool] = True
    stage: ClassVar[str] = "sheets"  # the script that draws `for_page`, in the viewer's static/
    page_values: ClassVar[Mapping[str, object]] = {}  # for the page's template
    page_data: ClassVar[Mapping[str, object]] = {}  # for its scripts

    def __init__(
        self,
        setting: MatchConditions,
        views: Mapping[int, Any],
        told: Sequence[msgspec.Raw] = (),
        scores: Sequence[Score] = (),
        picture: str | None = None,
    ) -> None:
        self.setting = setting
        self.views = views  # by seat: those that the watcher knows
        self.scores = tuple(scores)  # empty while the watcher does not know them
        self.picture = picture
        self.lay_out(told)

    @classmethod
    def at(cls, table: Table, watcher: int | None, told: Sequence[msgspec.Raw]) -> Self:
        views = {seat: view for seat, view in enumerate(table.states) if watcher in (None, seat)}
        position = table.position
        picture = position.picture if watcher is None else None
        if watcher is not None and position.pictures:
            picture = position.pictures[watcher]
        return cls(table.header.setting, views, told, table.scores, picture)

    def lay_out(self, told: Sequence[msgspec.Raw]) -> None:
        """Work out what to draw from the views, and from all that one of their seats was told."""

    def follow(self, before: Self, step: Event, whole: Self, table: Table) -> Comment:
        """Note the step or fault that led here. `whole` is this moment with nothing hidden."""
        return Comment()

    def with_sealed(self, moves: Mapping[int, Action]) -> Self:
        """This table with some of the next tick's moves, by seat, which have no effect yet."""
        return self

    def notation(self, action: Action) -> str:
        """How people write an action that is legal here, if not as bots do."""
        return ""

    @classmethod
    def action_words(cls, action: Action) -> list[Any]:
        """The action as it is spoken, with anything that is drawn apart from its text."""
        text = str(action)
        return [one_line(text, len(text)) or '""']

    @classmethod
    def draw_action(cls, action: Action) -> Text:
        return Text(" ").join(map(Text, cls.action_words(action)))

    @classmethod
    def pieces(cls, sentence: str) -> list[Any]:
        """A caption or what is told, with anything that a page draws apart from its text."""
        return [sentence]

    @classmethod
    def tell_words(cls, told: Any) -> str:
        return on_one_line(told)

    def draw(self, names: Sequence[str], width: int, active: int | None) -> list[Text]:
        """For a terminal. `active` is the seat to point at."""
        shown = [
            [*([Text(title, "dim")] if title else []), *map(Text, text.split("\n"))]
            for title, text in self._sheets()
        ]
        seats = _across([[label] for label in self.scored_labels(names, active)], width)
        return [*seats, Text(), *_across(shown or [[Text("Nothing is shown yet.", "dim")]], width)]

    def as_text(self, names: Sequence[str]) -> Iterator[str]:
        for title, text in self._sheets():
            yield from [f"{title}:"] if title else []
            yield from (f"  {line}".rstrip() for line in text.split("\n"))

    def as_json(self) -> dict[str, Any]:
        states = [{"seat": seat, "state": read_json(view)} for seat, view in self.views.items()]
        return {"states": states} | ({"picture": self.picture} if self.picture else {})

    def for_page(self, number: Callable[[object], int]) -> dict[str, object]:
        """`number` puts a value in the page once, and gives its place there."""
        image = svg_document(self.picture)
        shown = [] if image else self._sheets()
        return {"image": image, "sheets": [(title, number(text)) for title, text in shown]}

    def scored_labels(self, names: Sequence[str], active: int | None) -> list[Text]:
        labels = seat_labels(names, active)
        for label, score in zip(labels, self.scores, strict=False):
            label.append(f"  {score_text(score)}", "cyan")
        return labels

    def _sheets(self) -> list[tuple[str, str]]:
        """Titles and blocks of text: the picture if it is text, and else each different view."""
        if self.picture and not svg_document(self.picture):
            return [("", _as_block(self.picture))]
        sharers: dict[bytes, list[int]] = defaultdict(list)
        for seat, view in self.views.items():
            if view != NO_VIEW:
                sharers[bytes(view)].append(seat)
        return [
            (
                f"Shown to {seats_named(seats, self.setting.players)}",
                _as_block(laid_out(read_json(msgspec.Raw(view)))),
            )
            for view, seats in sharers.items()
        ]


def scene_class(setting: MatchConditions) -> type[Scene]:
    setting.hooks.require_library()
    name = setting.hooks.scene_class
    return resolve_name(name) if name else Scene


def svg_document(picture: str | None) -> str | None:
    """The picture as a file that a browser can show, or None if it is not SVG."""
    if not (picture and (root := _SVG_ROOT.match(picture))):
        return None
    start, rest = picture[: root.end()].lstrip(), picture[root.end() :]
    if re.search(r"\sxmlns\s*=", rest.partition(">")[0]):
        return start + rest
    return f'{start} xmlns="{_SVG_NAMESPACE}"{rest}'


def seats_named(seats: Sequence[int], players: int) -> str:
    if len(seats) == 1:
        return f"seat {seats[0]}"
    return "every seat" if len(seats) == players else f"seats {', '.join(map(str, seats))}"


def _as_block(text: str) -> str:
    return printable(text.replace("\r\n", "\n")).expandtabs(4).strip("\n")


def seat_labels(names: Sequence[str], active: int | None) -> list[Text]:
    labels = [
        Text(f"▶{seat} {name}", "bold") if seat == active else Text(f" {seat} {name}")
        for seat, name in enumerate(names)
    ]
    for label in labels:
        label.truncate(LABEL_WIDTH - 1, overflow="ellipsis")
    return labels


def padded(line: Text, width: int) -> Text:
    return Text.assemble(line, " " * (width - line.cell_len))


def side_by_side(blocks: list[list[Text]], width: int, column: int) -> Iterator[Text]:
    """As many blocks across as the width allows, each in a column that wide."""
    across = max(1, width // column)
    for at in range(0, len(blocks), across):
        for lines in zip_longest(*blocks[at : at + across], fillvalue=Text()):
            joined = Text().join(padded(line, column) for line in lines)
            joined.rstrip()
            yield joined


def _across(blocks: list[list[Text]], width: int) -> Iterator[Text]:
    widest = max(line.cell_len for block in blocks for line in block)
    return side_by_side(blocks, width + _GAP, widest + _GAP)


def laid_out(value: Any) -> str:
    """A JSON value as text for people: keys down the side, and a list of rows as a grid."""
    return "\n".join(_lines(value, 0))


def on_one_line(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _lines(value: Any, depth: int) -> list[str]:
    if isinstance(value, str):
        return value.split("\n") if value else ['""']
    if _is_plain(value) or not value or depth >= _DEEPEST:
        return [on_one_line(value)]
    if isinstance(value, dict):
        return [
            line for key, item in value.items() for line in _under(f"{key}:", item, depth, "  ")
        ]
    if _is_board(value):
        return list(value)
    if set(map(type, value)) == {int}:  # as below, but such lists can be most of a page's cost
        return _WRAPPED_NUMBERS.findall(" ".join(map(str, value)))
    if all(map(_is_plain, value)):
        return _wrapped([_cell(item) for item in value])
    if all(isinstance(row, list) and all(map(_is_plain, row)) for row in value):
        rows = [[_cell(item) for item in row] for row in value]
        width = max(len(cell) for row in rows for cell in row or [""])
        if width <= _LIST_WIDTH // 4:
            return [" ".join(cell.rjust(width) for cell in row) or "[]" for row in rows]
    return [line for item in value for line in _item(item, depth)]


def _under(label: str, value: Any, depth: int, indent: str) -> list[str]:
    lines = _lines(value, depth + 1)
    if len(lines) == 1 and not (isinstance(value, dict) and value):
        return [f"{label} {lines[0]}"]
    return [label, *(indent + line for line in lines)]


def _item(value: Any, depth: int) -> list[str]:
    if isinstance(value, dict) and value and all(map(_is_plain, value.values())):
        line = ", ".join(f"{key}: {_cell(item)}" for key, item in value.items())
        if len(line) <= _LIST_WIDTH:
            return [f"- {line}"]
    first, *rest = _lines(value, depth + 1)
    return [f"- {first}", *(f"  {line}" for line in rest)]


def _is_plain(value: Any) -> bool:
    return not isinstance(value, (dict, list))


def _is_board(rows: list[Any]) -> bool:
    """Several texts of one length, such as `["x..", ".o.", "..x"]`."""
    length = len(rows[0]) if isinstance(rows[0], str) else 0
    is_even = all(isinstance(row, str) and len(row) == length for row in rows)
    return len(rows) > 2 and length > 2 and is_even


def _cell(value: Any) -> str:
    """Text is quoted only where it could be taken for several cells or for none."""
    if type(value) is int or (isinstance(value, str) and value.split() == [value]):
        return str(value)
    return "·" if value is None else json.dumps(value, ensure_ascii=False)


def _wrapped(cells: list[str]) -> list[str]:
    lines = [cells[0]]
    for cell in cells[1:]:
        if len(lines[-1]) + 1 + len(cell) > _LIST_WIDTH:
            lines.append(cell)
        else:
            lines[-1] += f" {cell}"
    return lines
