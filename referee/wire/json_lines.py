"""The messages as JSON, one a line."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec

from referee.games.actions import (
    Action,
    MalformedAction,
    Outcome,
    action_from_json,
    action_to_json,
    whole_number,
)
from referee.games.game import View
from referee.match.messages import End, Event, Start, Turn
from referee.text import printable
from referee.wire.messages import Answer, Hello, Memo, ProtocolError, Request, Response, cards

_ANSWER_FORM = '{"id": 7, "action": {"wait": {}}}'
_USUAL_ACTION_BYTES = 80  # longer ones are not worth remembering

_number = Memo[int, bytes](lambda number: b"%d" % number).__getitem__
_action = Memo[Action, bytes](
    lambda action: msgspec.json.encode(action_to_json(action))
).__getitem__


def encode_response(message: Response) -> bytes:
    # By hand: msgspec would call back into Python for every card.
    if isinstance(message, Turn):
        return (
            b'{"turn":{"id":%d,"tick":%d,"view":%b,"events":[%b],"legal":[%b],"last_think_us":%d}}\n'
        ) % (
            message.id,
            message.tick,
            _write_view(message.view),
            _write_events(message.events),
            b",".join(map(_action, message.legal)),
            message.last_think_us,
        )
    if isinstance(message, End):
        return b'{"end":{"ranks":[%b],"scores":[%b],"reason":"%b","events":[%b]}}\n' % (
            _write_numbers(message.ranks),
            _write_numbers(message.scores),
            message.reason.encode(),
            _write_events(message.events),
        )
    return msgspec.json.encode({"start": message}) + b"\n"


@lru_cache(maxsize=256)
def _write_numbers(numbers: tuple[int, ...]) -> bytes:
    return b",".join(map(_number, numbers))


def _write_view(view: View) -> bytes:
    return (
        b'{"hand":[%b],"centre":[%b],"hand_sizes":[%b],"stock":%d,'
        b'"frozen":[%b],"pairs":[%b],"open_hands":[%b]}'
    ) % (
        _write_numbers(view.hand),
        _write_numbers(view.centre),
        _write_numbers(view.hand_sizes),
        view.stock,
        _write_numbers(view.frozen),
        _write_numbers(view.pairs),
        b",".join([b'{"cards":[%b]}' % _write_numbers(hand) for hand in view.open_hands]),
    )


def _write_events(events: list[Event]) -> bytes:
    form = b'{"tick":%d,"seat":%d,"action":%b,"outcome":"%b"}'
    return b",".join(
        [
            form % (each.tick, each.seat, _action(each.action), each.outcome.encode())
            for each in events
        ]
    )


class _UsualAnswer(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    action: msgspec.Raw
    hello: None = None


_usual_answer = msgspec.json.Decoder(_UsualAnswer).decode
_read_action = Memo[bytes, Action](
    lambda text: action_from_json(msgspec.json.decode(text))
).__getitem__


def decode_request(line: bytes) -> Request:
    """A line from a bot. Raises `ProtocolError`."""
    try:
        usual = _usual_answer(line)
        if len(usual.action) <= _USUAL_ACTION_BYTES and line.count(b"{") == 3 and line.isascii():
            return Answer(usual.id, _read_action(bytes(usual.action)))
    except (ValueError, RecursionError, MalformedAction):
        pass  # the careful reader says what is wrong
    try:
        return _read_request(_parse(line))
    except MalformedAction as error:
        raise ProtocolError(f"{error}. It wrote: {_excerpt(line)}") from None


def _parse(line: bytes) -> Any:
    import json  # which, unlike msgspec, shows a key that is there twice

    try:
        return json.loads(line.decode(), object_pairs_hook=_without_two_actions)
    except UnicodeDecodeError:
        problem = "a line is not UTF-8: write UTF-8, or ASCII"
    except RecursionError:
        problem = f"a line is nested too deeply: an answer is as flat as {_ANSWER_FORM}"
    except json.JSONDecodeError as error:
        problem = (
            f"a line starts with {{ but is not JSON ({error.msg} at column {error.colno}): write "
            "one whole message a line, and debugging text to standard error"
        )
    except ValueError:
        problem = "a number is too large: numbers must fit 32 bits"
    raise MalformedAction(problem)


def _without_two_actions(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    objects = [key for key, value in pairs if isinstance(value, dict)]
    if len(set(objects)) < len(objects):
        raise MalformedAction("two actions in one answer: send one")
    return dict(pairs)


def _read_request(fields: Any) -> Request:
    if isinstance(fields, dict):
        if fields.get("action") is not None:
            return Answer(whole_number("id", fields.get("id")), action_from_json(fields["action"]))
        if fields.get("hello") is not None:
            return Hello()
    raise MalformedAction(
        f"a message has neither hello nor action: answer as in {_ANSWER_FORM}, and write "
        "debugging text to standard error"
    )


def _excerpt(line: bytes) -> str:
    more = " …" if len(line) > 120 else ""
    return printable(line[:120].decode(errors="backslashreplace").strip()) + more


def encode_request(request: Request) -> bytes:
    if isinstance(request, Answer):
        return b'{"id":%d,"action":%b}\n' % (request.id, _action(request.action))
    return msgspec.json.encode({"hello": {"token": request.token}}) + b"\n"


class _Hand(msgspec.Struct):
    cards: list[int]


class _View(msgspec.Struct):
    hand: list[int]
    centre: list[int]
    hand_sizes: tuple[int, ...]
    stock: int
    frozen: tuple[int, ...]
    pairs: tuple[int, ...]
    open_hands: list[_Hand]


class _Event(msgspec.Struct):
    tick: int
    seat: int
    action: msgspec.Raw
    outcome: Outcome


class _Turn(msgspec.Struct):
    id: int
    tick: int
    view: _View
    events: list[_Event]
    legal: list[msgspec.Raw]
    last_think_us: int


class _End(msgspec.Struct):
    ranks: tuple[int, ...]
    scores: tuple[int, ...]
    reason: str
    events: list[_Event]


class _Response(msgspec.Struct):
    start: Start | None = None
    turn: _Turn | None = None
    end: _End | None = None


_response = msgspec.json.Decoder(_Response).decode


def decode_response(line: bytes) -> Response | None:
    """A line from the referee; None if it is of a kind that a later version added."""
    message = _response(line)
    if turn := message.turn:
        view, events = _read_view(turn.view), _read_events(turn.events)
        legal = list(map(_read_action, map(bytes, turn.legal)))
        return Turn(turn.id, turn.tick, view, events, legal, turn.last_think_us)
    if end := message.end:
        return End(end.ranks, end.scores, end.reason, _read_events(end.events))
    return message.start


def _read_view(view: _View) -> View:
    hand, centre = cards(view.hand), cards(view.centre)
    open_hands = tuple([cards(each.cards) for each in view.open_hands])
    return View(hand, centre, view.hand_sizes, view.stock, view.frozen, view.pairs, open_hands)


def _read_events(events: list[_Event]) -> list[Event]:
    return [
        Event(each.tick, each.seat, _read_action(bytes(each.action)), each.outcome)
        for each in events
    ]
