"""Zip files of bots: writing our own the same way every time, and unpacking anyone's safely."""

import contextlib
import errno
import hashlib
import io
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from referee.errors import InputError
from referee.text import MIB, printable, shortened

MAX_BYTES = 200 * MIB
MAX_FILES = 20_000
MAX_DEPTH = 64
SIZE_LIMIT = f"the limit of {MAX_BYTES // MIB} MiB for a bot"
COUNT_LIMIT = f"the limit of {MAX_FILES:,} files for a bot"

_MAX_NAME_LENGTH = 4096  # no system takes a longer path
_INDEX_ENTRY = b"PK\x01\x02"
_MAX_INDEX_BYTES = 512 * MAX_FILES
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_BAD_NAME_ERRNOS = {errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.EEXIST, errno.ENOTDIR}


class Member(NamedTuple):
    """One file of a bot, or with a name that ends in `/`, an empty folder."""

    name: str
    size: int
    executable: bool
    open: Callable[[], IO[bytes]]

    @classmethod
    def holding(cls, name: str, content: bytes, executable: bool = False) -> "Member":
        return cls(name, len(content), executable, partial(io.BytesIO, content))


def digest_of(members: Iterable[Member]) -> str:
    """Of names, contents and executable bits alone, so that no packer or clock changes it."""
    digest = hashlib.sha256()
    for member in _in_order(members):
        content = hashlib.sha256()
        with member.open() as file:
            while chunk := file.read(MIB):
                content.update(chunk)
        digest.update(b"%s\0%d%s" % (member.name.encode(), member.executable, content.digest()))
    return digest.hexdigest()


def pack(members: Iterable[Member], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for member in _in_order(members):
            info = zipfile.ZipInfo(member.name)  # dated 1980
            kind = stat.S_IFDIR if info.is_dir() else stat.S_IFREG
            info.external_attr = (kind | _permissions(member)) << 16
            info.create_system = 3  # Unix, whose permission bits these are
            info.compress_type = zipfile.ZIP_DEFLATED
            if member.size > 4 * MIB:  # such as a network: five times as quick, and 2% larger
                info._compresslevel = 1  # type: ignore[attr-defined]  # public from Python 3.13
            with member.open() as source, archive.open(info, "w") as packed:
                shutil.copyfileobj(source, packed, MIB)


def unpack(archive: Path, destination: Path, label: str | None = None) -> None:
    """Make `destination` from a zip file, or refuse it and leave nothing. Errors say `label`."""
    with read_archive(archive, label) as members:
        destination.mkdir(parents=True)
        try:
            for member in members:
                extract(member, destination)
        except BaseException:
            shutil.rmtree(destination)
            raise


@contextlib.contextmanager
def read_archive(archive: Path, label: str | None = None) -> Iterator[list[Member]]:
    """The members of a zip file that is within the limits and holds only files and folders."""
    label = printable(label or str(archive))
    if (size := archive.stat().st_size) > MAX_BYTES:
        raise InputError(f"{label}: larger than {SIZE_LIMIT}.")
    try:
        with _ShortReads(archive) as file, zipfile.ZipFile(file) as zipped:
            yield _members(zipped, size)
    except _Refused as refusal:
        raise InputError(f"{label}: {printable(shortened(str(refusal), 400))}") from None
    except DAMAGE as error:
        raise InputError(
            f"{label}: not a zip file, or a damaged one ({printable(shortened(str(error)))}). "
            "Zip it again."
        ) from None


def name_problem(name: str) -> str | None:
    """Why a path cannot be one of a bot's, if it cannot."""
    parts = name.removesuffix("/").split("/")
    if {"", ".", ".."} & set(parts) or re.search("/[A-Za-z]:", f"/{name}"):
        return "leads out of the bot's folder"
    if re.search("[\\\\\0\ud800-\udfff]", name):
        return "has a backslash or a byte that is not UTF-8 in its name"
    if len(parts) > MAX_DEPTH:
        return f"is more than {MAX_DEPTH} folders deep"
    if len(name) > _MAX_NAME_LENGTH:
        return f"has a path of more than {_MAX_NAME_LENGTH:,} characters"
    return None


def system_spelling(text: str) -> str:
    """What to hand the system for it to get the text as UTF-8, whatever the locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def name_of_file(path: Path) -> str:
    """Read as UTF-8 if it is that, so that a bot is the same version in every locale."""
    try:
        return os.fsencode(path.name).decode()
    except UnicodeError:
        return path.name


class _Refused(Exception):
    pass


class _ShortReads(io.FileIO):
    """`zipfile` reads and parses an archive's whole index at once, however long it claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_INDEX_BYTES:
            raise _Refused(f"its index is too long for {COUNT_LIMIT}.")
        data = super().read(size)
        is_long_index = len(data) > MIB and data.startswith(_INDEX_ENTRY)
        if is_long_index and data.count(_INDEX_ENTRY) > 2 * MAX_FILES:  # the files and the folders
            raise _Refused(f"it holds more than {COUNT_LIMIT}.")
        return data


def _members(zipped: zipfile.ZipFile, archive_size: int) -> list[Member]:
    members: dict[str, Member] = {}
    folders: set[str] = set()
    for info in zipped.infolist():
        if not (name := _name_of(info)):
            continue
        if problem := name_problem(name) or _content_problem(info):
            raise _Refused(f"{name} {problem}. Zip the bot's folder again without it.")
        if name in members and not name.endswith("/"):
            raise _Refused(f"{name} is in it twice. Zip the bot's folder again.")
        executable = bool(info.external_attr >> 16 & stat.S_IXUSR) and not name.endswith("/")
        members[name] = Member(name, info.file_size, executable, partial(zipped.open, info))
        parent = name.removesuffix("/")
        while (parent := parent.rpartition("/")[0]) and f"{parent}/" not in folders:
            folders.add(f"{parent}/")
        if len(folders) > MAX_FILES:
            raise _Refused(f"it has more folders than {COUNT_LIMIT}.")
    kept = [member for name, member in members.items() if name not in folders]
    if len(kept) > MAX_FILES:
        raise _Refused(f"it holds more than {COUNT_LIMIT}.")
    # `zipfile` gives no more of a member than its stated size, so a bomb cannot lie about this.
    if sum(member.size for member in kept) > MAX_BYTES:
        raise _Refused(f"it unpacks to more than {SIZE_LIMIT}.")
    # Members that share their packed bytes could have the whole archive read once for each.
    if sum(info.compress_size for info in zipped.infolist()) > archive_size:
        raise zipfile.BadZipFile("its files overlap")
    return kept


def _name_of(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:  # macOS and Linux write UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return "" if name == "/" else name.replace("\\", "/").removeprefix("./")


def _content_problem(info: zipfile.ZipInfo) -> str | None:
    kind = stat.S_IFMT(info.external_attr >> 16)
    if kind not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link" if kind == stat.S_IFLNK else "is a device or other special file"
    if info.flag_bits & _ENCRYPTED:
        return "needs a password"
    # The other methods are unpacked in memory with no bound.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is not compressed in the usual way (deflate)"
    if info.header_offset < 0:
        return "is damaged"
    return None


def extract(member: Member, destination: Path) -> None:
    path = destination / system_spelling(member.name)
    try:
        if member.name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with member.open() as source, path.open("xb") as target:
            shutil.copyfileobj(source, target, MIB)
        path.chmod(_permissions(member))
    except OSError as error:
        if error.errno not in _BAD_NAME_ERRNOS:
            raise
        raise _Refused(f"{member.name} cannot be made here: {error.strerror}. Rename it.") from None


def _permissions(member: Member) -> int:
    return 0o755 if member.executable or member.name.endswith("/") else 0o644


def _in_order(members: Iterable[Member]) -> list[Member]:
    return sorted(members, key=lambda member: member.name)
