"""The order of play, on simulated workers that keep bot processes as real ones do."""

import heapq
from collections import deque
from itertools import count

import pytest
from msgspec.structs import replace

from referee.arena.job import KEPT_PROCESSES, Entrant
from referee.games.registry import GAMES
from referee.results.ratings import Rating
from referee.seeds import Seed
from referee.tournament.dispatch import Dispatcher
from referee.tournament.formats import FormatSetup
from referee.tournament.schedule import FORMATS, new_series
from referee.tournament.series import Length, Lineup
from tests.tournament.tables import result_of

BEST_OF_FIVE = Length(points_to_win=3)
START_SECONDS = 0.3


class SimulatedWorkers:
    """An executor. A batch goes to the free worker that has most of its processes."""

    batch_seconds = 0.1

    def __init__(self, jobs, match_seconds=0.015):
        self.capacity, self.match_seconds = jobs, match_seconds
        self.free = [{} for _ in range(jobs)]  # each worker's processes, with the deals they saw
        self.queue, self.busy, self.order = deque(), [], count()
        self.now = self.worked = self.starts = 0

    def submit(self, batch):
        self.queue.append(batch)
        self.hand_out()

    def hand_out(self):
        while self.queue and self.free:
            batch = self.queue.popleft()
            needs = {(bot.id, job.process_slot) for job in batch for bot in job.seats}
            self.free.sort(key=lambda kept, needs=needs: -len(needs - kept.keys()))
            results = [self.play(self.free[-1], job) for job in batch]
            seconds = sum(result.seconds for result in results)
            self.worked += seconds
            ends = self.now + seconds
            heapq.heappush(self.busy, (ends, next(self.order), self.free.pop(), results))

    def collect(self):
        self.now, _, worker, results = heapq.heappop(self.busy)
        self.free.append(worker)
        self.hand_out()
        return results

    def play(self, kept, job):
        seated = [(bot.id, job.process_slot) for bot in job.seats]
        starts = sum(key not in kept for key in seated)
        self.starts += starts
        for key in seated:
            kept[key] = kept.pop(key, set())
            assert job.deal not in kept[key]
            kept[key].add(job.deal)
        spare = sorted(kept, key=lambda key: (key in seated, key[0] in job.keep))
        for key in spare[:-KEPT_PROCESSES]:
            del kept[key]
        result = result_of(job, [job.seats[job.deal.number(len(job.seats), job.process_slot)].id])
        return replace(result, seconds=self.match_seconds + starts * START_SECONDS)


def round_robin(workers, bots, length=BEST_OF_FIVE, players=2, rounds=1):
    """Every series, once it has been played."""
    seed, played = Seed(b"seed"), []
    entrants = {n: Entrant(n, f"bot{n}", 1, "") for n in range(bots)}
    lineup = Lineup(GAMES.conditions("tic-a-long", players), seed, entrants)
    setup = FormatSetup(
        ratings=(Rating(),) * bots, players=players, seed=seed, draw_probability=0, rounds=rounds
    )
    schedule, dispatcher = FORMATS["round-robin"](setup), Dispatcher(workers, deal_by_deal=False)
    while pairings := schedule.next_wave():
        numbered = enumerate(pairings, len(played) + 1)
        played += [new_series(lineup, number, 1, pairing, length) for number, pairing in numbered]
        dispatcher.add(played[-len(pairings) :])
        dispatcher.hand_out()
        while dispatcher.begun:
            dispatcher.take_back(batch := workers.collect())
            for result in batch:
                series = played[result.series - 1]
                if series.accept(result) and series.finished:
                    dispatcher.remove(series)
            dispatcher.hand_out()
        schedule.absorb([])
    assert all(series.finished for series in played)
    return [series.stored() for series in played]


@pytest.mark.parametrize(
    ("bots", "jobs"), [(30, 1), (30, 2), pytest.param(100, 2, marks=pytest.mark.slow)]
)
def test_a_round_robin_starts_few_processes_and_keeps_the_workers_busy(bots, jobs):
    workers = SimulatedWorkers(jobs)
    series = round_robin(workers, bots)
    assert workers.starts <= 0.4 * len(series)
    assert workers.worked > 0.9 * jobs * workers.now


@pytest.mark.parametrize(("bots", "players", "rounds"), [(12, 2, 2), (7, 3, 1), (9, 8, 1)])
def test_the_number_of_workers_changes_no_series(bots, players, rounds):
    one, many = (SimulatedWorkers(jobs) for jobs in (1, 5))
    assert round_robin(one, bots, players=players, rounds=rounds) == round_robin(
        many, bots, players=players, rounds=rounds
    )


@pytest.mark.parametrize("bots", [2, 4])
def test_a_few_long_series_are_shared_among_all_workers(bots):
    workers = SimulatedWorkers(8, match_seconds=1)
    round_robin(workers, bots, Length(deals=100))
    assert workers.worked > 0.8 * 8 * workers.now


@pytest.mark.parametrize("players", [2, 5])
def test_one_series_of_slow_matches_fills_every_worker_from_the_start(players):
    workers = SimulatedWorkers(50, match_seconds=1000)
    round_robin(workers, players, Length(deals=50 // players), players)
    assert workers.now < 2000
