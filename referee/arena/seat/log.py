"""The end of what a bot printed in a match, by turn."""

from collections import deque

from referee.arena.job import LogChunk
from referee.bots.cache import without_cache

LOG_LIMIT = 64 * 1024
_ROW_BYTES = 32  # what each further chunk costs in the database, beyond its text
_QUOTED_LINES, _QUOTED_WIDTH = 15, 200


class BotLog:
    def __init__(self) -> None:
        self._chunks: deque[tuple[int, bytearray]] = deque()
        self._size = 0

    def add(self, turn: int, text: bytes) -> None:
        if not text:
            return
        chunks = self._chunks
        if not chunks or chunks[-1][0] != turn:
            self._size += _ROW_BYTES if chunks else 0
            chunks.append((turn, bytearray()))
        chunks[-1][1].extend(text)
        self._size += len(text)
        while (excess := self._size - LOG_LIMIT) > 0:
            oldest = chunks[0][1]
            self._size -= min(excess, len(oldest))
            del oldest[:excess]
            if not oldest:
                chunks.popleft()
                self._size -= _ROW_BYTES

    def tail(self) -> str:
        return without_cache(b"".join([text for _, text in self._chunks]).decode(errors="replace"))

    def quote(self, subject: str = "Its log") -> str:
        """Its last lines, to follow a message."""
        lines = self.tail().strip().splitlines()[-_QUOTED_LINES:]
        quoted = "".join(f"\n  {line[:_QUOTED_WIDTH]}" for line in lines)
        return f"\n{subject} ended:{quoted}" if lines else ""

    def take(self) -> tuple[LogChunk, ...]:
        """All that is kept, which is then forgotten."""
        valid = BotLog()  # trimmed again, since the stand-in for a byte that is not UTF-8 takes 3
        for turn, text in self._chunks:
            valid.add(turn, without_cache(text.decode(errors="replace")).encode())
        self._chunks, self._size = deque(), 0
        return tuple(LogChunk(turn, text.decode(errors="ignore")) for turn, text in valid._chunks)
