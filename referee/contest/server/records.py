"""What each bot has done on the ladder, kept up as it plays, and which replays and logs stay."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from referee.results.store import Store, contests, report_queries
from referee.results.store.matches import last_match_id
from referee.results.store.report_queries import FaultBrief, Loss, OutcomeCounts
from referee.results.store.rulings import rulings_version
from referee.results.store.tournaments import Tournament

_LISTED = 5  # losses, and faults of each kind


class EntrantRecord(NamedTuple):
    """For its owner alone: a fault's detail quotes its log."""

    outcomes: OutcomeCounts = OutcomeCounts()
    fault_count: int = 0
    faults: tuple[FaultBrief, ...] = ()
    losses: tuple[Loss, ...] = ()


class LadderRecords:
    """The ladder's thread updates it, and any other may read. So no page reads the whole ladder."""

    def __init__(self, store: Store, contest: Tournament, keep_bytes: int) -> None:
        self.by_entrant: dict[int, EntrantRecord] = {}
        self.left_out: frozenset[int] = frozenset()  # the ids of versions that cannot play
        self._contest, self._keep_bytes = contest, keep_bytes
        self._rulings, self._read_through = -1, 0
        self._bytes, self._weighed_through = contests.expiring_bytes(store), last_match_id(store)

    def update(self, store: Store, playing: Collection[int]) -> None:
        """The matches that are listed for the entrants `playing` keep their replays and logs."""
        with store.snapshot():
            rulings, through = rulings_version(store), last_match_id(store)
            if rulings != self._rulings:
                self.by_entrant = self._with_matches(store, {}, 0)
            elif through > self._read_through:
                self.by_entrant = self._with_matches(store, self.by_entrant, self._read_through)
            self._rulings, self._read_through = rulings, through
        if through > self._weighed_through:
            self._bytes += contests.let_expire(store, self._contest, self._weighed_through)
            self._weighed_through = through
        if self._bytes > self._keep_bytes:
            records = [self.by_entrant[number] for number in self.by_entrant.keys() & playing]
            listed = {loss.match for record in records for loss in record.losses}
            listed |= {fault.match for record in records for fault in record.faults}
            self._bytes -= contests.expire_oldest(store, self._bytes - self._keep_bytes, listed)

    def _with_matches(
        self, store: Store, before: dict[int, EntrantRecord], after_id: int
    ) -> dict[int, EntrantRecord]:
        counts = report_queries.fault_counts(store, self._contest, after_id)
        faults = report_queries.first_faults(store, self._contest, _LISTED, after_id)
        losses = report_queries.worst_losses(store, self._contest, _LISTED, after_id)
        records = dict(before)
        for entrant, seats in report_queries.by_seat(store, self._contest, after_id).items():
            old = before.get(entrant, EntrantRecord())
            worst = sorted([*old.losses, *losses.get(entrant, ())], key=_badness, reverse=True)
            records[entrant] = EntrantRecord(
                OutcomeCounts(*map(sum, zip(old.outcomes, *seats.values(), strict=True))),
                old.fault_count + sum(counts.get(entrant, {}).values()),
                _first_of_each_kind([*old.faults, *faults.get(entrant, ())]),
                tuple(worst[:_LISTED]),
            )
        return records


def _badness(loss: Loss) -> tuple[bool, float]:
    return loss.gave_up, 0 if loss.best_score is None else abs(loss.score - loss.best_score)


def _first_of_each_kind(faults: list[FaultBrief]) -> tuple[FaultBrief, ...]:
    seen, kept = Counter[str](), []
    for fault in faults:
        seen[fault.kind] += 1
        if seen[fault.kind] <= _LISTED:
            kept.append(fault)
    return tuple(kept)
