"""`referee serve`: the parts of a contest server, started together and stopped together."""

import asyncio
import hashlib
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import grpc
import msgspec
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from referee.arena.executor import LocalExecutor
from referee.arena.job import Hosting
from referee.bots.cache import cache_section, writing_the_cache
from referee.errors import RefereeError
from referee.service.address import Address
from referee.service.admission import Limits
from referee.service.callers import Callers
from referee.service.checker import Checker
from referee.service.contest import Opponent, draft_contest, store_contest
from referee.service.database import Database
from referee.service.events import log
from referee.service.ladder import Ladder
from referee.service.listener import Listener
from referee.service.publishing import keep_report_current
from referee.service.rpc import ContestService
from referee.service.uploads import Uploads
from referee.store import Store
from referee.store.submissions import pending_submissions
from referee.store.tournaments import Tournament, sole_runner
from referee.tournament.launch import jobs_of
from referee.tournament.settings import Settings
from referee.v1 import contest_pb2, contest_pb2_grpc

SERVICE = contest_pb2.DESCRIPTOR.services_by_name["ContestService"].full_name

_GRACE_SECONDS = 1  # for calls under way
_THREAD_SECONDS = 10  # for the ladder's last ratings


class Options(NamedTuple):
    """All but the game's settings."""

    listener: Listener
    limits: Limits
    private: bool
    rest_seconds: float
    secrets: tuple[Path, ...]  # files to keep from bots


Announce = Callable[[Address, Tournament], None]


def serve(db: Path, settings: Settings, options: Options, announce: Announce) -> None:
    """Until SIGTERM. SIGINT stops it in the same way, and then raises `KeyboardInterrupt`."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # while the opponents are built
    with Store(db) as store:
        draft = draft_contest(store, settings, lambda text: log("note", text=text))

    async def bind_and_run() -> int:
        grpc_server, address = options.listener.bind()
        with Store(db, create=True) as store:
            contest, opponents = store_contest(store, draft)
            with sole_runner(store, contest):
                server = _Server(db, contest, draft.settings, options)
                return await server.run(grpc_server, opponents, partial(announce, address, contest))

    if asyncio.run(bind_and_run()) == signal.SIGINT:
        raise KeyboardInterrupt


class _Server:
    def __init__(self, db: Path, contest: Tournament, settings: Settings, options: Options) -> None:
        self._db, self._contest, self._settings, self._options = db, contest, settings, options
        self._hosting = _hiding(settings.hosting(db), options.secrets)
        self._database = Database(db)
        self._checker = Checker(self._database, contest.setting, self._hosting, options.limits)
        self._health = health.aio.HealthServicer()
        self._loop = asyncio.get_running_loop()
        self._ending = asyncio.Queue[int | RefereeError]()
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    async def run(
        self, server: grpc.aio.Server, opponents: list[Opponent], announce: Callable[[], None]
    ) -> int:
        """Returns the signal that ended it."""
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._ending.put_nowait, number)
        try:
            await self._add_services(server)
            for submission in await self._database.run(pending_submissions):
                self._checker.check(submission)
            await server.start()
            announce()
            self._in_background("ladder", partial(self._play, opponents))
            if report := self._settings.report:
                publish = (self._db, self._contest, Path(report), self._stop)
                self._in_background("report", partial(keep_report_current, *publish))
            ending = await self._ending.get()
        finally:
            await self._shut_down(server)
        if isinstance(ending, RefereeError):
            raise ending
        return ending

    async def _add_services(self, server: grpc.aio.Server) -> None:
        with writing_the_cache():
            own = hashlib.sha256(os.fsencode(self._db.resolve())).hexdigest()[:16]
            uploads = Uploads(cache_section("uploads") / own, self._checker, self._options.limits)
        service = ContestService(Callers(self._database, self._options.private), uploads)
        contest_pb2_grpc.add_ContestServiceServicer_to_server(service, server)  # type: ignore[no-untyped-call]
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        await self._health.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
        names = [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)

    def _play(self, opponents: list[Opponent]) -> None:
        with Store(self._db) as store:
            rest = self._options.rest_seconds
            ladder = Ladder(store, self._contest, self._settings, opponents, rest)
            ladder.run(partial(LocalExecutor, self._hosting, jobs_of(self._settings)), self._stop)

    def _in_background(self, name: str, work: Callable[[], None]) -> None:
        """If it fails so does the server, rather than seem well with no ladder."""

        def watched() -> None:
            try:
                work()
            except Exception as error:
                log(f"{name}-failed", error=traceback.format_exc())
                failure = RefereeError(f"the {name} failed: {error}")
                self._loop.call_soon_threadsafe(self._ending.put_nowait, failure)

        self._threads.append(threading.Thread(target=watched, name=name, daemon=True))
        self._threads[-1].start()

    async def _shut_down(self, server: grpc.aio.Server) -> None:
        log("stopping")
        self._stop.set()
        await self._health.enter_graceful_shutdown()
        await asyncio.gather(self._checker.stop(), server.stop(_GRACE_SECONDS))
        await asyncio.to_thread(self._database.close)
        deadline = time.monotonic() + _THREAD_SECONDS
        for thread in self._threads:
            await asyncio.to_thread(thread.join, max(0, deadline - time.monotonic()))
        log("stopped")


def _hiding(hosting: Hosting, files: tuple[Path, ...]) -> Hosting:
    hidden = (*hosting.sandbox.hidden, *(str(file.resolve()) for file in files))
    sandbox = msgspec.structs.replace(hosting.sandbox, hidden=hidden)
    return msgspec.structs.replace(hosting, sandbox=sandbox)
