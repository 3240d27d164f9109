"""The messages as JSON, one a line."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from referee.match import actions, messages
from referee.match.actions import Action, MalformedAction, Move
from referee.match.tick_update import Score
from referee.rules.game import TypedMessages
from referee.text import printable

_ANSWER_FORM = '{"id": 7, "action": {"wait": {}}}'
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # which .NET and PowerShell put before their first line

_encode = msgspec.json.Encoder().encode


def encode_response(message: messages.Response) -> bytes:
    if isinstance(message, messages.Start):
        return _encode({"start": message}) + b"\n"
    fields = asdict(message)
    fields["events"] = list(map(_event_fields, message.events))
    if (state := fields.pop("state_json")) is not None:
        fields["state"] = state
    if isinstance(message, messages.End):
        return _encode({"end": fields}) + b"\n"
    if message.bank_ms is None:
        del fields["bank_ms"]
    if not message.time_left_ms:
        del fields["time_left_ms"], fields["increment_ms"]
    if state is None:
        fields["view"] = message.view.to_fields()
    else:
        del fields["view"]
    fields["legal"] = list(map(actions.encode_action, message.legal))
    return _encode({"turn": fields}) + b"\n"


def _event_fields(event: messages.Event) -> dict[str, object]:
    if event.action is None:
        return {"tick": event.tick, "seat": event.seat, "tell": event.tell_json}
    action = actions.encode_action(event.action)
    return {"tick": event.tick, "seat": event.seat, "action": action, "outcome": event.outcome}


class _UsualAnswer(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    action: msgspec.Raw
    hello: None = None


_usual_answer = msgspec.json.Decoder(_UsualAnswer).decode


@cache
def _action_reader(typed: TypedMessages) -> Callable[[bytes], Action]:
    return actions.remembering(
        lambda text: actions.action_from_json(msgspec.json.decode(text), typed.actions)
    )


def decode_request(line: bytes, typed: TypedMessages) -> messages.Request:
    """A line from a bot. Raises `ProtocolError`."""
    try:
        usual = _usual_answer(line)
        if line.count(b"{") <= 3 and line.isascii():
            action = _action_reader(typed)(bytes(usual.action))
            if _has_one_action(line, action):
                return messages.Answer(usual.id, action)
    except (ValueError, RecursionError, MalformedAction):
        pass  # the careful reader says what is wrong
    try:
        return _read_request(_parse(line), typed)
    except MalformedAction as error:
        raise messages.ProtocolError(f"{error}. It wrote: {_excerpt(line)}") from None


def _has_one_action(line: bytes, action: Action) -> bool:
    """If in doubt, no: msgspec keeps the last of two equal keys and says nothing."""
    if isinstance(action, Move):
        return not action.is_json and line.count(b"{") == 2 and line.count(b'"') == 8
    return line.count(b"{") == 3 and b'"move"' not in line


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
    objects = [key for key, value in pairs if isinstance(value, dict) or key == "move"]
    if len(set(objects)) < len(objects):
        raise MalformedAction("two actions in one answer: send one")
    return dict(pairs)


def _read_request(fields: Any, typed: TypedMessages) -> messages.Request:
    if isinstance(fields, dict):
        if fields.get("action") is not None:
            turn = actions.whole_number("id", fields.get("id"))
            return messages.Answer(turn, actions.action_from_json(fields["action"], typed.actions))
        if fields.get("hello") is not None:
            return messages.Hello()
    raise MalformedAction(
        f"a message has neither hello nor action: answer as in {_ANSWER_FORM}, and write "
        "debugging text to standard error"
    )


def _excerpt(line: bytes) -> str:
    more = " …" if len(line) > 120 else ""
    return printable(line[:120].decode(errors="backslashreplace").strip()) + more


def encode_request(request: messages.Request) -> bytes:
    if isinstance(request, messages.Answer):
        return _encode({"id": request.id, "action": actions.encode_action(request.action)}) + b"\n"
    return _encode({"hello": {"token": request.token}}) + b"\n"


_ABSENT = msgspec.Raw()


class _JsonEvent(msgspec.Struct):
    tick: int
    seat: int
    action: msgspec.Raw = _ABSENT
    outcome: str = ""
    tell: msgspec.Raw = _ABSENT


class _JsonTurn(msgspec.Struct):
    id: int
    tick: int
    events: list[_JsonEvent]
    legal: list[msgspec.Raw]
    last_think_us: int
    bank_ms: int | None = None
    time_left_ms: tuple[int, ...] = ()
    increment_ms: tuple[int, ...] = ()
    view: msgspec.Raw = _ABSENT
    state: msgspec.Raw = _ABSENT


class _JsonEnd(msgspec.Struct):
    ranks: tuple[int, ...]
    scores: tuple[Score, ...]
    reason: str
    events: list[_JsonEvent]
    state: msgspec.Raw = _ABSENT


class _JsonResponse(msgspec.Struct):
    start: messages.Start | None = None
    turn: _JsonTurn | None = None
    end: _JsonEnd | None = None


_response = msgspec.json.Decoder(_JsonResponse).decode


def decode_response(line: bytes, typed: TypedMessages) -> messages.Response | None:
    """A line from the referee; None if it is of a kind that a later version added."""
    message = _response(line)
    if turn := message.turn:
        view = typed.view.from_json(turn.view) if turn.view else None
        events, state = _read_events(turn.events, typed), turn.state or None
        legal = list(map(_action_reader(typed), map(bytes, turn.legal)))
        times, clocks = (turn.last_think_us, turn.bank_ms), (turn.time_left_ms, turn.increment_ms)
        return messages.TurnMessage(turn.id, turn.tick, view, events, legal, *times, state, *clocks)
    if end := message.end:
        events = _read_events(end.events, typed)
        return messages.End(end.ranks, end.scores, end.reason, events, end.state or None)
    return message.start


def _read_events(events: list[_JsonEvent], typed: TypedMessages) -> list[messages.Event]:
    read = _action_reader(typed)
    return [
        messages.Event(each.tick, each.seat, read(bytes(each.action)), each.outcome)
        if each.action
        else messages.Event(each.tick, each.seat, None, "", each.tell.copy())
        for each in events
    ]


class LineReader:
    """A bot's standard output, sorted into messages and log text."""

    def __init__(self) -> None:
        self.unfinished = b""
        """The line whose end has not come."""

    def feed(self, data: bytes) -> Iterator[tuple[bool, bytes]]:
        """Each piece, and whether it is a message: one line that starts with `{`.

        Log lines come in runs, so that a flood of them costs little. `data` is at most
        `MESSAGE_LIMIT` long. Raises `ProtocolError`.
        """
        data = (self.unfinished + data).removeprefix(_BYTE_ORDER_MARK)
        if (
            len(data) > messages.MESSAGE_LIMIT
            and data.find(b"\n", 0, messages.MESSAGE_LIMIT + 1) < 0
        ):
            self.unfinished = b""
            raise messages.ProtocolError(
                "a line on standard output is over the limit of 64 KiB: end each message with a "
                "newline, and write long debugging text to standard error"
            )
        start, whole = 0, data.rfind(b"\n") + 1
        self.unfinished = data[whole:]
        while start < whole:
            is_message = data.startswith(b"{", start)
            end = data.find(b"\n" if is_message else b"\n{", start, whole) + 1 or whole
            yield is_message, data[start:end]
            start = end
