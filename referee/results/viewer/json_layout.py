"""A JSON value as text for people: keys down the side, and a list of rows as a grid."""

import json
from typing import Any

_WIDTH = 60  # of a list on one line
_DEEPEST = 8


def laid_out(value: Any) -> str:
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
    if all(map(_is_plain, value)):
        return _wrapped([_cell(item) for item in value])
    if all(isinstance(row, list) and all(map(_is_plain, row)) for row in value):
        rows = [[_cell(item) for item in row] for row in value]
        width = max(len(cell) for row in rows for cell in row or [""])
        if width <= _WIDTH // 4:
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
        if len(line) <= _WIDTH:
            return [f"- {line}"]
    first, *rest = _lines(value, depth + 1)
    return [f"- {first}", *(f"  {line}" for line in rest)]


def _is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _is_board(rows: list[Any]) -> bool:
    """Several texts of one length, such as `["x..", ".o.", "..x"]`."""
    lengths = {len(row) if isinstance(row, str) else 0 for row in rows}
    return len(rows) > 2 and len(lengths) == 1 and min(lengths) > 2


def _cell(value: Any) -> str:
    """Text is quoted only where it could be taken for several cells or for none."""
    is_word = isinstance(value, str) and value.split() == [value]
    return "·" if value is None else value if is_word else json.dumps(value, ensure_ascii=False)


def _wrapped(cells: list[str]) -> list[str]:
    lines = [cells[0]]
    for cell in cells[1:]:
        if len(lines[-1]) + 1 + len(cell) > _WIDTH:
            lines.append(cell)
        else:
            lines[-1] += f" {cell}"
    return lines
