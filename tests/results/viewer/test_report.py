import html
import re
import shlex
import shutil
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.errors import InputError
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure
from referee.results.store.matches import list_matches
from referee.results.store.standings import standings
from referee.results.store.tournaments import get_tournament
from referee.results.viewer.report.summary import TournamentSummary, bracket
from referee.text import printable
from tests.results.viewer.arranged import (
    HOSTILE,
    LOG,
    LOG_TAIL,
    again_file,
    cut_short,
    play,
    report,
)
from tests.support import referee, referee_json

WITH_A_CRASHER = ["random,n=0", "random,n=1", "random,crash=1"]
SOLO = {"game": "gridsy", "players": 1, "options": {"size": 3}, "deals": 3}
FORMATS = {
    "cross": {"bots": WITH_A_CRASHER},
    "one-series": {"bots": 2, "deals": 10},
    "rounds": {"bots": 5, "format": "swiss", "rounds": 3, "best_of": 1},
    "bracket": {"bots": 6, "format": "knockout", "best_of": 1},
    "gauntlet": {"bots": 4, "format": "gauntlet", "best_of": 1},
    "ladder": {"bots": 4, "format": "ladder", "max_matches": 12},
    "solo": SOLO,
    "four-seats": {"bots": 5, "players": 4, "deals": 1},
}
SEED = "0x5eed5eed5eed5eed5eed5eed5eed5eed"


@pytest.fixture(scope="module")
def every_format(tmp_path_factory):
    db = tmp_path_factory.mktemp("formats") / "referee.db"
    for name, flags in FORMATS.items():
        play(db, name=name, **flags)
    return db


def summary_of(db, name, replays=1000):
    with Store(db) as store:
        tournament = get_tournament(store, name)
        summary = TournamentSummary(store, tournament, Disclosure(store, secrets=True), replays)
        return summary, list(list_matches(store, tournament))


def replays_in(pages):
    return {int(found[1]) for path in pages if (found := re.search(r"replays/(\d+)", path))}


def test_every_link_leads_somewhere_and_every_page_is_linked(every_format, tmp_path):
    pages, reached = report(every_format, tmp_path, replays=8), {"index.html"}
    for path, text in pages.items():
        for link in re.findall(r'<a [^>]*href="([^"]+)"', text):
            file, _, anchor = link.partition("#")
            target = (tmp_path / path).parent / file if file else tmp_path / path
            target = target.resolve().relative_to(tmp_path).as_posix()
            assert f'id="{anchor}"' in pages[target] or anchor in ("", "step=0")
            reached.add(target)
    assert reached == set(pages)
    assert sum(path.endswith("index.html") for path in pages) == 1 + len(FORMATS)


@pytest.mark.parametrize("name", ["cross", "rounds", "bracket", "solo"])
def test_the_index_has_the_standings_in_order_and_the_formats_own_figure(
    every_format, tmp_path, name
):
    index = report(every_format, tmp_path, name, replays=0)["index.html"]
    with Store(every_format) as store:
        table = standings(store, get_tournament(store, name))
    rows = index.partition('<table class="standings">')[2].partition("</table>")[0]
    assert re.findall(r'class="bot"[^>]*>([^<]+)', rows) == [row.bot for row in table]
    assert re.findall(r'"minor">([\d.]+) ±', rows) == [f"{row.mu:.1f}" for row in table]
    assert ("Deal by deal" if name == "solo" else f'id="{name}"') in index


@pytest.mark.parametrize("name", ["cross", "four-seats"])
def test_the_records_by_opponent_and_seat_agree_with_the_matches(every_format, name):
    summary, matches = summary_of(every_format, name)
    ahead, firsts = Counter(), Counter()
    for match in matches:
        for seat, (bot, rank) in enumerate(zip(match.bots, match.ranks, strict=True)):
            firsts[bot, seat] += rank == 1 and match.ranks.count(1) == 1
            ahead.update(
                (bot, other) for other, r in zip(match.bots, match.ranks, strict=True) if rank < r
            )
    label = {row.entrant: row.bot for row in summary.standings}
    for entrant, bot in label.items():
        for seat, tally in summary.by_seat[entrant].items():
            assert tally.wins == firsts[bot, seat]
        for opponent, tally in summary.by_opponent[entrant].items():
            assert (tally.wins, tally.losses) == (
                ahead[bot, label[opponent]],
                ahead[label[opponent], bot],
            )


def test_the_worst_losses_are_those_by_the_widest_margin(every_format):
    summary, matches = summary_of(every_format, "one-series")
    for row in summary.standings:
        lost = [m for m in matches if m.ranks[m.bots.index(row.bot)] == 2]
        margins = sorted((abs(m.scores[0] - m.scores[1]) for m in lost), reverse=True)
        assert [loss.score - loss.best_score for loss in summary.losses[row.entrant]] == margins[:5]


def test_think_times_fall_in_their_band(every_format):
    summary, matches = summary_of(every_format, "one-series")
    thinking = summary.thinking[0]
    assert (thinking.total_us / thinking.moves, thinking.slowest_us) == (2000, 5000)
    assert thinking.matches_by_band == [0, 0, 0, len(matches), 0, 0, 0, 0, 0, 0]


def test_ratings_over_time_start_level_and_end_at_the_standings(every_format):
    summary, matches = summary_of(every_format, "one-series")
    first, *middle, last = summary.history
    assert [point.matches for point in summary.history] == list(range(0, len(matches) + 1, 2))
    assert first.bars[0].mean == 25 and last.bars[0].mean == summary.standing_of[0].mu
    early, final = middle[0].bars[0], last.bars[0]
    assert early.high - early.low > final.high - final.low


def test_each_series_of_a_bracket_stands_beside_those_that_feed_it(every_format):
    rounds = bracket(summary_of(every_format, "bracket")[0].series)
    assert [one.size for one in rounds] == [4, 2, 1]
    for before, after in pairwise(rounds):
        through = [s.stored.entrants[0] if s.stored.bye else s.stored.winner for s in before.shown]
        assert through == [entrant for s in after.shown for entrant in s.stored.entrants]


def test_capped_replays_reach_every_series_and_the_page_says_so(every_format, tmp_path):
    summary, matches = summary_of(every_format, "four-seats")
    pages = report(every_format, tmp_path, "four-seats", replays=10)
    assert len(replays_in(pages)) == 10
    assert {m.series for m in matches if m.id in replays_in(pages)} == {1, 2, 3, 4, 5}
    assert f"includes 10 of the {summary.matches} replays" in pages["index.html"]


def test_very_long_matches_get_fewer_replays(tmp_path):
    db = tmp_path / "referee.db"
    play(db, 2, deals=3)
    assert len(replays_in(report(db, tmp_path / "site"))) == 6
    with Store(db) as store, store.transaction():
        store.rows("UPDATE matches SET steps = 150 * 100")
    assert len(replays_in(report(db, tmp_path / "site"))) == 3


def test_logs_show_only_while_they_are_asked_for(every_format, tmp_path):
    with_logs = "".join(report(every_format, tmp_path, "cross", logs=True).values())
    assert LOG in with_logs and LOG_TAIL in with_logs
    without = "".join(report(every_format, tmp_path, "cross").values())
    assert LOG not in without and LOG_TAIL not in without
    assert "exit status 1" in without


def test_an_unfinished_tournament_keeps_its_seed_and_open_deals(tmp_path):
    db = tmp_path / "referee.db"
    cut_short(db, play(db, deals=2, seed=SEED), series=2, matches=3)
    with Store(db) as store:
        *mirrored, unmirrored = (match.id for match in list_matches(store))
    assert len(mirrored) == 6
    pages = report(db, tmp_path / "site")
    assert replays_in(pages) == set(mirrored)
    assert SEED[2:] not in "".join(pages.values())
    assert "held back" in pages["index.html"]
    pages = report(db, tmp_path / "site", secrets=True)
    assert replays_in(pages) == {*mirrored, unmirrored} and SEED in pages["index.html"]


def test_a_fault_in_an_open_deal_is_not_described(tmp_path):
    db, site = tmp_path / "referee.db", tmp_path / "site"
    cut_short(db, play(db, ["random", "random,crash=1"], deals=1), series=1, matches=1)
    assert "exit status 1" not in "".join(report(db, site).values())
    assert "exit status 1" in "".join(report(db, site, secrets=True).values())


def test_a_solo_deal_waits_for_the_last_bot(tmp_path):
    db = tmp_path / "referee.db"
    cut_short(db, play(db, **SOLO), series=3, matches=1)
    with Store(db) as store:
        first_deal = {match.id for match in list_matches(store) if match.number == 1}
    pages = report(db, tmp_path / "site")
    assert "4 held back" in pages["index.html"] and replays_in(pages) == first_deal


def test_a_seed_that_an_unfinished_tournament_shares_is_kept_too(tmp_path):
    db = tmp_path / "referee.db"
    play(db, 2, name="rehearsal", best_of=1, seed=SEED)
    assert SEED in report(db, tmp_path / "site", "rehearsal")["index.html"]
    cut_short(db, play(db, 2, name="final", seed=SEED), series=1, matches=0)
    assert SEED not in "".join(report(db, tmp_path / "site").values())


@pytest.mark.parametrize("name", FORMATS)
def test_its_settings_run_the_same_tournament_again(every_format, tmp_path, name):
    db = Path(shutil.copy(every_format, tmp_path))
    keys = tomllib.loads(again_file(report(db, tmp_path / "site", name, replays=0)["index.html"]))
    second = play(db, **keys)
    with Store(db) as store:
        first = get_tournament(store, name)
    assert replace(first.config, name=second.name) == second.config
    assert (first.seed, first.setting) == (second.seed, second.setting)


def test_a_second_call_rewrites_nothing(every_format, tmp_path):
    def stamps():
        report(every_format, tmp_path, "bracket")
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in tmp_path.rglob("*")}

    assert stamps() == stamps()


def test_the_index_of_a_large_field_shows_its_top_and_links_to_the_rest(tmp_path):
    play(tmp_path / "referee.db", 70, format="knockout", best_of=1)
    pages = report(tmp_path / "referee.db", tmp_path / "site", replays=1)
    assert pages["index.html"].count('class="interval"') == 50
    assert pages["standings.html"].count('class="interval"') == 70
    assert len(pages["index.html"]) < 150_000


def test_a_contest_ranks_only_the_bots_in_play_and_keeps_the_others_pages(tmp_path):
    db = tmp_path / "referee.db"
    tournament = play(db, ["random", "greedy", "expert"], best_of=1)
    with Store(db) as store, store.transaction():
        store.rows("UPDATE tournaments SET format = 'contest', finished_at = NULL")
        leader = standings(store, get_tournament(store, tournament.name))[0].bot
        store.rows("UPDATE bots SET retired = 1 WHERE name = ?", leader)
    pages = report(db, tmp_path / "site")
    rows = pages["index.html"].partition('<table class="standings">')[2].partition("</table>")[0]
    assert leader not in rows and re.findall(r"rank rank-(\d)", rows) == ["1", "2"]
    assert [leader in path for path, text in pages.items() if "No longer in play" in text] == [True]


def test_an_empty_database_is_refused(tmp_path):
    with pytest.raises(InputError, match="no tournaments"):
        report(tmp_path / "referee.db", tmp_path / "site")
    assert list(tmp_path.iterdir()) == []


def test_the_command_says_what_it_wrote(every_format, tmp_path):
    flags = ("--db", every_format, "--replays", 2, "--tournament")
    assert referee_json("report", "site", *flags, "one-series", cwd=tmp_path) == {
        "index": "site/index.html",
        "tournaments": 1,
        "matches": 20,
        "replays": 2,
    }
    assert "'ladder'?" in referee("report", "site", *flags, "lader", cwd=tmp_path, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1440])
def test_every_kind_of_page_opens_cleanly_and_fits_the_window(every_format, tmp_path, visit, width):
    pages = report(every_format, tmp_path, replays=1)
    page = visit(tmp_path / "index.html", width=width)
    # Every index, and of the other kinds of page one.
    for path in {path if "index" in path else path.split("/")[-2]: path for path in pages}.values():
        page.goto((tmp_path / path).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


@pytest.mark.slow
def test_hostile_names_stay_text_from_the_index_to_a_replay_and_back(tmp_path, visit):
    db = tmp_path / "referee.db"
    play(db, WITH_A_CRASHER, best_of=1)
    with Store(db) as store, store.transaction():
        store.rows("UPDATE entrants SET label = ? || number", f"../{HOSTILE}")
        store.rows("UPDATE tournaments SET name = ?", HOSTILE)
        store.rows("UPDATE seats SET fault_detail = ?", HOSTILE)
    assert "<img" not in "".join(report(db, tmp_path / "site", logs=True).values())
    page = visit(tmp_path / "site" / "index.html", width=360)
    for link in (".standings a >> nth=-1", "a.match >> nth=0", ".masthead a"):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.click(link)
        page.wait_for_load_state()
        assert printable(HOSTILE) in page.text_content("body")
    assert page.text_content("h1") == printable(HOSTILE)


@pytest.mark.slow
def test_a_real_comparison_gets_its_finding_and_a_command_that_repeats_it(tmp_path):
    flags = ("--game", "tic-a-long", "--max-matches", 4, "--report", "site")
    first = referee_json("compare", "greedy", "random", *flags, cwd=tmp_path)
    index = html.unescape((tmp_path / "site" / "index.html").read_text())
    assert "It is undecided whether greedy@1 is stronger than random@1" in index
    command = shlex.split(
        re.search(r"<pre[^>]*>referee (.*?)</pre>", index, re.S)[1].replace("\\\n", "")
    )
    assert referee_json(*command, cwd=tmp_path) | {"name": "", "worst_deals": []} == first | {
        "name": "",
        "worst_deals": [],
    }
