"""What a bot is charged for an action.

Wall time is unfair: on a busy machine a bot stands in the run queue, and looks slow. CPU time
alone is unfair too: a bot could sleep, or have its work done elsewhere, for free. So the meter
takes both, and charges the larger:

    charge = max(CPU time since the last answer, silence - waits for a core)

"Silence" is the wall time from the write of a turn until its answer came, as `EventLoop` saw it.
The other two terms are running totals over all the bot's threads and processes, which
`cpu_time.ProcessTree` reads from the kernel. The meter remembers how much of each it has accounted
for, and a charge covers what is new. That is how work between turns lands on the next action.

Some examples, in milliseconds:

    the bot                                   CPU   silence   waits   charge
    computes, on an idle machine               20        20       0       20
    computes, on a busy one                    20        80      60       20
    sleeps                                      0        20       0       20
    computes in two threads at once            40        20       0       40
    computes before its turn has come          20         0       0       20

Each reading has a flaw, and the rest of this module allows for them:

- A running process's CPU clock is up to one kernel tick behind. The missing part is charged now,
  as silence, and would be charged again when the clock shows it. So it is marked as paid.
- The kernel counts a wait only when it is over. Until then a waiting bot looks like a sleeping
  one, so `is_over` holds silence against a bot only when none of its threads wants a core.
- A virtual machine's host can take a core away. That looks like sleep, or like work if another
  core updates the paused one's books meanwhile. The kernel counts such pauses by core
  (steal time), and does not say whom they hit. So they come off the silence, which leaves the
  CPU time to pay, and off only that part of the CPU time which the kernel's timer did not see.
- A pause, too, is counted only when it is over. So `is_over` believes only the CPU time that the
  timer saw, and gives a sleeper time for a pause to end. An answer is judged on its exact charge.
- An idle runtime's timers use a little CPU time, which would add up to a timeout over a long
  wait. `excuse_idling` writes off that much and no more.

Where the kernel has no such counters, `WallMeter` charges the silence alone.
"""

import time
from functools import lru_cache
from pathlib import Path

from referee.arena import cpu_time

STAT = Path("/proc/stat")

_STEAL = 8  # its column
_ROUNDING_NS = 10_000_000  # a pause can be this much longer than the file says
_FRESH_SECONDS = 0.1  # the file is slow to read where there are many cores

Reading = dict[bytes, int]  # nanoseconds of pauses by core, counted in hundredths of a second

_WAKING_NS = 250_000_000  # a pause counts as this much idling: overdue timers fire as it ends
_USUAL_SILENCE_NS = 1_000_000  # beyond the CPU time; so little is no reason to look for a pause
_USUAL_UNTICKED_NS = 10_000_000  # the timer misses this much by chance
_LONG_PAUSE_NS = 200_000_000  # a host that rations its cores stops them for up to 100 ms at a time
_IDLE_SHARE = 0.02  # of a core: more than any runtime's timers take while it has nothing to do


class WallMeter:
    """Turns the time for which a bot was seen to be silent into its think time, in nanoseconds."""

    threads = 1  # that the user has given the bot, and among which its CPU time is shared

    def note_turn(self) -> None:
        """A turn is about to be sent."""

    def charge(self, silent_ns: int) -> int:
        """For an answer that has come. The next charge counts from here."""
        return silent_ns

    def is_over(self, silent_ns: int, limit_ns: int) -> bool:
        """Whether an answer that has not come is sure to be late."""
        return silent_ns > limit_ns

    def excuse_idling(self) -> None:
        """Write off what a process uses just by being alive, after a long time without a turn."""

    def note_pause(self) -> None:
        """The bot has been stopped until now, so it has not been idling."""

    def close(self) -> None:
        pass


class FairMeter(WallMeter):
    """The larger of the bot's CPU time, and of its silence less its waits for a core."""

    def __init__(self, supervisor: int) -> None:
        self._tree = cpu_time.ProcessTree(supervisor)
        self._lag = cpu_time.cpu_clock_lag_ns()
        self._paid_cpu = self._queued = self._unticked = 0
        self._pauses_at_answer = self._pauses_at_turn = _recent_pauses()
        self._charged_at = time.monotonic_ns()

    def note_turn(self) -> None:
        self._pauses_at_turn = _recent_pauses()

    def charge(self, silent_ns: int) -> int:
        cpu, queued = self._tree.read()
        self._excuse_paused_cpu()
        owed = max(cpu - self._paid_cpu, 0)
        silent_ns -= queued - self._queued
        if silent_ns > owed // self.threads + _USUAL_SILENCE_NS:
            silent_ns -= _paused_since(self._pauses_at_turn)
        charge = max(owed // self.threads, silent_ns)
        # Work that the CPU clock has yet to show was paid for as silence: do not charge it again.
        self._paid_cpu = cpu + min(max(charge - owed, 0), self._lag)
        self._queued, self._pauses_at_turn = queued, _recent_pauses()
        self._charged_at = time.monotonic_ns()
        return charge

    def is_over(self, silent_ns: int, limit_ns: int) -> bool:
        # A wait in progress is not in the counters, so silence counts only against a sleeper.
        silent_ns -= _LONG_PAUSE_NS
        asleep = silent_ns > limit_ns and not self._tree.wants_a_core()
        cpu, queued = self._tree.read()
        owed = cpu - self._paid_cpu - max(self._tree.unticked - self._unticked, 0)
        if owed > limit_ns * self.threads:
            return True
        silent_ns -= queued - self._queued
        return asleep and silent_ns - _paused_since(self._pauses_at_turn) > limit_ns

    def excuse_idling(self) -> None:
        cpu, self._queued = self._tree.read()
        self._excuse_paused_cpu()
        now = time.monotonic_ns()
        allowance = int((now - self._charged_at) * _IDLE_SHARE)
        self._paid_cpu = min(cpu, self._paid_cpu + allowance)
        self._charged_at = now

    def note_pause(self) -> None:
        self._charged_at = max(self._charged_at, time.monotonic_ns() - _WAKING_NS)

    def close(self) -> None:
        self._tree.close()

    def _excuse_paused_cpu(self) -> None:
        """It takes both signs, since a bot can dodge the timer, and a pause may hit another bot."""
        if (unticked := self._tree.unticked - self._unticked) > _USUAL_UNTICKED_NS:
            self._paid_cpu += min(unticked, _paused_since(self._pauses_at_answer))
        self._unticked, self._pauses_at_answer = self._tree.unticked, _recent_pauses()


def backstop_ms(limit_ms: int) -> int:
    """The wall time after which a bot is late, whatever it has been charged."""
    return 10_000 + 50 * limit_ms


def meter_for(supervisor: int) -> WallMeter:
    return FairMeter(supervisor) if cpu_time.has_counters() else WallMeter()


def describe_clock() -> str | None:
    """A warning for the user, or None if this system has what the fair clock needs."""
    if cpu_time.has_counters():
        return None
    return (
        "This system does not say how long a process waits for a core, so think time is wall "
        "time: a busy machine makes bots look slow. Keep it idle, or use --clock lockstep."
    )


def _recent_pauses() -> Reading:
    return _reading_of(int(time.monotonic() / _FRESH_SECONDS))


def _paused_since(earlier: Reading) -> int:
    """The most that a bot can have lost. A pause is counted when it ends.

    Nothing says which cores the bot was on, so this takes the two that lost most: it may have moved
    from one to the other. The sum of all would make sleep free where there are many.
    """
    _reading_of.cache_clear()  # so that the next turn is not excused for the same pause
    lost = sorted(ns - earlier.get(core, ns) for core, ns in _read_pauses().items())
    return sum(ns + _ROUNDING_NS for ns in lost[-2:] if ns > 0)


@lru_cache(maxsize=1)
def _reading_of(_moment: int) -> Reading:
    return _read_pauses()


def _read_pauses() -> Reading:
    try:
        rows = [line.split() for line in STAT.read_bytes().splitlines() if line.startswith(b"cpu")]
    except OSError:
        return {}
    return {row[0]: cpu_time.ticks_to_ns(row[_STEAL]) for row in rows[1:] if len(row) > _STEAL}
