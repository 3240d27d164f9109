"""A Python bot's side of the protocol."""

import atexit
import gc
import io
import os
import reprlib
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import compress
from types import FunctionType
from typing import TYPE_CHECKING, Any, Literal, cast

from referee.games.tic.actions import TIC_MESSAGES
from referee.kit.seat import SeatMemory
from referee.loading import without_collecting
from referee.match.actions import Action, MalformedAction, Move, action_from_json, as_action
from referee.match.messages import Answer, End, Hello, Request, Response, Start, TurnMessage

if TYPE_CHECKING:
    from referee.kit.simulation import Bot

_Connection = tuple[Iterator[Response | None], Callable[[Request], object]]
_Setup = Callable[[], object]


def run(
    play: "Bot",
    *,
    setup: Callable[[], object] | None = None,
    on_start: Callable[[Start], object] | None = None,
    on_end: Callable[[End], object] | None = None,
    transport: Literal["grpc", "json"] = "grpc",
) -> None:
    """Answer each turn with `play(turn)` until the referee hangs up.

    `setup` runs once, before hello, so its time is not think time. `on_start` and `on_end` run
    around each match, and their time is charged to the next action. `transport="json"` uses
    standard input and output, which is quicker; `print` still goes to the log.
    """
    if transport not in ("grpc", "json"):
        raise SystemExit(f'transport is {transport!r}. Set it to "grpc" or "json".')
    if not os.environ.get("REFEREE_ADDRESS"):
        raise SystemExit(
            "This is a bot: the referee starts it, and sets REFEREE_ADDRESS for it. Try:\n"
            f"  referee bot check {sys.argv[0]}\n"
            f"  referee series {sys.argv[0]} greedy"
        )
    connect = _grpc if transport == "grpc" else _json_lines
    atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that a print is logged under its turn
    with connect(setup or (lambda: None)) as (messages, send):
        send(Hello(os.environ.get("REFEREE_TOKEN", "")))
        for message in messages:
            if isinstance(message, Start):
                seat = SeatMemory(message, _samples)
                if on_start:
                    on_start(message)
            elif isinstance(message, TurnMessage):
                send(Answer(message.id, _checked_action(play(seat.take(message)), message.legal)))
            elif isinstance(message, End) and on_end:
                on_end(message)


def _samples(turn: Any, count: int) -> Iterator[object]:
    from referee.kit.simulation import samples  # a bot that does not search starts without a table

    return samples(turn, count)


@contextmanager
def _json_lines(setup: _Setup) -> Iterator[_Connection]:
    from referee.match.wire.json_lines import decode_response, encode_request

    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # so that prints go to standard error, even those made from C
        setup()

        def send(request: Request) -> None:
            output.write(encode_request(request))
            output.flush()

        yield (decode_response(line, TIC_MESSAGES) for line in sys.stdin.buffer), send


@contextmanager
def _grpc(setup: _Setup) -> Iterator[_Connection]:
    setup()  # before it connects, so that no process that it forks holds the socket
    with without_collecting():
        from referee.kit.grpc_call import GrpcCall
        from referee.match.wire.protobuf import decode_response, encode_request

    with closing(GrpcCall(os.environ["REFEREE_ADDRESS"])) as call:
        messages = (decode_response(data, TIC_MESSAGES) for data in call.messages())
        yield messages, lambda one: call.send(encode_request(one))


def _checked_action(answer: object, legal: list[Action]) -> Action:
    """The action as the protocol has it, though `play` may have used lists or numpy's numbers."""
    if id(answer) in map(id, legal):
        return cast(Action, answer)
    try:
        if not (action := as_action(answer, legal)):
            hint = " Is a `return` missing?" if answer is None else ""
            example = 'Move("3")' if isinstance(legal[0], Move) else "Play(card, on) or Wait()"
            raise SystemExit(
                f"play returned {reprlib.repr(answer)}, which is not an action.{hint} "
                f"Return one of turn.legal, or make one, such as {example}."
            )
        fields = {name: _plain(getattr(action, name)) for name in action.__struct_fields__}
        content = action.value if isinstance(action, Move) else fields
        return action_from_json({type(action).__name__.lower(): content}, TIC_MESSAGES.actions)
    except MalformedAction as error:
        raise SystemExit(f"play returned {reprlib.repr(answer)}, but {error}.") from None


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, int) else value


def _skip_last_collection() -> None:
    """Spare a bot most of Python's clean-up at exit, which costs a fifth as much as its start.

    Nearly all of that is the garbage collector, taking apart the classes and functions of
    libraries. It must still run if it has a file to flush or a `__del__` to call.
    """
    alive = gc.get_objects()
    kinds = list(map(type, alive))
    writers = compress(alive, map({io.BufferedWriter, io.BufferedRandom}.__contains__, kinds))
    if not (any(map(_has_finalizer, set(kinds))) or any(map(_needs_flushing, writers))):
        gc.freeze()


def _has_finalizer(kind: type) -> bool:
    return isinstance(getattr(kind, "__del__", None), FunctionType)


def _needs_flushing(file: Any) -> bool:
    standard = [getattr(stream, "buffer", None) for stream in (sys.__stdout__, sys.__stderr__)]
    return file not in standard and file.raw is not None and not file.closed
