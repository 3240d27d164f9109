"""A Python bot's side of the protocol."""

import io
import os
import reprlib
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import BinaryIO, Literal

from referee.games.actions import KINDS, Action, MalformedAction, action_from_json
from referee.kit.turn import Bot, Seat
from referee.match.messages import End, Start, Turn
from referee.wire.messages import Answer, Hello, Request, Response

Stream = tuple[Iterator[Response | None], Callable[[Request], object]]

_ACTIONS = tuple(KINDS.values())


def run(
    play: Bot,
    *,
    setup: Callable[[], object] | None = None,
    on_start: Callable[[Start], object] | None = None,
    on_end: Callable[[End], object] | None = None,
    transport: Literal["grpc", "json"] = "grpc",
) -> None:
    """Answer each turn with `play(turn)` until the referee hangs up.

    `setup` runs once, before hello, so its time is not think time. `on_start` and `on_end` run
    around each match, and their time is charged to the next action. `transport="json"` uses
    standard input and output, which is a little quicker; `print` still goes to the log.
    """
    connection = _connect(transport)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that a print is logged under its turn
    with connection as (messages, send):
        if setup:
            setup()
        send(Hello(os.environ.get("REFEREE_TOKEN", "")))
        for message in messages:
            if isinstance(message, Start):
                seat = Seat(message)
                if on_start:
                    on_start(message)
            elif isinstance(message, Turn):
                send(Answer(message.id, _checked(play(seat.take(message)), message.legal)))
            elif isinstance(message, End) and on_end:
                on_end(message)


def _checked(action: Action, legal: list[Action]) -> Action:
    """The action as the protocol has it, though `play` may have used lists or numpy's numbers."""
    if id(action) in map(id, legal):
        return action
    if not isinstance(action, _ACTIONS):
        hint = " Is a `return` missing?" if action is None else ""
        raise SystemExit(
            f"play returned {reprlib.repr(action)}, which is not an action.{hint} "
            "Return one of turn.legal, or make one, such as Play(card, on) or Wait()."
        )
    fields = {name: _plain(getattr(action, name)) for name in action.__struct_fields__}
    try:
        return action_from_json({type(action).__name__.lower(): fields})
    except MalformedAction as error:
        raise SystemExit(f"play returned {reprlib.repr(action)}, but {error}.") from None


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, int) else value


def _connect(transport: str) -> AbstractContextManager[Stream]:
    if transport not in ("grpc", "json"):
        raise SystemExit(f'transport is {transport!r}. Set it to "grpc" or "json".')
    if not (address := os.environ.get("REFEREE_ADDRESS")):
        raise SystemExit(
            "This is a bot: the referee starts it, and sets REFEREE_ADDRESS for it. Try:\n"
            f"  referee bot check {sys.argv[0]}\n"
            f"  referee series {sys.argv[0]} greedy"
        )
    return _grpc(address) if transport == "grpc" else _json_lines()


@contextmanager
def _json_lines() -> Iterator[Stream]:
    from referee.wire.json_lines import decode_response, encode_request

    with _take_standard_output() as output:

        def send(request: Request) -> None:
            output.write(encode_request(request))
            output.flush()

        yield map(decode_response, sys.stdin.buffer), send


def _take_standard_output() -> BinaryIO:
    """Keep it for messages, and send prints to standard error, even those made from C."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return output


@contextmanager
def _grpc(address: str) -> Iterator[Stream]:
    from referee.kit.grpc_call import GrpcCall
    from referee.wire.protobuf import decode_response, encode_request

    with closing(GrpcCall(address)) as call:
        yield map(decode_response, call.messages()), lambda one: call.say(encode_request(one))
