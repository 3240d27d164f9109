"""Figures that take a pass over the whole ladder. All visitors share one recent copy."""

import asyncio
from typing import NamedTuple

from referee.service.callers import Caller
from referee.store import Store, report_queries
from referee.store.report_queries import FaultBrief, Loss, OutcomeCounts
from referee.store.tournaments import Tournament, list_entrants
from referee.throttle import Throttle

_SHOWN = 5  # losses, and faults of each kind


class EntrantRecord(NamedTuple):
    """For its owner alone: a fault's detail quotes its log."""

    outcomes: OutcomeCounts = OutcomeCounts()
    fault_count: int = 0
    faults: tuple[FaultBrief, ...] = ()
    losses: tuple[tuple[Loss, str | None], ...] = ()  # each with the winner's name


class LadderSummaries:
    def __init__(self, contest: Tournament) -> None:
        self._contest = contest
        self._records: dict[int, EntrantRecord] = {}
        self._throttle = Throttle(seconds=2, factor=20)
        self._refreshing = asyncio.Lock()

    async def own_records(self, caller: Caller) -> dict[tuple[str, int], EntrantRecord]:
        """By the name and version of each of the caller's bots."""
        async with self._refreshing:
            if self._throttle.due:
                with self._throttle:
                    self._records = await caller.run(self._read)
        own = await caller.read(lambda seen: seen.own_entrants(self._contest))
        return {
            (one.name, one.version): self._records.get(one.number, EntrantRecord()) for one in own
        }

    def _read(self, store: Store) -> dict[int, EntrantRecord]:
        with store.snapshot():
            names = {one.number: one.label for one in list_entrants(store, self._contest)}
            outcomes = report_queries.by_seat(store, self._contest)
            counts = report_queries.fault_counts(store, self._contest)
            faults = report_queries.first_faults(store, self._contest, _SHOWN)
            losses = report_queries.worst_losses(store, self._contest, _SHOWN)
        return {
            entrant: EntrantRecord(
                OutcomeCounts(*map(sum, zip(*seats.values(), strict=True))),
                sum(counts.get(entrant, {}).values()),
                tuple(faults.get(entrant, ())),
                tuple(
                    (loss, None if loss.winner is None else names[loss.winner])
                    for loss in losses.get(entrant, ())
                ),
            )
            for entrant, seats in outcomes.items()
        }
