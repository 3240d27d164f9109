import json

import pytest

from tests.cli.authoring.authoring import json_bot
from tests.match.open_games import NIM_FILE
from tests.support import PATIENT, referee, referee_json


@pytest.mark.parametrize("game", [NIM_FILE, pytest.param("tic-a-long", marks=pytest.mark.slow)])
def test_each_line_is_a_turn_as_the_bot_got_it_with_its_choice_and_result(tmp_path, game):
    heard = tmp_path / "heard"
    json_bot(tmp_path / "mine", f"print(json.dumps(turn), file=open({str(heard)!r}, 'a'))")
    json_bot(tmp_path / "other")
    flags = ("--game", game, "--deals=1", "--jobs=1", "--seed=1", "--no-sandbox", *PATIENT)
    referee("series", "mine,x=1", "other", *flags, cwd=tmp_path)
    printed = referee("export", "--turns", "--bot=mine", cwd=tmp_path).stdout
    lines = [json.loads(line) for line in printed.splitlines()]
    matches = {match["id"]: match for match in referee_json("matches", cwd=tmp_path)}
    assert {line["match"] for line in lines} == {1, 2}
    for line, turn in zip(lines, map(json.loads, heard.read_text().splitlines()), strict=True):
        assert line["turn"] == turn.pop("id")
        assert turn.items() <= line.items()
        assert (line["action"], line["params"]) == (turn["legal"][0], {"x": "1"})
        assert line["rank"] == matches[line["match"]]["ranks"][line["seat"]]
        assert line["result"] == ("win" if line["rank"] == 1 else "loss")
    count = referee_json("export", "data", "--turns", cwd=tmp_path)["turns"]
    assert count == len((tmp_path / "data" / "turns.jsonl").read_text().splitlines()) > len(lines)
