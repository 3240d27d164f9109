"""The server's log: one line an event, on standard error."""

import contextlib
import json
import re
import sys

from referee.store.database import now


def log(event: str, **facts: object) -> None:
    """As `TIME EVENT key=value key="a value"`. No value can break the line or forge a key."""
    pairs = (f"{key}={_quoted(value)}" for key, value in facts.items() if value is not None)
    with contextlib.suppress(OSError):  # a log that nobody reads must not stop the contest
        sys.stderr.write(" ".join([now(), event, *pairs]) + "\n")
        sys.stderr.flush()


def _quoted(value: object) -> str:
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    if re.fullmatch(r"[\w@.:/+-]+", text):
        return text
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())
