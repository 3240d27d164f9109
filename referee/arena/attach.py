"""A seat for a bot that its author starts by hand, as in a debugger."""

from typing import Self

import msgspec

from referee.arena.conversation import Conversation
from referee.arena.door import Door
from referee.arena.watch import Watch
from referee.match.live import Failure
from referee.match.messages import Start


class AttachedBot(Conversation):
    """A `Player` with no deadline. Show `address` and `token`; `await_hello` before each match.

    The token is good for one stream at a time, so a bot that was restarted can attach again.
    """

    def __init__(self) -> None:
        super().__init__(Watch())
        self._door = Door(self.interests, self, loopback=True)
        self.address, self.token = self._door.address, self._door.token

    def is_attached(self) -> bool:
        if self._link:
            self._link.read()
        return bool(self._link and not self.failure)

    def await_hello(self) -> Failure | None:
        """Returns when a bot is attached, however long that takes. It never fails."""
        while not self.is_attached():
            self._door.disconnect_all()
            self._link = self.failure = None
            self._expect(limit_ms=0)
            self._wait()
        return None

    def start(self, start: Start) -> None:
        super().start(msgspec.structs.replace(start, move_ms=0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._link:
            self._link.close()
        self._door.close()
        self._watch.close()
