"""What the Python API returns: the fields of `--json`, as rows for pandas or a notebook's table."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, TypeVar

import msgspec

from referee.text import printable

T = TypeVar("T")

_MOST_SHOWN = 100


class Result(msgspec.Struct, frozen=True):
    def rows(self) -> list[dict[str, Any]]:
        """Plain data, as `pandas.DataFrame` and `csv.DictWriter` take it."""
        return Rows([self]).rows()

    def _repr_html_(self) -> str:
        return html_table(self.rows())


class Rows(list[T]):
    """A result that `--json` prints as a list."""

    def rows(self) -> list[dict[str, Any]]:
        return [msgspec.to_builtins(one, enc_hook=int) for one in self]

    def _repr_html_(self) -> str:
        return html_table(self.rows())


def html_table(
    rows: Sequence[dict[str, Any]], caption: str = "", columns: Iterable[str] = ()
) -> str:
    """Of these `columns` or else all, but for any that is empty. Users' text is only shown."""
    shown = rows[:_MOST_SHOWN]
    if len(shown) < len(rows) or not rows:
        caption += f" ({len(shown)} of {len(rows):,} rows)"
    names = dict.fromkeys(columns or (name for row in shown for name in row))
    header = [name for name in names if any(_text(row[name]) for row in shown)]
    lines = [_line("th", header), *(_line("td", (row[name] for name in header)) for row in shown)]
    # Without these classes, a notebook would typeset whatever stands between two dollar signs.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<caption>{_text(caption.strip())}</caption>{''.join(lines)}</table>"


def _line(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_text(key)}={_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else escape(printable(str(value)))
