"""The report where it could mislead a reader, or say too much."""

import re
import tomllib
from itertools import pairwise

import pytest

from referee.bots.errors import with_output
from referee.cli.command import Invocation
from referee.cli.publish import report as report_command
from referee.errors import InputError
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure, without_folders
from referee.results.store.game_errors import BrokenMatch, add_game_error, set_aside_by_player
from referee.results.store.rulings import Subject, add_ruling
from referee.results.store.tournaments import list_series
from referee.results.viewer.folder import check_folder, reserve_folder
from referee.results.viewer.report.summary import TournamentSummary, bracket
from referee.rules.game import GameProblem
from referee.seeds import Seed
from tests.results.viewer.arranged import GAMES, again_file, cut_short, play, report, words_of
from tests.support import referee, referee_json

HOUSE = ["random", "greedy", "expert"]


def change(db, *statements):
    with Store(db) as store, store.transaction():
        for statement in statements:
            store.rows(statement)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "referee.db"


def pages_of(db, **options):
    return report(db, db.parent / "site", **({"replays": 0} | options))


def test_the_title_heads_the_pages_and_no_owner_is_named(db):
    play(db, HOUSE, best_of=1, title="Spring cup")
    change(db, "UPDATE bots SET owner = 'Zoë Roe'")
    pages = pages_of(db, replays=1)
    assert all("Spring cup" in page and "Roe" not in page for page in pages.values())
    assert "sandbox = false" not in pages["index.html"]


@pytest.mark.parametrize("form", ["round-robin", "swiss", "knockout"])
def test_an_excluded_bot_and_a_voided_match_leave_the_report(db, form):
    play(db, [*HOUSE, "random,n=1"], deals=1, format=form)
    with Store(db) as store:
        add_ruling(store, Subject(bot="greedy"), "copied")
        add_ruling(store, Subject(match_id=1), "power cut")
        counted = {row[0] for row in store.rows("SELECT id FROM counted_matches")}
    pages = pages_of(db, replays=100)
    assert {int(path[8:-5]) for path in pages if path.startswith("replays/")} == counted
    assert "rulings leave out" in pages["index.html"]
    results = [words_of(page).partition("To run it again")[0] for page in pages.values()]
    assert not any("greedy" in text for text in results)


def test_matches_that_were_set_aside_are_counted_against_the_mover(db):
    tournament = play(db, 2, best_of=1)
    assert "Set aside" not in pages_of(db)["index.html"]
    broken = BrokenMatch(1, 9, Seed(b"1"), (0, 1), GameProblem("oops", seats=(1,)), b"")
    with Store(db) as store:
        add_game_error(store, tournament, broken, set_aside=True)
    pages = pages_of(db)
    assert "failed in 1 match, set aside" in pages["index.html"]
    assert [path[:6] for path, page in pages.items() if "Set aside 1" in words_of(page)] == [
        "bots/1"
    ]

    with Store(db) as store:
        setting = store.value("SELECT setting_id FROM tournaments")
        assert set_aside_by_player(store, setting).total() == 1
        change(db, "UPDATE tournaments SET format = 'grade', finished_at = NULL")
        assert not set_aside_by_player(store, setting)  # the grading is secret


def test_every_wire_of_a_three_seat_bracket_joins_two_series_of_one_bot(db):
    tournament = play(db, 8, format="knockout", players=3, best_of=1, options={"deck_size": 30})
    with Store(db) as store:
        rounds = bracket(TournamentSummary(store, tournament, Disclosure(store), 0).series)
    for before, after in pairwise(rounds):
        assert len(before.wires) == sum(len(series.stored.entrants) for series in after.shown)
        for wire in before.wires:
            start = before.shown[int(wire.start / 100 * len(before.shown))].stored
            end = after.shown[int(wire.end / 100 * len(after.shown))].stored
            assert set(start.entrants) & set(end.entrants)
    assert any(one.best_losers for one in rounds)
    index = words_of(pages_of(db)["index.html"])
    for term in ("best loser ", "best losers, by", "extra deals", "by lot", "The likely rank is"):
        assert term in index


def test_a_live_knockout_has_no_podium_and_does_not_call_a_bye_a_win(db):
    cut_short(db, play(db, 5, format="knockout", best_of=1), series=5, matches=0)
    index = pages_of(db)["index.html"]
    assert 'class="podium"' not in index and "rank rank-1" not in index
    assert words_of(index).count(" 0 + 1 bye ") == 3
    assert "latest match at" in index


def test_a_solo_bot_gains_nothing_by_giving_up(db):
    play(db, 2, game="gridsy", players=1, options={"size": 3}, deals=4)
    change(
        db,
        "UPDATE matches SET reason = iif(series = 1 AND number > 1, 'limit', 'gridsy')",
        "UPDATE matches SET par = 0, par_is_exact = 1",
        "UPDATE seats SET score = iif(match_id = (SELECT max(id) FROM matches), 8, 0)",
    )
    index = words_of(pages_of(db)["index.html"])
    assert re.findall(r"(\S+) \S+ 0\.00 (\d/4)", index) == [("2.00", "4/4"), ("6.00", "1/4")]
    assert "an unfinished deal counts as the worst" in index


def test_a_comparisons_card_has_its_verdict_and_no_medal(db):
    for name in ("done", "open"):
        play(db, 2, deals=1, name=name)
    change(
        db,
        "UPDATE tournaments SET format = 'compare', finished_at = iif(id = 1, finished_at, NULL)",
        "UPDATE tournaments SET config = json_set(config, '$.finding', 'It is undecided.')",
    )
    index = pages_of(db)["index.html"]
    assert "It is undecided." in index and "Undecided so far." in index
    assert "rank rank-1" not in index


@pytest.mark.parametrize("form", ["knockout", "swiss", "ladder"])
def test_running_it_again_gives_the_same_pairings_though_the_ratings_have_moved(db, form):
    def pairings(tournament):
        with Store(db) as store:
            return [series.entrants for series in list_series(store, tournament)]

    flags = {"format": form, "best_of": 1} | ({"max_matches": 20} if form == "ladder" else {})
    play(db, 7, best_of=1, seed=1)
    first = play(db, 7, name="first", **flags)
    play(db, 7, best_of=1, seed=2)
    index = report(db, db.parent / "site", "first", replays=0)["index.html"]
    assert pairings(play(db, **tomllib.loads(again_file(index)))) == pairings(first)


def test_another_format_with_the_same_seed_is_seeded_by_the_ratings_as_they_now_are(db):
    play(db, 4, best_of=1, format="swiss")
    play(db, 4, best_of=1, format="knockout")
    with Store(db) as store:
        sql = "SELECT count(DISTINCT seeding_mu) > 1 FROM entrants GROUP BY tournament_id"
        assert store.column(sql) == [0, 1]


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("sandbox_paths", "Add --sandbox-path PATH for each of the 2 paths"),
        ("wheelhouse", "Add --wheelhouse DIR"),
        ("sandbox", "add --no-sandbox"),
    ],
)
def test_the_page_says_what_to_add_to_run_it_again_and_names_no_path(db, key, said):
    folders = [db.parent / name for name in ("Roe's data", "Roe's tables")]
    for folder in folders:
        folder.mkdir()
    values = {"sandbox_paths": [*map(str, folders)], "wheelhouse": str(folders[0])}
    play(db, 2, best_of=1, name="plain")
    play(db, 2, best_of=1, **{key: values.get(key, False)})
    pages = pages_of(db)
    assert [path[:13] for path, page in pages.items() if said in words_of(page)] == [
        "tournaments/2"
    ]
    assert "Roe" not in "".join(pages.values())


def test_in_a_field_larger_than_the_cap_every_bot_can_open_its_worst_loss(db):
    play(db, [*(f"random,n={n}" for n in range(11)), "random,crash=1"], best_of=1)
    change(db, "UPDATE matches SET steps = 150 * 50")  # so that the cap is 6
    pages = report(db, db.parent / "site")
    bots = [page for path, page in pages.items() if path.startswith("bots/")]
    firsts = [re.search(r'(?s)id="losses".*?([^<]*)>Match (\d+)', page) for page in bots]
    assert len(bots) == 12
    assert all("href" in first[1] and f"replays/{first[2]}.html" in pages for first in firsts)
    assert sum(path.startswith("replays/") for path in pages) <= 12 + 3
    assert sum(path.startswith("replays/") for path in pages_of(db, replays=4)) == 4


@pytest.mark.parametrize("joint", ["\n", " "], ids=["now", "as 0.2.0 stored it"])
def test_a_failed_build_is_a_whole_sentence_without_its_output(db, joint):
    play(db, ["random", "random,crash=1"], best_of=1)
    detail = with_output("Its build failed.", "no such file").replace("\n", joint, 1)
    change(db, f"UPDATE seats SET fault_detail = '{detail}' WHERE fault IS NOT NULL")
    everything = "".join(pages_of(db).values())
    assert "<pre>Its build failed.</pre>" in everything and "output ended" not in everything
    assert "output ended:\n  no such file" in "".join(pages_of(db, logs=True).values())


def test_a_cell_that_counts_two_series_leads_to_both(db):
    play(db, 2, best_of=1, rounds=2)
    pages = pages_of(db)
    path, anchor = re.search(
        r'<td class="(?:ahead|behind)".*?href="(.*?)#(.*?)"', pages["index.html"]
    ).groups()
    row = pages[path].partition(f'id="{anchor}"')[2].partition("</tr>")[0]
    assert re.findall(r"#series-(\d)", row) == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('File "/home/me/.cache/referee/ab12/bot.py", line 3', 'File "…/bot.py", line 3'),
        ("forfeited: /srv/Zoë Roe/bot/bot.toml: no run", "forfeited: …/bot.toml: no run"),
        ("forfeited: class/Zoë Roe/bot.toml: no run", "forfeited: …/bot.toml: no run"),
        (r"at C:\Users\Zoë Roe\bot.js:3", "at …/bot.js:3"),
        ("won 3/4, a / b / c, https://example.org/a/b", None),
        ("/a" * 100_000, "…/a"),
    ],
    ids=range(6),
)
def test_a_path_is_cut_down_to_its_file(text, shown):
    assert without_folders(text) == (shown or text)


def test_a_folder_that_a_run_keeps_its_report_in_is_refused_to_others(db, tmp_path):
    play(db, 2, best_of=1)
    with reserve_folder(tmp_path / "site"):
        assert "another run" in referee("report", "site", cwd=tmp_path, status=2).stderr
        with pytest.raises(InputError, match="another run"):
            check_folder(tmp_path / "site")
    check_folder(tmp_path / "site")
    assert list((tmp_path / "site").iterdir()) == []


def test_the_command_holds_the_folder_while_it_writes(db, tmp_path, monkeypatch):
    play(db, 2, best_of=1)
    monkeypatch.setattr(
        "referee.results.viewer.report.publish", lambda folder, _: check_folder(folder)
    )
    with pytest.raises(InputError, match="another run"):
        report_command(Invocation(db), tmp_path / "new" / "site")
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
def test_a_forfeit_shows_no_path_and_the_file_runs_it_all_again(tmp_path):
    broken = tmp_path / "Zoë Roe" / "broken"
    broken.mkdir(parents=True)
    (broken / "bot.toml").write_text("run = 3\n")
    (tmp_path / "crasher.py").write_text(
        "from referee.kit import run\nrun(lambda turn: turn.legal[99])\n"
    )
    flags = [f"--bot={bot}" for bot in (broken, tmp_path / "crasher.py", "random")]
    flags += [f"--game={GAMES / 'darts.py'}", "--option=wind=0.25", "--deals=1", "--bank-ms=9000"]
    first = referee_json("tournament", *flags, "--keep-going", cwd=tmp_path)
    pages = report(tmp_path / "referee.db", tmp_path / "site", logs=True)
    everything = "".join(pages.values())
    assert "IndexError" in everything and "bot.toml" in everything
    assert "Roe" not in everything and not re.search(r"/(tmp|root|home|opt|usr)/", everything)
    (tmp_path / "again.toml").write_text(again_file(pages["index.html"]))
    second = referee_json("tournament", "again.toml", cwd=tmp_path)
    assert [row["wins"] for row in second["standings"]] == [
        row["wins"] for row in first["standings"]
    ]


@pytest.mark.slow
def test_an_outside_referees_matches_have_a_report_and_a_log_but_no_replay(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game" / "judge.py").write_text("print(3, 1, 'a fine match')")
    (tmp_path / "game" / "game.toml").write_text(
        'name = "judged"\nseats = 2\nmatch = "{python} judge.py {bot1} {bot2}"\nresult = "scores"\n'
    )
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(f"print({name!r})")
    referee("series", "a.py", "b.py", "--game=./game", "--deals=1", cwd=tmp_path)
    pages = report(tmp_path / "referee.db", tmp_path / "site")
    assert "there are no replays" in pages["index.html"]
    shown = referee("replay", 1, cwd=tmp_path)
    assert "no steps" in shown.stderr and "a fine match" in shown.stdout
    assert "no steps" in referee("replay", 1, "--verify", cwd=tmp_path, status=2).stderr


@pytest.mark.slow
def test_a_phone_keeps_the_faults_the_likely_rank_the_links_and_whole_names(db, visit):
    play(db, [f"random,a_very_long_parameter={n}" for n in range(3)], best_of=1)
    play(db, 2, best_of=1)
    index = next(path for path in pages_of(db) if re.match(r"tournaments/1.*/index", path))
    page = visit(db.parent / "site" / index, width=360)
    assert re.search(r"FAULTS\s+LIKELY RANK", page.inner_text(".standings thead"))
    cut = """(all) => all.filter((one) =>
      one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > 360).length"""
    assert page.eval_on_selector_all("nav a, .standings :is(a, td)", cut) == 0
    assert len(set(page.locator(".plot .name").all_inner_texts())) == 3
    page.click(".standings a >> nth=0")
    page.wait_for_selector(".facts :text('Likely rank')")
