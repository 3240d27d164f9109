import random

import pytest

from referee.cli.authoring.rerun import RecordedDeal
from referee.games.registry import GAMES
from referee.match import replay_file
from referee.match.live import Match, deal_header
from referee.match.verify import read_header, verify
from referee.seeds import Seed
from tests.cli.authoring.authoring import PATIENT, TURNS, json_bot
from tests.support import REPLAYS, referee, referee_json


def play_at_random(setting, deal):
    chance = random.Random(1)
    match = Match(deal_header(setting, deal, ["a", "b", "c"]), deal)
    while turns := match.next_turns():
        for seat, turn in turns.items():
            match.answer(seat, chance.choice(turn.legal))
    return match.record()


@pytest.mark.parametrize("game", ["tic-a-long", "times-a-ticking", "gridsy", "old-maid"])
def test_a_record_gives_its_deal_again(game):
    setting = GAMES.conditions(game, 3, {}, "lockstep", 50, 1000)
    record = play_at_random(setting, Seed(b"secret"))
    again = play_at_random(setting, RecordedDeal.of(record))
    assert replay_file.compress(again) == replay_file.compress(record)


@pytest.mark.slow
def test_a_new_version_plays_a_stored_deal_and_on_from_a_step(tmp_path):
    def steps(*flags):
        words = ("bot", "play", "mine", 1, "--out=new.jsonl", *flags, *PATIENT[2:])
        result = referee_json(*words, cwd=tmp_path)
        text = (tmp_path / "new.jsonl").read_text()
        record = verify(text, "new", GAMES)
        assert list(record.result.scores) == result["now"]["scores"]
        return [(step.seat, step.action) for step in record.steps], result

    json_bot(tmp_path / "mine")
    referee("series", "mine", "greedy", "--deals=1", "--seed=1", *TURNS, cwd=tmp_path)
    old, same = steps()
    assert same["now"] == same["was"]
    json_bot(tmp_path / "mine", "answer['action'] = turn['legal'][-1]")
    assert steps()[0][:12] != old[:12]
    later, _ = steps("--step=12")
    assert later[:12] == old[:12]
    assert later != old
    assert len(referee_json("matches", cwd=tmp_path)) == 2


def test_a_replay_never_names_a_path_to_run(tmp_path):
    json_bot(tmp_path / "stranger")
    header, rest = (REPLAYS / "tic-a-long-two.jsonl").read_text().split("\n", 1)
    name = read_header(header, "", GAMES).bots[1]
    (tmp_path / "r.jsonl").write_text(header.replace(f'"{name}"', '"stranger"') + "\n" + rest)
    said = referee("bot", "play", "greedy", "r.jsonl", "--seat=0", cwd=tmp_path, status=2).stderr
    assert "does not have stranger" in said
    assert "--against" in said
