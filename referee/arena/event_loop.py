"""The one loop that waits on bots, and the clock that says when their messages came."""

import contextlib
import selectors
import sys
import threading
from collections.abc import Callable, Iterator
from time import perf_counter_ns

from referee.arena import cpu_time
from referee.arena.cpu_time import QUEUED, RAN, SWITCHES

Handler = Callable[[], None]

_NAP_SECONDS = 0.005
_BACKGROUND_SECONDS = 0.02
_SHORTEST_NAP_NS = 50_000  # any shorter, and the message may have been there already
# Any longer without looking, and the referee was stopped. Other systems' timers are coarser.
_LONGEST_GAP_NS = 8_000_000 if sys.platform == "linux" else 50_000_000
_CHECK_EVERY_NS = 10_000_000
_NO_COUNTERS = [b"0"] * 3


class EventLoop:
    """Its clock, in nanoseconds, all but stands still while the referee is stopped."""

    def __init__(self) -> None:
        self.arrival = 0
        """When the message being handled came. In doubt, the earliest that it could have."""
        self.held_up = 0
        """How long the referee has stood in the run queue since it last read."""
        self.deadlines: set[Handler] = set()
        """Each is called every few milliseconds."""
        self.after_each_wait: set[Handler] = set()
        self.selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._own_waits = cpu_time.ThreadWaits() if cpu_time.has_counters() else None
        self._counters = self._read_counters()
        self._time = self._checked_at = 0
        self._real_time = perf_counter_ns()

    def now(self) -> int:
        real_time = perf_counter_ns()
        gap = real_time - self._real_time
        if gap > _LONGEST_GAP_NS:
            gap = min(gap, _LONGEST_GAP_NS + self._awake_since_last_wait())
        self._time += gap
        self._real_time = real_time
        return self._time

    def wait(self) -> None:
        """Handle what comes within a few milliseconds, and check the deadlines."""
        before = self._read_counters()
        began = self.now()
        ready = self.selector.select(_NAP_SECONDS)
        asleep = self._time_asleep(before)
        if asleep:  # so what woke us has only just come
            self.arrival = began + asleep
        for key, _ in ready:
            key.data()
        self.arrival = began + asleep  # whatever comes next was not there then
        for handler in tuple(self.after_each_wait):
            handler()
        if began - self._checked_at > _CHECK_EVERY_NS:
            self._checked_at = began
            for check in tuple(self.deadlines):
                check()

    def wait_until(self, is_done: Callable[[], object], seconds: float) -> None:
        give_up_at = self.now() + seconds * 1e9
        while not is_done() and self.now() < give_up_at:
            self.wait()

    def catch_up(self) -> None:
        """Handle what has already come."""
        for key, _ in self.selector.select(0):
            key.data()

    @contextlib.contextmanager
    def in_background(self, until: Callable[[], object] = lambda: False) -> Iterator[None]:
        """Let another thread answer pings and read logs, while this one waits for a person.

        That thread keeps no clock, so no turn with a deadline may be open meanwhile.
        """
        done = threading.Event()

        def keep_up() -> None:
            while not done.wait(_BACKGROUND_SECONDS) and not until():
                self.catch_up()

        (thread := threading.Thread(target=keep_up, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def close(self) -> None:
        self.selector.close()
        if self._own_waits:
            self._own_waits.close()

    def _time_asleep(self, before: list[bytes]) -> int:
        """Move the clock over a nap, and return its length; 0 if it was none, or was stopped."""
        elapsed = perf_counter_ns() - self._real_time
        after = self._read_counters()
        self.held_up = int(after[QUEUED]) - int(self._counters[QUEUED])
        self._counters = after
        asleep = max(0, elapsed - (int(after[QUEUED]) - int(before[QUEUED])))
        self._real_time += elapsed
        self._time += elapsed - asleep + min(asleep, _LONGEST_GAP_NS)
        left_the_core = not self._own_waits or after[SWITCHES] != before[SWITCHES]
        return asleep if left_the_core and _SHORTEST_NAP_NS < asleep < _LONGEST_GAP_NS else 0

    def _awake_since_last_wait(self) -> int:
        now = self._read_counters()
        return sum(int(now[field]) - int(self._counters[field]) for field in (RAN, QUEUED))

    def _read_counters(self) -> list[bytes]:
        return self._own_waits.read() if self._own_waits else _NO_COUNTERS


class DescriptorSet:
    """One bot's descriptors, which are polled only while it is at the table."""

    def __init__(self, loop: EventLoop) -> None:
        self.loop = loop
        self._wanted: dict[int, tuple[int, Handler]] = {}
        self._paused = False

    def add(self, descriptor: int, handler: Handler, events: int = selectors.EVENT_READ) -> None:
        self.remove(descriptor)
        self._wanted[descriptor] = (events, handler)
        if not self._paused:
            self.loop.selector.register(descriptor, events, handler)

    def remove(self, descriptor: int) -> None:
        if self._wanted.pop(descriptor, None) and not self._paused:
            self.loop.selector.unregister(descriptor)

    def pause(self) -> None:
        if not self._paused:
            self._paused = True
            for descriptor in self._wanted:
                self.loop.selector.unregister(descriptor)

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            for descriptor, (events, handler) in self._wanted.items():
                self.loop.selector.register(descriptor, events, handler)
