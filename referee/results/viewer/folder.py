"""Keeping a folder of pages current, beside files that are not ours.

A page's second line names its own path. So a page is known for ours with no list that could fall
out of step, and a copy that someone keeps under another name is theirs.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from referee.errors import InputError, MachineError
from referee.files import written_whole
from referee.results.store import locks

_DOCTYPE = "<!doctype html>\n"
_MARK = re.compile(rb"<!doctype html>\r?\n<!-- referee report: (\S+) ([0-9a-f]+) -->")
_LOCK = ".referee-lock"
_PLACES = [f"{top}{inner}*.html" for top in ("", "tournaments/*/") for inner in ("", "*/")]


class Page(NamedTuple):
    path: str  # within the folder
    render: Callable[[], str]
    # All that a costly page is made from: while that is the same, it is not rendered again.
    inputs: Callable[[], str] | None = None


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot take a report, or that a run is keeping its own in."""
    check_paths(folder, ["index.html"])
    if locks.is_held(folder / _LOCK):
        raise InputError(_in_use(folder))


@contextmanager
def reserve_folder(folder: Path) -> Iterator[None]:
    """For as long as a report is written or kept there. A failure leaves no empty folder."""
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locks.holding(folder / _LOCK, 0o644, _in_use(folder)):
            yield
    except BaseException:
        with suppress(OSError):  # until one is not empty
            for place in made:
                place.rmdir()
        raise


def _in_use(folder: Path) -> str:
    return f"{folder}: another run is keeping its report there. Name another folder."


def check_paths(folder: Path, paths: Sequence[str]) -> None:
    """Refuse a folder in which these pages would replace anything but earlier ones."""
    for parent in {above for path in paths for above in (folder / path).parents}:
        if os.path.lexists(parent) and not parent.is_dir():
            raise InputError(f"{parent} is a file, and the report needs a folder. Name another.")
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: you may not write there. Name another folder for the report.")
    for path in paths:
        if os.path.lexists(folder / path) and _stamp_of(folder, path) is None:
            raise InputError(
                f"{folder / path} is not a page of an earlier report, and will not be replaced. "
                "Move it, or name another folder."
            )


def publish(folder: Path, pages: Sequence[Page]) -> None:
    """In order, so that a page that comes after those it links to never has a dead link."""
    paths = [page.path for page in pages]
    check_paths(folder, paths)
    try:
        for page in pages:
            _write(folder, page)
        _remove_stale(folder, set(paths))
    except OSError as error:
        raise MachineError(
            f"{folder}: cannot write the report: {error.strerror}. "
            "Check that the folder can be written and that its disk has room."
        ) from error


def _write(folder: Path, page: Page) -> None:
    made_from = (page.inputs or page.render)()
    stamp = hashlib.sha256(made_from.encode()).hexdigest()[:24]
    if stamp == _stamp_of(folder, page.path):
        return
    text = page.render() if page.inputs else made_from
    mark = f"{_DOCTYPE}<!-- referee report: {page.path} {stamp} -->\n"
    target = folder / page.path
    target.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(target) as partial:
        partial.write_bytes((mark + text.removeprefix(_DOCTYPE)).encode())


def _stamp_of(folder: Path, path: str) -> str | None:
    """None unless a report wrote this very file."""
    file = folder / path
    if file.is_symlink() or not file.is_file():
        return None
    try:
        with file.open("rb") as opened:
            mark = _MARK.match(opened.read(400))
    except OSError:
        return None
    return mark[2].decode() if mark and mark[1] == os.fsencode(path) else None


def _remove_stale(folder: Path, wanted: set[str]) -> None:
    """An old page could show what is no longer asked for, such as a log."""
    for file in [file for place in _PLACES for file in folder.glob(place)]:
        path = file.relative_to(folder)
        if path.as_posix() not in wanted and _stamp_of(folder, path.as_posix()):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # until one is not empty
                for parent in path.parents[:-1]:
                    (folder / parent).rmdir()
