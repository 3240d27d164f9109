"""Who handed in each folder of a Gradescope export, and when."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from referee.errors import InputError
from referee.extras import require_extra
from referee.text import read_text, shortened
from referee.times import parse_time

METADATA_FILE = "submission_metadata.yml"

_MAX_MIB = 64  # it also holds all that the autograder printed
_MAX_DEPTH = 64
_MAX_VALUES = 2_000_000
_MAX_SUBMITTERS = 100


class Submitter(NamedTuple):
    """As a platform knows them. Any of these may be empty."""

    name: str
    id: str
    email: str


def read_metadata(path: Path, shown: str) -> dict[str, tuple[list[Submitter], str | None]]:
    """By the name of the folder: its students and its time."""
    document = _load(path, shown)
    if not isinstance(document, dict):
        raise InputError(f"{shown}: it lists no submissions. Export them again.")
    found = {}
    for folder, facts in document.items():
        if not re.fullmatch(r"\w[\w .-]{0,200}", folder):
            raise InputError(f"{shown}: {folder!r:.80} is no folder's name. Export it again.")
        people = _field(facts, "submitters", list)[:_MAX_SUBMITTERS]
        submitters = [
            Submitter(*(_field(one, key, str)[:500].strip() for key in ("name", "sid", "email")))
            for one in people
        ]
        at = _field(facts, "created_at", str)[:100]
        if re.search(r"[ T]\d\d:[\d:.]+$", at):
            at += "Z"  # in YAML, a time with no zone is UTC
        found[folder] = submitters, parse_time(at, f"{shown}: {folder}'s time") if at else None
    return found


def _field(table: object, key: str, kind: type) -> Any:
    """Ruby writes its keys with a colon before them."""
    value = table.get(f":{key}", table.get(key)) if isinstance(table, dict) else None
    return value if isinstance(value, kind) else kind()


def _load(path: Path, shown: str) -> object:
    require_extra("class", "yaml", f"{shown}: reading it")
    import yaml

    # This loader makes only text, lists and tables, and an alias costs it no copy.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text, depth = read_text(path, _MAX_MIB), 0
    try:
        # First, since the loader's own recursion has no bound in some versions.
        for number, event in enumerate(yaml.parse(text, loader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH or number > _MAX_VALUES:
                raise InputError(
                    f"{shown}: it passes the limit of {_MAX_DEPTH} levels or {_MAX_VALUES:,} "
                    "values. Remove the autograder's results from it."
                )
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        problem = shortened(" ".join(str(error).split()), 300)
        raise InputError(f"{shown}: not YAML ({problem}). Export it again.") from None
