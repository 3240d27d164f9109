"""A tuning as one long series: a comparison whose two sides get new values with each deal."""

from collections.abc import Iterator

from referee.seeds import Seed
from referee.store import Store
from referee.store.matches import PlayedMatch, series_matches
from referee.store.tournaments import Tournament, update_tournament
from referee.store.tuning import PathPoint, save_path
from referee.tournament.comparison.question import new_score
from referee.tournament.comparison.score import compare_series
from referee.tournament.entry.entrants import read_lineup
from referee.tournament.runner import Progress, Runner
from referee.tournament.series.dealers import SeatedDeal
from referee.tournament.series.series import Lineup, Series
from referee.tournament.series.stopping import Points
from referee.tournament.settings.config import TournamentConfig
from referee.tuning.plan import as_text, stored_plan
from referee.tuning.spsa import Spsa

_HOPELESS_DEALS = 8  # at the start, in all of which both probes had a fault
_SHOWN_VALUES = 4


class Probes:
    """A `StopRule` that asks for one step's matches at a time, and learns from each deal.

    A step's probes depend only on the steps before it, so any number of workers get one answer.
    """

    def __init__(self, store: Store, tournament: Tournament) -> None:
        self._plan = plan = stored_plan(tournament)
        self._seed = Seed(tournament.seed.encode())
        self._score = new_score(store, tournament, tournament.config["max_matches"])
        self.deal_length, self.limit = self._score.deal_length, self._score.limit
        largest_lead = 0 if tournament.setting.by_payoff else 1
        self.spsa = Spsa(plan.ranges, plan.start, self.limit // self.deal_length, largest_lead)
        self._this_deal: list[PlayedMatch] = []
        self._faulty_deals = 0

    @classmethod
    def recounted(cls, store: Store, tournament: Tournament) -> "Probes":
        probes = cls(store, tournament)
        for match in series_matches(store, tournament, 1):
            probes.count(match)
        return probes

    @property
    def played(self) -> int:
        return self.spsa.played * self.deal_length

    @property
    def is_hopeless(self) -> bool:
        return self._faulty_deals >= _HOPELESS_DEALS

    def series(self, lineup: Lineup) -> Series:
        plain, sides = compare_series(lineup, self._score), self._score.sides

        def seating(index: int) -> SeatedDeal:
            seats = plain.dealer.seating(index)
            direction = self._direction(seats.deal.number(2**53, "id"))
            probes = {sides.new: direction, sides.old: [-sign for sign in direction]}
            params = {
                entrant: lineup.entrants[entrant].params | as_text(self.spsa.probe(probes[entrant]))
                for entrant in probes.keys() & seats.entrants
            }
            fresh = frozenset(params if self._plan.restart else ())
            return seats._replace(params=params, fresh=fresh, wants_par=False)

        # One probe's timeouts say nothing of the next, so they forfeit nothing.
        dealer = plain.dealer._replace(seating=seating)
        return Series(
            lineup, 1, 1, plain.pairing, dealer, self, expected=self.limit, may_forfeit=False
        )

    def needed(self, played: int, points: Points) -> int:
        return played if self.is_hopeless else self.spsa.step_end * self.deal_length

    def count(self, match: PlayedMatch) -> None:
        self._this_deal.append(match)
        if len(deal := self._this_deal) < self.deal_length:
            return
        self._this_deal, sides = [], self._score.sides
        faulted = {e for one in deal for e, f in zip(one.entrants, one.faults, strict=True) if f}
        if self._faulty_deals == self.spsa.played and faulted >= {sides.new, sides.old}:
            self._faulty_deals += 1
        self.spsa.add(self._direction(match.deal), self._score.lead(deal))

    def leaders(self, points: Points) -> list[int]:
        return []

    def path(self, first_step: int) -> list[PathPoint]:
        return [
            PathPoint(step.deals * self.deal_length, name, value, step.answer[name])
            for step in self.spsa.path[first_step:]
            for name, value in step.current.items()
        ]

    def _direction(self, deal_id: int) -> list[int]:
        """By the deal's id and not its place, which changes when an earlier one is set aside."""
        count = len(self._plan.ranges)
        bits = self._seed.number(2**count, "direction", deal_id)
        return [1 if bits >> index & 1 else -1 for index in range(count)]


def play_tuning(runner: Runner, config: TournamentConfig) -> Iterator[Progress]:
    store, tournament = runner.store, runner.tournament
    update_tournament(store, tournament, planned_series=1)
    probes, stored_steps = Probes(store, tournament), 0
    for progress in runner.play([probes.series(read_lineup(store, tournament, config.sandbox))]):
        if points := probes.path(stored_steps):
            save_path(store, tournament, points)
            stored_steps = len(probes.spsa.path)
        values = [f"{name}={value}" for name, value in probes.spsa.answer().items()]
        shown = " ".join(values[:_SHOWN_VALUES]) + (" …" if values[_SHOWN_VALUES:] else "")
        text = f"{probes.played:,} of {probes.limit:,} matches, {shown}"
        yield progress._replace(share=probes.played / probes.limit, text=text)
    save_path(store, tournament, probes.path(stored_steps))
    runner.finish()
