"""Which files of a bot's folder are the bot. The same goes for a game."""

# Unlike those of `Path`, the tests of `os.path` say no for a name that is too long or forbidden.
# ruff: noqa: PTH110, PTH112, PTH113
import contextlib
import os
import re
import shlex
import sqlite3
import stat
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from referee.bots import archive
from referee.bots.archive import COUNT_LIMIT, MAX_BYTES, MAX_FILES, SIZE_LIMIT, Member
from referee.errors import InputError
from referee.files import APPLICATION_ID, cache_folder
from referee.text import MIB, printable, read_text, shortened

IGNORE_FILE = ".refereeignore"
_MAX_CHARACTERS = 16_000
_MAX_CPU_SECONDS = 3  # many patterns against many long paths can take hours

_SECRET = "it may hold a secret"
NEVER_WANTED = {
    **dict.fromkeys([".git", ".hg", ".svn", ".jj"], "version control"),
    **dict.fromkeys(["__pycache__", ".cache", ".gradle", ".hypothesis", ".tox"], "a cache"),
    **dict.fromkeys([".mypy_cache", ".pytest_cache", ".ruff_cache"], "a cache"),
    **dict.fromkeys([".idea", ".vscode", ".ipynb_checkpoints"], "an editor's own"),
    **dict.fromkeys(["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"], "the system's own"),
    **dict.fromkeys([".ssh", ".gnupg", ".aws", ".git-credentials", ".netrc", "_netrc"], _SECRET),
    **dict.fromkeys([".npmrc", ".pypirc", ".envrc"], _SECRET),
}
FOLDER_SIGNS = {
    "pyvenv.cfg": "a virtual environment",
    "conda-meta": "a virtual environment",
    "CACHEDIR.TAG": "a cache",
}
_SQLITE_PAGE = 512
_ENV_FILE = re.compile(r".*\.env|\.env\.(?!example$|sample$|template$).*", re.IGNORECASE)
# Not source code, which a program would miss.
_KEY_SUFFIXES = ("", ".pem", ".key", ".ppk", ".asc", ".token", ".txt", ".csv", ".json")
_KEY_OR_TOKEN = re.compile(
    rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)|PuTTY-User-Key-File-"
    rb"|\btic_[0-9a-f]{48}\b"
)


class Selection:
    """The members of the bot in `root`, and notes on what was left out. Errors say `label`."""

    def __init__(self, root: Path, label: str, noun: str = "bot") -> None:
        self._noun = noun
        self._leave_out = f"or name it in a file {IGNORE_FILE} beside {noun}.toml"
        self.members: list[Member] = []
        self.left_out: list[str] = []
        self._root, self._label = root.resolve(), label
        self._size = self._folders = 0
        self._cache = cache_folder().resolve()
        self._is_ignored = ignore_rules(root, label)
        self._walk(self._root, "", ())

    def _walk(self, folder: Path, prefix: str, above: tuple[Path, ...]) -> None:
        self._folders += 1
        if self._folders > MAX_FILES:
            raise self._over(COUNT_LIMIT)
        try:
            entries = sorted(folder.iterdir())
            if prefix and not entries:
                self._add(Member.holding(prefix, b""))
            databases: set[str] = set()
            for path in entries:
                name = prefix + archive.name_of_file(path) + ("/" if os.path.isdir(path) else "")
                if databases and not databases.isdisjoint(_stems(path.name)):
                    reason: str | None = "part of a referee database"
                elif is_referee_database(path):
                    reason = "a referee database"
                    databases.add(path.name)
                else:
                    reason = self._reason_to_leave_out(path, name)
                if reason:
                    self.left_out.append(f"{printable(name)} ({reason})")
                else:
                    self._take(path, name, (*above, folder))
        except PermissionError as error:
            unreadable = os.path.relpath(error.filename, self._root)
            raise self._error(unreadable, f"cannot be read. Allow it, {self._leave_out}") from None

    def _reason_to_leave_out(self, path: Path, name: str) -> str | None:
        ignored = self._is_ignored(name)
        if ignored:
            return f"named in {IGNORE_FILE}"
        if not os.path.exists(path):
            return "a link to nothing"
        if not (path.is_file() or path.is_dir()):
            return "not an ordinary file"
        if path.is_dir() and path.resolve() == self._cache:
            return "the referee's cache"
        if ignored is False:  # asked for, with `!`
            return None
        if "vendor" in name.split("/")[:-1] and path.name not in (".git", "__pycache__"):
            return None  # cargo checks that every file of a vendored crate is there
        if path.name.startswith("._"):
            return NEVER_WANTED["__MACOSX"]
        if path.name.startswith(".") and path.suffix == ".swp":
            return NEVER_WANTED[".idea"]
        is_inside = not path.is_symlink() or path.resolve().is_relative_to(self._root)
        if "node_modules" not in name.split("/") and _is_secret(path, may_read=is_inside):
            return _SECRET
        signs = (why for sign, why in FOLDER_SIGNS.items() if os.path.exists(path / sign))
        return NEVER_WANTED.get(path.name) or (next(signs, None) if path.is_dir() else None)

    def _take(self, path: Path, name: str, above: tuple[Path, ...]) -> None:
        if problem := archive.name_problem(name):
            raise self._error(name, f"{problem}. Rename it, {self._leave_out}")
        is_link = path.is_symlink()
        real = path.resolve() if is_link else path
        # Following it would let a stranger's folder help itself to the organiser's files.
        if is_link and not real.is_relative_to(self._root):
            raise self._error(
                name,
                f"is a link out of the {self._noun}'s folder. Copy what it leads to, "
                + self._leave_out,
            )
        is_folder = real.is_dir()
        if is_folder and real in above:
            self.left_out.append(f"{printable(name)} (a link to a folder that holds it)")
        elif is_folder:
            self._walk(real, name, above)
        elif is_link and path.parent.name == ".bin":
            # npm's commands find their modules from where they really are, so a copy is no use.
            target = shlex.quote(os.path.relpath(real, path.parent))
            script = f'#!/bin/sh\nexec "$(dirname "$0")"/{target} "$@"\n'
            self._add(Member.holding(name, os.fsencode(script), executable=True))
        else:
            self._add(file_member(real, name))

    def _add(self, member: Member) -> None:
        self.members.append(member)
        self._size += member.size
        if self._size > MAX_BYTES:
            raise self._over(SIZE_LIMIT)
        if len(self.members) > MAX_FILES:
            raise self._over(COUNT_LIMIT)

    def _over(self, limit: str) -> InputError:
        sizes: dict[str, list[int]] = {}
        for member in self.members:
            sizes.setdefault(member.name.partition("/")[0], []).append(member.size)
        measure = sum if limit == SIZE_LIMIT else len
        largest = max(sizes, key=lambda top: measure(sizes[top]), default="")
        return InputError(
            f"{self._label}: over {limit.removesuffix('bot')}{self._noun}. The largest part so far "
            f"is {printable(largest)} "
            f"({sum(sizes.get(largest, [])) // MIB} MiB). Remove what the {self._noun} does "
            f"not need, {self._leave_out}."
        )

    def _error(self, name: str, problem: str) -> InputError:
        return InputError(f"{self._label}: {printable(name)} {problem}.")


def ignore_rules(folder: Path, label: str) -> Callable[[str], bool | None]:
    """For a path in the folder: True if it is ignored, False if a `!` asks for it, else None."""
    if not (folder / IGNORE_FILE).is_file():
        return lambda _: None
    import pathspec
    import re2

    text = read_text(folder / IGNORE_FILE, limit_mib=1)
    if len(text) > _MAX_CHARACTERS:
        raise InputError(
            f"{label}/{IGNORE_FILE}: over the limit of {_MAX_CHARACTERS:,} characters."
        )
    try:
        # Python's own matcher backtracks: a pattern with a dozen stars would keep it for days.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about "[["
            rules = pathspec.GitIgnoreSpec.from_lines(text.splitlines(), backend="re2")
    except (ValueError, re.error, re2.error) as error:
        why = printable(shortened(str(error)))
        raise InputError(
            f"{label}/{IGNORE_FILE}: a line is not a usable pattern ({why}). "
            "Write each as in .gitignore."
        ) from None
    spent = 0.0

    def is_ignored(name: str) -> bool | None:
        nonlocal spent
        began = time.thread_time()
        verdict = rules.check_file(printable(name)).include
        spent += time.thread_time() - began
        if spent > _MAX_CPU_SECONDS:
            raise InputError(
                f"{label}/{IGNORE_FILE}: its patterns take too long to match. Use fewer and "
                "simpler ones, and name a folder in place of the files in it."
            )
        return verdict

    return is_ignored


def _is_secret(path: Path, may_read: bool) -> bool:
    """Settings for the environment, a private key, or contestants' tokens."""
    if not path.is_file():
        return False
    if _ENV_FILE.fullmatch(path.name):
        return True
    if not may_read or path.suffix.lower() not in _KEY_SUFFIXES or path.stat().st_size > MIB:
        return False
    # Without its NULs, since PowerShell's > writes UTF-16.
    return bool(_KEY_OR_TOKEN.search(path.read_bytes().replace(b"\0", b"")))


def _stems(name: str) -> list[str]:
    """The names of which this one may be a companion, as a.db-wal is of a.db."""
    return [name[:place] for place, character in enumerate(name) if character in "-."]


def file_member(path: Path, name: str) -> Member:
    status = path.stat()
    return Member(name, status.st_size, bool(status.st_mode & stat.S_IXUSR), partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{printable(str(path))}: cannot read it: {error.strerror}.") from None


def is_referee_database(path: Path) -> bool:
    """Asked of SQLite: closing the file ourselves would drop this process's locks on it."""
    if not os.path.isfile(path):
        return False
    if path.name == "referee.db":
        return True
    size = path.stat().st_size
    if not size or size % _SQLITE_PAGE:
        return False
    in_use = os.path.exists(f"{path}-wal")
    uri = f"{path.resolve().as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
            return bool(database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    except sqlite3.Error:
        return False
