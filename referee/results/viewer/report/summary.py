"""All that the report says of one tournament, read from the database at one moment."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest
from operator import attrgetter
from typing import NamedTuple

from referee.results.store import Store
from referee.results.store import report_queries as queries
from referee.results.store.disclosure import Disclosure
from referee.results.store.game_errors import count_set_aside
from referee.results.store.matches import count_matches
from referee.results.store.order import order_sentence, payoff_figure, standings_order
from referee.results.store.report_queries import MatchBrief
from referee.results.store.rulings import CountedSeries, counted_series
from referee.results.store.standings import Standing, figure_notes, standings, still_playing
from referee.results.store.tournaments import (
    Tournament,
    list_entrants,
    list_tournaments,
    read_paths,
)
from referee.results.viewer.report.charts import BarsAt, Scale, bars_over_time, final_bars

_SOLO_DEALS = 30
_WORST_LOSSES = 5
_FAULTS_OF_A_KIND = 5
_MATCHES_NAMED = 12  # of a series, beside those whose replays are included

_MOST_ROUNDS = 12
_SWISS_TABLES = 6
_WIDEST_BRACKET = 16


class ReportedSeries(NamedTuple):
    stored: CountedSeries
    played: int
    matches: list[MatchBrief]  # the first few, and all whose replays are included


class TournamentSummary:
    think_bands_us = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)

    def __init__(
        self,
        store: Store,
        tournament: Tournament,
        disclosure: Disclosure,
        most_replays: int,
        *,
        may_exceed: bool = False,
    ) -> None:
        """It `may_exceed` that many replays, so that every bot can open its worst loss."""
        self.tournament, self.disclosure = tournament, disclosure
        self.permit, self.most_replays = disclosure.permit(tournament), most_replays
        self.judged = tournament  # whose finding it shows
        if tune := tournament.config.tune:
            checks = (one for one in list_tournaments(store) if one.config.checks == tournament.id)
            self.judged, self.paths = next(checks, tournament), read_paths(store, tournament)
            self.tuned = tune.start | {
                name: tune.ranges[name].rounded(path[-1].answer)
                for name, path in self.paths.items()
            }
        self.solo = tournament.setting.players == 1
        self.has_par = self.solo and tournament.setting.has_par
        self.has_steps = not tournament.setting.rules.is_outside
        self.set_aside = count_set_aside(store, tournament)
        self.title = tournament.config.title or tournament.name
        self.by_payoff = tournament.setting.by_payoff
        self.matches = count_matches(store, tournament, counted=True)
        self.uncounted = count_matches(store, tournament) - self.matches
        self.last_played_at = queries.last_played_at(store, tournament)
        everyone = standings(store, tournament)
        self.standings = still_playing(store, tournament, everyone)
        self.ranks = {row.entrant: row.rank for row in self.standings}
        self.standing_of = {row.entrant: row for row in everyone}
        self.entrants = {one.number: one for one in list_entrants(store, tournament)}
        order = standings_order(tournament)
        self.order = [figure.among(self.standings) for figure in order]
        self.payoff = payoff_figure(tournament.setting).among(self.standings)
        self.notes = [order_sentence(order), *figure_notes(store, tournament, self.standings)]
        self.bars = final_bars(tournament, everyone)
        self.history = bars_over_time(store, tournament, BarsAt(self.matches, self.bars))
        self.by_seat = queries.by_seat(store, tournament)
        self.by_opponent = queries.by_opponent(store, tournament)
        # In a game of payoffs, by how much each did better than an opponent in their matches.
        self.leads = {
            (one, other): tournament.setting.score_sign
            * (tally.payoff - self.by_opponent[other][one].payoff)
            for one, met in (self.by_opponent if self.by_payoff else {}).items()
            for other, tally in met.items()
        }
        self.thinking = queries.thinking(store, tournament, self.think_bands_us)
        self.fault_counts = queries.fault_counts(store, tournament)
        self.faults = queries.first_faults(store, tournament, _FAULTS_OF_A_KIND)
        self.losses = queries.worst_losses(store, tournament, _WORST_LOSSES)
        attempts = queries.solo_attempts(store, tournament, _SOLO_DEALS) if self.solo else []
        self.attempts = {(one.entrant, one.deal): one for one in attempts}
        self.deals = dict(sorted({one.deal: one for one in attempts}.items()))
        gaps = (abs(one.score - (one.par or 0)) for one in attempts if not one.has_fault)
        self.widest_gap = max(gaps, default=0)

        latest_first = tournament.format == "knockout" or tournament.kind == "contest"
        by_breadth = queries.matches_by_breadth(store, tournament, latest_first=latest_first)
        showable = list(filter(self.permit.shows_deal, by_breadth))
        self.withheld = len(by_breadth) - len(showable)
        self.replays = self._choose_replays(showable, may_exceed) if self.has_steps else set()
        self.series = list(self._series(store))
        self.series_done = sum(
            s.stored.finished and not (s.stored.bye or s.stored.struck) for s in self.series
        )
        byes = (series.stored for series in self.series if series.stored.bye)
        self.byes = Counter(entrant for bye in byes for entrant in bye.entrants)
        self.series_of: dict[int, list[ReportedSeries]] = defaultdict(list)
        for series in self.series:
            for entrant in series.stored.entrants:
                self.series_of[entrant].append(series)

    def _choose_replays(self, showable: list[int], may_exceed: bool) -> set[int]:
        """Each bot's worst loss, or else a fault. Then more of those, and of every series."""
        allowed, by_bot = set(showable), []
        for bot in self.ranks:
            matches = [loss.match for loss in self.losses.get(bot, [])]
            matches[1:1] = [fault.match for fault in self.faults.get(bot, [])[:1]]
            by_bot.append([match for match in matches if match in allowed])
        worst = [own[0] for own in by_bot if own]
        if may_exceed:
            self.most_replays = max(self.most_replays, len({*worst}) + self.most_replays // 2)
        most, chosen = self.most_replays, set[int]()
        # Every series gets a replay before any bot gets a second one.
        room = min(most // 2, most - self.tournament.planned_series)
        notable = filter(None, chain(*zip_longest(*by_bot)))
        for match in chain(islice(notable, max(room, len(worst))), showable):
            if len(chosen) < most:
                chosen.add(match)
        return chosen

    def _series(self, store: Store) -> Iterator[ReportedSeries]:
        """Those that have begun; in a format with rounds, also those that are drawn."""
        played = {}
        briefs = queries.match_briefs(store, self.tournament)
        for number, group in groupby(briefs, attrgetter("series")):
            matches = list(group)
            named = [m for m in matches if m.number <= _MATCHES_NAMED or m.id in self.replays]
            played[number] = len(matches), named
        for stored in counted_series(store, self.tournament):
            if stored.number in played or self.tournament.has_rounds:
                yield ReportedSeries(stored, *played.get(stored.number, (0, [])))

    def bar_scale(self, rows: Sequence[Standing]) -> Scale:
        return Scale.covering([end for row in rows for end in self.bars.get(row.entrant, ())])

    @property
    def has_medals(self) -> bool:
        """A comparison or a tuning has a verdict, and a knockout no places until it is over."""
        tournament = self.tournament
        is_open_knockout = tournament.format == "knockout" and not tournament.finished_at
        return tournament.kind not in ("compare", "tune") and not is_open_knockout


class Wire(NamedTuple):
    """A bot's way from one series to its next, as heights in percent of the bracket's."""

    start: float
    end: float
    as_loser: bool


class Round(NamedTuple):
    number: int
    shown: list[ReportedSeries]
    size: int
    first: int  # the number of its first series
    wires: Sequence[Wire] = ()  # to the next round of a bracket
    best_losers: Sequence[int] = ()  # entrants that go on without a win

    @property
    def tables(self) -> int:
        return self.size - sum(map(_is_off, self.shown))


def _rounds(series: Sequence[ReportedSeries]) -> list[Round]:
    wave_of = attrgetter("stored.wave")  # a series that is played anew has a later number
    waves = [list(wave) for _, wave in groupby(sorted(series, key=wave_of), wave_of)]
    return [Round(wave[0].stored.wave, wave, len(wave), wave[0].stored.number) for wave in waves]


def swiss_rounds(series: Sequence[ReportedSeries], ranks: dict[int, int]) -> list[Round]:
    """The latest rounds, each with the tables of the bots that now lead."""

    def best_rank(one: ReportedSeries) -> int:
        return min(ranks.get(entrant, len(ranks) + 1) for entrant in one.stored.entrants)

    return [
        one._replace(shown=sorted(one.shown, key=best_rank)[:_SWISS_TABLES])
        for one in _rounds(series)[-_MOST_ROUNDS:]
    ]


def bracket(series: Sequence[ReportedSeries]) -> list[Round]:
    """The rounds that are narrow enough to draw, each series beside the one that it feeds."""
    rounds = _rounds(series)
    rounds = [one for one in rounds[:-1] if one.tables <= _WIDEST_BRACKET] + rounds[-1:]
    ordered: list[Round] = []
    place: dict[int, int] = {}  # of an entrant in the round after, from the top
    for one in reversed(rounds):
        shown = sorted(
            one.shown,
            key=lambda s: (min(place.get(e, len(place)) for e in s.stored.entrants), _is_off(s)),
        )[: _WIDEST_BRACKET + one.size - one.tables]
        seated = (e for s in shown if not _is_off(s) for e in s.stored.entrants)
        place = {e: at for at, e in enumerate(seated)}
        drawn = one._replace(shown=shown)
        ordered.insert(0, _wired(drawn, ordered[0]) if ordered else drawn)
    return ordered


def _is_off(series: ReportedSeries) -> bool:
    """Struck, and so beside the bracket. One that a ruling has made a bye is still in it."""
    return series.stored.struck and not series.stored.bye


def _wired(before: Round, after: Round) -> Round:
    ends = {entrant: height for height, one in _heights(after) for entrant in one.entrants}
    wires, best_losers = [], []
    for height, one in _heights(before):
        for entrant in filter(ends.__contains__, one.entrants):
            as_loser = not one.bye and entrant != one.winner
            wires.append(Wire(height, ends[entrant], as_loser))
            best_losers += [entrant] * as_loser
    return before._replace(wires=wires, best_losers=best_losers)


def _heights(one: Round) -> list[tuple[float, CountedSeries]]:
    share = 100 / len(one.shown)
    heights = ((round((at + 0.5) * share, 2), series) for at, series in enumerate(one.shown))
    return [(height, series.stored) for height, series in heights if not _is_off(series)]
