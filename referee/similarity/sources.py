"""Which of a bot's files are its author's own source, and the code that everyone was given."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from referee.bots.archive import Member
from referee.resources import shipped
from referee.similarity.tokens import language_of
from referee.text import MIB, decode

MOST_FILE_BYTES = MIB // 4
MOST_BOT_BYTES = MIB

_BORROWED = re.compile(
    r"(^|/)(vendor|node_modules|third_party|site-packages)/"
    r"|(_pb2\.py|_pb2_grpc\.py|\.pb\.(go|cc|h)|\.min\.js|(^|/)json\.hpp)$"
)


class OwnSources(NamedTuple):
    files: dict[str, str]
    unread: list[str]  # the files that a limit cut short


def own_sources(members: Iterable[Member]) -> OwnSources:
    """The smallest first, so that a table of weights crowds out no code."""
    sources, room = OwnSources({}, []), MOST_BOT_BYTES
    for member in sorted(members, key=lambda member: (member.size, member.name)):
        if _is_own_source(member.name):
            with member.open() as file:
                content = file.read(min(room, MOST_FILE_BYTES))
            room -= len(content)
            sources.files[member.name] = decode(content)
            if len(content) < member.size:
                sources.unread.append(member.name)
    return sources


def _is_own_source(path: str) -> bool:
    # A kit's files go by their paths, which every release of it has had.
    is_kit = f"/{path}".endswith(_kit_paths())
    return bool(language_of(path)) and not is_kit and not _BORROWED.search(path)


@cache
def _kit_paths() -> tuple[str, ...]:
    return tuple(path[path.index("/kit/") :] for path in starters_and_kits() if "/kit/" in path)


@cache
def starters_and_kits() -> dict[str, str]:
    clients = shipped("clients")
    paths = {path.relative_to(clients).as_posix(): path for path in sorted(clients.rglob("*"))}
    return {
        name: decode(path.read_bytes())
        for name, path in paths.items()
        if language_of(name) and not _BORROWED.search(name)
    }
