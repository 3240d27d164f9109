"""Starter bots for the contest's game, as zip files.

A starter's dependencies may take a toolchain, the network and minutes. So each is made when it is
first wanted, one at a time, and then kept for as long as the server runs.
"""

import asyncio
import tempfile
import time
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from referee.arena.game_host import open_engine
from referee.arena.job import LaunchOptions
from referee.bots.process.child import ChildProcess, ParentProcess
from referee.bots.starters import KITS, Kit, describe_game, find_kit, write_starter
from referee.contest.admission import Refusal
from referee.contest.server.log import log
from referee.errors import MachineError
from referee.match.conditions import MatchConditions

_RETRY_SECONDS = 900  # after a failure
_UPLOAD_WAIT_SECONDS = 90  # within an upload's limit for one piece
_SUFFIXES = {".cc": ".cpp", ".cxx": ".cpp"}


def offered_kits(languages: str | None) -> list[Kit]:
    """Those that are named, or else those whose tools are installed."""
    if languages is None:
        return [kit for kit in KITS if not kit.missing_tools()]
    kits = list(dict.fromkeys(map(find_kit, languages.replace(",", " ").split())))
    for kit in kits:
        kit.require_tools()
    return kits


def kit_for_source(file: str, code: bytes) -> Kit | None:
    """The kit without whose starter this file cannot run, if there is one."""
    suffix = PurePosixPath(file).suffix.lower()
    if suffix == ".py" or (suffix == ".js" and b"./kit/" not in code):
        return None
    suffix = _SUFFIXES.get(suffix, suffix)
    return next((kit for kit in KITS if PurePosixPath(kit.starter).suffix == suffix), None)


class Starters:
    def __init__(
        self, kits: list[Kit], setting: MatchConditions, launching: LaunchOptions, folder: Path
    ) -> None:
        self.kits = {kit.name: kit for kit in kits}
        self._setting, self._launching, self._folder = setting, launching, folder
        self._making: dict[str, asyncio.Task[Path | None]] = {}
        self._retry_at: dict[str, float] = {}
        self._fetching = asyncio.Lock()

    async def archive(self, kit: Kit, wait_seconds: float) -> Path | None:
        """None if it is not ready in that time."""
        if kit.name not in self.kits:
            raise Refusal(
                "FAILED_PRECONDITION",
                f"this contest has no {kit.title} starter. Upload the bot's whole folder.",
            )
        if kit.name not in self._making or time.monotonic() > self._retry_at.get(kit.name, 1e99):
            self._retry_at.pop(kit.name, None)
            self._making[kit.name] = asyncio.create_task(self._make(kit))
        done, _ = await asyncio.wait([self._making[kit.name]], timeout=wait_seconds)
        if not done:
            return None
        if not (path := done.pop().result()):
            raise Refusal(
                "FAILED_PRECONDITION",
                f"the server could not make the {kit.title} starter. Tell the organiser.",
            )
        return path

    async def write_with_source(self, kit: Kit, code: bytes, target: IO[bytes]) -> None:
        """Make `target` a zip file of the starter, with `code` in the file that authors change."""
        if not (path := await self.archive(kit, _UPLOAD_WAIT_SECONDS)):
            raise Refusal(
                "FAILED_PRECONDITION",
                f"the {kit.title} kit is still being prepared. Upload it again in a few minutes.",
            )

        def write() -> None:
            target.seek(0)
            target.truncate()
            with zipfile.ZipFile(path) as starter, zipfile.ZipFile(target, "w") as bot:
                for info in starter.infolist():
                    is_replaced = info.filename.partition("/")[2] == kit.starter
                    content = code if is_replaced else starter.read(info)
                    bot.writestr(info, content, zipfile.ZIP_STORED)

        await asyncio.to_thread(write)

    async def stop(self) -> None:
        for task in self._making.values():
            task.cancel()
        await asyncio.gather(*self._making.values(), return_exceptions=True)

    async def _make(self, kit: Kit) -> Path | None:
        path = self._folder / f"{kit.name}.zip"
        try:
            async with self._fetching if kit.fetch else asyncio.Lock():
                child = ChildProcess(_make_for_parent)
                try:
                    child.send((kit.name, self._setting, self._launching, path))
                    await asyncio.to_thread(child.receive)
                finally:
                    await asyncio.to_thread(child.stop)
        except MachineError as error:
            log("starter-failed", language=kit.name, error=error)
            self._retry_at[kit.name] = time.monotonic() + _RETRY_SECONDS
            return None
        log("starter-made", language=kit.name)
        return path


def _make_for_parent(parent: ParentProcess) -> None:
    language, setting, launching, path = parent.receive()
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        bot = Path(scratch, f"{language}-bot")
        game = describe_game(setting, open_engine(setting.rules, launching))
        write_starter(find_kit(language), bot, lambda _: None, game)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for file in sorted(bot.rglob("*")):
                archive.write(file, file.relative_to(scratch))
    parent.send(None)
