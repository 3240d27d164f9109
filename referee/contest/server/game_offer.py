"""Letting contestants download the game's public files."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from referee.bots.cache import writing_the_cache
from referee.bots.game_files import game_manifest, pack_public_files
from referee.bots.snapshot import snapshot_members
from referee.contest.admission import Refusal
from referee.contest.server.callers import Caller
from referee.contest.server.log import log
from referee.contest.server.messages import PIECE_BYTES
from referee.files import written_whole
from referee.results.store import Store
from referee.results.store.bots import restore_archive
from referee.rules.spec import GameSpec


class GameOffer:
    def __init__(self, game: GameSpec, is_secret: bool, folder: Path) -> None:
        """`folder` is this server's alone, and is emptied when it starts."""
        self._name, self._is_secret = game.name, is_secret
        self._digest, self._zip = game.archive, folder / "game"
        self._packing = asyncio.Lock()
        self.is_offered = bool(self._digest) and not is_secret
        if self._digest and not is_secret:
            public = sorted(game_manifest(self._digest).public)
            with snapshot_members(self._digest) as members:
                log("public-files", files=", ".join(public), withheld=len(members) - len(public))

    async def pieces(self, caller: Caller) -> AsyncIterator[bytes]:
        """Of a zip file."""
        if not (digest := self._digest):
            raise Refusal(
                "FAILED_PRECONDITION",
                f"{self._name} has no files to download. It is built in or comes with a package. "
                f"Play it with --game {self._name}.",
            )
        if self._is_secret:
            raise Refusal("PERMISSION_DENIED", "the organiser does not give out the game's files.")
        async with self._packing:
            if not self._zip.exists():
                await caller.run(lambda store: self._pack(store, digest))
        with self._zip.open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, PIECE_BYTES):
                yield chunk

    def _pack(self, store: Store, digest: str) -> None:
        restore_archive(store, digest)
        with writing_the_cache():
            self._zip.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(self._zip) as partial, partial.open("wb") as file:
            pack_public_files(digest, file)
