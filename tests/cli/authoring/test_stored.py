"""`bot add`, `bot list` and `bot logs`."""

import pytest

from tests.bots.making import MANIFEST, folder_of, zip_of
from tests.cli.authoring.authoring import TURNS, json_bot
from tests.support import referee, referee_json


def test_adding_stores_one_version_for_each_content_and_says_what_was_left_out(tmp_path):
    files = {**MANIFEST, "bot.py": "first"}
    folder_of(tmp_path / "mine", {**files, ".git/HEAD": ""})
    added = referee("bot", "add", "mine", cwd=tmp_path).stdout
    assert added == "Stored mine@1.\n  Left out: .git/ (version control)\n"
    zip_of(tmp_path / "new/mine.zip", {**files, "bot.py": "second"})
    second = referee_json("bot", "add", "new/mine.zip", cwd=tmp_path)
    assert (second["name"], second["version"], second["new"]) == ("mine", 2, True)
    assert "already, as mine@1" in referee("bot", "add", "./mine", cwd=tmp_path).stdout
    listed = referee_json("bot", "list", cwd=tmp_path)
    assert [(bot["version"], bot["latest"]) for bot in listed] == [(1, True), (2, False)]


@pytest.mark.parametrize(("bad", "advice"), [("bad.zip", "leads out"), ("good,c=1", "parameters")])
def test_one_bad_bot_among_several_stores_nothing(tmp_path, bad, advice):
    json_bot(tmp_path / "good")
    zip_of(tmp_path / "bad.zip", {**MANIFEST, "../out": ""})
    assert advice in referee("bot", "add", "good", bad, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "referee.db").exists()


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Two matches of a bot that prints in each turn and crashes in its second."""
    folder = tmp_path_factory.mktemp("played")
    chatter = "print(f'\\x1b[2Jat {turn[\"id\"]}', flush=True); assert turn['id'] < 2"
    json_bot(folder / "src", chatter, first="print('loading')", more='name = "noisy"')
    json_bot(folder / "quiet")
    referee("series", "src", "quiet", "--deals=1", "--seed=1", *TURNS, cwd=folder)
    return folder


def test_the_list_counts_each_versions_matches(played):
    lines = referee("bot", "list", cwd=played).stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:]] == [["noisy", "1", "2"], ["quiet", "1", "2"]]


def test_logs_are_shown_by_match_and_turn_with_the_fault_and_no_escapes(played):
    text = referee("bot", "logs", "noisy", cwd=played).stdout
    assert text.count("noisy@1 in seat") == 2
    for line in ("start | loading", "turn 1 | \\x1b[2Jat 1", "crash | it ended (exit status 1)"):
        assert line in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("arguments", "matches"),
    [(["noisy@1", "--match=1"], [1]), (["./src", "--last=1"], [2]), (["quiet"], [])],
)
def test_logs_can_be_narrowed(played, arguments, matches):
    assert [log["match"] for log in referee_json("bot", "logs", *arguments, cwd=played)] == matches


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["nosy"], "Did you mean 'noisy'"), (["noisy", "--match=9"], "no match 9")],
)
def test_logs_of_what_does_not_exist_are_refused(played, arguments, advice):
    assert advice in referee("bot", "logs", *arguments, cwd=played, status=2).stderr
