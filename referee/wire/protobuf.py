"""The messages as protobuf."""

from functools import lru_cache
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from referee.games.actions import Action, action_from_json, action_to_json
from referee.games.game import View
from referee.match.messages import End, Event, Start, Turn
from referee.v1 import table_pb2 as pb
from referee.wire.messages import Answer, Hello, Memo, ProtocolError, Request, Response, cards

METHOD = "/referee.v1.TableService/Play"

_USUAL_ACTION_BYTES = 80  # longer ones are not worth remembering


def _write_varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _write_action(action: Action) -> bytes:
    return pb.Action(**action_to_json(action)).SerializeToString()


def _sized(content: bytes) -> bytes:
    return _varint(len(content)) + content


_varint = Memo[int, bytes](_write_varint).__getitem__
_action = Memo[Action, bytes](lambda action: _sized(_write_action(action))).__getitem__
_legal = Memo[Action, bytes](lambda action: b"\x2a" + _action(action)).__getitem__


# Turns are written by hand, since the generated classes take several times as long. The byte
# before each field is its tag: 8 × its number in table.proto, plus 2 if a length follows.
def encode_response(message: Response) -> bytes:
    if isinstance(message, Turn):
        turn = b"\x08%b\x10%b\x1a%b%b%b\x30%b" % (
            _varint(message.id),
            _varint(message.tick),
            _sized(_write_view(message.view)),
            _write_events(message.events),
            b"".join(map(_legal, message.legal)),
            _varint(message.last_think_us),
        )
        return b"\x12" + _sized(turn)
    if isinstance(message, End):
        end = pb.End(ranks=message.ranks, scores=message.scores, reason=message.reason)
        return b"\x1a" + _sized(end.SerializeToString() + _write_events(message.events))
    return pb.PlayResponse(start=msgspec.structs.asdict(message)).SerializeToString()


@lru_cache(maxsize=256)
def _write_numbers(numbers: tuple[int, ...]) -> bytes:
    return _sized(b"".join(map(_varint, numbers)))


def _write_view(view: View) -> bytes:
    return b"\x0a%b\x12%b\x1a%b\x20%b\x2a%b\x32%b%b" % (
        _write_numbers(view.hand),
        _write_numbers(view.centre),
        _write_numbers(view.hand_sizes),
        _varint(view.stock),
        _write_numbers(view.frozen),
        _write_numbers(view.pairs),
        b"".join([b"\x3a" + _sized(b"\x0a" + _write_numbers(hand)) for hand in view.open_hands]),
    )


def _write_events(events: list[Event]) -> bytes:
    """As field 4, which they are in both `Turn` and `End`."""
    return b"".join([b"\x22" + _sized(_write_event(event)) for event in events])


def _write_event(event: Event) -> bytes:
    return b"\x08%b\x10%b\x1a%b\x22%b" % (
        _varint(event.tick),
        _varint(event.seat),
        _action(event.action),
        _sized(event.outcome.encode()),
    )


def decode_request(data: bytes) -> Request:
    """A message from a bot. Raises `ProtocolError`."""
    try:
        request = pb.PlayRequest.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise ProtocolError(
            "a message is not a valid PlayRequest (it is damaged, nested too deeply, or has text "
            "that is not UTF-8): generate the client from the referee's table.proto"
        ) from None
    if request.HasField("action"):
        if request.ByteSize() != len(data):
            _refuse_two_actions(data)
        action = request.action.SerializeToString()
        if len(action) > _USUAL_ACTION_BYTES:
            return Answer(request.id, _parse_action(action))
        return Answer(request.id, _read_action(action))
    if request.HasField("hello"):
        return Hello(request.hello.token)
    raise ProtocolError("a message has neither hello nor action: set id and action in an answer")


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
        raise ProtocolError(f"{count} actions in one answer: send one")


def _fields(message: bytes) -> Any:
    return UnknownFieldSet(pb.Wait.FromString(message))  # `Wait` knows no field


def _parse_action(data: bytes) -> Action:
    action = pb.Action.FromString(data)
    kind = action.WhichOneof("kind")
    if kind is None:
        raise ProtocolError("an action is empty or of an unknown kind: set one of its fields")
    fields = {
        field.name: value if isinstance(value, int | str) else list(value)
        for field, value in getattr(action, kind).ListFields()
    }
    return action_from_json({kind: fields})


_read_action = Memo[bytes, Action](_parse_action).__getitem__


def encode_request(request: Request) -> bytes:
    if isinstance(request, Answer):
        return b"\x10%b\x1a%b" % (_varint(request.id), _action(request.action))
    return pb.PlayRequest(hello=pb.Hello(token=request.token)).SerializeToString()


def decode_response(data: bytes) -> Response | None:
    """A message from the referee; None if it is of a kind that a later version added."""
    message = pb.PlayResponse.FromString(data)
    match message.WhichOneof("message"):
        case "turn":
            turn = message.turn
            view, events = _read_view(turn.view), _read_events(turn.events)
            legal = [_read_action(action.SerializeToString()) for action in turn.legal[:]]
            return Turn(turn.id, turn.tick, view, events, legal, turn.last_think_us)
        case "end":
            end = message.end
            return End(tuple(end.ranks), tuple(end.scores), end.reason, _read_events(end.events))
        case "start":
            return _read_start(message.start)
    return None


def _read_start(start: pb.Start) -> Start:
    fields = {name: getattr(start, name) for name in Start.__struct_fields__}
    fields["options"] = {field.name: value for field, value in start.options.ListFields()}
    fields["params"] = dict(sorted(start.params.items()))
    return Start(**fields)


# A slice turns a repeated field into a list in one call; iterating ends with a costly exception.
def _read_view(view: pb.View) -> View:
    return View(
        cards(view.hand[:]),
        cards(view.centre[:]),
        tuple(view.hand_sizes[:]),
        view.stock,
        tuple(view.frozen[:]),
        tuple(view.pairs[:]),
        tuple([cards(hand.cards[:]) for hand in view.open_hands[:]]),
    )


def _read_events(events: Any) -> list[Event]:
    return [
        Event(each.tick, each.seat, _read_action(each.action.SerializeToString()), each.outcome)
        for each in events[:]
    ]
