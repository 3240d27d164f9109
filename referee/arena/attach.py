"""A seat for a bot that its author starts by hand, as in a debugger."""

import contextlib
from collections.abc import Iterator

import msgspec

from referee.arena.event_loop import EventLoop
from referee.arena.session import BotSession, GrpcEndpoint, TimedAction
from referee.match.live import Failure
from referee.match.messages import End, Start, TurnMessage


class AttachedBot(BotSession, contextlib.AbstractContextManager["AttachedBot"]):
    """A `Player` with no deadline. Show `address` and `token`; `await_hello` before each match.

    The token is good for one stream at a time, so a bot that was restarted can attach again.
    """

    def __init__(self) -> None:
        super().__init__(EventLoop())
        self._endpoint = GrpcEndpoint(self, loopback=True)
        self.address, self.token = self._endpoint.address, self._endpoint.token
        self._background = contextlib.ExitStack()

    def is_attached(self) -> bool:
        with self._in_foreground():
            if self._transport:
                self._transport.read()
            return bool(self._transport and not self.failure)

    def await_hello(self) -> Failure | None:
        """Returns when a bot is attached, however long that takes. It never fails."""
        while not self.is_attached():
            with self._in_foreground():
                self._endpoint.disconnect_all()
                self._transport = self.failure = None
                self._expect(limit_ms=0)
                self._wait()
        return None

    def start(self, start: Start) -> None:
        with self._in_foreground():
            super().start(msgspec.structs.replace(start, move_ms=0))

    def ask(self, turn: TurnMessage) -> None:
        with self._in_foreground():
            super().ask(turn)

    def answer(self) -> TimedAction | Failure:
        with self._in_foreground():
            return super().answer()

    def end(self, end: End) -> None:
        with self._in_foreground():
            super().end(end)

    @contextlib.contextmanager
    def _in_foreground(self) -> Iterator[None]:
        """At all other times a thread answers its pings, however long the other seats take."""
        self._background.close()
        yield
        if self._transport:
            self._background.enter_context(self._loop.in_background(until=lambda: self.failure))

    def __exit__(self, *_: object) -> None:
        self._background.close()
        if self._transport:
            self._transport.close()
        self._endpoint.close()
        self._loop.close()
