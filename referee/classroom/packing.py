"""From the files of one hand-in to a bot."""

import shutil
from pathlib import Path

from referee.bots.archive import MAX_BYTES, SIZE_LIMIT, name_problem, system_spelling
from referee.bots.cache import scratch_folder
from referee.bots.snapshot import BOT_SUFFIXES, SCRIPT_SUFFIXES, Snapshot, take_snapshot
from referee.classroom.downloads import HandIn, visible_entries
from referee.errors import InputError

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
            if name_problem(name) or path.is_symlink() or not path.is_file():
                raise InputError(f"{path.name} is not an ordinary file with a usable name.")
            shutil.copy(path, scratch / system_spelling(name))
        return _pack(scratch, hand_in.label)


def _pack(path: Path, label: str) -> Snapshot:
    """A platform gives each student a folder, in which the bot is often a zip file."""
    try:
        files = visible_entries(path) if path.is_dir() else [path]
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
