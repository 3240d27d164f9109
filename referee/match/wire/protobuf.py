"""The messages as protobuf."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import msgspec
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.unknown_fields import UnknownFieldSet
from msgspec.structs import asdict

from referee.match import messages
from referee.match.actions import (
    Action,
    MalformedAction,
    Move,
    action_from_json,
    action_to_json,
    remembering,
)
from referee.match.conditions import GameRegistry
from referee.match.tick_update import Score, plain_score
from referee.rules.game import Game, TypedMessages
from referee.v1 import table_pb2 as pb


def _with_actions_as_bytes(*names: str) -> list[Any]:
    """These messages' classes, with each `Action` declared as `bytes`, which is sent alike.

    A turn lists many actions, and the same ones again and again. So each is converted only once.
    """
    file = FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    for field in (field for message in file.message_type for field in message.field):
        if field.type_name == f".{pb.Action.DESCRIPTOR.full_name}":
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")
    declared = DescriptorPool().AddSerializedFile(file.SerializeToString()).message_types_by_name
    return [GetMessageClass(declared[name]) for name in names]


_Request, _Response = _with_actions_as_bytes("PlayRequest", "PlayResponse")


@remembering
def _write_action(action: Action) -> bytes:
    if isinstance(action, Move) and action.is_json:
        return pb.Action(move_json=action.text).SerializeToString()
    return pb.Action(**action_to_json(action)).SerializeToString()


def encode_response(message: messages.Response, games: GameRegistry) -> bytes:
    return bytes(_response(message, games).SerializeToString())


def _response(message: messages.Response, games: GameRegistry) -> Any:
    fields = asdict(message)
    if isinstance(message, messages.Start):
        if not games.get(message.game, Game).typed_messages:
            fields["options_json"] = msgspec.json.encode(fields.pop("options"))
        return _Response(start=fields)
    fields["events"] = list(map(_event_fields, message.events))
    if has_state := message.state_json is not None:
        fields["state_json"] = bytes(fields["state_json"])
    if isinstance(message, messages.End):
        if has_state:
            fields |= {"scores": whole_scores(message.scores), "real_scores": message.scores}
        return _Response(end=fields)
    fields["view"] = None if has_state else message.view.to_fields()
    fields["legal"] = list(map(_write_action, message.legal))
    return _Response(turn=fields)


def whole_scores(scores: Sequence[Score]) -> list[int]:
    """The nearest that fit an `int32` field."""
    return [max(-(2**31), min(round(score), 2**31 - 1)) for score in scores]


def _event_fields(event: messages.Event) -> dict[str, object]:
    if event.action is None:
        return {"tick": event.tick, "seat": event.seat, "tell_json": bytes(event.tell_json or b"")}
    return {**asdict(event), "action": _write_action(event.action)}


def decode_request(data: bytes, typed: TypedMessages) -> messages.Request:
    """A message from a bot. Raises `ProtocolError`."""
    try:
        request = pb.PlayRequest.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise messages.ProtocolError(
            "a message is not a valid PlayRequest (it is damaged, nested too deeply, or has text "
            "that is not UTF-8): generate the client from the referee's table.proto"
        ) from None
    if request.HasField("action"):
        if request.ByteSize() != len(data):
            _refuse_two_actions(data)
        action = _action_reader(typed)(request.action.SerializeToString())
        return messages.Answer(request.id, action)
    if request.HasField("hello"):
        return messages.Hello(request.hello.token)
    raise messages.ProtocolError(
        "a message has neither hello nor action: set id and action in an answer"
    )


def _refuse_two_actions(request: bytes) -> None:
    """Protobuf's parser would keep the last and say nothing."""
    actions = [field.data for field in _fields(request) if field.field_number == 3]
    known = pb.Action.DESCRIPTOR.fields_by_number
    count = sum(
        field.field_number in known
        for action in actions
        if isinstance(action, bytes)
        for field in _fields(action)
    )
    if count > 1:
        raise messages.ProtocolError(f"{count} actions in one answer: send one")


def _fields(message: bytes) -> Any:
    return UnknownFieldSet(pb.Wait.FromString(message))  # `Wait` knows no field


def _parse_action(data: bytes, typed: TypedMessages) -> Action:
    action = pb.Action.FromString(data)
    kind = action.WhichOneof("kind")
    if kind is None:
        raise messages.ProtocolError(
            "an action is empty or of an unknown kind: set one of its fields"
        )
    if kind == "move":
        return Move(action.move)
    if kind == "move_json":
        try:
            return Move(msgspec.json.decode(action.move_json))
        except (ValueError, RecursionError, MalformedAction) as error:
            raise messages.ProtocolError(f"move_json must hold one JSON value: {error}") from None
    fields = {
        field.name: value if isinstance(value, int | str) else list(value)
        for field, value in getattr(action, kind).ListFields()
    }
    return action_from_json({kind: fields}, typed.actions)


@cache
def _action_reader(typed: TypedMessages) -> Callable[[bytes], Action]:
    return remembering(partial(_parse_action, typed=typed))


def encode_request(request: messages.Request) -> bytes:
    if isinstance(request, messages.Answer):
        message = _Request(id=request.id, action=_write_action(request.action))
    else:
        message = _Request(hello={"token": request.token})
    return bytes(message.SerializeToString())


def decode_response(data: bytes, typed: TypedMessages) -> messages.Response | None:
    """A message from the referee; None if it is of a kind that a later version added."""
    message = _Response.FromString(data)
    match message.WhichOneof("message"):
        case "turn":
            turn = message.turn
            events, state = _read_events(turn.events, typed), _raw(turn.state_json)
            view = typed.view.from_protobuf(turn.view) if state is None else None
            bank_ms = turn.bank_ms if turn.HasField("bank_ms") else None
            legal = list(map(_action_reader(typed), turn.legal[:]))
            clocks = tuple(turn.time_left_ms[:]), tuple(turn.increment_ms[:])
            return messages.TurnMessage(
                turn.id, turn.tick, view, events, legal, turn.last_think_us, bank_ms, state, *clocks
            )
        case "end":
            end = message.end
            scores = tuple(map(plain_score, end.real_scores or end.scores))
            events = _read_events(end.events, typed)
            return messages.End(tuple(end.ranks), scores, end.reason, events, _raw(end.state_json))
        case "start":
            return _read_start(message.start)
    return None


def _raw(text: str) -> msgspec.Raw | None:
    return msgspec.Raw(text.encode()) if text else None


def _read_start(start: pb.Start) -> messages.Start:
    fields = {name: getattr(start, name) for name in messages.Start.__struct_fields__}
    fields["options"] = {field.name: value for field, value in start.options.ListFields()}
    if start.options_json:
        fields["options"] = msgspec.json.decode(start.options_json)
    fields["params"] = dict(sorted(start.params.items()))
    return messages.Start(**fields)


# A slice makes a list of a repeated field at once; iterating ends with a costly exception.
def _read_events(events: Any, typed: TypedMessages) -> list[messages.Event]:
    read = _action_reader(typed)
    return [
        messages.Event(one.tick, one.seat, read(one.action), one.outcome)
        if not one.tell_json
        else messages.Event(one.tick, one.seat, None, "", _raw(one.tell_json))
        for one in events[:]
    ]
