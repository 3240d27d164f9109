"""The order in which waiting series are begun, so that few bot processes need to be started.

A worker keeps only some bots running: nine, at tables of two. Starting a bot can cost more than
a short series does. So a worker takes the series that its bots can play among themselves; and when
there are none, it starts the one bot that has most series to play with them, in place of one
that it needs least. In a round robin, eight bots then stay while the others pass by.

Only the time at which a series is played depends on this. Its number and its deals do not.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from referee.arena.job import KEPT_PROCESSES
from referee.tournament.series.series import Series

EntrantSet = frozenset[int]


class WaitingSeries:
    def __init__(self) -> None:
        self._at: dict[EntrantSet, deque[Series]] = {}  # by table, in the order of the schedule
        self._tables_of = defaultdict[int, dict[EntrantSet, None]](dict)  # by entrant, in order

    def __bool__(self) -> bool:
        return bool(self._at)

    def add(self, wave: Iterable[Series]) -> None:
        for series in wave:
            table = frozenset(series.pairing.entrants)
            self._at.setdefault(table, deque()).append(series)
            for entrant in table:
                self._tables_of[entrant][table] = None

    def remove(self, series: Series) -> None:
        table = frozenset(series.pairing.entrants)
        self._at[table].remove(series)
        if not self._at[table]:
            del self._at[table]
            for entrant in table:
                del self._tables_of[entrant][table]

    def take(self, kept: EntrantSet, most: int | None) -> tuple[list[Series], EntrantSet]:
        """For a worker with these bots running: its next series, and the bots to keep then."""
        oldest = next(iter(self._at))
        room = KEPT_PROCESSES // self._at[oldest][0].dealer.cycle
        near = {table: table - kept for one in sorted(kept) for table in self._tables_of[one]}
        if all(near.values()):  # each table lacks a bot
            lacking = Counter(missing for missing in near.values() if len(missing) == 1)
            newcomers = max(lacking, key=lacking.__getitem__, default=oldest - kept)
            near = {table: missing for table, missing in near.items() if missing == newcomers}
            near = near or {oldest: newcomers}
            kept = self._make_room(kept, room - len(newcomers), list(near)) | newcomers
        chosen = [self._at[table][0] for table in near if table <= kept][:most]
        for series in chosen:
            self.remove(series)
        return chosen, kept

    def _make_room(self, kept: EntrantSet, room: int, tables: list[EntrantSet]) -> EntrantSet:
        """Those of `kept` that stay. The first of `tables` loses nobody."""
        wanted = frozenset().union(*tables)

        def worth(entrant: int) -> tuple[bool, bool, int]:
            # Among equals the same ones always stay, until they have met everyone.
            return entrant in wanted, bool(self._tables_of[entrant]), -entrant

        staying = tables[0] & kept
        others = sorted(kept - staying, key=worth, reverse=True)
        return staying.union(others[: max(0, room - len(staying))])
