"""The sandbox's file system: chosen parts of the real one, each at its usual path."""

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def mount_arguments(
    shared: Iterable[Path],
    hidden: Iterable[Path],
    readable: Iterable[Path],
    writable: Iterable[Path],
) -> list[str]:
    """Bubblewrap's arguments. What is `hidden` is cut out of `shared` and `readable` folders."""
    visible, shared_links = _resolve(tuple(path.absolute() for path in shared))
    links = dict(shared_links)
    secrets = [path.resolve() for path in hidden]
    # A bot's own folders are inside the hidden cache, and may be shown; the shared ones may not.
    visible = [path for path in visible if not any(_within(path, each) for each in secrets)]
    own = {_follow(path, links) for path in readable}
    changeable = {_follow(path, links) for path in writable}
    parts = [part for path in _outermost([*visible, *own]) for part in _without(path, secrets)]
    bound = _outermost(part for part in [*parts, *own] if not _holds_any(part, secrets))
    arguments = []
    for path in bound:
        if path.is_symlink():
            links[path] = path.readlink()
        else:
            arguments += ["--ro-bind-try", str(path), str(path)]
    for path in sorted(changeable):
        arguments += ["--bind", str(path), str(path)]
    for link, target in links.items():
        if not any(link != path and _within(link, path) for path in [*bound, *changeable]):
            arguments += ["--symlink", str(target), str(link)]
    return arguments


@functools.lru_cache(maxsize=8)
def _resolve(shared: tuple[Path, ...]) -> tuple[list[Path], dict[Path, Path]]:
    """The real paths and the links to them, which are the same for every bot."""
    links: dict[Path, Path] = {}
    return _outermost(_follow(path, links) for path in shared), links


def _within(path: Path, folder: Path) -> bool:
    """As `is_relative_to`, which is slow enough to be most of the work here."""
    return f"{path}/".startswith(f"{folder}/") or str(folder) == "/"


def _follow(path: Path, links: dict[Path, Path]) -> Path:
    """The real path, noting the links on the way so that the given one works inside too."""
    real = Path("/")
    for name in path.absolute().parts[1:]:
        real = real.parent if name == ".." else real / name
        if real.is_symlink():
            seen = real in links
            links[real] = real.readlink()
            real = (
                Path(os.path.realpath(real)) if seen else _follow(real.parent / links[real], links)
            )
    return real


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(set(paths), key=lambda path: path.parts):
        if not (kept and _within(path, kept[-1])):
            kept.append(path)
    return kept


def _holds_any(folder: Path, secrets: list[Path]) -> bool:
    return any(_within(secret, folder) for secret in secrets)


def _without(path: Path, secrets: list[Path]) -> Iterator[Path]:
    """`path` in the largest parts that hold no secret.

    Covering the secret instead would miss the files that SQLite makes beside it later.
    """
    if not _holds_any(path, secrets):
        yield path
    elif path not in secrets and path.is_dir():
        beside = tuple(s.name + end for s in secrets if s.parent == path for end in "-.")
        for entry in path.iterdir():
            if not entry.name.startswith(beside):
                yield from _without(entry, secrets)
