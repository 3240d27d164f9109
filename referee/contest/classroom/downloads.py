"""Hand-ins as Canvas, Moodle and Gradescope give them, or as a plain folder of bots."""

import contextlib
import re
import shutil
import stat
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from referee.bots import archive
from referee.bots.archive import DAMAGE, MAX_BYTES, SIZE_LIMIT
from referee.bots.cache import scratch_folder
from referee.bots.snapshot import BOT_SUFFIXES, SCRIPT_SUFFIXES, Snapshot, take_snapshot
from referee.errors import InputError, require_extra
from referee.results.config import MAX_BOTS
from referee.text import MIB, read_text, shortened
from referee.times import parse_time

_METADATA_FILE = "submission_metadata.yml"

# Of Gradescope's metadata.
_MAX_MIB = 64  # it also holds all that the autograder printed
_MAX_DEPTH = 64
_MAX_VALUES = 2_000_000
_MAX_SUBMITTERS = 100

MAX_DOWNLOAD_MIB = 4096  # unpacked
MAX_DOWNLOAD_FILES = 200_000

_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
_CANVAS = re.compile(
    r"(?P<name>[^_\s]*)_(?P<late>(?:LATE|late)_)?(?P<number>\d+)_"
    r"(?:\d+_(?P<file>.+)|(?:text|link)\.html)"
)
_MOODLE = re.compile(
    r"(?P<name>.+)_(?P<number>\d+)_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)"
)
_REPEAT_MARK = re.compile(r"-\d{1,2}(?=\.\w+$)")

_ADVICE = {
    **dict.fromkeys(
        [".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz"],
        "is a kind of archive that referee does not open. Pack its files as a zip file",
    ),
    **dict.fromkeys(
        [".c", ".cc", ".cpp", ".cxx", ".java", ".jar", ".rs", ".go", ".cs", ".kt", ".ts"],
        "needs a bot.toml that says how to build and run it. Ask for the bot's whole folder",
    ),
    ".ipynb": "is a notebook. Ask for its code as a .py file",
}


class Submitter(NamedTuple):
    """As a platform knows them. Any of these may be empty."""

    name: str
    id: str
    email: str


class HandIn(msgspec.Struct, kw_only=True):
    path: Path  # its folder, or the first of its files
    shown: str  # that path, as the organiser would find it
    label: str  # what its bot is called if there is no roster
    platform: Literal["canvas", "moodle", "gradescope"] | None = None
    files: dict[str, Path] = {}  # by the student's own names, if they have no folder to themselves
    submitters: list[Submitter] = []
    at: str | None = None
    marked_late: bool = False
    is_text: bool = False  # typed into the platform, with no file


class _Download(NamedTuple):
    folder: Path
    shown: Path

    def hand_in(self, path: Path) -> HandIn:
        name = archive.name_of_file(path)
        label = name if path.is_dir() else Path(name).stem
        return HandIn(path=path, shown=str(self.shown / path.name), label=label)


@contextlib.contextmanager
def open_download(source: Path) -> Iterator[list[HandIn]]:
    """Of a folder or a zip file. The paths last as long as the block."""
    with contextlib.ExitStack() as stack:
        download = _Download(source, source)
        if is_zip := source.is_file():
            download = _Download(stack.enter_context(scratch_folder()), source)
            _unpack(source, download.folder)
        try:
            found = _visible_entries(download.folder)
            if len(found) == 1 and _is_wrapper(found[0], is_zip):
                download = _Download(found[0], source / found[0].name)
                found = _visible_entries(download.folder)
        except OSError as error:
            raise InputError(
                f"{source}: {error.strerror}. Name the download, or the folder that holds a zip "
                "file or a folder for each bot."
            ) from None
        if (download.folder / "bot.toml").exists():
            raise InputError(f"{source} is one bot. Name the folder that holds it and the others.")
        hand_ins = _group(download, found)
        if sum(not one.is_text for one in hand_ins) > MAX_BOTS:
            raise InputError(f"{source} holds more than the limit of {MAX_BOTS:,} bots.")
        yield hand_ins


def hand_in_labelled(label: str, download: str | None) -> HandIn:
    """As much of an imported one as its label still tells. Gradescope's is its students' names."""
    one = HandIn(path=Path(label), shown=label, label=label)
    if download == "gradescope":
        one.platform = "gradescope"
        one.submitters = [Submitter(name, "", "") for name in label.split(" and ")]
    elif parts := _MOODLE.fullmatch(label):
        one.platform, one.submitters = "moodle", [Submitter(parts["name"], parts["number"], "")]
    elif parts := _CANVAS.fullmatch(f"{label}_0_file") if download == "canvas" else None:
        one.platform, one.submitters = "canvas", [Submitter(parts["name"], parts["number"], "")]
    return one


def is_stray(hand_in: HandIn) -> bool:
    """Whether it is a loose file that nobody would mean as a bot, such as a report."""
    suffix = hand_in.path.suffix.lower()
    could_be = hand_in.path.is_dir() or suffix in (*BOT_SUFFIXES, *_ADVICE)
    return not hand_in.platform and not could_be


def pack_hand_in(hand_in: HandIn) -> Snapshot:
    if hand_in.is_text:
        raise InputError("Only text or a link was handed in, and no file.")
    if not hand_in.files:
        return _pack(hand_in.path, hand_in.path.name)
    with scratch_folder() as scratch:
        if sum(path.stat().st_size for path in hand_in.files.values()) > MAX_BYTES:
            raise InputError(f"{hand_in.label}: larger than {SIZE_LIMIT}.")
        for name, path in hand_in.files.items():
            if archive.name_problem(name) or path.is_symlink() or not path.is_file():
                raise InputError(f"{path.name} is not an ordinary file with a usable name.")
            shutil.copy(path, scratch / archive.system_spelling(name))
        return _pack(scratch, hand_in.label)


def _pack(path: Path, label: str) -> Snapshot:
    """A platform gives each student a folder, in which the bot is often a zip file."""
    try:
        files = _visible_entries(path) if path.is_dir() else [path]
    except OSError as error:
        raise InputError(f"{label}: cannot read it: {error.strerror}.") from None
    zips = [file for file in files if file.suffix.lower() == ".zip" and not file.is_symlink()]
    runnable = any(
        file.is_dir()
        or file.suffix.lower() in SCRIPT_SUFFIXES
        or file.name.lower().startswith("bot.toml")
        for file in files
    )
    if not runnable and len(zips) > 1:
        names = ", ".join(file.name for file in zips[:10])
        raise InputError(f"{label}: it holds several zip files: {names}. Keep only the bot's.")
    if not runnable and zips and path.is_dir():
        return take_snapshot(zips[0], f"{label}/{zips[0].name}")
    if not runnable and not zips:
        for file in files:
            if advice := _ADVICE.get(file.suffix.lower()):
                raise InputError(f"{file.name} {advice}.")
    return take_snapshot(path, label)


def _visible_entries(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if not path.name.startswith(".") and path.name not in _LITTER]


def _is_wrapper(path: Path, is_zip: bool) -> bool:
    if path.is_symlink() or not path.is_dir() or _MOODLE.fullmatch(path.name):
        return False
    is_bot = any((path / name).exists() for name in ("bot.toml", "bot.py", "bot.js"))
    return (path / _METADATA_FILE).is_file() or (is_zip and not is_bot)


def _group(download: _Download, found: list[Path]) -> list[HandIn]:
    if (metadata := download.folder / _METADATA_FILE).is_file():
        known = _read_metadata(metadata, str(download.shown / _METADATA_FILE))
        paths = sorted({*found, *(download.folder / name for name in known)} - {metadata})
        hand_ins = list(map(download.hand_in, paths))
        for one in hand_ins:
            if one.path.name in known:
                one.platform, (one.submitters, one.at) = "gradescope", known[one.path.name]
        return hand_ins
    # Anyone's file may happen to look like one of Canvas's, but not most of a folder.
    is_canvas = 2 * sum(bool(_CANVAS.fullmatch(path.name)) for path in found) > len(found)
    groups: dict[object, HandIn] = {}
    for path in found:
        one, name = download.hand_in(path), archive.name_of_file(path)
        if parts := _MOODLE.fullmatch(name):
            one.platform, one.is_text = "moodle", parts["kind"] != "file"
            one.label = name[: parts.start("file")]
        elif parts := _CANVAS.fullmatch(name) if is_canvas and path.is_file() else None:
            one.platform, one.is_text = "canvas", not parts["file"]
            one.label, one.marked_late = f"{parts['name']}_{parts['number']}", bool(parts["late"])
        else:
            groups[path] = one
            continue
        one.submitters = [Submitter(parts["name"], parts["number"], "")]
        one = groups.setdefault((one.label, one.is_text), one)
        if parts["file"]:
            one.files[parts["file"]] = path
    for one in groups.values():
        if one.platform == "canvas":
            one.files = _without_repeat_marks(one.files)
    return list(groups.values())


def _without_repeat_marks(files: dict[str, Path]) -> dict[str, Path]:
    """Canvas turns a second helper.py into helper-1.py. But data-1.txt and data-2.txt stay."""
    plain = {name: _REPEAT_MARK.sub("", name) for name in files}
    bearers = Counter(plain.values())
    return {plain[name] if bearers[plain[name]] == 1 else name: files[name] for name in files}


def _unpack(source: Path, folder: Path) -> None:
    """`zipfile` keeps each path inside the folder, makes no links, and obeys stated sizes."""
    try:
        with zipfile.ZipFile(source) as zipped:
            _require_bounded(source, zipped.infolist())
            for info in zipped.infolist():
                with contextlib.suppress(UnicodeError):  # UTF-8 that does not say so
                    info.filename = info.filename.encode("cp437").decode()
                info.filename = info.filename.replace("\\", "/")
                path = Path(zipped.extract(info, folder))
                if info.external_attr >> 16 & stat.S_IXUSR:
                    path.chmod(0o755)
    except (*DAMAGE, RuntimeError, OSError) as error:
        raise InputError(
            f"{source}: cannot unpack it as a zip file ({shortened(str(error))}). Download it "
            "again, or unpack it yourself and name the folder."
        ) from None


def _require_bounded(source: Path, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_DOWNLOAD_FILES:
        problem = f"it holds more than the limit of {MAX_DOWNLOAD_FILES:,} files"
    elif sum(info.file_size for info in members) > MAX_DOWNLOAD_MIB * MIB:
        largest = shortened(max(members, key=lambda info: info.file_size).filename)
        problem = f"it unpacks to over {MAX_DOWNLOAD_MIB:,} MiB, and its largest file is {largest}"
    elif {info.compress_type for info in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        problem = "it is not compressed in the usual way (deflate)"
    elif sum(info.compress_size for info in members) > source.stat().st_size:
        problem = "its files overlap"
    elif any(info.filename.replace("\\", "/").count("/") > 100 for info in members):
        problem = "it has a path that is over 100 folders deep"
    else:
        return
    raise InputError(f"{source}: {problem}. Unpack what you need yourself, and name the folder.")


def _read_metadata(path: Path, shown: str) -> dict[str, tuple[list[Submitter], str | None]]:
    """Of a Gradescope export. By the name of each folder: its students and its time."""
    document = _load(path, shown)
    if not isinstance(document, dict):
        raise InputError(f"{shown}: it lists no submissions. Export them again.")
    found = {}
    for folder, facts in document.items():
        if not re.fullmatch(r"\w[\w .-]{0,200}", folder):
            raise InputError(f"{shown}: {folder!r:.80} is no folder's name. Export it again.")
        people = _field(facts, "submitters", list)[:_MAX_SUBMITTERS]
        submitters = [
            Submitter(*(_field(one, key, str)[:500].strip() for key in ("name", "sid", "email")))
            for one in people
        ]
        at = _field(facts, "created_at", str)[:100]
        if re.search(r"[ T]\d\d:[\d:.]+$", at):
            at += "Z"  # in YAML, a time with no zone is UTC
        found[folder] = submitters, parse_time(at, f"{shown}: {folder}'s time") if at else None
    return found


def _field(table: object, key: str, kind: type) -> Any:
    """Ruby writes its keys with a colon before them."""
    value = table.get(f":{key}", table.get(key)) if isinstance(table, dict) else None
    return value if isinstance(value, kind) else kind()


def _load(path: Path, shown: str) -> object:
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
