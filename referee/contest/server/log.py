"""The server's log: one line an event, on standard error."""

import json
import logging
import re
import sys

from referee.results.store.database import now


def log(event: str, **facts: object) -> None:
    """As `TIME EVENT key=value key="a value"`. No value can break the line or forge a key."""
    pairs = (f"{key}={_quoted(value)}" for key, value in facts.items() if value is not None)
    sys.stderr.write(" ".join([now(), event, *pairs]) + "\n")


class NoteHandler(logging.Handler):
    """Puts the warnings of lower layers in the log's format."""

    def emit(self, record: logging.LogRecord) -> None:
        log("note", text=record.getMessage())


def _quoted(value: object) -> str:
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    if re.fullmatch(r"[\w@.:/+-]+", text):
        return text
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())
