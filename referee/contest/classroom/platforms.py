"""What each learning platform alone knows of its download: times, late marks and files' names."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from datetime import datetime, timezone, tzinfo
from functools import cache
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from referee.bots.archive import name_of_file
from referee.contest.classroom.matching import Sender, words_of
from referee.errors import InputError, require_extra
from referee.text import MIB, decode, printable, read_text, shortened
from referee.times import parse_time

METADATA_FILE = "submission_metadata.yml"

# Of Gradescope's metadata.
_MAX_MIB = 64  # it also holds all that the autograder printed
_MAX_DEPTH = 64
_MAX_VALUES = 2_000_000
_MAX_SUBMITTERS = 100

# In each, the name is as short as can be, since what follows it is the student's to choose.
MOODLE = re.compile(
    r"(?P<label>(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)_?)(?P<file>.*)"
)
_BLACKBOARD = re.compile(r"(?P<name>.+?)_attempt_(?P<at>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_CANVAS_FILE = r"_(?:(?P<file_id>\d+)_(?P<file>.+)|(?:text|link)\.html)"
_CANVAS_ANONYMOUS = re.compile(rf"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[^\W_]{{5}}){_CANVAS_FILE}")
# A group's name may end in a number, and a file's may begin with one.
_CANVAS, _CANVAS_LONG = (
    re.compile(rf"(?P<name>\S*?{end})_(?P<late>LATE_|late_)?(?P<id>\d+){_CANVAS_FILE}")
    for end in ("", r"_\d+")
)
_REPEAT_MARK = re.compile(
    r"-(?:\d\d?|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?=(?:\.[A-Za-z][^\W_]*)*(?:\.\w*)?$)"
)

Fit = Callable[[Sender], int]


class HandIn(msgspec.Struct, kw_only=True):
    path: Path  # its folder, or the first of its files
    label: str  # its owner's name if there is no roster
    key: str  # what the organiser calls it, to say whose it is
    senders: list[Sender]
    platform: Literal["canvas", "moodle", "gradescope", "blackboard"] | None = None
    files: dict[str, Path] = {}  # by the student's own names, if they have no folder to themselves
    at: str | None = None
    marked_late: bool = False
    is_text: bool = False  # typed into the platform, with no file
    is_anonymous: bool = False


def find_hand_ins(
    paths: Sequence[Path], shown: Path, fit: Fit, zone: tzinfo | None
) -> list[HandIn]:
    """Among the entries of a download. `zone` is that of Blackboard's clock."""
    if metadata := next((path for path in paths if path.name == METADATA_FILE), None):
        return _gradescope(metadata, paths, shown)
    names = {path: name_of_file(path) for path in paths}
    moodle, blackboard, named, anonymous = (
        {path: parts for path, name in names.items() if (parts := pattern.fullmatch(name))}
        for pattern in (MOODLE, _BLACKBOARD, _CANVAS, _CANVAS_ANONYMOUS)
    )
    canvas = {path: parts for path, parts in (named | anonymous).items() if path.is_file()}
    # Anyone's file may happen to look like one of Canvas's, but not most of a folder.
    known = max(moodle, blackboard, canvas if 2 * len(canvas) > len(paths) else {}, key=len)
    if known is moodle:
        found = _moodle(moodle)
    elif known is blackboard:
        found = _blackboard(blackboard, zone)
    else:
        found = _canvas(canvas, fit)
    return sorted(found + _folder([*names.keys() - known]), key=lambda one: one.path)


def _folder(paths: Sequence[Path]) -> list[HandIn]:
    """GitHub Classroom's is ASSIGNMENT-LOGIN for each. A commit's time is the student's to set."""
    names = {path: name_of_file(path) for path in paths}
    folders = [name for path, name in names.items() if path.is_dir()]
    has_git = any((path / ".git").exists() for path in paths)
    lead = _common_lead(folders, "-") if has_git or len(folders) > 1 else 0
    found = []
    for path, name in names.items():
        sender = Sender(name if path.is_dir() else Path(name).stem, lead=None, calls_by="either")
        if lead and path.is_dir():
            sender = sender._replace(lead=lead, calls_by="login" if has_git else "either")
        found.append(HandIn(path=path, label=sender.name, key=name, senders=[sender]))
    return found


def _common_lead(names: Sequence[str], separator: str) -> int:
    """How many words all begin with, up to a separator."""
    common = os.path.commonprefix(names)  # noqa: RUF071
    return len(words_of(common.rpartition(separator)[0]))


def _moodle(entries: dict[Path, re.Match[str]]) -> list[HandIn]:
    # Before version 4.1, a group's work is there for each member, as GROUP-NAME.
    names = {parts["name"] for parts in entries.values()}
    has_groups = len(names) > 1 and all("-" in name for name in names)
    found: dict[str, HandIn] = {}
    for path, parts in entries.items():
        name, label = parts["name"], parts["label"]
        lead = _common_lead([name], "-") if has_groups else 0
        sender = Sender(name, participant=parts["id"] or "", lead=lead)
        one = HandIn(path=path, label=label, key=label, senders=[sender], platform="moodle")
        one = found.setdefault(label, one)
        one.is_text, one.is_anonymous = parts["kind"] != "file", name == "Participant"
        if parts["file"]:
            one.files[parts["file"]] = path
    return list(found.values())


def _canvas(entries: dict[Path, re.Match[str]], fit: Fit) -> list[HandIn]:
    found: dict[tuple[str, bool], HandIn] = {}
    longer = {path: _longer_reading(short) for path, short in entries.items()}
    certain = {short.group("name", "id") for path, short in entries.items() if not longer[path]}
    for path, short in entries.items():
        parts, sender = _canvas_reading(short, longer[path], certain, fit)
        label, is_text = f"{parts['name']}_{parts['id']}", not parts["file"]
        one = HandIn(path=path, label=label, key=label, senders=[sender], platform="canvas")
        one = found.setdefault((label, is_text), one)
        one.marked_late, one.is_text = bool(parts["late"]), is_text
        one.is_anonymous = parts.re is _CANVAS_ANONYMOUS
        if not is_text:
            one.files[parts["file"]] = path
    for one in found.values():
        one.files = _without_repeat_marks(one.files)
    return list(found.values())


def _longer_reading(short: re.Match[str]) -> re.Match[str] | None:
    long = _CANVAS_LONG.fullmatch(short[0])
    return long if long and long["name"] == f"{short['name']}_{short['id']}" else None


def _canvas_reading(
    short: re.Match[str], long: re.Match[str] | None, certain: Container[object], fit: Fit
) -> tuple[re.Match[str], Sender]:
    """The roster, or another file, tells `team_7` with the id 4412 from `team` with the id 7."""
    first = Sender(short["name"], short["id"])
    if not long:
        return short, first
    second = Sender(long["name"], long["id"])
    if fit(first) > max(1, fit(second)) or (first[:2] in certain and fit(second) < 2):
        return short, first
    if fit(second) > fit(first):
        return long, second
    is_long = not long["file_id"] or int(long["file_id"]) > int(long["id"])  # files outnumber users
    return long if is_long else short, Sender(f"{second.name}_{second.id}")


def _without_repeat_marks(files: dict[str, Path]) -> dict[str, Path]:
    """Canvas turns a second helper.py into helper-1.py, and from the ninth adds a UUID.

    A name is the student's own if two would become one, or if another file uses it.
    """
    plain = {name: _REPEAT_MARK.sub("", name, count=1) for name in files}
    bearers = Counter(plain.values())
    head = cache(_head)

    def is_own(name: str, mark: re.Match[str]) -> bool:
        stem = re.escape(name[: mark.start()])
        use = re.compile(rf"(?<![\w-]){stem}(?:{mark[0]}\b|-[{{%$'\"])")
        return any(use.search(head(path)) for other, path in files.items() if other != name)

    marks = {name: _REPEAT_MARK.search(name) for name in files if bearers[plain[name]] == 1}
    renamed = {name for name, mark in marks.items() if mark and not is_own(name, mark)}
    return {plain[name] if name in renamed else name: path for name, path in files.items()}


def _head(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return decode(file.read(MIB // 4))


def _blackboard(entries: dict[Path, re.Match[str]], zone: tzinfo | None) -> list[HandIn]:
    """A hand-in for each attempt. Its receipt, a text file, has the files' own names."""
    lead = _common_lead([parts["name"] for parts in entries.values()], "_")
    attempts = defaultdict(list)
    for path, parts in entries.items():
        attempts[parts["name"], parts["at"]].append(path)
    found = []
    for (name, stamp), paths in attempts.items():
        first = paths[0]
        stem = first.name.partition("_attempt_")[0]
        receipt = _head(first.with_name(f"{stem}_attempt_{stamp}.txt"))
        senders = [Sender(name, lead=lead, calls_by="login")]
        one = HandIn(path=first, label=name, key=name, senders=senders, platform="blackboard")
        one.at = _blackboard_time(first, stamp, receipt, zone)
        for path in paths:
            if file := entries[path]["file"]:
                own = re.search(
                    rf"(?m)^\t.*?: (.+)\n\t.*?: {re.escape(entries[path][0])}$", receipt
                )
                one.files[own[1] if own else file] = path
        one.is_text = not one.files
        found.append(one)
    return found


def _blackboard_time(path: Path, stamp: str, receipt: str, zone: tzinfo | None) -> str:
    """The name has the time on Blackboard's clock, and only the receipt says in which zone."""
    written = "{}-{}-{}T{}:{}:{}".format(*stamp.split("-"))
    what, named = printable(path.name), re.search(r"(?m)^.*\d:\d\d:\d\d.* (\S+)$", receipt[:2000])
    at = parse_time(written + ("Z" if zone or named else ""), f"the time in {what}")
    if named and not zone:
        if len(zones := _zones_called(named[1], int(stamp[:4]))) != 1:
            raise InputError(
                f"{what}: its receipt gives the time zone {named[1]!r:.20}, which is no one zone. "
                "Name that of Blackboard's clock, as in --time-zone America/Chicago."
            )
        (zone,) = zones
    local = datetime.fromisoformat(written).replace(tzinfo=zone)
    return parse_time(local.isoformat(), what) if zone else at


@cache
def _zones_called(abbreviation: str, year: int) -> set[tzinfo]:
    """CST is both Chicago's and China's, unless this machine is in one of them."""
    days = [datetime(year, month, 15) for month in (1, 7)]
    for zones in ([None], map(ZoneInfo, available_timezones())):
        moments = (day.astimezone(zone) for zone in zones for day in days)
        if offsets := {one.utcoffset() for one in moments if one.tzname() == abbreviation}:
            break
    return {timezone(offset) for offset in offsets if offset is not None}


def _gradescope(metadata: Path, paths: Sequence[Path], shown: Path) -> list[HandIn]:
    """It exports only the submission that each student has made active."""
    shown /= METADATA_FILE
    if not isinstance(document := _load(metadata, shown), dict):
        raise InputError(f"{shown}: it lists no submissions. Export them again.")
    found = []
    for folder, facts in document.items():
        if not re.fullmatch(r"\w[\w .-]{0,200}", folder):
            raise InputError(f"{shown}: {folder!r:.80} is no folder's name. Export it again.")
        senders = [
            Sender(*(_field(one, key, str)[:500].strip() for key in ("name", "sid", "email")))
            for one in _field(facts, "submitters", list)[:_MAX_SUBMITTERS]
        ]
        path, at = metadata.with_name(folder), _field(facts, "created_at", str)[:100]
        if re.search(r"[ T]\d\d:[\d:.]+$", at):
            at += "Z"  # in YAML, a time with no zone is UTC
        one = HandIn(path=path, label=folder, key=folder, senders=senders, platform="gradescope")
        one.at = parse_time(at, f"{shown}: {folder}'s time") if at else None
        found.append(one)
    others = [path for path in paths if path != metadata and path.name not in document]
    return sorted(found + _folder(others), key=lambda one: one.path)


def senders_once_labelled(label: str, download: str | None) -> list[Sender]:
    """As much as an owner's name still tells of a hand-in that came before the roster."""
    if download == "gradescope":
        return [Sender(name) for name in label.split(" and ")]
    if download == "canvas":
        return [Sender(*label.rpartition("_")[::2])]
    if parts := MOODLE.fullmatch(label):
        return [Sender(parts["name"], participant=parts["id"] or "")]
    if download == "blackboard":
        return [Sender(label, lead=_common_lead([label], "_"), calls_by="login")]
    return [Sender(label, lead=None, calls_by="either")]


def _field(table: object, key: str, kind: type) -> Any:
    """Ruby writes its keys with a colon before them."""
    value = table.get(f":{key}", table.get(key)) if isinstance(table, dict) else None
    return value if isinstance(value, kind) else kind()


def _load(path: Path, shown: Path) -> object:
    require_extra("class", "yaml", f"{shown}: reading it")
    import yaml

    # This loader makes only text, lists and tables, and an alias costs it no copy.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text, depth = read_text(path, _MAX_MIB), 0
    try:
        # First, since the loader's own recursion has no bound in some versions.
        for number, event in enumerate(yaml.parse(text, loader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH or number > _MAX_VALUES:
                raise InputError(
                    f"{shown}: it passes the limit of {_MAX_DEPTH} levels or {_MAX_VALUES:,} "
                    "values. Remove the autograder's results from it."
                )
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        problem = shortened(" ".join(str(error).split()), 300)
        raise InputError(f"{shown}: not YAML ({problem}). Export it again.") from None
