"""A bot as it was when it entered: an archive in the cache, named by its content."""

import contextlib
import os
import re
import secrets
import zipfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import IO

import msgspec

from referee.bots import archive, cache
from referee.bots.archive import Member, name_of_file
from referee.bots.errors import ArchiveLostError
from referee.bots.manifest import (
    MANIFEST_FILE,
    PYTHON,
    Manifest,
    manifest_at,
    manifest_running,
    member_name,
    parse_manifest,
    parse_stored_manifest,
)
from referee.bots.names import default_name
from referee.bots.selection import IGNORE_FILE, Selection, file_member, is_referee_database
from referee.errors import InputError
from referee.files import cache_folder
from referee.text import MIB, printable
from referee.toml import require_small

INTERPRETERS = {".py": PYTHON, ".js": "node", ".mjs": "node", ".cjs": "node"}
SCRIPT_SUFFIXES = tuple(INTERPRETERS)
BOT_SUFFIXES = (*SCRIPT_SUFFIXES, ".zip")  # of a file that is a whole bot
_MAX_MANIFEST_KIB = 8
_MAX_UNWRAPPINGS = 3  # each reads the whole folder again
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
        with cache.scratch_folder() as scratch:
            archive.unpack(path, scratch / "bot", label)
            return _of_folder(scratch / "bot", path.stem, label)
    return _of_file(path, label)


def snapshot_of(
    members: Sequence[Member], name: str, label: str, left_out: Sequence[str] = ()
) -> Snapshot:
    manifest = _manifest_among(members, f"{label}/{MANIFEST_FILE}")
    digest, size = cache_archive(members, label), sum(member.size for member in members)
    return Snapshot(manifest.name or default_name(name), digest, manifest, size, tuple(left_out))


def address_digest(address: str) -> str:
    """Of a new snapshot of the bot there."""
    manifest = manifest_at(address, secrets.token_hex(16))
    return cache_archive([Member.holding(MANIFEST_FILE, manifest)], "the address")


def cache_archive(members: Sequence[Member], label: str) -> str:
    """Returns its digest."""
    with cache.writing_the_cache():
        digest = archive.digest_of(members)
    if not has_archive(digest):
        with cache.scratch_folder() as scratch:
            with (scratch / "packed").open("wb") as file:
                archive.pack(members, file)
            digest = _keep(scratch / "packed", label)  # its files may have changed meanwhile
    return digest


def spelling_of(file: str, names: Collection[str]) -> str | None:
    """What a settings file is called among `names`. Notepad adds .txt, which Windows hides."""
    spellings = (name for name in names if name.lower().removesuffix(".txt") == file)
    return file if file in names else next(spellings, None)


def script_members(path: Path) -> list[Member]:
    """A bot that is one Python or JavaScript file."""
    interpreter = INTERPRETERS[path.suffix.lower()]
    # With -P the script's folder is not searched, so a random.py or grpc.py shadows nothing.
    options = ["-P"] if interpreter == PYTHON else []
    script = file_member(path, name_of_file(path))._replace(executable=False)
    return [script, manifest_member([interpreter, *options, _as_argument(script.name)])]


def manifest_member(run: Sequence[str], protocol: str | None = None) -> Member:
    return Member.holding(MANIFEST_FILE, manifest_running(run, protocol))


def archive_path(digest: str) -> Path:
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise InputError(f"{digest!r} is not the digest of a bot.")
    return cache_folder() / "archives" / f"{digest}.zip"


def has_archive(digest: str) -> bool:
    """If so, it stays in the cache for as long as this process runs."""
    path = archive_path(digest)
    cache.lease(cache.bot_key(digest))
    with contextlib.suppress(OSError):
        os.utime(path)  # when it was last used
    with cache.writing_the_cache():
        return path.is_file()


def install_archive(digest: str, source: IO[bytes]) -> None:
    """Put back an archive that was kept elsewhere, if it is what its digest says."""
    with cache.scratch_folder() as scratch:
        with (scratch / "packed").open("wb") as file:
            while file.tell() <= archive.MAX_BYTES and (chunk := source.read(MIB)):
                file.write(chunk)
        _keep(scratch / "packed", f"the stored bot {digest[:12]}", expected=digest)


def manifest_of(digest: str) -> Manifest:
    return parse_stored_manifest(read_from_snapshot(digest, MANIFEST_FILE))


def read_from_snapshot(digest: str, name: str) -> bytes:
    """One of its settings files, without unpacking the rest. Empty if there is none."""
    with _cached(digest) as path, zipfile.ZipFile(path) as zipped:
        if name not in zipped.namelist():
            return b""
        with zipped.open(name) as file:
            return file.read(MIB + 1)


def unpack_snapshot(digest: str, destination: Path) -> None:
    with _cached(digest) as path:
        archive.unpack(path, destination)


@contextlib.contextmanager
def snapshot_members(digest: str) -> Iterator[list[Member]]:
    with _cached(digest) as path, archive.read_archive(path) as members:
        yield members


@contextlib.contextmanager
def _cached(digest: str) -> Iterator[Path]:
    """An archive was checked as it entered the cache, so any flaw now is the machine's."""
    path = archive_path(digest)
    if not has_archive(digest):
        raise ArchiveLostError(digest)
    with cache.writing_the_cache():
        try:
            yield path
        except FileNotFoundError:  # not removed here, as another may have just put it back
            raise ArchiveLostError(digest) from None
        except (InputError, *archive.DAMAGE):
            path.unlink(missing_ok=True)
            raise ArchiveLostError(digest) from None


def _keep(packed: Path, label: str, expected: str | None = None) -> str:
    with archive.read_archive(packed, label) as members:
        digest = archive.digest_of(members)
    if expected and digest != expected:
        raise InputError(f"{label}: its files do not match its digest. Add the bot again.")
    cache.cache_section("archives")
    cache.lease(cache.bot_key(digest))
    packed.replace(archive_path(digest))
    cache.trim_when_due()
    return digest


def _manifest_among(members: Sequence[Member], source: str) -> Manifest:
    for member in members:
        if member.name == MANIFEST_FILE:
            require_small(member.size, _MAX_MANIFEST_KIB, source)
            with member.open() as file:
                return parse_manifest(file.read(member.size), source)
    raise InputError(f"{source} is missing. {_WHAT_A_BOT_IS}")


def _of_file(path: Path, label: str) -> Snapshot:
    member = file_member(path, name_of_file(path))
    if problem := archive.name_problem(member.name):
        raise InputError(f"{label} {problem}. Rename it.")
    if member.size > archive.MAX_BYTES:
        raise InputError(f"{label}: larger than {archive.SIZE_LIMIT}.")
    if path.suffix.lower() in INTERPRETERS:
        return snapshot_of(script_members(path), path.stem, label)
    if is_referee_database(path):
        raise InputError(f"{label}: this is a referee database. {_WHAT_A_BOT_IS}")
    if not _is_program(member):  # one that only lacks its executable bit is told so as it starts
        raise InputError(f"{label}: this is not a bot. {_WHAT_A_BOT_IS}")
    return snapshot_of([member, manifest_member([f"./{member.name}"])], path.stem, label)


def _of_folder(folder: Path, name: str, label: str) -> Snapshot:
    with cache.writing_the_cache():
        selection = Selection(folder, label)
        for _ in range(_MAX_UNWRAPPINGS):
            if not (wrappers := _wrappers_of(selection.members)):
                break
            folder /= archive.system_spelling(wrappers)
            label += f"/{printable(wrappers)}"
            selection = Selection(folder, label)
    return snapshot_of(_with_manifest(selection.members, label), name, label, selection.left_out)


def _wrappers_of(members: Sequence[Member]) -> str:
    """The path down to the bot, or to a folder on the way whose ignore file must be read first."""
    wrappers: list[str] = []
    while wrapper := _wrapper_of(members):
        wrappers.append(wrapper)
        parts = ((member.name.partition("/"), member) for member in members)
        members = [
            Member(rest, *member[1:]) for (top, _, rest), member in parts if top == wrapper and rest
        ]
        if any(member.name == IGNORE_FILE for member in members):
            break
    return "/".join(wrappers)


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
    if spelling := spelling_of(MANIFEST_FILE, by_name):
        manifest = by_name.pop(spelling)._replace(name=MANIFEST_FILE, executable=False)
        return _with_programs_marked([*by_name.values(), manifest], label)
    inner_bots = sum(name.lower().endswith(f"/{MANIFEST_FILE}") for name in by_name)
    scripts = _scripts(members) or ([] if inner_bots else _scripts(members, nested=True))
    usual = [script for script in scripts if script.stem.lower() in _USUAL_STEMS]
    if len(obvious := usual or scripts) == 1:
        run = [INTERPRETERS[obvious[0].suffix.lower()], _as_argument(obvious[0].as_posix())]
        is_alone = sum(name.endswith((".py", ".so")) for name in by_name) == 1
        if run[0] == PYTHON and is_alone and not usual:
            run.insert(1, "-P")  # as for a single file
        return [*members, manifest_member(run)]
    if inner_bots > 1:
        raise InputError(f"{label}: it holds several bots. Give one. '{label}/*' names them all.")
    example = f"{PYTHON} {printable(scripts[0].as_posix())}" if scripts else "./bot"
    raise InputError(
        f"{label}: it has no {MANIFEST_FILE}, and no one program to run. "
        f'Add a {MANIFEST_FILE} with a line such as run = "{example}".'
    )


def _with_programs_marked(members: list[Member], label: str) -> list[Member]:
    """Browsers, Windows and learning platforms all lose the mark of an executable."""
    manifest = _manifest_among(members, f"{label}/{MANIFEST_FILE}")
    commands = (manifest.run, manifest.build, manifest.prebuild)
    named = {member_name(words[0]) for words in commands if words and "/" in words[0]}
    return [m._replace(executable=_is_program(m)) if m.name in named else m for m in members]


def _is_program(member: Member) -> bool:
    with member.open() as file:
        return member.executable or file.read(4).startswith((b"#!", b"\x7fELF"))


def _scripts(members: Sequence[Member], nested: bool = False) -> list[Path]:
    names = (member.name for member in members if not member.name.endswith("/"))
    paths = (Path(name) for name in names if nested or "/" not in name)
    scripts = (path for path in paths if path.suffix.lower() in INTERPRETERS)
    return [path for path in scripts if "node_modules" not in path.parts]


def _as_argument(file_name: str) -> str:
    return f"./{file_name}" if file_name.startswith("-") else file_name
