import json
import subprocess
import sys

import pytest

from referee.games.registry import GAMES
from tests.bots.making import folder_of
from tests.bots.process.running import working_sandbox
from tests.cli.authoring.authoring import PATIENT, TURNS, json_bot, submit
from tests.match.open_games import NIM_FILE
from tests.support import REPLAYS, referee, referee_json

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
    flags = (f"--game={game}", "--seed=2", "--best-of=1", "--no-sandbox", *PATIENT)
    referee("series", "mine", "random" if game == "chess" else "greedy", *flags, cwd=tmp_path)
    live = heard.read_text().splitlines()
    heard.unlink()
    again = referee_json("bot", "rerun", "mine", 1, "--no-sandbox", *PATIENT, cwd=tmp_path)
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
    arguments = ("bot", "rerun", bot, REPLAY, "--seat=0", "--no-sandbox", *PATIENT)
    assert referee_json(*arguments, cwd=tmp_path)["turns"][0]["log"] == "True\n"
    submit(bot, tmp_path)
    assert referee_json(*arguments, cwd=tmp_path)["turns"][0]["log"] == "False\n"


@pytest.mark.slow
def test_a_fault_from_an_earlier_match_is_pointed_out_and_comes_back_in_an_open_game(tmp_path):
    counting = "played += turn['id'] == 1; assert played < 3"
    json_bot(tmp_path / "mine", counting, first="played = 0")
    json_bot(tmp_path / "other")
    flags = ("--game", NIM_FILE, "--deals=3", "--jobs=1", *PATIENT)
    referee("series", "mine", "other", *flags, cwd=tmp_path)
    alone = referee("bot", "rerun", "mine", 6, cwd=tmp_path).stdout
    assert "did not happen again" in alone
    assert "--earlier replays 2 such matches first" in alone
    again = referee("bot", "rerun", "mine", 6, "--earlier", "--save-input=in", cwd=tmp_path).stdout
    assert "The recorded fault (crash) happened again" in again
    with (tmp_path / "in").open() as saved:
        by_hand = subprocess.run(
            [sys.executable, tmp_path / "mine" / "bot.py"],
            stdin=saved,
            capture_output=True,
            text=True,
        )
    assert "AssertionError" in by_hand.stderr


def test_a_house_bot_of_a_game_that_was_confined_is_confined_unasked(tmp_path):
    working_sandbox()
    secret = folder_of(tmp_path, {"secret": ""}) / "secret"
    peek = f"print(__import__('os').path.exists({str(secret)!r}), flush=True) or turn.legal[0]"
    (tmp_path / "nim.py").write_text(
        f"{NIM_FILE.read_text()}\nNim.bots = {{'peek': lambda turn: {peek}}}\n"
    )
    flags = ("--game=nim.py", "--best-of=1", "--sandbox", *PATIENT)
    referee("series", "peek", "random", *flags, cwd=tmp_path)
    rerun = referee_json("bot", "rerun", "peek", 1, *PATIENT, cwd=tmp_path)
    assert rerun["turns"][0]["log"] == "False\n"
