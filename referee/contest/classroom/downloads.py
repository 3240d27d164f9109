"""Opening a download of hand-ins, and making a bot of each."""

import contextlib
import shutil
import stat
import zipfile
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from referee.bots import archive
from referee.bots.archive import DAMAGE, MAX_BYTES, SIZE_LIMIT
from referee.bots.cache import scratch_folder
from referee.bots.snapshot import BOT_SUFFIXES, SCRIPT_SUFFIXES, Snapshot, take_snapshot
from referee.contest.classroom.platforms import METADATA_FILE, MOODLE, Fit, HandIn, find_hand_ins
from referee.errors import InputError
from referee.results.config import MAX_BOTS
from referee.text import MIB, shortened

MAX_DOWNLOAD_MIB = 4096  # unpacked
MAX_DOWNLOAD_FILES = 200_000

_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")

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


class Download(NamedTuple):
    shown: Path  # the folder of its hand-ins, as the organiser would find it
    hand_ins: list[HandIn]


@contextlib.contextmanager
def open_download(source: Path, fit: Fit, zone: tzinfo | None = None) -> Iterator[Download]:
    """Of a folder or a zip file. The paths last as long as the block."""
    with scratch_folder() as scratch:
        folder, shown = source, source
        if is_zip := source.is_file():
            _unpack(source, folder := scratch)
        try:
            found = _visible_entries(folder)
            if len(found) == 1 and _is_wrapper(found[0], is_zip):
                folder, shown = found[0], source / found[0].name
                found = _visible_entries(folder)
        except OSError as error:
            raise InputError(
                f"{source}: {error.strerror}. Name the download, or the folder that holds a zip "
                "file or a folder for each bot."
            ) from None
        if (folder / "bot.toml").exists():
            raise InputError(f"{source} is one bot. Name the folder that holds it and the others.")
        hand_ins = find_hand_ins(found, shown, fit, zone)
        if len({one.key for one in hand_ins if not one.is_text}) > MAX_BOTS:
            raise InputError(f"{source} holds more than the limit of {MAX_BOTS:,} bots.")
        if all(map(is_stray, hand_ins)):
            raise InputError(f"{source} holds no zip file, folder or script. Check the path.")
        yield Download(shown, hand_ins)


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
            if "/" in name or archive.name_problem(name) or path.is_symlink() or not path.is_file():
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
    if path.is_symlink() or not path.is_dir() or MOODLE.fullmatch(path.name):
        return False
    is_bot = any((path / name).exists() for name in ("bot.toml", "bot.py", "bot.js"))
    return (path / METADATA_FILE).is_file() or (is_zip and not is_bot)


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
