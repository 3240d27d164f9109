"""What differs between the files of two bots."""

import difflib
import io
from typing import Literal

import msgspec

from referee.bots.archive import Member, digest_of
from referee.bots.snapshot import snapshot_members
from referee.text import MIB, decode

_MOST_BYTES = MIB
_MOST_LINES = 10_000  # difflib's time can grow with the square of this


class FileChange(msgspec.Struct, frozen=True):
    path: str
    status: Literal["added", "removed", "changed"]
    diff: str


def changed_files(old_digest: str, new_digest: str) -> list[FileChange]:
    with snapshot_members(old_digest) as before, snapshot_members(new_digest) as after:
        old, new = ({each.name: each for each in members} for members in (before, after))
        changes = (_change(path, old.get(path), new.get(path)) for path in sorted({*old, *new}))
        return list(filter(None, changes))


def _change(path: str, old: Member | None, new: Member | None) -> FileChange | None:
    if old and new and digest_of([old]) == digest_of([new]):
        return None
    status: Literal["added", "removed", "changed"] = (
        "changed" if old and new else "added" if new else "removed"
    )
    name = path.replace("\n", "\\n")
    before, after = _lines(old), _lines(new)
    if before is None or after is None:
        return FileChange(path, status, f"{name}: {status} (binary, or too long to show)\n")
    labels = f"a/{name}" if old else "/dev/null", f"b/{name}" if new else "/dev/null"
    text = "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(before, after, *labels)
    )
    if old and new and old.executable != new.executable:
        text += f"{name}: {'now' if new.executable else 'no longer'} executable\n"
    unseen = "only its line endings or encoding changed" if old and new else f"{status} (empty)"
    return FileChange(path, status, text or f"{name}: {unseen}\n")


def _lines(member: Member | None) -> list[str] | None:
    """None if they are not to be shown."""
    if member is None:
        return []
    if member.size > _MOST_BYTES:
        return None
    with member.open() as file:
        text = decode(file.read())
    return None if "\0" in text or text.count("\n") > _MOST_LINES else list(io.StringIO(text))
