"""`referee bot import`: a folder of hand-ins, taken as if each had been submitted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from referee.bots.names import default_name
from referee.bots.snapshot import Snapshot, archive_path, take_snapshot
from referee.errors import InputError, MachineError
from referee.match.setting import Setting
from referee.service.admission import discard_if_unwanted, require_name
from referee.service.verdict import Case, Verdict, judge
from referee.store import Store, bots, submissions
from referee.tournament.draft import check_places
from referee.tournament.settings import MAX_BOTS, Settings

_BOT_SUFFIXES = (".zip", ".py", ".js", ".mjs", ".cjs")
_LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


class Imported(msgspec.Struct, frozen=True):
    name: str
    path: str
    status: Literal["accepted", "unchanged", "rejected", "skipped"]
    version: int | None = None
    reason: str | None = None


def find_hand_ins(folder: Path) -> list[Path]:
    try:
        found = _entries(folder)
    except OSError as error:
        raise InputError(
            f"{folder}: {error.strerror}. Name the folder that holds a zip file or a folder for "
            "each bot."
        ) from None
    if (folder / "bot.toml").exists():
        raise InputError(f"{folder} is one bot. Name the folder that holds it and the others.")
    if not any(map(_is_hand_in, found)):
        raise InputError(f"{folder} holds no zip file, folder or script. Check the path.")
    if len(found) > MAX_BOTS:
        raise InputError(f"{folder} holds more than the limit of {MAX_BOTS:,} bots.")
    return found


def require_places(db: Path, settings: Settings) -> None:
    """The sandbox above all, before anything is stored."""
    with Store(db) as store:
        check_places(store, msgspec.structs.replace(settings, sandbox=True, report=None), [])


def import_hand_ins(
    store: Store, paths: list[Path], settings: Settings, any_game: bool
) -> Iterator[Imported]:
    """With `any_game`, a bot need only play one of the games that it claims."""
    first_with_name: dict[str, Path] = {}
    for path in paths:
        name = default_name(path.name if path.is_dir() else path.stem)
        if not _is_hand_in(path):
            yield Imported(name, str(path), "skipped", reason="Not a zip file, folder or script.")
            continue
        try:
            if (first := first_with_name.setdefault(name.casefold(), path)) != path:
                raise InputError(f"{first.name} has the same name. Rename or remove one.")
            yield _import(store, name, path, settings, any_game)
        except (InputError, MachineError) as error:
            yield Imported(name, str(path), "rejected", reason=str(error))


def _import(store: Store, name: str, path: Path, settings: Settings, any_game: bool) -> Imported:
    """The bot and its owner both take the hand-in's name."""
    require_name(store, name, name)
    snapshot = take_snapshot(_lone_zip(path) or path, path.name)
    known = bots.find_version(store, name, snapshot.digest)
    if known and known.is_latest:
        return Imported(name, str(path), "unchanged", known.version)
    size = archive_path(snapshot.digest).stat().st_size
    found = _judge(name, snapshot, settings, store.path, any_game)
    # Stored with its verdict, so that a server on this database never finds it pending.
    with store.transaction():
        submission = submissions.add_submission(store, name, name, snapshot.digest, size)
        if not found.reason:
            bot = submissions.accept(store, submission, found.built_bytes)
            return Imported(name, str(path), "accepted", bot.version)
        submissions.reject(store, submission, found.reason)
    discard_if_unwanted(store, snapshot.digest)
    return Imported(name, str(path), "rejected", reason=found.reason)


def _judge(name: str, snapshot: Snapshot, settings: Settings, db: Path, any_game: bool) -> Verdict:
    tried = [settings.setting]
    if any_game:
        games = snapshot.manifest.games
        tried = [Setting.settle(game, move_ms=settings.move_ms) for game in games]
    failures = []
    for setting in tried:
        found = judge(Case(name, snapshot.digest, setting, settings.hosting(db)), lambda _: None)
        if not found.reason:
            return found
        failures.append(found)
        if not found.reason.startswith(setting.game):  # it did not get as far as playing
            break
    return failures[0]


def _entries(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if not path.name.startswith(".") and path.name not in _LITTER]


def _is_hand_in(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _BOT_SUFFIXES


def _lone_zip(path: Path) -> Path | None:
    """Course software often gives each student a folder with the one file that they sent."""
    try:
        (only,) = _entries(path)
    except (OSError, ValueError):
        return None
    return only if only.suffix.lower() == ".zip" and not only.is_symlink() else None
