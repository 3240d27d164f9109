"""The database, for code on the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from referee.store import Store

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_THREADS = 12


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._threads = ThreadPoolExecutor(_THREADS, "database")

    async def run(self, work: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        """In another thread, with a connection of its own."""

        def connected() -> T:
            with Store(self.path) as store:
                return work(store, *arguments)

        return await asyncio.get_running_loop().run_in_executor(self._threads, connected)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
