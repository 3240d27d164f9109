import json
import re

import pytest

from referee.text import printable
from tests.cli.bots import table_of, without_ids, write_bot, write_field
from tests.support import PATIENT, ROOT, referee, referee_json

QUICK = ["--game", "tic-a-long", *PATIENT]


def test_the_demo_ranks_the_house_bots_and_what_it_suggests_works(tmp_path):
    done = referee("tournament", *PATIENT, cwd=tmp_path)
    assert {*re.findall(r"^ +\d  (\w+)", done.stdout, re.M)} == {"random", "greedy", "expert"}
    assert "\x1b" not in done.stdout + done.stderr
    assert "bot new python" in done.stdout
    (match,) = re.findall(r"referee replay (\d+)", done.stdout)
    referee("replay", match, "--verify", cwd=tmp_path)


@pytest.mark.parametrize(
    "how",
    [
        ["--best-of", 3],
        pytest.param(["--format", "swiss", "--deals", 2], marks=pytest.mark.slow),
        pytest.param(["--format", "knockout", "--players", 3], marks=pytest.mark.slow),
        pytest.param(["--format", "ladder", "--max-matches", 80], marks=pytest.mark.slow),
    ],
    ids=lambda how: str(how[1]),
)
def test_under_lockstep_neither_jobs_nor_the_order_of_entry_changes_anything(tmp_path, how):
    field = write_field(tmp_path, "abc" if how[0] == "--best-of" else "abcde")
    backwards = [word for bot in field[::-2] for word in ("--bot", bot)]
    runs = []
    for db, bots, jobs in (("one.db", field, 1), ("four.db", backwards, 4)):
        flags = [*QUICK[2:], "--clock", "lockstep", "--seed", 7, "--jobs", jobs, "--db", db]
        result = referee_json("tournament", *bots, *how, *flags, cwd=tmp_path)
        matches = referee_json("matches", "--db", db, cwd=tmp_path)
        board = referee_json("leaderboard", "--db", db, cwd=tmp_path)
        ratings = {row["bot"]: (row["rank"], round(row["mu"], 3)) for row in board}
        runs.append((table_of(result), without_ids(matches), ratings))
    assert runs[0] == runs[1]


def test_an_edited_bot_is_a_new_version_that_can_play_the_old(tmp_path):
    write_bot(tmp_path, "mine")
    twins = referee_json("series", "mine", "mine", "--deals", 1, *QUICK, cwd=tmp_path)
    assert {row["bot"] for row in twins["standings"]} == {"mine", "mine#2"}
    write_bot(tmp_path, "mine", choice="-1")
    result = referee_json("series", "mine", "mine@1", "--deals", 1, *QUICK, cwd=tmp_path)
    assert {row["bot"] for row in result["standings"]} == {"mine@1", "mine@2"}
    assert [row["version"] for row in referee_json("leaderboard", cwd=tmp_path)] == [2]
    assert len(referee_json("leaderboard", "--all-versions", cwd=tmp_path)) == 2


def test_a_bot_in_an_odd_folder_runs_from_another_working_folder(tmp_path):
    write_bot(tmp_path / "My Bots", "ünï [1]")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "t.toml").write_text('bots = ["My Bots/ünï [1]/", "My Bots/*,x=1"]', "utf-8")
    result = referee_json("tournament", "../t.toml", *QUICK, cwd=tmp_path / "elsewhere")
    rows = {(row["bot"], row["faults"]) for row in result["standings"]}
    assert rows == {("ünï [1]", 0), ("ünï [1],x=1", 0)}


def test_several_files_are_all_checked_and_then_run_in_order(tmp_path):
    write_field(tmp_path, "ab")
    for name, bots in (("one", ["a", "b"]), ("two", ["b", "a"]), ("bad", ["a", "c"])):
        (tmp_path / f"{name}.toml").write_text(f"name = {name!r}\nbots = {bots}\nbest_of = 1")
    refusal = referee("tournament", "one.toml", "bad.toml", cwd=tmp_path, status=2)
    assert "bad.toml, line 2: unknown bot 'c'" in refusal.stderr
    assert not (tmp_path / "referee.db").exists()
    results = referee_json("tournament", "two.toml", "one.toml", *QUICK, cwd=tmp_path)
    assert [result["name"] for result in results] == ["two", "one"]
    assert "already has" in referee("tournament", "one.toml", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["tournament", "--bot", "greedy"], "at least 2 bots"),
        (["tournament", "--option", "catch"], "KEY=VALUE"),
        (["tournament", "missing.toml"], "missing.toml: cannot read it"),
        (["tournament", "--db", "no/such/folder.db"], "its folder does not exist"),
        (["tournament", "--resume", "friday"], "no tournament 'friday'"),
        (["tournament", "greedy", "random"], "put --bot before it"),
        (["series", "greedy"], "you named 1 bot"),
        (["series", "--bot", "greedy"], "you named 1 bot"),
        (["series", "--resume", "friday"], "no tournament 'friday'"),
        (["series", "greedy", "random", "--rounds=2"], "--rounds does not apply"),
        (["series", "greedy", "random,x=\udcff"], r"\udcff' is not UTF-8"),
        (["compare", "greedy", "random", "--best-of", "3"], "use --max-matches or --deals"),
        (["standings", "caf\udce9"], r"'caf\udce9' is not UTF-8"),
        (["matches", "--bot", "gredy"], "unknown bot 'gredy'"),
        (["leaderboard", "--game", "gridzy"], "Did you mean 'gridsy'?"),
    ],
    ids=lambda value: printable(" ".join(value)) if isinstance(value, list) else "",
)
def test_bad_input_exits_2_with_nothing_stored(tmp_path, words, said):
    done = referee(*words, "--json", cwd=tmp_path, status=2)
    assert said in done.stderr
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])


def test_a_bot_that_cannot_start_stops_the_tournament_unless_it_may_forfeit(tmp_path):
    field = [*write_field(tmp_path), *QUICK, "--best-of", 1]
    (tmp_path / "c" / "bot.py").write_text("import no_such_module")
    refusal = referee("tournament", *field, cwd=tmp_path, status=2).stderr
    assert "no_such_module" in refusal
    assert "--keep-going" in refusal
    assert not (tmp_path / "referee.db").exists()
    last = referee_json("tournament", *field, "--keep-going", cwd=tmp_path)["standings"][-1]
    assert (last["bot"], last["losses"], last["faults"], last["draws"]) == ("c", 2, 2, 0)


def test_solo_gridsy_gives_every_bot_the_same_deals_and_ranks_each_across_them(tmp_path):
    flags = ["--game", "gridsy", "--option", "size=3", "--players", 1, "--deals", 6, *QUICK[2:]]
    write_bot(tmp_path, "quitter", then='action = {"wait": {}}')
    best, worst = referee_json("series", "greedy", "quitter", *flags, cwd=tmp_path)["standings"]
    assert (best["bot"], best["wins"], worst["losses"]) == ("greedy", 6, 6)
    assert best["solo"]["par"] <= best["solo"]["score"]
    assert (best["solo"]["finished"], worst["solo"]["finished"]) == (6, 0)
    referee("export", "out", cwd=tmp_path)
    headers = [path.read_text().splitlines()[0] for path in (tmp_path / "out").iterdir()]
    assert len(headers) == 12
    assert len({tuple(json.loads(header)["header"]["deck"]) for header in headers}) == 6


def test_solo_bots_that_never_come_first_stand_by_their_places(tmp_path):
    flags = ["--game", "gridsy", "--option", "size=3", "--players", 1, "--deals", 2, *QUICK[2:]]
    write_bot(tmp_path, "quitter", then='action = {"wait": {}}')
    write_bot(tmp_path, "crasher", then="sys.exit(1)")
    result = referee_json("series", "crasher", "quitter", "quitter", "greedy", *flags, cwd=tmp_path)
    assert [(row["rank"], row["name"], row["tie_break"]) for row in result["standings"]] == [
        (1, "greedy", 6),
        (2, "quitter", 3),
        (2, "quitter", 3),
        (4, "crasher", 0),
    ]


def test_a_dry_run_sizes_the_schedule_and_times_it_once_think_times_are_stored(tmp_path):
    field = [*write_field(tmp_path), *QUICK]
    plan = referee_json("tournament", *field, "--deals", 50, "--dry-run", cwd=tmp_path)
    assert (plan["series"], plan["matches"], plan["seconds"]) == (3, 300, None)
    assert not (tmp_path / "referee.db").exists()
    referee("series", "a", "b", *QUICK, cwd=tmp_path)
    plan = referee_json("tournament", *field, "--deals", 5000, "--dry-run", cwd=tmp_path)
    assert plan["timed_bots"] == 2
    assert plan["seconds"] > 0


@pytest.mark.slow
def test_every_example_tournament_runs_without_a_fault(tmp_path):
    files = sorted((ROOT / "tournaments").glob("*.toml"))
    results = referee_json("tournament", *files, *QUICK[2:], cwd=tmp_path)
    assert len(results) == len(files) > 1
    assert {row["faults"] for result in results for row in result["standings"]} == {0}
