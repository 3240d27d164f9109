import json

import pytest

from referee.games import GAMES
from tests.bots.making import folder_of
from tests.process.running import working_sandbox
from tests.support import REPLAYS, referee, referee_json
from tests.workshop.authoring import PATIENT, TURNS, json_bot, submit

REPLAY = REPLAYS / "tic-a-long-two.jsonl"


def test_a_crash_is_reproduced_and_its_fix_confirmed_without_the_opponent(tmp_path):
    json_bot(tmp_path / "mine", "assert turn['id'] < int(start['params']['dies'])")
    referee("series", "mine,dies=3", "greedy", "--best-of=1", "--seed=1", *TURNS, cwd=tmp_path)
    before = referee("bot", "rerun", "mine", 1, *PATIENT, cwd=tmp_path).stdout
    assert "AssertionError" in before
    assert "3 turns, none answered differently. The recorded fault (crash) happened again" in before
    json_bot(tmp_path / "mine", "print('fixed', flush=True)")
    after = referee("bot", "rerun", "mine", 1, *PATIENT, cwd=tmp_path).stdout
    assert "turn 3\n  was: crash" in after
    assert "log: fixed" in after
    assert "1 answered differently. The recorded fault (crash) did not happen again" in after


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_the_bot_gets_the_very_messages_that_the_seat_got(tmp_path, game):
    heard = tmp_path / "heard"
    json_bot(tmp_path / "mine", f"print(json.dumps([start, turn]), file=open({str(heard)!r}, 'a'))")
    flags = (f"--game={game}", "--seed=2", "--best-of=1", *PATIENT)
    referee("series", "mine", "greedy", *flags, cwd=tmp_path)
    live = heard.read_text().splitlines()
    heard.unlink()
    again = referee_json("bot", "rerun", "mine", 1, *PATIENT, cwd=tmp_path)
    assert again["differences"] == 0
    assert heard.read_text().splitlines() == live[: again["recorded_turns"]] != []


def test_differences_from_a_file_are_listed_and_an_illegal_answer_is_named(tmp_path):
    json_bot(tmp_path / "mine", "if turn['id'] == 2: answer['action'] = {'play': {'card': 999}}")
    found = referee_json("bot", "rerun", "mine", REPLAY, "--seat=1", *PATIENT, cwd=tmp_path)
    steps = [json.loads(line).get("step") for line in REPLAY.read_text().splitlines()]
    chosen = [
        step["action"] for step in steps if step and step["seat"] == 1 and not step.get("auto")
    ]
    assert [turn["was"] for turn in found["turns"]] == chosen
    assert found["turns"][1]["now"]["fault"]["kind"] == "illegal"
    assert found["differences"] == sum(turn["was"] != turn["now"] for turn in found["turns"])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([REPLAY], "--seat: 0 (bot0), 1 (bot1)"),
        ([REPLAY, "--seat=-1"], "--seat: 0 (bot0), 1 (bot1)"),
        ([REPLAYS / "broken/tic-a-long-seat.jsonl", "--seat=0"], "tic-a-long-seat.jsonl, line"),
    ],
)
def test_a_bad_match_or_seat_is_refused(tmp_path, arguments, advice):
    assert advice in referee("bot", "rerun", "greedy", *arguments, cwd=tmp_path, status=2).stderr


def test_submitted_code_is_rerun_in_the_sandbox_even_from_a_copy_of_its_folder(tmp_path):
    working_sandbox()
    secret = folder_of(tmp_path, {"secret": ""}) / "secret"
    bot = json_bot(tmp_path / "theirs", f"print(os.path.exists({str(secret)!r}), flush=True)")
    arguments = ("bot", "rerun", bot, REPLAY, "--seat=0", *PATIENT)
    assert referee_json(*arguments, cwd=tmp_path)["turns"][0]["log"] == "True\n"
    submit(bot, tmp_path)
    assert referee_json(*arguments, cwd=tmp_path)["turns"][0]["log"] == "False\n"
