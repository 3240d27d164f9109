"""Plays batches of matches on a Dask cluster."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

import dask.config
from distributed import Client

from referee.arena.cluster.host import Reservation
from referee.arena.cluster.pool import WorkerPool
from referee.arena.job import Entrant, LaunchOptions, MatchJob, MatchResult, Readiness
from referee.arena.workers import jobs_for
from referee.errors import InputError, MachineError

T = TypeVar("T")

CONNECT_SECONDS = 10  # for the scheduler to answer, and again for a first worker to join it

_CLOSE_SECONDS = 1


class ClusterExecutor:
    """An `Executor` for use from one thread. Its work is done in the event loop of another.

    `jobs` limits the matches at once on each worker. `note` is told, from that other thread, of
    workers that leave or cannot be used.
    """

    batch_seconds = 0.5  # a Dask task takes tens of milliseconds, there and back

    def __init__(
        self,
        address: str,
        launching: LaunchOptions,
        players: int,
        jobs: int | None,
        note: Callable[[str], None],
    ) -> None:
        # Dask would log a traceback for each lost connection, and warn of each large bot.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"})
        self._address = address
        self._out: set[Future[list[MatchResult]]] = set()
        self._client: Client | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

        def reserve(threads: int) -> Reservation:
            at_once = min(jobs, threads) if jobs else jobs_for(threads, players)
            return Reservation(launching, at_once)

        try:
            self._pool = WorkerPool(self._start(self._connect()).result(), reserve, note)
            self._following = self._start(self._follow())
            workers = self._finish(self._pool.assemble(CONNECT_SECONDS))
        except BaseException:
            self.close()
            raise
        note(f"The cluster at {address} has {workers}.")

    @property
    def capacity(self) -> int:
        return max(1, self._pool.capacity)

    def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        return self._finish(self._pool.prepare(entrants))

    def submit(self, batch: Sequence[MatchJob]) -> None:
        self._out.add(self._start(self._pool.play(batch)))

    def collect(self, timeout: float) -> list[list[MatchResult]]:
        """An error is raised only when the batches that finished before it have been returned."""
        done = wait([*self._out, self._following], timeout, FIRST_COMPLETED).done
        played = [future for future in done if not future.exception()]
        self._out.difference_update(played)
        return [future.result() for future in played or done]

    def finish(self) -> None:
        """Each Dask worker sees its bots out by itself, when its reservation ends."""

    def close(self) -> None:
        if self._loop.is_closed():
            return
        self._start(self._disconnect())
        self._thread.join(_CLOSE_SECONDS)
        if not self._thread.is_alive():  # if it is, our exit will close the connection
            self._loop.close()

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _finish(self, work: Coroutine[Any, Any, T]) -> T:
        future = self._start(work)
        wait([future, self._following], return_when=FIRST_COMPLETED)
        return (future if future.done() else self._following).result()

    async def _connect(self) -> Client:
        try:
            self._client = Client(  # type: ignore[no-untyped-call]
                self._address, timeout=CONNECT_SECONDS, asynchronous=True, set_as_default=False
            )
            await asyncio.wait_for(self._client, CONNECT_SECONDS + 1)
        except Exception as error:  # of any kind, if something else is listening there
            raise InputError(
                f"cluster: no Dask scheduler answers at {self._address} "
                f"({str(error) or 'timed out'}). Check the address, or start one with "
                "`dask scheduler --host ADDRESS`, and workers with `dask worker tcp://ADDRESS:8786`."
            ) from None
        return self._client

    async def _follow(self) -> Any:
        """Ends only by raising."""
        try:
            await self._pool.follow()
        except OSError as error:
            raise MachineError(
                f"The Dask scheduler at {self._address} was lost ({str(error) or 'timed out'})."
            ) from None

    async def _disconnect(self) -> None:
        try:
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            if self._client:
                await self._client.close()  # type: ignore[no-untyped-call]
            await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            self._loop.stop()
