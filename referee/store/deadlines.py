"""When submissions are due: one time for everyone, and later ones for single owners."""

from typing import NamedTuple

from referee.store.database import Store, now
from referee.store.submissions import Arrival

EVERYONE = ""


class Deadlines(NamedTuple):
    general: str | None
    extensions: dict[str, str]  # by owner

    def of(self, owner: str) -> str | None:
        """An extension never brings a deadline forward."""
        return max(filter(None, (self.general, self.extensions.get(owner))), default=None)

    def is_open(self) -> bool:
        return (self.general or "") >= now() or self.has_open_extension()

    def has_open_extension(self) -> bool:
        return max(self.extensions.values(), default="") >= now()

    def is_late(self, owner: str, arrival: Arrival) -> bool:
        """A hand-in with no time is late only by its platform's mark, which an extension lifts."""
        if arrival.marked_late and owner not in self.extensions:
            return True
        due = self.of(owner)
        return bool(due and arrival.is_dated and arrival.at > due)


def read_deadlines(store: Store, general: str | None = None) -> Deadlines:
    """`general` stands in for the deadline that `serve` or `bot import` last stored."""
    stored = dict(store.rows("SELECT owner, due_at FROM deadlines").fetchall())
    last = stored.pop(EVERYONE, None)
    return Deadlines(general or last, stored)


def set_deadline(store: Store, owner: str, due_at: str | None) -> None:
    with store.transaction():
        store.rows("DELETE FROM deadlines WHERE owner = ?", owner)
        if due_at:
            store.rows("INSERT INTO deadlines VALUES (?, ?)", owner, due_at)
