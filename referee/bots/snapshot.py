"""A bot as it was when it entered: an archive in the cache, named by its content."""

import contextlib
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import msgspec

from referee.bots.archive import (
    DAMAGE,
    MAX_BYTES,
    SIZE_LIMIT,
    Member,
    digest_of,
    name_problem,
    pack,
    read_archive,
    unpack,
)
from referee.bots.cache import cache_section, scratch_folder, writing_the_cache
from referee.bots.manifest import (
    MANIFEST_FILE,
    MAX_MANIFEST_BYTES,
    PYTHON,
    Manifest,
    manifest_running,
    parse_manifest,
)
from referee.bots.names import default_name
from referee.bots.selection import Selection, file_member, is_referee_database
from referee.errors import InputError, MachineError
from referee.resources import cache_folder
from referee.text import MIB, printable

_INTERPRETERS = {".py": PYTHON, ".js": "node", ".mjs": "node", ".cjs": "node"}
_USUAL_STEMS = ("bot", "main", "index")
_WHAT_A_BOT_IS = (
    "A bot is a folder with a bot.toml, a zip file of one, a .py or .js file, or an executable."
)


class Snapshot(msgspec.Struct, frozen=True):
    name: str
    digest: str
    manifest: Manifest
    size: int
    """Of its files, unpacked, in bytes."""
    left_out: tuple[str, ...] = ()
    """A line for each file or folder: "venv/ (a virtual environment)"."""


def take_snapshot(path: Path, label: str | None = None) -> Snapshot:
    """Of a folder, a zip file or a single program. Errors call it `label`, if that is given."""
    label = printable(label or str(path))
    try:
        is_folder, is_file = path.is_dir(), path.is_file()
    except OSError as error:
        raise InputError(f"{label}: cannot read it: {error.strerror}.") from None
    if is_folder:
        name = path.resolve().name if path.name in ("", "..") else path.name
        return _of_folder(path, name, label)
    if not is_file:
        raise InputError(f"{label}: there is no such file or folder. {_WHAT_A_BOT_IS}")
    if path.name.lower() == MANIFEST_FILE:
        return take_snapshot(path.parent)
    if path.suffix.lower() == ".zip":
        with scratch_folder() as scratch:
            unpack(path, scratch / "bot", label)
            return _of_folder(scratch / "bot", path.stem, label)
    return _of_file(path, label)


def snapshot_of(
    members: Sequence[Member], name: str, label: str, left_out: Sequence[str] = ()
) -> Snapshot:
    manifest = _manifest_among(members, f"{label}/{MANIFEST_FILE}")
    with writing_the_cache():
        digest = digest_of(members)
    if not has_archive(digest):
        with scratch_folder() as scratch:
            with (scratch / "packed").open("wb") as file:
                pack(members, file)
            digest = _keep(scratch / "packed", label)  # its files may have changed meanwhile
    size = sum(member.size for member in members)
    return Snapshot(manifest.name or default_name(name), digest, manifest, size, tuple(left_out))


def script_members(path: Path) -> list[Member]:
    """A bot that is one Python or JavaScript file."""
    interpreter = _INTERPRETERS[path.suffix.lower()]
    # With -P the script's folder is not searched, so a random.py or grpc.py shadows nothing.
    options = ["-P"] if interpreter == PYTHON else []
    script = file_member(path, path.name)._replace(executable=False)
    return [script, manifest_member([interpreter, *options, _as_argument(path.name)])]


def manifest_member(run: Sequence[str]) -> Member:
    return Member.holding(MANIFEST_FILE, manifest_running(run))


def archive_path(digest: str) -> Path:
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise InputError(f"{digest!r} is not the digest of a bot.")
    return cache_folder() / "archives" / f"{digest}.zip"


def has_archive(digest: str) -> bool:
    with writing_the_cache():
        return archive_path(digest).is_file()


def install_archive(digest: str, source: IO[bytes]) -> None:
    """Put back an archive that was kept elsewhere, if it is what its digest says."""
    with scratch_folder() as scratch:
        with (scratch / "packed").open("wb") as file:
            while file.tell() <= MAX_BYTES and (chunk := source.read(MIB)):
                file.write(chunk)
        _keep(scratch / "packed", f"the stored bot {digest[:12]}", expected=digest)


def manifest_of(digest: str) -> Manifest:
    return parse_manifest(read_from_snapshot(digest, MANIFEST_FILE), MANIFEST_FILE)


def read_from_snapshot(digest: str, name: str) -> bytes:
    """One of its settings files, without unpacking the rest. Empty if there is none."""
    with _cached(digest) as path, zipfile.ZipFile(path) as archive:
        if name not in archive.namelist():
            return b""
        with archive.open(name) as file:
            return file.read(MAX_MANIFEST_BYTES + 1)


def unpack_snapshot(digest: str, destination: Path) -> None:
    with _cached(digest) as path:
        unpack(path, destination)


@contextlib.contextmanager
def _cached(digest: str) -> Iterator[Path]:
    """An archive was checked as it entered the cache, so any flaw now is the machine's."""
    path = archive_path(digest)
    with writing_the_cache():
        try:
            yield path
        except (FileNotFoundError, InputError, *DAMAGE) as error:
            path.unlink(missing_ok=True)
            raise MachineError(
                f"A bot's archive in the cache is missing or damaged ({error}). Run the command "
                "again to put it back."
            ) from None


def _keep(packed: Path, label: str, expected: str | None = None) -> str:
    with read_archive(packed, label) as members:
        digest = digest_of(members)
    if expected and digest != expected:
        raise InputError(f"{label}: its files do not match its digest. Add the bot again.")
    cache_section("archives")
    packed.replace(archive_path(digest))
    return digest


def _manifest_among(members: Sequence[Member], source: str) -> Manifest:
    for member in members:
        if member.name == MANIFEST_FILE:
            with member.open() as file:
                return parse_manifest(file.read(MAX_MANIFEST_BYTES + 1), source)
    raise InputError(f"{source} is missing. {_WHAT_A_BOT_IS}")


def _of_file(path: Path, label: str) -> Snapshot:
    member = file_member(path, path.name)
    if problem := name_problem(path.name):
        raise InputError(f"{label} {problem}. Rename it.")
    if member.size > MAX_BYTES:
        raise InputError(f"{label}: larger than {SIZE_LIMIT}.")
    if path.suffix.lower() in _INTERPRETERS:
        return snapshot_of(script_members(path), path.stem, label)
    if is_referee_database(path):
        raise InputError(f"{label}: this is a referee database. {_WHAT_A_BOT_IS}")
    with member.open() as file:
        # One that only lacks its executable bit is told so when it is to start.
        if not (member.executable or file.read(4).startswith((b"#!", b"\x7fELF"))):
            raise InputError(f"{label}: this is not a bot. {_WHAT_A_BOT_IS}")
    return snapshot_of([member, manifest_member([f"./{path.name}"])], path.stem, label)


def _of_folder(folder: Path, name: str, label: str) -> Snapshot:
    with writing_the_cache():
        selection = Selection(folder, label)
        while wrapper := _wrapper_of(selection.members):
            folder, label = folder / wrapper, f"{label}/{printable(wrapper)}"
            selection = Selection(folder, label)
    return snapshot_of(_with_manifest(selection.members, label), name, label, selection.left_out)


def _wrapper_of(members: Sequence[Member]) -> str | None:
    """The folder that holds the bot, when it is not the one that we were given."""
    if any(member.name.lower() == MANIFEST_FILE for member in members):
        return None
    manifests = [member for member in members if member.name.lower().endswith(f"/{MANIFEST_FILE}")]
    inside = manifests if manifests and not _scripts(members) else members
    tops = {member.name.partition("/")[:2] for member in inside}
    return next((top for top, slash in tops if slash and len(tops) == 1), None)


def _with_manifest(members: list[Member], label: str) -> list[Member]:
    by_name = {member.name: member for member in members}
    for spelling in (MANIFEST_FILE, *by_name):
        # Notepad adds the .txt, and Windows then hides it.
        if spelling in by_name and spelling.lower().removesuffix(".txt") == MANIFEST_FILE:
            manifest = by_name.pop(spelling)._replace(name=MANIFEST_FILE, executable=False)
            return [*by_name.values(), manifest]
    scripts = _scripts(members)
    usual = [script for script in scripts if script.stem.lower() in _USUAL_STEMS]
    if len(obvious := usual or scripts) == 1:
        run = [_INTERPRETERS[obvious[0].suffix.lower()], _as_argument(obvious[0].name)]
        return [*members, manifest_member(run)]
    if sum(name.lower().endswith(f"/{MANIFEST_FILE}") for name in by_name) > 1:
        raise InputError(f"{label}: it holds several bots. Name one, or all as '{label}/*'.")
    example = f"{PYTHON} {printable(scripts[0].name)}" if scripts else "./bot"
    raise InputError(
        f"{label}: it has no {MANIFEST_FILE}, and no one program to run. "
        f'Add a {MANIFEST_FILE} with a line such as run = "{example}".'
    )


def _scripts(members: Sequence[Member]) -> list[Path]:
    paths = (Path(member.name) for member in members if "/" not in member.name)
    return [path for path in paths if path.suffix.lower() in _INTERPRETERS]


def _as_argument(file_name: str) -> str:
    return f"./{file_name}" if file_name.startswith("-") else file_name
