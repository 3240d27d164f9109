"""Bounds on how many replays are in memory for visitors."""

import contextlib
from collections import Counter
from collections.abc import Iterator

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from referee.classroom.refusal import Refusal
from referee.text import MIB

SMALL_FILE = MIB // 2  # every connection may hold one
LARGE_FILES = 8
LARGE_FILES_A_VISITOR = 2

_PIECE_BYTES = 64 * 1024


class ReplayPlaces:
    def __init__(self, in_all: int, a_visitor: int) -> None:
        self._in_all, self._a_visitor = in_all, a_visitor
        self._taken = Counter[str]()

    @contextlib.contextmanager
    def place_for(self, visitor: str) -> Iterator[None]:
        if self._taken.total() >= self._in_all or self._taken[visitor] >= self._a_visitor:
            raise Refusal("RESOURCE_EXHAUSTED", "too many replays are being opened. Try again.")
        self._taken[visitor] += 1
        try:
            yield
        finally:
            self._taken -= Counter([visitor])


class ReplayFile(Response):
    """A large one keeps a place until its client has read it, or has gone."""

    media_type = "application/jsonl"

    def __init__(
        self, text: str, headers: dict[str, str], places: ReplayPlaces, visitor: str
    ) -> None:
        super().__init__(text, 200, headers)
        self._place = contextlib.ExitStack()
        if len(self.body) > SMALL_FILE:
            self._place.enter_context(places.place_for(visitor))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._place:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            # In pieces: sent whole, it would leave at once for the connection's buffer.
            for start in range(0, len(self.body), _PIECE_BYTES):
                piece = self.body[start : start + _PIECE_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})
