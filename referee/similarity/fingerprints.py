"""A bot's source as a few hashes of runs of tokens, chosen by winnowing.

The method is that of Schleimer, Wilkerson and Aiken (2003). Two files that have
`RUN + WINDOW - 1` tokens in a row in common are sure to share a fingerprint.
"""

import signal
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from referee.similarity.tokens import LANGUAGES, language_of, lexer, tokens

RUN = 20
WINDOW = 4
MOST_TOKENS = 100_000  # of a bot
MOST_SECONDS = 5  # of CPU time for a bot: some text takes a lexer's patterns for ever

# A hash's lowest bits are the index of its language.
LANGUAGE_MASK = np.uint64(7)
FINGERPRINT = np.dtype([("hash", "u8"), ("file", "i4"), ("first", "i4"), ("last", "i4")])

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Fingerprints(NamedTuple):
    paths: list[str]
    found: NDArray[np.void]  # in the order of the source, each with its file and its lines
    unread: list[str]  # the files that a limit cut short


def take_fingerprints(files: Mapping[str, str], window: int = WINDOW) -> Fingerprints:
    """Of source files by path. With a `window` of 1, every run of tokens is kept."""
    paths, found, finished = list(files), [np.empty(0, FINGERPRINT)], 0
    languages = [language_of(path) or "" for path in paths]
    for language in set(languages):
        lexer(language)  # so that no import is interrupted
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
