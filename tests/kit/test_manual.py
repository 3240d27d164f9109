"""The examples of the kit's page and the games' pages, run as they stand."""

import doctest
import json
import re
from itertools import product

import pytest

import referee.kit
from referee.games.registry import GAMES, TIC_GAMES
from referee.kit import Simulation
from referee.match.actions import action_from_json
from tests.clients.toolchains import faultless_matches
from tests.manual import Page
from tests.support import ROOT, referee_json

PAGE = Page("python-kit.md")


def bot_in(source, monkeypatch):
    """The function that a script would hand to `run`."""
    given = []
    monkeypatch.setattr(referee.kit, "run", given.append)
    exec(source, {"__name__": "__main__"})
    return given[0]


def test_the_sessions_print_what_the_page_says():
    text = "\n".join(PAGE.blocks("pycon"))
    found = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "", "", 0))
    assert (found.failed, found.attempted > 10) == (0, True)


def test_the_three_bots_play_as_processes(tmp_path):
    names = ["first.py", "hooks.py", "monte.py"]
    for name, source in zip(names, PAGE.blocks("python"), strict=True):
        (tmp_path / name).write_text(source, encoding="utf-8")
    bots = [*names[:2], "monte.py,samples=1"]
    flags = ["--game=tic-a-long", "--players=3", "--first-to=1", "--move-ms=60000", "--jobs=1"]
    table = referee_json("series", *bots, *flags, cwd=tmp_path)
    assert [line["faults"] for line in table["standings"]] == [0, 0, 0]


@pytest.mark.slow
def test_the_monte_carlo_bot_beats_random_play(monkeypatch):
    monte = bot_in(PAGE.blocks("python")[2], monkeypatch)
    bots = [monte, monte.__globals__["at_random"]]
    points = 0
    for seed, seat in product(range(100, 112), (0, 1)):
        match = Simulation.deal("go-ticking", 2, {"deck_size": 19}, seed=seed, move_ms=10**6)
        ranks = match.finish(bots[::-1] if seat else bots).ranks
        points += (ranks[seat] == 1) / ranks.count(1)
    assert points / 24 > 0.6


@pytest.mark.parametrize("name", TIC_GAMES)
def test_the_starter_plays_every_game_to_its_end(name, monkeypatch):
    starter = bot_in((ROOT / "clients/python/bot.py").read_text(encoding="utf-8"), monkeypatch)
    assert Simulation.deal(name).finish(starter).reason not in ("fault", "limit")


@pytest.mark.parametrize("name", TIC_GAMES)
def test_a_games_page_has_its_options_and_real_actions(name):
    text = Page(f"games/{name}.md").text
    for option, default in GAMES.conditions(name).options.items():
        assert re.search(rf"^\| `{option}` \| [^|]*{default}", text, re.MULTILINE)
    assert (
        len(
            {
                action_from_json(json.loads(sent), GAMES.typed_messages.actions)
                for sent in re.findall("`({.*?})`", text)
            }
        )
        >= 3
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", TIC_GAMES)
def test_the_commands_on_a_games_page_run(name, tmp_path):
    Page(f"games/{name}.md").follow(tmp_path)
    assert faultless_matches(tmp_path)
