"""How much of their own code each two bots share, for an organiser who looks for copies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from referee.bots.archive import Member
from referee.bots.house import HOUSE_BOTS
from referee.bots.selection import file_member
from referee.bots.snapshot import snapshot_members
from referee.contest.classroom.fingerprints import (
    LANGUAGE_MASK,
    Fingerprints,
    own_sources,
    starters_and_kits,
    take_fingerprints,
)
from referee.errors import InputError
from referee.results.store import Store, bots, roster
from referee.results.store.submissions import list_entries, read_deadlines
from referee.text import shortened

# A bot counts as having at least this many, so that a line or two cannot make a perfect match.
FEWEST_FINGERPRINTS = 20
# Code that only this many owners share may be copied, even if they are most of the class.
LARGEST_RING = 5

_GAP_LINES = 4  # that a passage may skip
_MOST_REPEATS = 20  # of one fingerprint, among which a passage looks for its way on

_Hashes = NDArray[np.uint64]


class ComparedBot(msgspec.Struct, frozen=True):
    name: str
    version: int
    digest: str
    owner: str | None
    students: list[str]

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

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
    """Bots go by their index. What is `given`, or what most owners have, is nobody's own."""

    def __init__(
        self, bots: Sequence[Fingerprints], owners: Sequence[object], given: Iterable[Fingerprints]
    ) -> None:
        self._bots, self._owners = bots, owners
        hashes = [np.unique(bot.found["hash"]) for bot in bots]
        ignored = np.unique(
            _joined([_common(hashes, owners), *(each.found["hash"] for each in given)])
        )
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


def find_compared(store: Store, named: Sequence[str]) -> list[ComparedBot]:
    """Those named, then every other but the house's: the version that counts, or the last."""
    chosen = [bots.get_bot(store, reference) for reference in named]
    names = {bot.name for bot in chosen}
    counted = {one.name: one.bot for one in list_entries(store, read_deadlines(store))}
    chosen += [
        counted.get(bot.name) or bot
        for bot in bots.list_bots(store)
        if bot.is_latest and bot.name not in names and (bot.owner or bot.name not in HOUSE_BOTS)
    ]
    students = defaultdict(list)
    for student in roster.list_students(store):
        ids = f" ({student.ids[0]})" if student.ids else ""
        students[student.owner].append(student.name + ids)
    for bot in chosen:
        bots.restore_archive(store, bot.digest)
    return [
        ComparedBot(bot.name, bot.version, bot.digest, bot.owner, students[bot.owner or ""])
        for bot in chosen
    ]


def compare_sources(
    compared: Sequence[ComparedBot], handouts: Sequence[Path], warn: Callable[[str], None]
) -> SourceComparison:
    given = [starters_and_kits(), *map(_handout, handouts)]
    return SourceComparison(
        [_fingerprints(bot, warn) for bot in compared],
        [bot.owner or (bot.name,) for bot in compared],  # a bot with no owner is its own
        [take_fingerprints(files, window=1) for files in given],
    )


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


def _fingerprints(bot: ComparedBot, warn: Callable[[str], None]) -> Fingerprints:
    with snapshot_members(bot.digest) as members:
        sources = own_sources(members)
    fingerprints = take_fingerprints(sources.files)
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
