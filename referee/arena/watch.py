"""The one loop that waits on bots, and the clock that says when their messages came."""

import selectors
from collections.abc import Callable
from time import perf_counter_ns

from referee.arena import linux

Handler = Callable[[], None]

_NAP_SECONDS = 0.005
_LONGEST_NAP_NS = 6_000_000  # any longer, and the referee was stopped
_SHORTEST_NAP_NS = 50_000  # any shorter, and the message may have been there already
_LONGEST_GAP_NS = 10_000_000
_LOOK_EVERY_NS = 10_000_000
_NO_COUNTERS = [b"0", b"0", b""]


class Watch:
    """Its clock, in nanoseconds, all but stands still while the referee is stopped."""

    def __init__(self) -> None:
        self.arrival = 0
        """When the message being handled came. In doubt, the earliest that it could have."""
        self.held_up = 0
        """How long the referee has stood in the run queue since it last read."""
        self.deadlines: set[Handler] = set()
        """Each is called every few milliseconds."""
        self.selector = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._own_waits = linux.ThreadWaits() if linux.has_counters() else None
        self._counters = self._own_waits.read() if self._own_waits else _NO_COUNTERS
        self._time = self._looked_at = 0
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
        """Handle what comes within a few milliseconds, and look at the deadlines."""
        own = self._own_waits
        before = own.read() if own else _NO_COUNTERS
        began = self.now()
        ready = self.selector.select(_NAP_SECONDS)
        elapsed = perf_counter_ns() - self._real_time
        after = own.read() if own else _NO_COUNTERS
        self.held_up, self._counters = int(after[1]) - int(self._counters[1]), after
        asleep = max(0, elapsed - (int(after[1]) - int(before[1])))
        left_the_core = not own or after[2] != before[2]

        self._real_time += elapsed
        self._time += elapsed - asleep + min(asleep, _LONGEST_GAP_NS)
        woken = left_the_core and _SHORTEST_NAP_NS < asleep < _LONGEST_NAP_NS
        if woken:
            self.arrival = began + asleep
        for key, _ in ready:
            key.data()
        if not woken:
            self.arrival = began  # whatever comes next was not there then
        if began - self._looked_at > _LOOK_EVERY_NS:
            self._looked_at = began
            for look in tuple(self.deadlines):
                look()

    def catch_up(self) -> None:
        """Handle what has already come."""
        for key, _ in self.selector.select(0):
            key.data()

    def close(self) -> None:
        self.selector.close()
        if self._own_waits:
            self._own_waits.close()

    def _awake_since_last_wait(self) -> int:
        counters = self._own_waits.read() if self._own_waits else _NO_COUNTERS
        return sum(map(int, counters[:2])) - sum(map(int, self._counters[:2]))


class Interests:
    """One bot's descriptors, which are watched only while it is at the table."""

    def __init__(self, watch: Watch) -> None:
        self._selector = watch.selector
        self._wanted: dict[int, tuple[int, Handler]] = {}
        self._paused = False

    def add(self, descriptor: int, handler: Handler, events: int = selectors.EVENT_READ) -> None:
        self.remove(descriptor)
        self._wanted[descriptor] = (events, handler)
        if not self._paused:
            self._selector.register(descriptor, events, handler)

    def remove(self, descriptor: int) -> None:
        if self._wanted.pop(descriptor, None) and not self._paused:
            self._selector.unregister(descriptor)

    def pause(self) -> None:
        if not self._paused:
            self._paused = True
            for descriptor in self._wanted:
                self._selector.unregister(descriptor)

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            for descriptor, (events, handler) in self._wanted.items():
                self._selector.register(descriptor, events, handler)
