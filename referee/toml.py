"""TOML from someone who may be a stranger.

`tomllib` takes time and memory that grow with the square of a dotted key's parts, recurses into
nested values, and keeps about a kilobyte for each table. So a document's outline, which is its text
without strings and comments, is held to limits before `tomllib` sees it.
"""

import re
from typing import Any

from referee.errors import InputError
from referee.text import fold_key, shortened

MAX_DEPTH = 16
MAX_WORD_LENGTH = 400
MAX_ITEMS = 30_000

# What a word processor or a web page makes of spaces and quotes.
_AS_TYPED = str.maketrans("\xa0\u201c\u201d\u2018\u2019", " \"\"''")

# An unclosed string matches too, so that no text is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r"""(["'])\1\1.*?(?:\1{3,5}|\Z)|"[^"\n]*"?|'[^'\n]*'?|#[^\n]*""", re.DOTALL
)
_LONG_KEY = re.compile(rf"(?:\.[^.=,\n]*){{{MAX_DEPTH - 1}}}\.")
_LONG_WORD = re.compile(rf"(?<![\w-])[\w-]{{{MAX_WORD_LENGTH + 1}}}")


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """A TOML document, with its top-level keys as `fold_key` spells them."""
    try:
        try:
            document = _load(text, source)
        except (ValueError, InputError):
            document = _load(text.translate(_AS_TYPED), source)
    except ValueError as error:
        raise InputError(
            f"{source}: not valid TOML: {shortened(str(error))}. Write each line as key = value, "
            "with text in straight quotes, and a path with backslashes in single quotes."
        ) from None
    folded: dict[str, Any] = {}
    for spelling, value in document.items():
        if (key := fold_key(spelling)) in folded:
            raise InputError(f"{source}: the key {shortened(key)!r} is set twice. Remove one.")
        folded[key] = value
    return folded


def _load(text: str, source: str) -> dict[str, Any]:
    import tomllib

    _check_limits(_outline(text), source)
    return tomllib.loads(text)


def _outline(text: str) -> str:
    """The text with each string and comment emptied, and its lines where they were."""
    unescaped = text.replace("\\\\", "__").replace('\\"', "__")
    return _STRING_OR_COMMENT.sub(lambda found: "'" + "\n" * found[0].count("\n"), unescaped)


def _check_limits(outline: str, source: str) -> None:
    def refusal(place: int, problem: str) -> InputError:
        line = outline.count("\n", 0, place) + 1
        return InputError(f"{source}: line {line} {problem}.")

    if found := _LONG_KEY.search(outline):
        raise refusal(found.start(), f"has a key of more than {MAX_DEPTH} parts. Shorten it")
    if found := _LONG_WORD.search(outline):
        problem = f"has a number or word of more than {MAX_WORD_LENGTH} characters. Quote it"
        raise refusal(found.start(), problem)
    depth = 0
    for count, mark in enumerate(re.finditer(r"[=.,\[\]{}]", outline), start=1):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if depth > MAX_DEPTH:
            raise refusal(mark.start(), f"nests more than {MAX_DEPTH} brackets. Close or drop some")
        if count > MAX_ITEMS:
            problem = f"passes the limit of {MAX_ITEMS:,} keys and values. Keep data in other files"
            raise refusal(mark.start(), problem)
