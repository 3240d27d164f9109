"""Between the store's records and the messages of contest.proto, whose fields match by name."""

from typing import Any, TypeVar

import msgspec
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from referee.match.conditions import MatchConditions
from referee.match.wire.protobuf import whole_scores
from referee.results.store.matches import MatchSummary
from referee.v1 import contest_pb2 as pb

M = TypeVar("M", bound=Message)
S = TypeVar("S", bound=msgspec.Struct)

PIECE_BYTES = 1 << 20  # of an upload or a download


def to_message(kind: type[M], record: msgspec.Struct, **others: object) -> M:
    """A field that the message does not have stays on the server."""
    fields = msgspec.to_builtins(record) | others
    return kind(**{name: fields[name] for name in kind.DESCRIPTOR.fields_by_name if name in fields})


def from_message(kind: type[S], message: Message) -> S:
    return msgspec.convert(to_fields(message), kind, strict=False)  # for "Infinity"


def summary_message(match: MatchSummary, setting: MatchConditions) -> pb.MatchSummary:
    others: dict[str, object] = {"bank_ms": setting.bank_ms}
    if not setting.hooks.typed_messages:
        others |= {
            "scores": whole_scores(match.scores),
            "real_scores": match.scores,
            "options_json": msgspec.json.encode(setting.options).decode(),
            "game_version": setting.rules.source and setting.rules.source.version,
        }
    return to_message(pb.MatchSummary, match, **others)


def summary_from(message: pb.MatchSummary) -> MatchSummary:
    exact = [int(score) if score.is_integer() else score for score in message.real_scores]
    summary = from_message(MatchSummary, message)
    return msgspec.structs.replace(summary, scores=exact or summary.scores)


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def to_fields(message: Message) -> dict[str, Any]:
    """With None for an optional field that is not set."""
    return dict.fromkeys(message.DESCRIPTOR.fields_by_name) | MessageToDict(
        message,
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
        unquote_int64_if_possible=True,
    )
