import pytest

from tests.cli.bots import write_bot, write_field
from tests.support import PATIENT, referee_json


@pytest.mark.slow
def test_bots_that_cannot_start_or_always_fault_play_little_on_a_ladder(tmp_path):
    write_bot(tmp_path, "illegal", then="action = {'move': 'none'}")
    write_bot(tmp_path, "unbuilt", manifest='build = "false"')
    bots = [*write_field(tmp_path), "--bot", "./illegal", "--bot", "./unbuilt"]
    length = ["--format", "ladder", "--deals", 1, "--max-matches", 160]
    flags = [*bots, *length, "--game", "tic-a-long", "--keep-going", "--seed", 1, *PATIENT]
    table = referee_json("tournament", *flags, cwd=tmp_path)["standings"]
    played = {row["bot"]: row["matches"] for row in table}
    assert max(played["illegal"], played["unbuilt"]) < 160 * 2 / 5 / 2  # half an equal share
    assert {row["bot"] for row in table[-2:]} == {"illegal", "unbuilt"}
    first_wave = referee_json("matches", "--bot", "unbuilt", cwd=tmp_path)
    assert len({match["series"] for match in first_wave if match["series"] <= 8}) == 1
