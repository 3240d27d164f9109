"""A clock with an increment, as `--tc 10+0.1` gives one."""

import re
from typing import NamedTuple, Self

from referee.errors import InputError

PARAMETER = "tc"  # of an entrant that has a clock of its own

_SECONDS = r"([0-9]{1,9}(?:\.[0-9]{0,3})?|\.[0-9]{1,3})s?"
_FORM = re.compile(rf"{_SECONDS}(?:\+{_SECONDS})?")
_LONGEST_MS = 1_800_000  # so that a think time in microseconds fits the protocol's 32 bits


class TimeControl(NamedTuple):
    base_ms: int
    increment_ms: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if found := _FORM.fullmatch("".join(text.split()).lower()):
            parsed = cls(*(round(float(part or 0) * 1000) for part in found.groups()))
            if parsed.base_ms and max(parsed) <= _LONGEST_MS:
                return parsed
        raise InputError(
            f"tc must be BASE+INCREMENT in seconds, such as 10+0.1 or 60, not {text!r:.80}. The "
            f"base is at least 0.001, and each is at most {_LONGEST_MS // 1000:,}."
        )

    def __str__(self) -> str:
        return "+".join(f"{ms / 1000:.7g}" for ms in self)

    @property
    def move_ms(self) -> int:
        """What a seat can spend on every move. The rest of its time is its bank.

        So a bot that knows only of those two keeps to the clock. Never 0, which means no limit.
        """
        return max(1, min(self))
