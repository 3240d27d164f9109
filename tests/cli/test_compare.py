import shlex

import pytest

from tests.cli.bots import write_bot
from tests.support import PATIENT, referee, referee_json

QUICK = ["--game", "tic-a-long", "--option", "hand_size=6", "--seed", 7, *PATIENT]
ILLEGAL = 'action = {"play": {"card": 999, "on": 999}}'


@pytest.fixture
def folder(tmp_path):
    write_bot(tmp_path, "first")
    write_bot(tmp_path, "last", "-1")
    write_bot(tmp_path, "cheat", then=ILLEGAL)
    return tmp_path


def compare(folder, *words):
    return referee_json("compare", *words, cwd=folder)


def unnamed(result):
    worst = [bad["deal"] for bad in result["worst_deals"]]
    return {**result, "name": None, "worst_deals": worst}


def test_identical_bots_split_every_deal_and_neither_is_stronger(folder):
    result = compare(folder, "first", "first", "--elo1", 200, *QUICK)
    assert (result["verdict"], result["score"], result["elo"]) == ("not stronger", 0.5, 0)
    assert result["elo_low"] < 0 < result["elo_high"]
    assert result["llr"] < -2.94
    assert result["same_bot"]
    assert result["counts"] == [0, 0, result["matches"] / 2, 0, 0]


def test_it_ends_with_a_sentence_the_faults_and_replays_that_open(folder):
    said = referee("compare", "cheat", "first", "--elo1", 150, *QUICK, cwd=folder).stdout
    assert "cheat@1 is not stronger than first@1, but weaker" in said
    assert "  0–0–12  LLR -" in said.split("\n")[1]
    assert "first@1 thought for" in said
    assert "over 6 deals of Tic-a-Long." in said
    assert "the smallest gain tested for was 150 Elo" in said
    assert "Faults: cheat@1 12, first@1 0." in said
    _, *replay = shlex.split(said.splitlines()[-1], comments=True)
    assert "illegal" in referee(*replay, cwd=folder).stdout


@pytest.mark.slow
def test_an_extended_run_equals_one_that_was_never_stopped_whatever_the_jobs(folder):
    question = ["first", "last", "--elo1", 150, *QUICK]
    whole = compare(folder, *question, "--jobs", 1)
    short = compare(folder, *question, "--max-matches", 5, "--name", "short")
    assert (short["verdict"], short["matches"]) == ("undecided", 4)
    refused = referee("compare", "--resume", "short", "--max-matches", 4, cwd=folder, status=2)
    assert "at least 6" in refused.stderr
    assert compare(folder, "--resume", "short")["matches"] == 8
    extended = compare(folder, "--resume", "short", "--max-matches", 9999, "--jobs", 2)
    assert unnamed(extended) == unnamed(whole)
    assert compare(folder, "--resume", "short") == extended
    assert len(referee_json("matches", "--tournament", "short", cwd=folder)) == whole["matches"]


def test_opponents_are_repeated_to_fill_a_table(folder):
    against = ["--against", "last", "cheat", "--players", 4, "--max-matches", 8]
    result = compare(folder, "first", "first", *against, "--jobs", 1, *QUICK)
    assert result["against"] == ["cheat", "last", "last#2"]
    assert (result["deals"], result["score"]) == (1, 0.5)
    assert result["faults"] == {"new": 0, "old": 0, "opponents": 8}


def test_alone_the_bot_that_finishes_its_grids_is_stronger(folder):
    solo = ["--game", "gridsy", "--players", 1, "--option", "size=3", "--elo1", 200, "--seed", 7]
    result = compare(folder, "greedy", "cheat", *solo, *PATIENT)
    assert result["verdict"] == "stronger"
    assert [side["finished"] for side in result["solo"].values()] == [result["deals"], 0]


def test_of_two_new_versions_of_one_bot_new_is_the_later(folder):
    new, old = (write_bot(folder / side, "mine", choice) for side, choice in [("a", 0), ("b", -1)])
    result = compare(folder, new, old, "--max-matches", 2, *QUICK)
    assert (result["new"], result["old"]) == ("mine@2", "mine@1")


def test_deals_bound_it_as_matches_do(folder):
    result = compare(folder, "first", "last", "--deals", 2, *QUICK)
    assert (result["verdict"], result["matches"]) == ("undecided", 4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("first", "name two bots"),
        ("--against cheat first last", "name two bots first"),
        ("first last --elo0 20", "must be less than --elo1"),
        ("first last --elo1 nan", "must be less than --elo1"),
        ("first last --players 3", "--against greedy"),
        ("first last --game gridsy --players 1 --against cheat", "no opponents"),
        ("first last --max-matches 1", "at least 2"),
        ("first last --deals 5 --max-matches 9", "Keep one"),
        ("*st cheat", "*st is 2 bots"),
        ("first last --resume earlier", "Leave out NEW, OLD"),
    ],
)
def test_a_bad_question_is_refused_before_anything_is_stored(folder, words, message):
    assert message in referee("compare", *words.split(), cwd=folder, status=2).stderr
    assert not (folder / "referee.db").exists()
