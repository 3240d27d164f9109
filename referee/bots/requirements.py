"""Telling a `requirements.txt` that only names packages from one that could make pip run code."""

import re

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
    found, pending = [], ""
    for number, line in enumerate([*text.splitlines(), ""], start=1):
        pending += re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        if pending.endswith("\\"):
            pending = pending[:-1]
        elif pending:
            found.append((number, " ".join(pending.split())))
            pending = ""
    return [(number, line) for number, line in found if not _THE_KIT.match(line)]


def names_a_package(line: str) -> bool:
    requirement, *options = line.split(" --")
    return bool(
        _PACKAGE.fullmatch(requirement)
        and " -" not in requirement
        and not _ARCHIVE.search(requirement.partition(";")[0])
        and all(_HASH.fullmatch(option) for option in options)
    )
