"""The database, for code on the event loop."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from referee.store import Store

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_THREADS = 12


class StorePool:
    """Each thread keeps a connection: opening one costs more than most queries."""

    def __init__(self, first: Store, stopping: threading.Event) -> None:
        self.path, self._first, self._stopping = first.path, first, stopping
        self._threads = ThreadPoolExecutor(_THREADS, "database")
        self._own = threading.local()

    async def run(self, work: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        def connected() -> T:
            store = self._store()
            try:
                return work(store, *arguments)
            except sqlite3.DatabaseError:
                del self._own.store
                with store:  # which closes it, and explains the error
                    raise

        return await asyncio.get_running_loop().run_in_executor(self._threads, connected)

    def close(self) -> None:
        """A thread's connection ends with it."""
        self._threads.shutdown(cancel_futures=True)

    def _store(self) -> Store:
        if not hasattr(self._own, "store"):
            store = Store(self.path, stopping=self._stopping, same_file_as=self._first)
            self._own.store = store
            store.rows("PRAGMA synchronous = FULL")  # what is acknowledged outlasts a power cut
            store.rows("PRAGMA cache_size = 16")  # pages; any other's write empties it anyway
        kept: Store = self._own.store
        return kept
