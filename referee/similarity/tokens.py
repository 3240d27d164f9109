"""Source code as tokens that renaming, comments and layout leave unchanged."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType

_SUFFIXES = {
    "python": ".py",
    "typescript": ".js .mjs .cjs .ts .mts .cts",
    "go": ".go",
    "java": ".java",
    "rust": ".rs",
    "cpp": ".cpp .cc .cxx .c .hpp .hh .hxx .h",
}
LANGUAGES = tuple(_SUFFIXES)

_BY_SUFFIX = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# Formatters add and remove these at will.
_LAYOUT = frozenset(";,{}\\")
_WORD_OR_SIGN = re.compile(r"\w+|\S")
_NAME, _NUMBER, _STRING = "<name>", "<number>", "<string>"


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def tokens(text: str, language: str) -> Iterator[tuple[int, str]]:
    """Each with its offset in the text."""
    last = None
    for offset, kind, spelling in lexer(language).get_tokens_unprocessed(text + "\n"):
        stand_in = _stand_in(kind)
        if stand_in is None:
            for last in _WORD_OR_SIGN.findall(spelling):
                if last not in _LAYOUT:
                    yield offset, last
        elif stand_in and not stand_in == last == _STRING:  # a string comes in several pieces
            yield offset, (last := stand_in)


@cache
def lexer(language: str) -> Lexer:
    return get_lexer_by_name(language)


@cache
def _stand_in(kind: _TokenType) -> str | None:
    """Empty if such a token is left out, and None if it stands for itself."""
    if _is(kind, Comment, String.Doc):
        return ""
    if _is(kind, String):
        return _STRING
    if _is(kind, Number):
        return _NUMBER
    # A lexer takes a user's own type for a keyword in some places, and `id` for a built-in.
    if _is(kind, Name, Keyword.Type):
        return _NAME
    return None


def _is(kind: _TokenType, *families: _TokenType) -> bool:
    return any(kind[: len(family)] == family for family in families)
