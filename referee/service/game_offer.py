"""Letting contestants download the game."""

import asyncio
from collections.abc import AsyncIterator

from referee.bots.snapshot import archive_path
from referee.classroom.refusal import Refusal
from referee.rules.declaration import Declaration
from referee.service.callers import Caller
from referee.service.messages import PIECE_BYTES
from referee.store.bots import restore_archive


class GameOffer:
    def __init__(self, game: Declaration, is_secret: bool) -> None:
        self._name, self._is_secret = game.name, is_secret
        self._digest = game.archive
        self.is_offered = bool(self._digest) and not is_secret

    async def pieces(self, caller: Caller) -> AsyncIterator[bytes]:
        """Of a zip file."""
        if not (digest := self._digest):
            raise Refusal(
                "FAILED_PRECONDITION",
                f"{self._name} has no files to download. It is built in or comes with a package: "
                f"play it with --game {self._name}.",
            )
        if self._is_secret:
            raise Refusal("PERMISSION_DENIED", "the organiser does not give out the game's files.")
        await caller.run(lambda store: restore_archive(store, digest))
        with archive_path(digest).open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, PIECE_BYTES):
                yield chunk
