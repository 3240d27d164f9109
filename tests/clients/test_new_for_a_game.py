"""`referee bot new --game`."""

import ast
import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.bots.snapshot import take_snapshot
from referee.bots.starters import KITS, GameIntroduction, as_comment
from tests.bots.process.running import working_sandbox
from tests.clients.toolchains import faultless_matches
from tests.match.open_games import NIM_FILE
from tests.support import PATIENT, ROOT, referee, referee_json


def test_the_starter_shows_a_real_state_and_plays_the_series_that_is_printed(tmp_path):
    answer = referee_json("bot", "new", "python", "mine", "--game", NIM_FILE, cwd=tmp_path)
    series = shlex.split(answer["next"][1])[1:]

    referee(*series, "--deals", 1, *PATIENT, cwd=tmp_path)

    state = re.search("was shown: (.*)", (tmp_path / answer["edit"]).read_text())[1]
    assert 0 < json.loads(state)["stones"] < 21
    assert take_snapshot(tmp_path / "mine").manifest.games == ("nim",)
    assert [match["game"] for match in faultless_matches(tmp_path)] == ["nim", "nim"]


def test_a_tic_game_gets_the_plain_starter(tmp_path):
    referee("bot", "new", "python", "mine", "--game", "gridsy", cwd=tmp_path)

    assert (tmp_path / "mine/bot.py").read_text() == (ROOT / "clients/python/bot.py").read_text()
    assert take_snapshot(tmp_path / "mine").manifest.games == ("gridsy",)


def test_an_unknown_game_leaves_nothing(tmp_path):
    refusal = referee("bot", "new", "python", "mine", "--game", "gridsi", cwd=tmp_path, status=2)

    assert "gridsy" in refusal.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kit", KITS, ids=lambda kit: kit.name)
def test_each_language_has_a_short_one(kit, tmp_path):
    source = tmp_path / kit.starter
    source.parent.mkdir(exist_ok=True)
    (tmp_path / "bot.toml").write_bytes((ROOT / "clients" / kit.name / "bot.toml").read_bytes())

    GameIntroduction("nim", ["Nim."]).fit(kit, tmp_path)

    assert source.read_text().count("CHANGE THIS") == 1
    assert len(source.read_text().splitlines()) < 40
    assert take_snapshot(tmp_path).manifest.games == ("nim",)


PIECES = ["\\", "u000a", "??/", "\n", "\r", "\u2028", "\u202e", "\ufeff", "\0", " ", "@", "x" * 47]


@settings(derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), min_size=1))
def test_a_games_text_stays_a_comment_in_every_language(paragraphs):
    comment = as_comment(paragraphs, "#")

    assert ast.parse(comment).body == []
    for line in comment.splitlines():
        assert line.isprintable()
        assert re.match(r"#($| [^@])", line)
        assert not line.endswith(("\\", "??/"))
        assert all(len(slashes) % 2 == 0 for slashes in re.findall(r"(\\+)u", line))


def test_a_strangers_game_runs_in_the_sandbox(tmp_path):
    working_sandbox()
    (secret := tmp_path / "secret").touch()
    nosy = f"import os\nassert not os.path.exists({str(secret)!r})\n{NIM_FILE.read_text()}"
    (tmp_path / "nim.py").write_text(nosy)
    words = ("bot", "new", "python", "mine", "--game=nim.py")
    assert "AssertionError" in referee(*words, "--no-sandbox", cwd=tmp_path, status=2).stderr
    assert referee_json(*words, cwd=tmp_path)["next"][1].endswith("--game nim.py")
