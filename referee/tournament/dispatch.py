"""Which matches go to a worker next, and how many at a time. It does no I/O.

There is a slot for each match that the executor can play at once. A slot takes some series for
its own, and has one batch of their matches out at a time. So its next batch finds the same worker
free, with those bots running. Once no series is waiting, long ones are shared among all workers.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from referee.arena.job import KEPT_PROCESSES, Executor, MatchJob, MatchResult
from referee.tournament.series import Series

_EntrantSet = frozenset[int]

_LONG_BATCH_SECONDS = 2.0  # while series are waiting, and so every worker has enough to do
_WORTH_SHARING_SECONDS = 1.0  # of play left in a series: less would not repay starting its bots
_BATCHES_A_SECOND = 50  # from all workers together: a cluster's scheduler handles few more
_LARGEST_BATCH = 256
_BATCHES_A_WORKER = 2  # one in play, and one ready so that it never waits


class _Slot:
    def __init__(self) -> None:
        self.series: list[Series] = []
        self.kept = frozenset[int]()  # the entrants whose processes its worker should keep
        self.busy = False


class Dispatcher:
    """With `deal_by_deal` a batch is one deal's worth, and a series never has two out."""

    def __init__(self, executor: Executor, deal_by_deal: bool) -> None:
        self.begun: dict[int, Series] = {}  # by number, until it is removed
        self._executor, self._deal_by_deal = executor, deal_by_deal
        self._waiting = _WaitingSeries()
        self._slots: list[_Slot] = []
        self._out: dict[tuple[int, int], _Slot | None] = {}  # by each batch's first match
        self._seconds_a_match = _LONG_BATCH_SECONDS

    def add(self, wave: Iterable[Series]) -> None:
        self._waiting.add(wave)

    def remove(self, series: Series) -> None:
        if not self.begun.pop(series.number, None):
            self._waiting.remove(series)

    def start_over(self, executor: Executor) -> None:
        """With new workers, to which all that was out goes again."""
        self._executor = executor
        self._out.clear()
        for slot in self._slots:
            slot.busy = False
        for series in self.begun.values():
            series.recall_jobs()

    def hand_out(self) -> None:
        for slot, batch in self._batches():
            self._out[batch[0].series, batch[0].number] = slot
            self._executor.submit(batch)

    def take_back(self, batch: Sequence[MatchResult]) -> None:
        if slot := self._out.pop((batch[0].series, batch[0].number)):
            slot.busy = False
        mean = sum(result.seconds for result in batch) / len(batch)
        self._seconds_a_match = max(1e-6, (self._seconds_a_match + mean) / 2)

    def _batches(self) -> Iterator[tuple[_Slot | None, list[MatchJob]]]:
        capacity = self._executor.capacity  # a cluster's changes
        self._slots += [_Slot() for _ in range(len(self._slots), capacity)]
        for index, slot in enumerate(self._slots):
            if not slot.busy and (batch := self._own_batch(slot, may_begin=index < capacity)):
                slot.busy = True
                yield slot, batch
        if self._waiting or self._deal_by_deal:
            return
        while len(self._out) < _BATCHES_A_WORKER * capacity and (batch := self._shared_batch()):
            yield None, batch

    def _own_batch(self, slot: _Slot, may_begin: bool) -> list[MatchJob]:
        slot.series = [series for series in slot.series if series.number in self.begun]
        if not slot.series and self._waiting and may_begin:
            slot.series, slot.kept = self._waiting.take(
                slot.kept, 1 if self._deal_by_deal else None
            )
            self.begun |= {series.number: series for series in slot.series}
        batch: list[MatchJob] = []
        for series in slot.series:
            batch += self._take(series, self._size(series) - len(batch), slot.kept)
        return batch

    def _shared_batch(self) -> list[MatchJob]:
        for series in self.begun.values():
            left = max(series.needed(), series.expected) - series.played
            seconds = left * self._seconds_a_match
            if seconds > _WORTH_SHARING_SECONDS and (
                jobs := self._take(series, self._size(series))
            ):
                return jobs
        return []

    def _take(self, series: Series, most: int, kept: _EntrantSet = frozenset()) -> list[MatchJob]:
        return series.take_jobs(most, kept, 0 if self._waiting else self._executor.capacity)

    def _size(self, series: Series) -> int:
        if self._deal_by_deal:
            return series.seating.matches_a_deal
        seconds = _LONG_BATCH_SECONDS if self._waiting else self._executor.batch_seconds
        seconds = max(seconds, self._executor.capacity / _BATCHES_A_SECOND)
        return max(1, min(_LARGEST_BATCH, int(seconds / self._seconds_a_match)))


class _WaitingSeries:
    """The order in which series are begun, so that few bot processes need to be started.

    A worker keeps only some bots running: twelve, at tables of two. Starting a bot can cost more
    than a short series does. So a worker takes the series that its bots can play among themselves;
    and when there are none, it starts the one bot that has most series to play with them, in place
    of one that it needs least. In a round robin, eleven then stay while the others pass by.

    Only the time at which a series is played depends on this. Its number and its deals do not.
    """

    def __init__(self) -> None:
        self._at: dict[_EntrantSet, deque[Series]] = {}  # by table, in the order of the schedule
        self._tables_of = defaultdict[int, dict[_EntrantSet, None]](dict)  # by entrant, in order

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

    def take(self, kept: _EntrantSet, most: int | None) -> tuple[list[Series], _EntrantSet]:
        """For a worker with these bots running: its next series, and the bots to keep then."""
        oldest = next(iter(self._at))
        room = KEPT_PROCESSES // self._at[oldest][0].seating.cycle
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

    def _make_room(self, kept: _EntrantSet, room: int, tables: list[_EntrantSet]) -> _EntrantSet:
        """Those of `kept` that stay. The first of `tables` loses nobody."""
        wanted = frozenset().union(*tables)

        def worth(entrant: int) -> tuple[bool, bool, int]:
            # Among equals the same ones always stay, until they have met everyone.
            return entrant in wanted, bool(self._tables_of[entrant]), -entrant

        staying = tables[0] & kept
        others = sorted(kept - staying, key=worth, reverse=True)
        return staying.union(others[: max(0, room - len(staying))])
