"""Between the store's records and the messages of contest.proto, whose fields match by name."""

from typing import Any, TypeVar

import msgspec
from google.protobuf.message import Message

M = TypeVar("M", bound=Message)
S = TypeVar("S", bound=msgspec.Struct)

PIECE_BYTES = 1 << 20  # of an upload


def to_message(kind: type[M], record: msgspec.Struct) -> M:
    """A field that the message does not have stays on the server."""
    fields = msgspec.to_builtins(record)
    return kind(**{name: fields[name] for name in kind.DESCRIPTOR.fields_by_name})


def from_message(kind: type[S], message: Message) -> S:
    return msgspec.convert(_plain(message), kind)


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def _plain(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if not field.is_repeated:
            fields[field.name] = optional(message, field.name) if field.has_presence else value
        elif not field.message_type:
            fields[field.name] = list(value)
        elif field.message_type.GetOptions().map_entry:
            fields[field.name] = dict(sorted(value.items()))
        else:
            fields[field.name] = list(map(_plain, value))
    return fields
