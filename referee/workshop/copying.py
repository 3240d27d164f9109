"""Comparing the source of stored bots, for an organiser who looks for copies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from referee.bots.archive import Member
from referee.bots.house import HOUSE_BOTS
from referee.bots.selection import file_member
from referee.bots.snapshot import snapshot_members
from referee.errors import InputError
from referee.similarity.comparison import Pair, SourceComparison
from referee.similarity.fingerprints import Fingerprints, take_fingerprints
from referee.similarity.sources import own_sources, starters_and_kits
from referee.store import Store, bots, roster
from referee.store.deadlines import read_deadlines
from referee.store.entries import list_entries
from referee.text import shortened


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
