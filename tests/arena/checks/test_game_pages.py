"""The pages on writing a game, followed as a reader would, and the starters that they use."""

import json
import re
import shutil
import subprocess

import pytest

from referee.arena.checks.game import check_game
from referee.bots.game_files import DECLARED_KEYS
from referee.games.loader import load_game
from referee.kit import Simulation
from referee.match.tick_update import TickUpdate
from referee.rules import Game
from tests.manual import Page
from tests.support import ROOT, referee, referee_json, require

CONNECT_FOUR = ROOT / "clients/games/python/connect_four.py"
PROGRAMS = Page("other-games.md", "## A game as a program", "## Outside referees")


def saved(code, path):
    path.write_text(code)
    return path


@pytest.mark.slow
def test_the_tutorial_goes_from_a_new_game_to_a_ranked_tournament_with_a_report(tmp_path):
    Page("writing-a-game.md").follow(tmp_path)
    assert referee_json("matches", "--faults", cwd=tmp_path) == []
    assert "greedy" in (tmp_path / "site/index.html").read_text("utf-8")


def test_the_tutorials_finding_is_what_the_check_says(tmp_path):
    page = Page("writing-a-game.md")
    code = page.block("class Nim").replace('self.options["stones"]', "random.randint(9, 30000)")
    finding = check_game(load_game(saved(f"import random\n\n{code}", tmp_path / "nim.py"))).finding
    shown = page.block("failed the check")
    assert finding.place in shown
    assert re.sub(r"\d+", "N", finding.message) in re.sub(r"\d+", "N", shown)


def test_the_further_games_pass_the_check(tmp_path):
    games = map(Page("writing-a-game.md").block, ["class Auction", "class Guess"])
    checks = [check_game(load_game(saved(code, tmp_path / "it.py")), matches=5) for code in games]
    assert [(check.game, check.finding) for check in checks] == [("auction", None), ("guess", None)]


def test_the_pages_name_all_of_the_interface():
    internal = {"declaration", "complete_options", "spec_with"}
    # Only a built-in game has these.
    internal |= {"typed_messages", "applies_on_landing", "recorded_deck", "skips_forced_turns"}
    internal |= {"samples_at", "solo_par", "scene_class", "encoding_class"}
    internal |= {"scored_by_result", "position_option", "book_reader", "require_library"}
    members = {name for name in {*vars(Game), *Game.__annotations__} if name[0] != "_"} - internal
    text = Page("writing-a-game.md").text
    assert [name for name in members if not re.search(rf"(`|self\.){name}\b", text)] == []
    text = PROGRAMS.text
    keys = {*DECLARED_KEYS, *TickUpdate.__struct_fields__}
    assert [key for key in keys if not re.search(rf'[`"]{key}[`"]|^\[?{key}\b', text, re.M)] == []


def test_the_pages_program_answers_as_the_page_shows(tmp_path):
    require(shutil.which("node"), "node")
    page = PROGRAMS
    lines = [line.split(maxsplit=1)[1] for line in page.blocks("text")[0].splitlines()]
    script = saved(page.blocks("javascript")[0], tmp_path / "nim.js")
    sent = "\n".join([*lines[::2], ""])
    answers = subprocess.check_output(["node", script], input=sent, text=True).splitlines()
    assert list(map(json.loads, answers)) == list(map(json.loads, lines[1::2]))
    saved(page.blocks("toml")[0], tmp_path / "game.toml")
    assert referee_json("game", "check", ".", "--matches", 2, cwd=tmp_path)["passed"]


@pytest.mark.slow
def test_the_javascript_starter_passes_the_check_and_plays(tmp_path):
    require(shutil.which("node"), "node")
    PROGRAMS.follow(tmp_path)
    assert referee_json("matches", cwd=tmp_path)
    assert referee_json("matches", "--faults", cwd=tmp_path) == []


@pytest.mark.parametrize(
    ("moves", "scores"),
    [
        ("0101010", (1, 0)),
        ("60102053", (0, 0)),
        ("60616253", (0, 1)),
        ("01122323353", (1, 0)),
        ("65544343313", (1, 0)),
    ],
)
def test_connect_four_knows_a_line_in_each_direction(moves, scores):
    match = Simulation.deal(CONNECT_FOUR)
    for number, move in enumerate(moves):
        match.step({number % 2: move})
    assert (tuple(match.game.scores()), bool(match.result)) == (scores, any(scores))


def test_a_starter_overwrites_nothing_and_an_unknown_language_gets_advice(tmp_path):
    made = referee_json("game", "new", "Python", "my game", cwd=tmp_path)
    assert made["next"][0].endswith("game check './my game'")
    (tmp_path / made["edit"]).write_text("mine")
    refusal = referee("game", "new", "js", "my game", cwd=tmp_path, status=2).stderr
    assert "already has game.toml" in refusal
    assert {path.name for path in (tmp_path / "my game").iterdir()} == {
        CONNECT_FOUR.name,
        "game.toml",
    }
    assert (tmp_path / made["edit"]).read_text() == "mine"
    assert "new javascript" in referee("game", "new", "go", "x", cwd=tmp_path, status=2).stderr
