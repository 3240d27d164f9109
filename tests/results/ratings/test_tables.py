"""Every table of bots is ordered by what it shows, and claims no more than its matches do."""

import random
import re
from collections import defaultdict
from itertools import product
from statistics import fmean

import pytest

from referee import api
from referee.cli.command import Invocation
from referee.cli.results import leaderboard as leaderboard_command
from referee.cli.results import print_standings
from referee.contest.server.messages import from_message, to_message
from referee.games.registry import GAMES as BUILT_IN
from referee.results.ratings import SYSTEMS
from referee.results.store import Store, ratings
from referee.results.store.evidence import Evidence, Repeats
from referee.results.store.matches import PlayedMatch, list_matches
from referee.results.store.ratings import Ranked, leaderboard, refresh_ratings, weigh
from referee.results.store.rulings import Subject, add_ruling
from referee.results.store.standings import standings
from referee.results.store.tournaments import get_tournament
from referee.v1.contest_pb2 import RankedBot
from tests.results.viewer.arranged import GAMES, again_file, cut_short, play, report, words_of
from tests.support import referee, referee_json

# What the sentence under a table calls each column, and whether less is better there.
NAMED = {
    "the rounds survived": ("rounds", False),
    "series won": ("series", False),
    "score": ("score", False),
    "the conservative rating": ("conservative", False),
    "payoff": ("payoff", False),
    "the lowest payoff": ("payoff", True),
    "Buchholz": ("buchholz", False),
    "mean place": ("place", True),
    "fewest faults": ("faults", True),
    "the highest mean": ("mean", False),
    "the lowest mean": ("mean", True),
}
PAYOFF = BUILT_IN.conditions("tic-a-long", scoring="payoff")  # in which less is better
WAGER = '''
from referee.rules import Game


class Wager(Game):
    """A bold seat takes 1 from a calm one, but one time in five pays it 9."""

    name = "wager"
    scoring = "payoff"

    def setup(self):
        self.bold, self.stake = [], self.random.choice([1, 1, 1, 1, -9])

    def movers(self):
        return [len(self.bold)] if len(self.bold) < 2 else []

    def legal(self, seat):
        return ["calm", "bold"]

    def apply(self, seat, move):
        self.bold.append(move == "bold")

    def view(self, seat):
        return {}

    def scores(self):
        gain = self.stake * (self.bold[0] - self.bold[1]) if len(self.bold) == 2 else 0
        return [gain, -gain]
'''


@pytest.fixture
def db(tmp_path):
    return tmp_path / "referee.db"


@pytest.fixture
def golf(tmp_path):
    """Darts, in which the fewest points win."""
    text = (GAMES / "darts.py").read_text()
    (tmp_path / "golf.py").write_text(text.replace('"darts"', '"golf"\n    lower_wins = True'))
    return tmp_path / "golf.py"


def terminal_rows(text):
    header, *lines = re.search(r"(?ms)^rank .*?(?=^$|^Ranked)", text)[0].splitlines()
    cells = (re.split(r"  +", line.strip()) for line in lines)
    return [dict(zip(header.split(), row, strict=True)) for row in cells]


def page_rows(page):
    table = page.partition('<table class="standings">')[2].partition("</table>")[0]
    header, *rows = (
        [words_of(f"<body>{cell}") for cell in re.findall(r"(?s)<t[dh][ >].*?</t[dh]>", row)]
        for row in table.split("<tr")[1:]
    )
    return [dict(zip(map(str.lower, header), row, strict=True)) for row in rows]


def assert_ordered_as_it_says(rows, text):
    sentence = re.sub(r" \(.*?\)", "", re.search(r"Ranked by (.*?)\.", text)[1])
    columns = [NAMED[words] for words in sentence.split(", then by ")]

    def badness(cell, lower_is_better):
        numbers = re.findall(r"-?[\d.]+", cell)  # the report has "2 + 1 bye"
        return sum(map(float, numbers)) * (1 if lower_is_better else -1) if numbers else 1e99

    keys = [[badness(row[name], lower) for name, lower in columns] for row in rows]
    assert keys == sorted(keys)
    assert [int(row["rank"]) for row in rows] == [keys.index(key) + 1 for key in keys]


@pytest.mark.parametrize(
    ("form", "scoring", "players"),
    [
        *product(
            ["round-robin", "swiss", "knockout", "gauntlet", "ladder"], ["places", "payoff"], [2, 3]
        ),
        *product(["round-robin"], ["places", "payoff"], [1]),
    ],
)
def test_every_table_is_ordered_by_the_figures_that_it_shows_and_names(
    db, golf, capsys, form, scoring, players
):
    lots = random.Random(f"{form} {scoring} {players}")
    bots = [f"random,n={n}" for n in range(lots.randint(4, 5))] + ["random,crash=1"]
    flags = {"game": str(lots.choice([golf, GAMES / "darts.py"])), "seed": lots.randrange(99)}
    flags |= lots.choice([{"deals": 2}, {"best_of": 3}]) if players > 1 else {"deals": 5}
    flags |= lots.choice([{}, {}, {"rank_by": "score"}, {"rank_by": "rating"}])
    flags |= {"max_matches": 40} if form == "ladder" else {}
    tournament = play(db, bots, format=form, scoring=scoring, players=players, **flags)
    for stage in ("finished", "ruled on", "live", "a comparison"):
        with Store(db) as store:
            if stage == "ruled on":
                add_ruling(store, Subject(match_id=lots.randint(1, 5)), "power cut")
                refresh_ratings(store, tournament)
            elif stage == "live":
                cut_short(db, tournament, series=3, matches=1)
            elif stage == "a comparison":
                with store.transaction():
                    store.rows("UPDATE tournaments SET format = 'compare'")
            result = api.standings(tournament.name, db=db)
            print_standings(store, get_tournament(store, tournament.name), result)
            in_json = [str(row.rank) for row in result.standings]
        text = capsys.readouterr().out
        assert_ordered_as_it_says(rows := terminal_rows(text), text)
        index = report(db, db.parent / "site", replays=0)["index.html"]
        assert_ordered_as_it_says(page_rows(index), words_of(index))
        assert [row["rank"] for row in rows] == in_json
    leaderboard_command(Invocation(db))
    assert_ordered_as_it_says(terminal_rows(text := capsys.readouterr().out), text)


def test_payoffs_are_of_the_matches_that_count_and_are_read_as_stored(db, golf, monkeypatch):
    tournament = play(db, 4, game=str(golf), scoring="payoff", deals=3)
    with Store(db) as store:
        add_ruling(store, Subject(match_id=2), "power cut")
        refresh_ratings(store, tournament)
        scores = defaultdict(list)
        for match in list_matches(store, tournament):
            for bot, score in zip(match.bots, match.scores, strict=True):
                scores[bot] += [score] * match.counts
        means = pytest.approx(sorted(map(fmean, scores.values())))
        monkeypatch.delattr(ratings, "weigh")
        for table in (standings(store, tournament), leaderboard(store, all_versions=True)):
            assert [row.payoff for row in table] == means
            assert all(row.payoff_low < row.payoff < row.payoff_high for row in table)
        assert [row[0] for row in store.rows("SELECT payoff FROM leaderboard")] == means
    assert [from_message(Ranked, to_message(RankedBot, row)) for row in table] == table


def test_a_payoff_gauntlets_first_bot_stands_at_what_its_equal_would_get(db, tmp_path):
    (tmp_path / "wager.py").write_text(WAGER)
    bots = ["random,n=0", "random,n=1", "random,crash=1"]
    tournament = play(db, bots, game=str(tmp_path / "wager.py"), format="gauntlet")
    with Store(db) as store:
        payoffs = {row.bot: row.payoff for row in standings(store, tournament)}
    assert payoffs["random,n=0"] == 0 > payoffs["random,crash=1"]


@pytest.mark.parametrize("spread", [0.1, 1])
def test_a_range_by_payoff_holds_the_true_rank(spread):
    lots, held, sure = random.Random(spread), [], 0
    for _ in range(25):
        costs, deals = sorted(lots.gauss(0, spread) for _ in range(8)), []
        for deal in range(240):
            seated = tuple(lots.sample(range(8), 2))
            scores = tuple(costs[bot] + lots.expovariate(1) for bot in seated)
            deals.append([PlayedMatch(1, deal, "out", seated, (1, 2), scores, (None, None))])
        for bot, strength in weigh(deals, PAYOFF, "openskill").estimates().items():
            best, worst = strength.best_rank, strength.worst_rank
            held.append(best <= bot + 1 <= worst)
            sure += worst - best < 4
    assert fmean(held) >= 0.95
    assert (sure > 100) == (spread == 1)


def test_a_bot_that_is_always_second_ranks_above_one_that_always_crashes(db):
    tournament = play(
        db,
        ["random,crash=1", "random,n=0", "random,n=1"],
        players=3,
        deals=2,
        game=str(GAMES / "darts.py"),
    )
    with Store(db) as store, store.transaction():
        sound = store.value("SELECT min(entrant) FROM seats WHERE fault IS NULL")
        store.rows(
            """UPDATE seats SET rank = iif(entrant = ?1, 1, 2),
            outcome = iif(entrant = ?1, 'win', 'loss') WHERE fault IS NULL""",
            sound,
        )
        store.rows("UPDATE series SET winner = ?", sound)
        table = standings(store, tournament)
    assert [(row.rank, row.mean_place, row.faults) for row in table] == [
        (1, 1, 0),
        (2, 2, 0),
        (3, 3, 6),
    ]


@pytest.mark.parametrize("subject", [Subject(match_id=1), Subject(match_id=3)])
def test_a_solo_deal_keeps_its_par_when_a_match_is_voided(db, subject):
    def pars():
        index = words_of(report(db, db.parent / "site", replays=0)["index.html"])
        return re.search(r"Deal 1 2 3 Par((?: ≥?\d+)*) ", index)[1].split()

    tournament = play(db, 2, game="gridsy", players=1, options={"size": 3}, deals=3)
    before = pars()
    with Store(db) as store:
        with store.transaction():
            store.rows("UPDATE matches SET reason = 'gridsy'")
        add_ruling(store, subject, "power cut")
        whole = max(standings(store, tournament), key=lambda row: row.matches)
    assert pars() == before and len(before) == 3
    assert whole.solo.par == sum(int(par.lstrip("≥")) for par in before)


def ranks_and_repeats(estimates):
    return [(one.best_rank, one.worst_rank, one.repeats) for one in estimates.values()]


def mirrored(deal, game):
    """Bot 0 wins from both seats."""
    return [
        PlayedMatch(1, deal, "out", (0, 1), (1, 2), (0, 5), (None, None), 2 * game),
        PlayedMatch(1, deal, "out", (1, 0), (2, 1), (5, 0), (None, None), 2 * game + 1),
    ]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    "setting", [BUILT_IN.conditions("tic-a-long"), PAYOFF], ids=["places", "payoff"]
)
def test_a_repeated_game_narrows_no_range_until_the_bots_play_another(setting, system):
    deals = [mirrored(deal, game=0) for deal in range(50)]
    same = weigh(deals, setting, system)
    assert ranks_and_repeats(same.estimates()) == [(1, 2, 98)] * 2
    assert same.matches[0] == 100
    varied = weigh([*deals, mirrored(50, game=1)], setting, system).estimates()
    assert ranks_and_repeats(varied) == [(1, 1, 0), (2, 2, 0)]
    unknown = [[match._replace(fingerprint=None) for match in mirrored(0, 0)]] * 51
    assert varied == weigh(unknown, setting, system).estimates()


def test_an_endless_ladders_repeats_take_bounded_memory():
    repeats = Repeats(PAYOFF, tables_kept=3)
    for bot, deal in product(range(1, 9), range(20)):
        repeats.sift([PlayedMatch(1, deal, "out", (0, bot), (1, 2), (0, 5), (None, None), 7)])
    assert [len(met.held) for met in repeats._tables.values()] == [1, 1, 1]


def write_bots(folder):
    for name, move in (("calm", 0), ("bold", 1)):
        code = f"from referee.kit import run\nrun(lambda turn: turn.legal[{move}])\n"
        (folder / f"{name}.py").write_text(code)
    return ["--bot=calm.py", "--bot=bold.py", "--game=wager.py", "--move-ms=60000", "--seed=1"]


@pytest.mark.slow
def test_a_bot_that_wins_most_hands_but_loses_money_is_last_everywhere(tmp_path):
    (tmp_path / "wager.py").write_text(WAGER)
    result = referee_json("tournament", *write_bots(tmp_path), "--deals=300", cwd=tmp_path)
    calm, bold = result["standings"]
    assert (bold["bot"], bold["best_rank"], bold["repeats"]) == ("bold", 2, 0)
    assert bold["wins"] > 3 * calm["wins"] and bold["payoff_low"] < -1 < bold["payoff_high"] < 0
    board = referee_json("leaderboard", "--elo-against=calm", cwd=tmp_path)
    assert [(row["bot"], row["worst_rank"], row["elo"]) for row in board] == [
        ("calm", 1, None),
        ("bold", 2, None),
    ]
    pages = report(tmp_path / "referee.db", tmp_path / "site", replays=0)
    for page in pages.values():
        results = words_of(page).partition("The rules of")[0]
        assert not re.search(r"[Rr]ating|Won–|\d%(?! (interval|conf))", results)
    assert 'scoring = "payoff"' in again_file(pages["index.html"])


@pytest.mark.slow
def test_where_every_deal_is_the_same_game_the_tables_say_so_and_rank_nobody_surely(tmp_path):
    certain = WAGER.replace("self.random.choice([1, 1, 1, 1, -9])", "1")
    (tmp_path / "wager.py").write_text(certain)
    flags = [*write_bots(tmp_path), "--deals=30", "--scoring=places", "--opening-moves=0"]
    for command in (["tournament", *flags], ["leaderboard"]):
        text = referee(*command, cwd=tmp_path).stdout
        assert [row["range"] for row in terminal_rows(text)] == ["1–2", "1–2"]
        assert "2 bots played the same games again and again" in text and " 60 " in text
    index = report(tmp_path / "referee.db", tmp_path / "site", replays=0)["index.html"]
    assert "the same games again and again" in index
    assert {'scoring = "places"', "opening_moves = 0"} <= set(again_file(index).splitlines())


def solo_deal(number, *attempts):
    return [
        PlayedMatch(1, number, "finished", (bot,), (1,), (score,), (fault,))
        for bot, (score, fault) in enumerate(attempts)
    ]


def test_alone_a_bot_with_a_fault_gets_no_more_than_the_worst_of_the_deal():
    evidence = Evidence(
        BUILT_IN.conditions("gridsy", 1, scoring="payoff"), "trueskill"
    )  # less is better
    for number in range(5):
        evidence.add(solo_deal(number, (0, "crash"), (3, None), (7, None)))
    assert [one.mean for one in evidence.payoffs().values()] == [7, 3, 7]


def test_an_opponent_that_only_repeats_leaves_a_payoff_inside_its_interval():
    evidence, lots = Evidence(PAYOFF, "trueskill"), random.Random(1)
    for number in range(200):
        score = 10 + lots.randrange(5)
        evidence.add([PlayedMatch(1, number, "out", (0, 1), (1, 2), (0, 1), (None, None), 1)])
        evidence.add(
            [PlayedMatch(2, number, "out", (0, 2), (2, 1), (score, 0), (None,) * 2, score)]
        )
    mean, low, high = evidence.payoffs()[0]
    assert low < 6 < high < 7 and low < mean < high


def test_a_gauntlets_first_bot_keeps_its_own_payoff_where_the_seats_share_no_total(db):
    tournament = play(db, 3, game=str(GAMES / "darts.py"), scoring="payoff", format="gauntlet")
    with Store(db) as store:
        (first,) = (row for row in standings(store, tournament) if row.bot == "random,n=0")
        matches = list(list_matches(store, tournament))
    assert first.payoff == pytest.approx(fmean(m.scores[m.bots.index(first.bot)] for m in matches))
    assert first.payoff_low < first.payoff < first.payoff_high
