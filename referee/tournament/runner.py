"""The loop that hands out match jobs and stores their results."""

import time
from collections import deque
from collections.abc import Callable, Sequence

from referee.arena.job import Executor, MatchJob, MatchResult
from referee.errors import InputError
from referee.store import Store
from referee.store.matches import Played, add_matches, series_matches
from referee.store.tournaments import Tournament, list_series, save_series
from referee.tournament.series import Series

SAVE_SECONDS = 0.25

# With many series waiting, neighbours go to one worker, which has their bots running already.
_LONG_BATCH_SECONDS = 2.0
_MANY_SERIES_A_WORKER = 16
_BATCHES_A_SECOND = 50  # from all workers together: a cluster's scheduler handles few more
_LARGEST_BATCH = 256
_BATCHES_A_WORKER = 2  # one in play, and one ready so that it never waits

Stored = Sequence[tuple[Played, MatchResult]]


class Runner:
    """`on_save` is called every `SAVE_SECONDS` or so with the matches just stored, if any."""

    def __init__(
        self,
        store: Store,
        tournament: Tournament,
        executor: Executor,
        on_save: Callable[[Stored], None],
    ) -> None:
        self._store, self._tournament, self._executor = store, tournament, executor
        self._on_save = on_save
        self._series: dict[int, Series] = {}  # those not finished
        self._begun: dict[int, Series] = {}
        self._waiting: deque[Series] = deque()
        self._batches_out = 0
        self._seconds_a_match = _LONG_BATCH_SECONDS
        self._unsaved: list[tuple[Played, MatchResult]] = []
        self._changed: dict[int, Series] = {}
        self.series_done = 0

    def progress(self) -> float:
        """How many series are done, with a fraction for each that is under way."""
        return self.series_done + sum(series.share_done() for series in self._begun.values())

    def play(self, wave: Sequence[Series]) -> None:
        """Play out series with consecutive numbers, going on from whatever is stored of them."""
        self._restore(wave)
        self._waiting = deque(series for series in wave if not series.finished)
        self._series = {series.number: series for series in self._waiting}
        self.series_done += sum(series.finished and not series.pairing.bye for series in wave)
        next_save = time.monotonic()
        while self._series:
            self._hand_out()
            for batch in self._executor.collect(max(0, next_save - time.monotonic())):
                self._take_in(batch)
            if time.monotonic() >= next_save or not self._series:
                self._save()
                next_save = time.monotonic() + SAVE_SECONDS

    def _restore(self, wave: Sequence[Series]) -> None:
        store, tournament = self._store, self._tournament
        stored = list(list_series(store, tournament, wave[0].number, len(wave)))
        for series, earlier in zip(wave, stored, strict=False):
            if earlier.entrants != series.pairing.entrants:
                raise InputError(
                    f"{tournament.name!r} was scheduled by another version of referee, and this "
                    "one would pair its bots differently. Finish it with the one that began it."
                )
            for match in series_matches(store, tournament, series.number):
                series.count(match)
        save_series(store, tournament, [series.stored() for series in wave[len(stored) :]])

    def _hand_out(self) -> None:
        while self._batches_out < _BATCHES_A_WORKER * self._executor.capacity:
            if not (batch := self._next_batch()):
                return
            self._executor.submit(batch)
            self._batches_out += 1

    def _next_batch(self) -> list[MatchJob]:
        many = len(self._waiting) > _MANY_SERIES_A_WORKER * self._executor.capacity
        seconds = _LONG_BATCH_SECONDS if many else self._executor.batch_seconds
        seconds = max(seconds, self._executor.capacity / _BATCHES_A_SECOND)
        size = max(1, min(_LARGEST_BATCH, int(seconds / self._seconds_a_match)))
        batch: list[MatchJob] = []
        for series in self._begun.values():
            batch += series.take_jobs(size - len(batch))
            if len(batch) == size:
                return batch
        while self._waiting and len(batch) < size:
            series = self._waiting.popleft()
            self._begun[series.number] = series
            batch += series.take_jobs(_LARGEST_BATCH if many else size - len(batch))
        return batch

    def _take_in(self, batch: Sequence[MatchResult]) -> None:
        self._batches_out -= 1
        mean = sum(result.seconds for result in batch) / len(batch)
        self._seconds_a_match = max(1e-6, (self._seconds_a_match + mean) / 2)
        for result in batch:
            # A series that stops as soon as it has evidence enough leaves results over.
            if (series := self._series.get(result.series)) and (counted := series.accept(result)):
                self._unsaved += counted
                self._changed[series.number] = series
                if series.finished:
                    del self._series[series.number], self._begun[series.number]
                    self.series_done += 1

    def _save(self) -> None:
        saved, self._unsaved = self._unsaved, []
        if saved:
            with self._store.transaction():
                add_matches(self._store, self._tournament, saved)
                changed = [series.stored() for series in self._changed.values()]
                save_series(self._store, self._tournament, changed)
            self._changed.clear()
        self._on_save(saved)
