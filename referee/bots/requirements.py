"""Telling a `requirements.txt` that only names packages from one that could make pip run code."""

import re

from referee.bots.errors import BuildError

REQUIREMENTS_FILE = "requirements.txt"
MAX_REQUIREMENTS = 2_000

_MAX_REQUIREMENT_LENGTH = 10_000  # without its hashes
_COMMENT = re.compile(r"(?:^|\s)#")
_SPECIFIER = r"(?:[<>]=?|[=!~]=|===) ?[\w.*+!-]+"
_PACKAGE = re.compile(
    r"(?P<name>[A-Za-z0-9][\w.-]*) ?(?:\[[\w.,\- ]*\] ?)?"
    rf"(?:\(?{_SPECIFIER}(?: ?, ?{_SPECIFIER})*\)? ?)?"
    r"""(?:;[\w.<>=!~'"()*,+\- ]+)?""",
    re.ASCII,
)
_HASH = re.compile(r"hash[= ]\w+:[0-9a-fA-F]+", re.ASCII)
# pip takes a name with such an ending for a file.
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\b(?![.-])", re.IGNORECASE)
# `pip freeze` lists the referee too. A package of that name from an index would replace the kit.
_THE_KIT = re.compile(r"referee(?![\w.-])|-e .*#egg=referee$", re.IGNORECASE)


def requirement_lines(text: str) -> list[tuple[int, str]]:
    """Each requirement with its line number, without comments, and with continued lines joined."""
    found, pending = [], []
    for number, line in enumerate([*text.splitlines(), ""], start=1):
        part = _COMMENT.split(line, maxsplit=1)[0].rstrip()
        pending.append(part.removesuffix("\\"))
        if not part.endswith("\\"):
            if words := "".join(pending).split():
                found.append((number, " ".join(words)))
            pending.clear()
        if len(found) > MAX_REQUIREMENTS:
            raise BuildError(
                f"Its {REQUIREMENTS_FILE} is over the limit of {MAX_REQUIREMENTS:,} requirements. "
                "Name only the packages that the bot imports."
            )
    return [(number, line) for number, line in found if not _THE_KIT.match(line)]


def names_a_package(line: str) -> bool:
    requirement, *options = line.split(" --")
    return bool(
        len(requirement) <= _MAX_REQUIREMENT_LENGTH
        and _PACKAGE.fullmatch(requirement)
        and " -" not in requirement
        and not _ARCHIVE.search(requirement.partition(";")[0])
        and all(_HASH.fullmatch(option) for option in options)
    )
