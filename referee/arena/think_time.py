"""What a bot is charged for an action. docs/fair-time.md explains the figure."""

import time

from referee.arena import host_pauses, linux

_IDLE_SHARE = 0.02  # of a core: more than any runtime's timers take while it has nothing to do


def describe_clock() -> str | None:
    """A warning for the user, or None if this system has what the fair clock needs."""
    if linux.has_counters():
        return None
    return (
        "This system does not say how long a process waits for a core, so think time is wall "
        "time: a busy machine makes bots look slow. Keep it idle, or use --clock lockstep."
    )


class WallMeter:
    """Turns the time for which a bot was seen to be silent into its think time, in nanoseconds."""

    def charge(self, silent_ns: int, limit_ns: int = 0) -> int:
        """For an answer that has come. The next charge counts from here."""
        return silent_ns

    def is_over(self, silent_ns: int, limit_ns: int) -> bool:
        """Whether an answer that has not come is sure to be late."""
        return silent_ns > limit_ns

    def excuse_idling(self) -> None:
        """Write off what a process uses just by being alive, after a long time without a turn."""

    def close(self) -> None:
        pass


class FairMeter(WallMeter):
    """The larger of the bot's CPU time, and of its silence less its waits for a core."""

    def __init__(self, supervisor: int) -> None:
        self._tree = linux.ProcessTree(supervisor)
        self._lag = linux.cpu_clock_lag_ns()
        self._paid_cpu = self._queued = 0
        self._pauses = host_pauses.recent_reading()
        self._settled_at = time.monotonic_ns()

    def charge(self, silent_ns: int, limit_ns: int = 0) -> int:
        cpu, queued = self._tree.read()
        owed = cpu - self._paid_cpu
        silent_ns -= queued - self._queued
        if 0 < limit_ns < silent_ns:  # these are too coarse to take off every charge
            silent_ns -= host_pauses.longest_since(self._pauses)
        charge = max(owed, silent_ns, 0)
        # Work that the CPU clock has yet to show was paid for as silence: do not charge it again.
        self._paid_cpu = cpu + min(charge - max(owed, 0), self._lag)
        self._queued, self._pauses = queued, host_pauses.recent_reading()
        self._settled_at = time.monotonic_ns()
        return charge

    def is_over(self, silent_ns: int, limit_ns: int) -> bool:
        # A wait in progress is not in the counters, so silence counts only against a sleeper.
        asleep = silent_ns > limit_ns and not self._tree.wants_a_core()
        cpu, queued = self._tree.read()
        if cpu - self._paid_cpu > limit_ns:
            return True
        return asleep and silent_ns - (queued - self._queued) > limit_ns

    def excuse_idling(self) -> None:
        cpu, self._queued = self._tree.read()
        self._pauses = host_pauses.recent_reading()
        now = time.monotonic_ns()
        allowance = int((now - self._settled_at) * _IDLE_SHARE)
        self._paid_cpu = min(cpu, self._paid_cpu + allowance)
        self._settled_at = now

    def close(self) -> None:
        self._tree.close()


def meter_for(supervisor: int) -> WallMeter:
    return FairMeter(supervisor) if linux.has_counters() else WallMeter()
