"""How much of their own code each two bots share, for an organiser who looks for copies.

The method is that of Schleimer, Wilkerson and Aiken (2003). Two files that have
`RUN + WINDOW - 1` tokens in a row in common are sure to share a fingerprint.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType

from referee.bots.archive import Member
from referee.bots.house import HOUSE_BOTS
from referee.bots.selection import file_member
from referee.bots.snapshot import snapshot_members
from referee.errors import InputError
from referee.files import shipped
from referee.results.store import Store, bots, roster
from referee.results.store.submissions import list_entries, list_submissions, read_deadlines
from referee.text import MIB, decode, shortened
from referee.times import time_limit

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

# A bot counts as having at least this many, so that a line or two cannot make a perfect match.
FEWEST_FINGERPRINTS = 20
# Code that only this many owners share may be copied, even if they are most of the class.
LARGEST_RING = 5

_GAP_LINES = 4  # that a passage may skip
_MOST_REPEATS = 20  # of one fingerprint, among which a passage looks for its way on

_Hashes = NDArray[np.uint64]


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


class GivenCode:
    """What everyone was given: its runs of tokens, and its lines."""

    def __init__(self, *sources: Mapping[str, str]) -> None:
        runs = (take_fingerprints(files, window=1).found["hash"] for files in sources)
        self._runs = np.unique(_joined(list(runs)))
        texts = (text for files in sources for text in files.values())
        self._lines = {line.strip() for text in texts for line in text.split("\n")}

    def makes_up(self, hashes: _Hashes, lines: Iterable[str]) -> NDArray[np.bool_]:
        """For each run of a file, whether over half of it is given. `lines` has each token's.

        So it makes no difference which of the given lines a student has deleted or moved.
        """
        run = np.ones(RUN, int)
        in_a_run = np.convolve(_among(hashes, self._runs), run) > 0
        is_given = in_a_run | np.array([line in self._lines for line in lines])
        return np.convolve(is_given, run, "valid") > RUN / 2


def take_fingerprints(
    files: Mapping[str, str], given: GivenCode | None = None, window: int = WINDOW
) -> Fingerprints:
    """Of source files by path. With a `window` of 1, every run of tokens is kept."""
    paths, found, finished = list(files), [np.empty(0, FINGERPRINT)], 0
    languages = [_language_of(path) or "" for path in paths]
    for language in set(languages):
        _lexer(language)  # so that no import is interrupted
    room = MOST_TOKENS
    with time_limit(MOST_SECONDS, of_cpu=True):
        for number, (text, language) in enumerate(zip(files.values(), languages, strict=True)):
            read = list(islice(tokens(text, language), room))
            found.append(_winnow(read, text, language, given, window))
            found[-1]["file"] = number
            if not (room := room - len(read)):
                break
            finished += 1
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
    read: list[tuple[int, str]], text: str, language: str, given: GivenCode | None, window: int
) -> NDArray[np.void]:
    if (runs := len(read) - RUN + 1) < 1:
        return np.empty(0, FINGERPRINT)
    codes = np.array([zlib.crc32(token.encode(errors="replace")) for _, token in read], np.uint64)
    hashes = np.zeros(runs, np.uint64)
    for place in range(RUN):
        hashes = (hashes + codes[place : place + runs]) * _MULTIPLIER
    windows = sliding_window_view(hashes, min(window, runs))
    chosen = np.unique(windows.argmin(axis=1) + np.arange(len(windows)))
    hashes = hashes & ~LANGUAGE_MASK | np.uint64(LANGUAGES.index(language))
    texts = f"{text}\n".split("\n")
    line_ends = np.cumsum([len(line) + 1 for line in texts])
    lines = np.searchsorted(line_ends, [offset for offset, _ in read], side="right") + 1
    if given:
        texts = [line.strip() for line in texts]
        chosen = chosen[~given.makes_up(hashes, (texts[n - 1] for n in lines.tolist()))[chosen]]
    found = np.zeros(len(chosen), FINGERPRINT)
    found["hash"] = hashes[chosen]
    found["first"], found["last"] = lines[chosen], lines[chosen + RUN - 1]
    return found


def _is_own_source(path: str) -> bool:
    # A kit's files go by their paths, which every release of it has had.
    is_kit = f"/{path}".endswith(_kit_paths())
    return bool(_language_of(path)) and not is_kit and not _BORROWED.search(path)


@cache
def _kit_paths() -> tuple[str, ...]:
    return tuple(path[path.index("/kit/") :] for path in starters_and_kits() if "/kit/" in path)


class ComparedBot(msgspec.Struct, frozen=True):
    name: str
    version: int | None  # None for a hand-in that failed its check
    digest: str
    owner: str | None
    students: list[str]
    author: object  # the same for bots that need not differ

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version or 'rejected'}"

    @property
    def who(self) -> str:
        return ", ".join(self.students) or self.owner or ""

    def sources(self) -> dict[str, str]:
        with snapshot_members(self.digest) as members:
            return own_sources(members).files


class Pair(NamedTuple):
    a: int
    b: int
    similarity: float


class LineRange(msgspec.Struct):
    file: str
    first_line: int
    last_line: int

    def leads_to(self, other: "LineRange") -> bool:
        is_near = self.first_line <= other.first_line <= self.last_line + _GAP_LINES
        return other.file == self.file and is_near


class Passage(msgspec.Struct):
    a: LineRange
    b: LineRange


class SourceComparison:
    """Bots go by their index. What most owners have is nobody's own."""

    def __init__(self, bots: Sequence[Fingerprints], owners: Sequence[object]) -> None:
        self._bots, self._owners = bots, owners
        hashes = [np.unique(bot.found["hash"]) for bot in bots]
        ignored = _common(hashes, owners)
        self._own = [each[~_among(each, ignored)] for each in hashes]

    def pairs(self) -> list[Pair]:
        """Of different owners, most alike first: the share of the smaller that the other has."""
        sizes = [len(own) for own in self._own]
        everything = _joined(self._own)
        order = everything.argsort()
        everything, holders = everything[order], np.repeat(np.arange(len(sizes)), sizes)[order]
        pairs = []
        for a, own in enumerate(self._own):
            shared = np.zeros(len(sizes), int)
            starts, ends = everything.searchsorted(own), everything.searchsorted(own, "right")
            is_shared = ends - starts > 1
            for start, end in zip(starts[is_shared], ends[is_shared], strict=True):
                shared[holders[start:end]] += 1
            shares = (shared / np.minimum(sizes, sizes[a]).clip(FEWEST_FINGERPRINTS)).tolist()
            others = (b for b in range(a + 1, len(sizes)) if self._owners[a] != self._owners[b])
            pairs += [Pair(a, b, shares[b]) for b in others]
        return sorted(pairs, key=lambda pair: -pair.similarity)

    def passages(self, a: int, b: int) -> list[Passage]:
        """The longest first."""
        shared = np.intersect1d(self._own[a], self._own[b])
        in_b = defaultdict(list)
        for code, lines in self._places(b, shared):
            in_b[code].append(lines)
        passages: list[Passage] = []
        for code, here in self._places(a, shared):
            candidates = in_b[code][:_MOST_REPEATS]
            last = passages[-1] if passages and passages[-1].a.leads_to(here) else None
            if last and (there := next(filter(last.b.leads_to, candidates), None)):
                last.a.last_line = here.last_line
                last.b.last_line = max(last.b.last_line, there.last_line)
            elif not last or here.last_line > last.a.last_line:
                passages.append(Passage(here, msgspec.structs.replace(candidates[0])))
        return sorted(passages, key=lambda passage: passage.a.first_line - passage.a.last_line)

    def _places(self, bot: int, hashes: _Hashes) -> list[tuple[int, LineRange]]:
        paths, found, _ = self._bots[bot]
        return [
            (code, LineRange(paths[file], first, last))
            for code, file, first, last in found[_among(found["hash"], hashes)].tolist()
        ]


def find_compared(
    store: Store, named: Sequence[str], warn: Callable[[str], None]
) -> list[ComparedBot]:
    """Those named, then every other but the house's: the version that counts, or the last.

    An owner's last submission is also there if it was rejected, as NAME@rejected.
    """
    students = defaultdict(list)
    for student in roster.list_students(store):
        ids = f" ({student.ids[0]})" if student.ids else ""
        students[student.owner].append(student.name + ids)
    last_sent = {one.owner: one for one in list_submissions(store)}.values()
    # Those who handed in together are one author.
    together = {one.owner: (one.arrival, one.digest) for one in last_sent if one.hand_in}

    def compared(name: str, version: int | None, digest: str, owner: str | None) -> ComparedBot:
        bots.restore_archive(store, digest)
        author = together.get(owner or "", owner or (name,))
        return ComparedBot(name, version, digest, owner, students[owner or ""], author)

    def stored(bot: bots.StoredBot) -> ComparedBot:
        return compared(bot.name, bot.version, bot.digest, bot.owner)

    rejected = {}
    for last in last_sent:
        if last.reason and store.row("SELECT 1 FROM snapshots WHERE digest = ?", last.digest):
            rejected[f"{last.name}@rejected"] = compared(last.name, None, last.digest, last.owner)
        elif last.reason:
            who = ", ".join(students[last.owner]) or last.owner
            warn(f"Warning: the last submission of {who} was rejected and not kept to compare.")
    chosen = [rejected.pop(n) if n in rejected else stored(bots.get_bot(store, n)) for n in named]
    names = {bot.name for bot in chosen if bot.version}
    counted = {one.name: one.bot for one in list_entries(store, read_deadlines(store))}
    chosen += [
        stored(counted.get(bot.name) or bot)
        for bot in bots.list_bots(store)
        if bot.is_latest and bot.name not in names and (bot.owner or bot.name not in HOUSE_BOTS)
    ]
    return [*chosen, *rejected.values()]


def compare_sources(
    compared: Sequence[ComparedBot], handouts: Sequence[Path], warn: Callable[[str], None]
) -> SourceComparison:
    given = GivenCode(starters_and_kits(), *map(_handout, handouts))
    fingerprints = [_fingerprints(bot, given, warn) for bot in compared]
    return SourceComparison(fingerprints, [bot.author for bot in compared])


def named_pair(compared: Sequence[ComparedBot], comparison: SourceComparison) -> Pair:
    """The two that `find_compared` was given."""
    for pair in comparison.pairs():
        if (pair.a, pair.b) == (0, 1):
            return pair
    a, b = compared[0].reference, compared[1].reference
    raise InputError(f"{a} and {b} have one owner. Compare them with `referee bot diff`.")


def _common(hashes: Sequence[_Hashes], owners: Sequence[object]) -> _Hashes:
    """Those that more than half of the owners who write in their language have."""
    by_owner = defaultdict(list)
    for own, owner in zip(hashes, owners, strict=True):
        by_owner[owner].append(own)
    held = [np.unique(_joined(each)) for each in by_owner.values()]
    writers = np.bincount(_joined([np.unique(each & LANGUAGE_MASK) for each in held]).astype(int))
    distinct, holders = np.unique(_joined(held), return_counts=True)
    most = np.maximum(writers[distinct & LANGUAGE_MASK] / 2, LARGEST_RING)
    return np.extract(holders > most, distinct)


def _joined(hashes: Sequence[_Hashes]) -> _Hashes:
    return np.concatenate([np.empty(0, np.uint64), *hashes])


def _among(hashes: _Hashes, ordered: _Hashes) -> NDArray[np.bool_]:
    """As `np.isin`, which would sort `ordered` again for each bot."""
    return ordered.searchsorted(hashes) < ordered.searchsorted(hashes, "right")


def _fingerprints(bot: ComparedBot, given: GivenCode, warn: Callable[[str], None]) -> Fingerprints:
    with snapshot_members(bot.digest) as members:
        sources = own_sources(members)
    fingerprints = take_fingerprints(sources.files, given)
    if unread := sorted({*sources.unread, *fingerprints.unread}):
        files = shortened(", ".join(unread))
        warn(
            f"{bot.reference} is too large or slow to read, and is compared without all of {files}"
        )
    elif not sources.files:
        warn(f"{bot.reference} has no source of its own in a language that can be compared.")
    return fingerprints


def _handout(path: Path) -> dict[str, str]:
    try:
        files = own_sources(_members(path)).files
    except OSError as error:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}.") from None
    if not files:
        raise InputError(f"--ignore: there is no source code at {path}. Check the path.")
    return files


def _members(path: Path) -> Iterator[Member]:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            name = file.relative_to(path.parent).as_posix()
            yield file_member(file, name)
