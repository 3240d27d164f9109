import json
import shlex
import signal
import sqlite3
import subprocess
from contextlib import closing
from html import unescape
from pathlib import Path

import pytest

from referee.results.store import Store
from referee.results.store.tournaments import get_tournament, update_config, update_tournament
from referee.tournament.comparison import WORSE_THAN_START
from tests.cli.authoring.authoring import json_bot
from tests.results.viewer.arranged import report, words_of
from tests.support import PATIENT, REFEREE, eventually, referee, referee_json

GAME = ("--game", Path(__file__).with_name("archery.py"), "--seed=1", *PATIENT)
pytestmark = pytest.mark.usefixtures("no_sandbox")  # the bots note what they see in a file
RANGES = '[tune]\naim = "0..100"\nidle = "log:0.01..10"\n'
AIM = "answer['action'] = {'move': start['params']['aim']}"
AIM_ONCE = (
    "first = globals().get('first', start); answer['action'] = {'move': first['params']['aim']}"
)


def archer(folder, each_turn=AIM):
    """It notes each turn in the file `seen`."""
    entry = "json.dumps([os.getpid(), turn['state']['flag'], start['params']])"
    noted = f"print({entry}, file=open({str(folder / 'seen')!r}, 'a')); {each_turn}"
    json_bot(folder / "archer", noted, more=RANGES)


def seen(folder):
    return [json.loads(line) for line in (folder / "seen").read_text().splitlines()]


def rows(folder, sql):
    with closing(sqlite3.connect(folder / "referee.db")) as database:
        return database.execute(sql).fetchall()


def tune(folder, *flags, bot="archer,aim=40,bow=yew", matches=200):
    return referee_json("tune", bot, f"--max-matches={matches}", *GAME, *flags, cwd=folder)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    archer(folder := tmp_path_factory.mktemp("tuned"))
    return folder, tune(folder, "--jobs=1", "--report=site")


def test_the_best_value_is_found_and_confirmed(tuned):
    _, result = tuned
    aim, idle = result["params"].values()
    assert 62 <= aim <= 78
    assert result["start"] == {"aim": 40, "idle": 0.316}
    assert result["entrant"] == f"archer,aim={aim},bow=yew,idle={idle}"
    assert result["matches"] == 200
    assert result["check"]["verdict"] == "stronger"
    assert result["check"]["old_bot"] == "archer@1,aim=40,bow=yew,idle=0.316"
    assert not [note for note in result["notes"] if "idle" not in note]


def test_processes_stay_warm_and_none_sees_a_deal_twice(tuned):
    turns = seen(tuned[0])
    probes, check = turns[:400], turns[400:]
    assert len({process for process, _, _ in probes}) == 4
    assert len({(process, deal) for process, deal, _ in turns}) == len(turns)
    assert len({params["aim"] for _, _, params in probes}) > 10
    assert {params["bow"] for _, _, params in turns} == {"yew"}
    assert check
    assert not {deal for _, deal, _ in probes} & {deal for _, deal, _ in check}


def test_only_the_closing_comparison_is_rated(tuned):
    folder, result = tuned
    assert rows(folder, "SELECT matches FROM leaderboard") == [(result["check"]["matches"],)] * 2


def test_resuming_a_finished_tuning_plays_nothing(tuned):
    folder, result = tuned
    before = rows(folder, "SELECT count(*) FROM matches")
    said = referee("tune", "--resume", result["name"], cwd=folder).stdout
    assert said.endswith(f"The tuned entrant: {result['entrant']}\n")
    assert rows(folder, "SELECT count(*) FROM matches") == before


def test_the_report_has_each_path_and_the_command(tuned):
    folder, result = tuned
    page = unescape((folder / "site" / "index.html").read_text())
    assert f"aim = {result['params']['aim']} <small>from 40, in 0..100" in page
    assert page.count('points="0.0,60.0 ') == 2
    assert "is stronger than" in page
    command = page.partition('<pre tabindex="0">')[2].partition("</pre>")[0]
    assert shlex.split(command.replace("\\\n", ""))[:5] == [
        *("referee", "tune", "archer@1,aim=40,bow=yew,idle=0.316"),
        *("--param=aim=0..100", "--param=idle=log:0.01..10.0"),
    ]


def test_its_card_has_the_values_and_the_verdict_and_no_medal(tuned, tmp_path):
    folder, result = tuned
    index = report(folder / "referee.db", tmp_path, replays=0)["index.html"]
    card = words_of(index).partition("a tuning")[2]
    assert "aim 40 {aim} idle 0.316 {idle} ".format(**result["params"]) in card
    assert "is stronger than" in card and "rank rank-1" not in index


def test_its_report_follows_the_check_as_that_is_played_further(tmp_path):
    def page(path):
        return words_of((tmp_path / path / "index.html").read_text())

    archer(tmp_path)
    tune(tmp_path, "--param=idle", "--jobs=1", "--report=site", matches=4)
    assert "over 4 matches" in page("site")
    with Store(tmp_path / "referee.db") as store:  # as if the first matches had gone badly
        update_config(store, get_tournament(store, "tune-1"), notes=[WORSE_THAN_START])
    referee("compare", "--resume=tune-1-check", "--jobs=1", cwd=tmp_path)
    assert "over 8 matches" in page("site") and "did worse" not in page("site")
    with Store(tmp_path / "referee.db") as store:  # as while it is being played
        update_tournament(store, get_tournament(store, "tune-1-check"), finished_at=None)
    pages = report(tmp_path / "referee.db", tmp_path / "all", replays=0)
    assert pages["index.html"].count("Undecided so far.") == 2
    assert "Undecided so far." in page("all/tournaments/1-tune-1")


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_its_card_and_its_page_fit_the_window(tuned, tmp_path, browser, width):
    report(tuned[0] / "referee.db", tmp_path, replays=0)
    cut = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth + 1).length"
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        for path in ("index.html", "tournaments/1-tune-1/index.html"):
            page.goto((tmp_path / path).as_uri())
            assert page.eval_on_selector_all("html, .panel, .finding", cut) == 0
            assert page.get_by_text("is stronger than").last.is_visible()


@pytest.mark.slow
def test_an_interrupted_tuning_gives_the_same_answer_with_other_jobs(tuned, tmp_path):
    hold = tmp_path / "hold"
    hold.touch()
    wait = f"\n        while len(open({str(tmp_path / 'seen')!r}).readlines()) > 150 and "
    archer(tmp_path, f"{AIM}{wait}os.path.exists({str(hold)!r}): __import__('time').sleep(0.05)")
    words = ["tune", "archer,aim=40,bow=yew", "--max-matches=200", "--jobs=2", *GAME]
    with subprocess.Popen(
        [*REFEREE, *map(str, words)], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as running:
        try:
            eventually((tmp_path / "seen").exists)
            eventually(lambda: rows(tmp_path, "SELECT count(*) FROM matches")[0][0] > 30)
        finally:
            running.send_signal(signal.SIGINT)
        assert "tune --resume tune-1" in running.communicate()[1]
    hold.unlink()
    assert referee_json("tune", "--resume=tune-1", "--jobs=3", cwd=tmp_path) == tuned[1]
    path = "SELECT * FROM tuning_steps"
    assert rows(tmp_path, path) == rows(tuned[0], path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        ("--players=1",),
        ("--against", "archer,aim=60", "archer,aim=50"),
        ("--players=3",),
        ("--option=breaks=0.02", "--keep-going"),
    ],
)
def test_it_tunes_alone_against_others_and_past_a_broken_deal(tmp_path, flags):
    archer(tmp_path)
    matches = 120 if "--players=3" in flags else 240
    result = tune(tmp_path, "--param=aim", "--jobs=1", *flags, bot="archer,aim=50", matches=matches)
    assert 58 <= result["params"]["aim"] <= 80
    assert (list(result["params"]), result["matches"]) == (["aim"], matches)
    assert bool(rows(tmp_path, "SELECT 1 FROM game_errors")) == ("--keep-going" in flags)


@pytest.mark.slow
def test_a_bot_that_reads_its_parameters_once_is_pointed_to_restart(tmp_path):
    archer(tmp_path, AIM_ONCE)
    flags = ("--param=aim=0..40", "--jobs=1", "--players=1")
    stale = tune(tmp_path, *flags, bot="archer,aim=20", matches=80)
    assert "no measurable difference" in stale["notes"][0]
    assert "--restart" in stale["notes"][0]
    fresh = tune(tmp_path, *flags, "--restart", bot="archer,aim=20", matches=80)
    assert [note[:34] for note in fresh["notes"]] == ["aim ended at the upper edge of its"]


@pytest.mark.slow
def test_a_bot_that_always_fails_stops_it_early(tmp_path):
    archer(tmp_path, "int(start['params']['idle'])")
    said = referee("tune", "archer", "--jobs=1", *GAME, cwd=tmp_path, status=2).stderr
    assert "ValueError" in said
    assert "both probes had a fault in each of its first deals" in said
    assert rows(tmp_path, "SELECT count(*) FROM matches") == [(16,)]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("greedy", "greedy has nothing to tune"),
        ("greedy --param c", "has no such range"),
        ("greedy --param c=1..2 --param c=1..3", "given twice"),
        ("greedy,c=9 --param c=1..3", "must be a number in 1..3"),
        ("greedy,c=1.5 --param c=1..3", "write it as 1.0..3.0"),
    ],
)
def test_bad_input_stores_nothing(tmp_path, words, said):
    assert said in referee("tune", *words.split(), cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "referee.db").exists()
