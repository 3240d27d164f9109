"""`referee serve`: the parts of a contest server, started together and stopped together."""

import asyncio
import contextlib
import ctypes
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
from typing import NamedTuple, Protocol

import grpc
import msgspec
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from referee.arena.job import LaunchOptions
from referee.arena.workers import LocalExecutor
from referee.bots.cache import cache_section, writing_the_cache
from referee.contest.admission import OwnerLimits
from referee.contest.server.callers import Authenticator, StorePool
from referee.contest.server.check_queue import CheckQueue
from referee.contest.server.endpoint import Address, ServerEndpoint
from referee.contest.server.game_offer import GameOffer
from referee.contest.server.ladder import ContestLadder
from referee.contest.server.log import log
from referee.contest.server.participants import Opponents, plan_contest, store_contest
from referee.contest.server.records import LadderRecords
from referee.contest.server.rpc import ContestService
from referee.contest.server.uploads import Uploads
from referee.errors import RefereeError
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.submissions import EVERYONE, pending_submissions, set_deadline
from referee.results.store.tournaments import Tournament, sole_runner
from referee.results.viewer.folder import reserve_folder
from referee.text import MIB
from referee.times import Throttle
from referee.tournament.launch import jobs_of
from referee.v1 import contest_pb2, contest_pb2_grpc

SERVICE = contest_pb2.DESCRIPTOR.services_by_name["ContestService"].full_name

_GRACE_SECONDS = 1  # for calls under way
_THREAD_SECONDS = 10  # for the ladder's last ratings
_M_ARENA_MAX = -8  # from glibc's malloc.h

Announce = Callable[[Address, Tournament], None]


class ServiceParts(NamedTuple):
    """The very ones that answer gRPC, so that a caller's limits count both ways in."""

    authenticator: Authenticator
    uploads: Uploads
    contest: Tournament
    game: GameOffer
    launching: LaunchOptions
    pool: StorePool
    records: LadderRecords


class Front(Protocol):
    """A second way in to a contest, beside gRPC."""

    async def start(self, parts: ServiceParts) -> None:
        """On the server's event loop."""

    async def stop(self) -> None:
        """Even if it never started."""


class ServerOptions(NamedTuple):
    """All but the game's settings."""

    endpoint: ServerEndpoint
    limits: OwnerLimits
    private: bool
    secret_game: bool
    rest_seconds: float
    keep_mb: int  # of the ladder's replays and logs
    secrets: tuple[Path, ...]  # files to keep from bots
    front: Front | None


def serve(db: Path, config: TournamentConfig, options: ServerOptions, announce: Announce) -> None:
    """Until SIGTERM. SIGINT stops it in the same way, and then raises `KeyboardInterrupt`."""
    _use_one_heap()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # while the opponents are built
    with Store(db) as store:
        plan = plan_contest(store, config, lambda text: log("note", text=text))

    async def bind_and_run() -> int:
        grpc_server, address = options.endpoint.bind()
        with Store(db, create=True) as store:
            contest, opponents = store_contest(store, plan)
            with sole_runner(store, contest):
                set_deadline(store, EVERYONE, config.deadline)
                server = _Server(store, contest, plan.config, options)
                return await server.run(grpc_server, opponents, partial(announce, address, contest))

    if asyncio.run(bind_and_run()) == signal.SIGINT:
        raise KeyboardInterrupt


def _keep_report_current(
    first: Store, contest: Tournament, folder: Path, stop: threading.Event
) -> None:
    from referee.results.viewer.report import write_report  # it loads jinja2

    published, throttle = None, Throttle(seconds=5, factor=20)
    with reserve_folder(folder), Store(first.path, same_file_as=first) as store:
        while not stop.wait(throttle.seconds_left):
            try:
                with throttle:
                    if (data_version := store.value("PRAGMA data_version")) != published:
                        write_report(store, folder, contest)
                        published = data_version
            except (RefereeError, OSError) as error:
                log("report-postponed", error=error)


def _use_one_heap() -> None:
    """glibc gives each thread a heap that stays as large as it has ever been.

    Calls land on any of the database's and gRPC's threads, so each heap in turn would grow to fit
    the largest call. Python runs one thread at a time, so sharing one heap costs little.
    """
    if "MALLOC_ARENA_MAX" not in os.environ:
        with contextlib.suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class _Server:
    def __init__(
        self, store: Store, contest: Tournament, config: TournamentConfig, options: ServerOptions
    ) -> None:
        self._store, self._db = store, store.path
        self._contest, self._config, self._options = contest, config, options
        self._launching = _hiding(config.launch_options(self._db), options.secrets)
        self._stop = threading.Event()
        self._pool = StorePool(store, self._stop)
        self._checks = CheckQueue(self._pool, contest.setting, self._launching, options.limits)
        self._records = LadderRecords(store, contest, options.keep_mb * MIB)
        self._health = health.aio.HealthServicer()
        self._loop = asyncio.get_running_loop()
        self._ending = asyncio.Queue[int | RefereeError]()
        self._threads: list[threading.Thread] = []

    async def run(
        self, server: grpc.aio.Server, opponents: Opponents, announce: Callable[[], None]
    ) -> int:
        """Returns the signal that ended it."""
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._ending.put_nowait, number)
        try:
            await self._add_services(server)
            for submission in await self._pool.run(pending_submissions):
                self._checks.add(submission)
            await server.start()
            announce()
            self._in_background("ladder", partial(self._play, opponents))
            if report := self._config.report:
                publish = (self._store, self._contest, Path(report), self._stop)
                self._in_background("report", partial(_keep_report_current, *publish))
            ending = await self._wait_for_ending()
        finally:
            await self._shut_down(server)
        if isinstance(ending, RefereeError):
            raise ending
        return ending

    async def _add_services(self, server: grpc.aio.Server) -> None:
        with writing_the_cache():
            own = hashlib.sha256(os.fsencode(self._db.resolve())).hexdigest()[:16]
            folder = cache_section("uploads") / own
        uploads = Uploads(folder, self._checks, self._options.limits)
        authenticator = Authenticator(self._pool, self._options.private)
        game = GameOffer(self._contest.setting.rules, self._options.secret_game, folder)
        service = ContestService(authenticator, uploads, self._contest, game)
        contest_pb2_grpc.add_ContestServiceServicer_to_server(service, server)  # type: ignore[no-untyped-call]
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        await self._health.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
        names = [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
        if front := self._options.front:
            parts = self._contest, game, self._launching, self._pool, self._records
            await front.start(ServiceParts(authenticator, uploads, *parts))

    def _play(self, opponents: Opponents) -> None:
        with Store(self._db, stopping=self._stop, same_file_as=self._store) as store:
            rest = self._options.rest_seconds
            ladder = ContestLadder(
                store, self._contest, self._config, opponents, rest, self._records
            )
            ladder.run(partial(LocalExecutor, self._launching, jobs_of(self._config)), self._stop)

    async def _wait_for_ending(self) -> int | RefereeError:
        while True:
            self._store.require_in_place()  # so that an idle server, too, ends without its file
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    return await self._ending.get()

    def _in_background(self, name: str, work: Callable[[], None]) -> None:
        """If it fails so does the server, rather than seem well with no ladder."""

        def watched() -> None:
            try:
                work()
            except Exception as error:
                explained = isinstance(error, RefereeError)
                log(f"{name}-failed", error=error if explained else traceback.format_exc())
                failure = RefereeError(f"the {name} failed: {error}")
                self._loop.call_soon_threadsafe(self._ending.put_nowait, failure)

        self._threads.append(threading.Thread(target=watched, name=name, daemon=True))
        self._threads[-1].start()

    async def _shut_down(self, server: grpc.aio.Server) -> None:
        log("stopping")
        self._stop.set()
        await self._health.enter_graceful_shutdown()
        fronts = [self._options.front.stop()] if self._options.front else []
        await asyncio.gather(self._checks.stop(), server.stop(_GRACE_SECONDS), *fronts)
        await asyncio.to_thread(self._pool.close)
        deadline = time.monotonic() + _THREAD_SECONDS
        for thread in self._threads:
            await asyncio.to_thread(thread.join, max(0, deadline - time.monotonic()))
        log("stopped")


def _hiding(launching: LaunchOptions, files: tuple[Path, ...]) -> LaunchOptions:
    hidden = (*launching.sandbox.hidden, *(str(file.resolve()) for file in files))
    sandbox = msgspec.structs.replace(launching.sandbox, hidden=hidden)
    return msgspec.structs.replace(launching, sandbox=sandbox)
