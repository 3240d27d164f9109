"""A bot's own source as a few hashes of runs of tokens, which renaming and layout leave unchanged.

The method is that of Schleimer, Wilkerson and Aiken (2003). Two files that have
`RUN + WINDOW - 1` tokens in a row in common are sure to share a fingerprint.
"""

import re
import signal
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType

from referee.bots.archive import Member
from referee.files import shipped
from referee.text import MIB, decode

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

RUN = 20
WINDOW = 4
MOST_TOKENS = 100_000  # of a bot
MOST_SECONDS = 5  # of CPU time for a bot: some text takes a lexer's patterns for ever

# A hash's lowest bits are the index of its language.
LANGUAGE_MASK = np.uint64(7)
FINGERPRINT = np.dtype([("hash", "u8"), ("file", "i4"), ("first", "i4"), ("last", "i4")])

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

MOST_FILE_BYTES = MIB // 4
MOST_BOT_BYTES = MIB

_BORROWED = re.compile(
    r"(^|/)(vendor|node_modules|third_party|site-packages)/"
    r"|(_pb2\.py|_pb2_grpc\.py|\.pb\.(go|cc|h)|\.min\.js|(^|/)json\.hpp)$"
)


class OwnSources(NamedTuple):
    files: dict[str, str]
    unread: list[str]  # the files that a limit cut short


class Fingerprints(NamedTuple):
    paths: list[str]
    found: NDArray[np.void]  # in the order of the source, each with its file and its lines
    unread: list[str]  # the files that a limit cut short


def own_sources(members: Iterable[Member]) -> OwnSources:
    """The smallest first, so that a table of weights crowds out no code."""
    sources, room = OwnSources({}, []), MOST_BOT_BYTES
    for member in sorted(members, key=lambda member: (member.size, member.name)):
        if _is_own_source(member.name):
            with member.open() as file:
                content = file.read(min(room, MOST_FILE_BYTES))
            room -= len(content)
            sources.files[member.name] = decode(content)
            if len(content) < member.size:
                sources.unread.append(member.name)
    return sources


def take_fingerprints(files: Mapping[str, str], window: int = WINDOW) -> Fingerprints:
    """Of source files by path. With a `window` of 1, every run of tokens is kept."""
    paths, found, finished = list(files), [np.empty(0, FINGERPRINT)], 0
    languages = [_language_of(path) or "" for path in paths]
    for language in set(languages):
        _lexer(language)  # so that no import is interrupted
    room = MOST_TOKENS
    try:
        with _cpu_limit(MOST_SECONDS):
            for number, (text, language) in enumerate(zip(files.values(), languages, strict=True)):
                read = list(islice(tokens(text, language), room))
                found.append(_winnow(read, text, number, language, window))
                if not (room := room - len(read)):
                    break
                finished += 1
    except TimeoutError:
        pass
    return Fingerprints(paths, np.concatenate(found), paths[finished:])


def tokens(text: str, language: str) -> Iterator[tuple[int, str]]:
    """Each with its offset in the text."""
    last = None
    for offset, kind, spelling in _lexer(language).get_tokens_unprocessed(text + "\n"):
        stand_in = _stand_in(kind)
        if stand_in is None:
            for last in _WORD_OR_SIGN.findall(spelling):
                if last not in _LAYOUT:
                    yield offset, last
        elif stand_in and not stand_in == last == _STRING:  # a string comes in several pieces
            yield offset, (last := stand_in)


@cache
def starters_and_kits() -> dict[str, str]:
    clients = shipped("clients")
    paths = {path.relative_to(clients).as_posix(): path for path in sorted(clients.rglob("*"))}
    return {
        name: decode(path.read_bytes())
        for name, path in paths.items()
        if _language_of(name) and not _BORROWED.search(name)
    }


def _language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


@cache
def _lexer(language: str) -> Lexer:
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


def _winnow(
    read: list[tuple[int, str]], text: str, file: int, language: str, window: int
) -> NDArray[np.void]:
    if (runs := len(read) - RUN + 1) < 1:
        return np.empty(0, FINGERPRINT)
    codes = np.array([zlib.crc32(token.encode(errors="replace")) for _, token in read], np.uint64)
    hashes = np.zeros(runs, np.uint64)
    for place in range(RUN):
        hashes = (hashes + codes[place : place + runs]) * _MULTIPLIER
    windows = sliding_window_view(hashes, min(window, runs))
    chosen = np.unique(windows.argmin(axis=1) + np.arange(len(windows)))
    line_ends = np.cumsum([len(line) + 1 for line in text.split("\n")])
    lines = np.searchsorted(line_ends, [offset for offset, _ in read], side="right") + 1
    found = np.empty(len(chosen), FINGERPRINT)
    found["hash"] = hashes[chosen] & ~LANGUAGE_MASK | np.uint64(LANGUAGES.index(language))
    found["file"], found["first"], found["last"] = file, lines[chosen], lines[chosen + RUN - 1]
    return found


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Raises `TimeoutError`, also inside a regular expression. Windows has no such timer."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _is_own_source(path: str) -> bool:
    # A kit's files go by their paths, which every release of it has had.
    is_kit = f"/{path}".endswith(_kit_paths())
    return bool(_language_of(path)) and not is_kit and not _BORROWED.search(path)


@cache
def _kit_paths() -> tuple[str, ...]:
    return tuple(path[path.index("/kit/") :] for path in starters_and_kits() if "/kit/" in path)
