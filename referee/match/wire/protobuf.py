"""The messages as protobuf."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from msgspec.structs import asdict

from referee.games import TIC_GAMES
from referee.games.tic.actions import Action, Move, action_from_json, action_to_json
from referee.games.tic.game import View
from referee.match.messages import (
    NO_CARDS,
    Answer,
    End,
    Event,
    Hello,
    ProtocolError,
    Request,
    Response,
    Start,
    TurnMessage,
    cards,
    view_fields,
)
from referee.match.tick_update import Score, plain_score
from referee.v1 import table_pb2 as pb

METHOD = "/referee.v1.TableService/Play"

_USUAL_ACTION_BYTES = 80  # longer ones are not worth remembering


@lru_cache(maxsize=20_000)
def _write_action(action: Action) -> pb.Action:
    return pb.Action(**action_to_json(action))


def encode_response(message: Response) -> bytes:
    fields = asdict(message)
    if isinstance(message, Start):
        if message.game not in TIC_GAMES:
            fields["options_json"] = msgspec.json.encode(fields.pop("options"))
        return pb.PlayResponse(start=fields).SerializeToString()
    fields["events"] = list(map(_event_fields, message.events))
    if is_open := message.state_json is not None:
        fields["state_json"] = bytes(fields["state_json"])
    if isinstance(message, End):
        if is_open:
            fields |= {"scores": whole_scores(message.scores), "real_scores": message.scores}
        return pb.PlayResponse(end=fields).SerializeToString()
    fields["view"] = None if is_open else view_fields(message.view)
    fields["legal"] = list(map(_write_action, message.legal))
    return pb.PlayResponse(turn=fields).SerializeToString()


def whole_scores(scores: Sequence[Score]) -> list[int]:
    """The nearest that fit an `int32` field."""
    return [max(-(2**31), min(round(score), 2**31 - 1)) for score in scores]


def _event_fields(event: Event) -> dict[str, object]:
    if event.action is None:
        return {"tick": event.tick, "seat": event.seat, "tell_json": bytes(event.tell_json or b"")}
    return {**asdict(event), "action": _write_action(event.action)}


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
    if kind == "move":
        return Move(action.move)
    fields = {
        field.name: value if isinstance(value, int | str) else list(value)
        for field, value in getattr(action, kind).ListFields()
    }
    return action_from_json({kind: fields})


_read_action = lru_cache(maxsize=20_000)(_parse_action)


def encode_request(request: Request) -> bytes:
    if isinstance(request, Answer):
        return pb.PlayRequest(
            id=request.id, action=_write_action(request.action)
        ).SerializeToString()
    return pb.PlayRequest(hello=pb.Hello(token=request.token)).SerializeToString()


def decode_response(data: bytes) -> Response | None:
    """A message from the referee; None if it is of a kind that a later version added."""
    message = pb.PlayResponse.FromString(data)
    match message.WhichOneof("message"):
        case "turn":
            turn = message.turn
            events, state = _read_events(turn.events), _raw(turn.state_json)
            view = _read_view(turn.view) if state is None else NO_CARDS
            bank_ms = turn.bank_ms if turn.HasField("bank_ms") else None
            legal = [_read_action(action.SerializeToString()) for action in turn.legal[:]]
            return TurnMessage(
                turn.id, turn.tick, view, events, legal, turn.last_think_us, bank_ms, state
            )
        case "end":
            end = message.end
            scores = tuple(map(plain_score, end.real_scores or end.scores))
            events = _read_events(end.events)
            return End(tuple(end.ranks), scores, end.reason, events, _raw(end.state_json))
        case "start":
            return _read_start(message.start)
    return None


def _raw(text: str) -> msgspec.Raw | None:
    return msgspec.Raw(text.encode()) if text else None


def _read_start(start: pb.Start) -> Start:
    fields = {name: getattr(start, name) for name in Start.__struct_fields__}
    fields["options"] = {field.name: value for field, value in start.options.ListFields()}
    if start.options_json:
        fields["options"] = msgspec.json.decode(start.options_json)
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
        if not each.tell_json
        else Event(each.tick, each.seat, None, "", _raw(each.tell_json))
        for each in events[:]
    ]
