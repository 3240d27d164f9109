"""Times as people write them, a throttle for chores that recur, and a time limit."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from time import monotonic

from referee.errors import InputError

_PARTS = re.compile(
    r"(?P<day>\d{4}[-/]?(?:\d\d[-/]?\d\d|W\d\d(?:-?\d)?))"
    r"(?:(?:\s+|[^\d+-])(?P<clock>\d[\d:.,]*))?"
    r"\s*(?:(?P<utc>UTC|Z)?(?P<offset>[+-][\d:]+)?)",
    re.ASCII,
)
_SECOND = timedelta(seconds=1)


def parse_time(text: str, what: str) -> str:
    """In UTC, as the database writes times. An error calls it `what`.

    A time with no zone is this machine's, and a date alone lasts to its end.
    """
    try:
        if not (parts := _PARTS.fullmatch(text.strip().upper())):
            raise ValueError
        day = date.fromisoformat(parts["day"].replace("/", "-"))
        zone = parts["offset"] or ("Z" if parts["utc"] else "")
        moment = datetime.combine(day, time.fromisoformat((parts["clock"] or "00:00") + zone))
        if not parts["clock"]:
            moment = _in_utc(moment + timedelta(days=1)) - _SECOND
        elif not zone:
            _refuse_clock_change(moment, what)
        return _in_utc(moment).isoformat(timespec="seconds").replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"{what} must be a time such as 2031-03-01T17:00 or 2031-03-01T17:00+01:00, not "
            f"{text!r:.80}."
        ) from None


def parse_zone(name: str | None, what: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"{what} must be a zone such as Europe/Berlin, not {name!r:.80}."
        ) from None


def _in_utc(moment: datetime) -> datetime:
    return (
        moment.astimezone(UTC) if moment.tzinfo else datetime.fromtimestamp(moment.timestamp(), UTC)
    )


def _refuse_clock_change(local: datetime, what: str) -> None:
    first, second = (_in_utc(local.replace(fold=fold)) for fold in (0, 1))
    if first != second:
        trouble = "comes twice" if first < second else "does not exist"
        one, other = (when.astimezone().isoformat(timespec="seconds") for when in (first, second))
        raise InputError(
            f"{what}: {local:%Y-%m-%d %H:%M} {trouble} in this machine's time zone, as the clocks "
            f"change then. Write it with its offset, such as {one} or {other}."
        )


class _TimeIsUp(BaseException):
    """No handler of errors may take it for one."""


@contextmanager
def time_limit(seconds: float, *, of_cpu: bool = False) -> Iterator[None]:
    """Leaves the block when the time is up, even from a regular expression. 0 is no limit.

    Windows has no such timer, and only the main thread hears it.
    """
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise _TimeIsUp

    timer = signal.ITIMER_VIRTUAL if of_cpu else signal.ITIMER_REAL
    number = signal.SIGVTALRM if of_cpu else signal.SIGALRM
    before = signal.signal(number, expire)
    # It repeats, since an exception is lost if it falls inside a finalizer.
    signal.setitimer(timer, seconds, seconds)
    try:
        yield
    except _TimeIsUp:
        pass
    finally:
        signal.setitimer(timer, 0)
        signal.signal(number, before)


class Throttle:
    """Do the chore inside `with throttle:`. It is due again `seconds` after it began, or after
    `factor` times as long as it took, whichever is later."""

    def __init__(self, seconds: float, factor: float, *, due: bool = True) -> None:
        self._seconds, self._factor = seconds, factor
        self._began = monotonic()
        self._due_at = self._began + (0 if due else seconds)

    @property
    def seconds_left(self) -> float:
        return max(0, self._due_at - monotonic())

    @property
    def due(self) -> bool:
        return not self.seconds_left

    def __enter__(self) -> None:
        self._began = monotonic()

    def __exit__(self, *_: object) -> None:
        took = monotonic() - self._began
        self._due_at = self._began + max(self._seconds, self._factor * took)
