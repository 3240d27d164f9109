"""What follows from a ruling in each format. The real commands, with players in this process."""

import random
import re
from collections import Counter
from itertools import combinations
from unittest import mock

import pytest

from referee import api
from referee.cli import rulings
from referee.cli.command import Invocation
from referee.games.loader import load_game
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure
from referee.results.store.matches import list_matches
from referee.results.store.rulings import counted_series, late_seed
from referee.results.store.standings import standings
from referee.results.store.tournaments import get_tournament, list_entrants
from referee.seeds import Seed
from referee.text import figure_text
from referee.tournament import launch
from referee.tournament.series import mirrored
from tests.results.viewer.arranged import GAMES, InProcess, cut_short, play, report, words_of

DARTS = GAMES / "darts.py"


class Event:
    """A tournament of darts, in a database of its own."""

    def __init__(self, folder, kind, bots, **flags):
        self.db, self.folder = folder / "referee.db", folder
        flags = flags if "deals" in flags else {"best_of": 3} | flags
        play(self.db, bots, game=str(DARTS), format=kind, name="t", **flags)
        with Store(self.db, create=True) as store, store.transaction():
            # A ruling names a bot, so each entrant must be another.
            for one in list_entrants(store, get_tournament(store, "t")):
                row = {"name": f"b{one.number}", "version": 1, "digest": one.digest}
                bot = store.insert("bots", row | {"added_at": one.added_at})
                store.rows("UPDATE players SET bot_id = ? WHERE id = ?", bot, one.player_id)

    def read(self, query):
        with Store(self.db) as store:
            return query(store, get_tournament(store, "t"))

    @property
    def tournament(self):
        return self.read(lambda _, tournament: tournament)

    @property
    def table(self):
        return self.read(standings)

    @property
    def first(self):
        return [row.entrant for row in self.table if row.rank == 1]

    @property
    def series(self):
        return self.read(lambda *both: list(counted_series(*both)))

    def matches(self, series=None):
        every = self.read(lambda *both: list(list_matches(*both)))
        return [one for one in every if not series or one.series == series.number]

    def round(self, wave):
        return [s for s in self.series if s.wave == wave and (s.bye or not s.struck)]

    def wins(self, series, entrant):
        label = self.read(list_entrants)[entrant].label
        return [m for m in self.matches(series) if m.ranks[m.bots.index(label)] < max(m.ranks)]

    def exclude(self, entrant, undo=False):
        rulings.exclude(Invocation(self.db), f"b{entrant}", "copied", undo)

    def void(self, matches, undo=False):
        for match in matches:
            rulings.void(Invocation(self.db), match.id, "overload", undo)

    def resume(self, executor=None):
        executor = executor or InProcess(load_game(DARTS))
        with mock.patch.object(launch, "open_executor", return_value=executor):
            api.tournament(resume="t", db=self.db)
        assert self.tournament.finished_at

    def stop_after(self, series, matches):
        cut_short(self.db, self.tournament, series, matches)
        with Store(self.db) as store, store.transaction():
            store.rows(
                "DELETE FROM series WHERE wave > (SELECT wave FROM series WHERE number = ?)", series
            )

    def page(self):
        return report(self.db, self.folder / "report", "t")["index.html"]


@pytest.fixture(autouse=True)
def unconfined(no_sandbox):
    pass


def buchholz(series, seats):
    """From the definition."""
    points, met = Counter(), []
    for one in series:
        leaders = [e for e, won in zip(one.entrants, one.points) if won == max(one.points)]  # noqa: B905
        for entrant in one.entrants:
            drew = one.winner is None and entrant in leaders
            points[entrant] += 1 if one.bye or entrant == one.winner else drew / 2
            others = [entrant] * (seats - 1) if one.bye else set(one.entrants) - {entrant}
            met += [(entrant, other) for other in others]
    return {one: sum(points[other] for me, other in met if me == one) for one in points}


@pytest.mark.parametrize("seats", [2, 3])
def test_those_who_met_an_excluded_bot_in_a_swiss_have_byes(tmp_path, seats):
    event = Event(tmp_path, "swiss", 9, players=seats)
    before, series = event.table, event.series
    gone = before[-1].entrant
    event.exclude(gone)
    for row in event.table:
        own = [one for one in series if row.entrant in one.entrants]
        won = sum(one.bye or one.winner == row.entrant or gone in one.entrants for one in own)
        assert (row.series_won, row.tie_break) == (won, buchholz(event.series, seats)[row.entrant])
    assert event.tournament.finished_at
    event.exclude(gone, undo=True)
    assert event.table == before


def test_a_void_that_turns_a_swiss_series_moves_its_point_and_buchholz(tmp_path):
    event = Event(tmp_path, "swiss", 8)
    before = {row.entrant: row for row in event.table}
    close = next(one for one in event.series if min(one.points) == 1)
    (loser,) = set(close.entrants) - {close.winner}
    event.void(event.wins(close, close.winner))
    after = {row.entrant: row for row in event.table}
    gains = {n: after[n].series_won - before[n].series_won for n in before}
    assert {n: gain for n, gain in gains.items() if gain} == {close.winner: -1, loser: 1}
    assert {n: row.tie_break for n, row in after.items()} == buchholz(event.series, 2)
    assert any(after[n].tie_break != before[n].tie_break for n in before)


@pytest.mark.parametrize("kind", ["swiss", "round-robin", "ladder", "gauntlet", "knockout"])
def test_an_excluded_bot_plays_no_more_and_the_stored_round_stands(tmp_path, kind):
    budget = {"max_matches": 60} if kind == "ladder" else {}
    event = Event(tmp_path, kind, 8, deals=1, **budget)
    event.stop_after(2, 1)
    drawn, stored = [one.entrants for one in event.series], len(event.matches())
    gone = drawn[1][1]
    event.exclude(gone)
    event.resume()
    assert [one.entrants for one in event.series[: len(drawn)]] == drawn
    assert not any(gone in one.entrants for one in event.series[len(drawn) :])
    assert len(event.matches()) > stored + 4
    assert all(one.counts for one in event.matches()[stored:])

    event.exclude(gone, undo=True)
    assert not event.tournament.finished_at
    event.resume()
    assert all(one.finished for one in event.series if not one.struck)
    assert len(event.matches()) <= budget.get("max_matches", 1000)


def test_a_void_final_has_no_winner_until_it_is_played_on_new_deals(tmp_path, capsys):
    event = Event(tmp_path, "knockout", 4)
    before, stored, (final,) = event.table, event.matches(), event.round(2)
    event.void(voided := event.matches(final))
    assert re.search("Nobody has won t yet.* tournament --resume t", capsys.readouterr().out)
    assert sorted(event.first) == sorted(final.entrants)
    page = event.page()
    assert "struck" in words_of(page)
    assert not any(word in page for word in ("<small>drawn", "<small>best loser", "rank rank-1"))
    assert not event.read(lambda store, one: Disclosure(store).permit(one).seed)
    event.void(voided, undo=True)
    assert (event.table, event.matches(), len(event.series)) == (before, stored, 3)
    assert event.tournament.finished_at

    event.void(voided)
    event.resume()
    (again,) = event.round(2)
    assert again.number != final.number
    assert event.first == [again.winner]
    with Store(event.db) as store:
        deal = store.value("SELECT deal FROM matches WHERE series = ? AND number = 1", again.number)
    for seed, is_used in ((event.tournament.seed, False), (event.read(late_seed), True)):
        dealt = mirrored(again.entrants, Seed(seed.encode()), again.number).of_match(0).deal
        assert (dealt.number(2**53, "id") == deal) == is_used
    assert event.read(late_seed) not in (page := event.page())
    assert "rank rank-1" in page

    event.void(voided, undo=True)
    assert event.table == before
    assert [one.number for one in event.series if one.struck] == [again.number]
    assert event.matches(again)


def test_without_its_champion_a_knockout_goes_on_from_the_bot_that_it_beat_first(tmp_path):
    event = Event(tmp_path, "knockout", 8)
    (champion,), series = event.first, event.series
    first, semi, final = (one for one in series if champion in one.entrants)
    event.exclude(champion)
    assert {one.number for one in event.series if one.struck} == {
        one.number for one in (first, semi, final)
    }
    alive = {*first.entrants, *semi.entrants, *final.entrants} - {champion}
    assert set(event.first) == alive
    assert "<small>best loser" not in event.page()
    event.resume()
    new = [one for one in event.series if one.number > final.number]
    assert [one.wave for one in new] == [2, 3]
    assert set(new[0].entrants) == {*first.entrants, *semi.entrants} - {champion}
    assert event.first == [new[1].winner]


@pytest.mark.parametrize("voids", [1, 2])
def test_a_void_that_levels_or_turns_an_early_round_strikes_only_what_follows(tmp_path, voids):
    event = Event(tmp_path, "knockout", 16)
    close = next(one for one in event.round(1) if min(one.points) == 1)
    path, bots = {close.number} if voids == 1 else set(), {close.winner}
    for wave in (2, 3, 4):
        (later,) = (one for one in event.round(wave) if bots & set(one.entrants))
        path.add(later.number)
        bots = set(later.entrants)
    event.void(event.wins(close, close.winner)[:voids])
    assert {one.number for one in event.series if one.struck} == path
    assert {one.series for one in event.matches() if not one.counts} == path | {close.number}
    (due,) = (one for one in event.series if not one.finished)
    assert due.wave == voids
    assert set(close.entrants) - {close.winner} < set(due.entrants)


def test_a_bot_that_went_out_at_once_or_a_void_that_keeps_the_lead_changes_no_winner(tmp_path):
    event = Event(tmp_path, "knockout", 8)
    champion, clear = event.first, next(one for one in event.round(1) if not min(one.points))
    event.void(event.matches(clear)[:1])
    event.exclude(event.table[-1].entrant)
    assert (event.first, len(event.series)) == (champion, 7)
    assert event.tournament.finished_at


def test_a_ruling_made_while_a_knockout_runs_is_followed(tmp_path):
    event = Event(tmp_path, "knockout", 8)
    gone = event.round(1)[0].winner
    event.stop_after(3, 1)

    class Interfering(InProcess):
        def play(self, job):
            if (job.series, job.number) == (4, 1):
                event.exclude(gone)
            return super().play(job)

    event.resume(Interfering(load_game(DARTS)))
    assert [one.wave for one in event.series if gone in one.entrants] == [1]
    assert len(event.first) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9))
def test_after_any_rulings_a_bracket_follows_from_its_results_and_all_can_be_undone(tmp_path, seed):
    lots, seats = random.Random(seed), 2 + seed % 3
    bots = lots.randrange(seats + 3, 12)
    event = Event(tmp_path, "knockout", bots, players=seats, seed=seed, deals=1)
    before, undoings, gone = event.table, [], set()
    for _ in range(3):
        if lots.random() < 0.5:
            gone.add(entrant := lots.choice(event.table).entrant)
            undoings.append((event.exclude, entrant))
        else:
            series = lots.choice(
                [one for one in event.series if any(one.points) and not one.struck]
            )
            counted = [one for one in event.matches(series) if one.counts]
            undoings.append(
                (event.void, lots.sample(counted, lots.randint(1, min(3, len(counted)))))
            )
        undoings[-1][0](undoings[-1][1])
        assert bool(event.tournament.finished_at) == (len(event.first) == 1)
        event.resume()
        through = set(range(bots))
        for wave in range(1, max(one.wave for one in event.series) + 1):
            seated = [entrant for one in event.round(wave) for entrant in one.entrants]
            assert len(seated) == len(set(seated))
            if seated:
                assert through - gone <= set(seated)
                assert seats > 2 or set(seated) - gone <= through
                through = {
                    entrant
                    for one in event.round(wave)
                    for entrant in (one.entrants if one.bye else [one.winner])
                }
        assert event.first == list(through - gone)
    stored = {one.id for one in event.matches()}
    lots.shuffle(undoings)
    for rule, subject in undoings:
        rule(subject, undo=True)
    assert event.tournament.finished_at
    assert event.table == before
    assert {one.id for one in event.matches()} == stored


def totals(event, series):
    total = Counter()
    labels = {one.label: one.number for one in event.read(list_entrants)}
    for match in (one for one in event.matches(series) if one.counts):
        total.update({labels[bot]: s for bot, s in zip(match.bots, match.scores, strict=True)})
    return total


def test_by_payoff_a_series_that_lost_a_match_goes_to_the_best_total_of_the_rest(tmp_path):
    event = Event(tmp_path, "swiss", 8, scoring="payoff", deals=3)
    event.void([event.matches(one)[0] for one in event.series])
    page, differs = event.page(), False
    for series in event.series:
        total = totals(event, series)
        assert series.winner == max(total, key=total.get)
        assert series.payoffs == pytest.approx([total[n] / 5 for n in series.entrants])
        assert f"<b>{figure_text(series.payoffs[0])}</b>" in page
        differs |= series.points[series.entrants.index(series.winner)] < max(series.points)
    assert differs


def test_a_ladder_by_payoff_has_all_meet_equally_often(tmp_path):
    event = Event(tmp_path, "ladder", 6, scoring="payoff", deals=1, max_matches=60)
    met = Counter(tuple(sorted(one.entrants)) for one in event.series)
    assert met == dict.fromkeys(combinations(range(6), 2), 2)
