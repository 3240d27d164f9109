"""Harvest, the large starter, as its author and a bot's author meet it."""

import shutil

import pytest

from referee.games.drawing import svg_document
from referee.games.loader import find_game
from referee.kit import Simulation
from referee.results.viewer.frames import play_back_for_all
from tests.results.viewer.in_page import IS_IN_SIGHT, IS_READY, PICTURE
from tests.support import PATIENT, ROOT, referee, referee_json

HARVEST = ROOT / "clients/games/python-large"

SEARCHER = """\
from referee.kit import run
{rules}

def play(turn):
    sample = next(turn.samples(1))
    sample.step({{seat: [] for seat in sample.turns}})
    print(sample.game.turns_left)
    return [{{"ship": ship, "go": "e"}} for ship in range(12)] * 100

run(play, transport={transport!r})
"""


def test_the_fog_hides_a_rival_from_the_view_the_picture_and_the_samples():
    match = Simulation.deal(HARVEST, 4)
    before = match.view(0), match.game.picture(0), match.game.picture()
    match.step({0: [], 1: [{"ship": 0, "go": "s"}], 2: [], 3: []})
    match.game.ore = Simulation.deal(HARVEST, 4).game.ore  # undo what has grown
    assert match.view(0) | {"turns_left": 400} == before[0]
    assert match.game.picture(0) == before[1]
    assert match.game.picture() != before[2]
    turn = match.turns[0]
    assert [event.seat for event in turn.events] == [0]
    samples = list(turn.samples(2))
    assert [sample.turns[0].state for sample in samples] == [turn.state] * 2
    assert samples[0].game.ships[1] != samples[1].game.ships[1]


@pytest.mark.parametrize("transport", ["json", "grpc"])
def test_a_bot_that_has_the_rules_gets_samples_and_sends_long_orders(transport, tmp_path):
    (bot := tmp_path / "mine").mkdir()
    shutil.copy(HARVEST / "harvest.py", bot)
    (bot / "bot.py").write_text(SEARCHER.format(rules="import harvest", transport=transport))
    flags = ["--game", HARVEST, "--option", "turns=3", "--best-of", 1, *PATIENT]
    referee("series", "./mine", "random", *flags, cwd=tmp_path)
    assert referee_json("matches", "--faults", cwd=tmp_path) == []
    replay = referee_json("replay", 1, cwd=tmp_path)
    assert sorted(len(step["action"]["move"]) for step in replay["steps"])[-3:] == [1200] * 3
    referee("replay", 1, "--verify", cwd=tmp_path)


def test_a_bot_without_the_rules_is_told_how_to_get_them(tmp_path):
    (tmp_path / "mine.py").write_text(SEARCHER.format(rules="", transport="json"))
    flags = ["--game", HARVEST, "--option", "turns=3", *PATIENT]
    said = referee("bot", "check", "mine.py", *flags, cwd=tmp_path, status=1).stdout
    assert "Copy the game's Python file" in said


def test_a_starter_shows_every_key_of_the_state(tmp_path):
    referee("bot", "new", "python", "mine", "--game", HARVEST, cwd=tmp_path)
    source = (tmp_path / "mine/bot.py").read_text()
    assert [key for key in Simulation.deal(HARVEST, 4).view(0) if f'"{key}":' not in source] == []


@pytest.mark.slow
def test_it_passes_the_check_with_its_own_bots(tmp_path):
    referee("game", "new", "python", "big", "--large", cwd=tmp_path)
    check = referee_json(
        "game", "check", "./big", "--option", "turns=30", "--matches", 5, cwd=tmp_path
    )
    assert (check["passed"], check["bots"]) == (True, ["greedy", "search"])


@pytest.mark.slow
def test_a_whole_match_can_be_watched_from_every_seat_in_a_page_of_under_3_mb(tmp_path, browser):
    referee("series", *["greedy"] * 4, "--game", HARVEST, "--best-of", 1, *PATIENT, cwd=tmp_path)
    referee("report", "site", cwd=tmp_path)
    assert "<li>" in (tmp_path / "site/index.html").read_text().partition('markdown">')[2][:3000]
    referee("export", "files", cwd=tmp_path)
    referee("replay", "files/1.jsonl", "--html", "match.html", cwd=tmp_path)
    playbacks = play_back_for_all((tmp_path / "files/1.jsonl").read_text(), "")
    assert [len(each.frames) for each in playbacks] == [1601] + [401] * 4
    for name, width in (("site/replays/1.html", 1280), ("match.html", 390)):
        assert (tmp_path / name).stat().st_size < 3_000_000
        with browser.new_page(viewport={"width": width, "height": 664}) as page:
            page.set_default_timeout(120_000)
            page.goto((tmp_path / name).as_uri() + "#step=1000")
            page.wait_for_function(IS_READY)
            pictures = []
            for playback, step in zip(playbacks, [1000] + [250] * 4, strict=True):
                frame = playback.frames[step]
                pictures.append(page.evaluate(PICTURE))
                assert pictures[-1] == svg_document(frame.scene.picture)
                assert frame.move.caption in page.inner_text("#caption") and frame.move.caption
                assert page.evaluate(IS_IN_SIGHT, "#caption")
                page.keyboard.press("v")
            assert len(set(pictures)) == 5


@pytest.mark.slow
def test_its_searching_bot_beats_its_greedy_one():
    bots = find_game(HARVEST).bots
    for seat in (0, 3):
        seated = [bots["search" if each == seat else "greedy"] for each in range(4)]
        scores = [*Simulation.deal(HARVEST, 4, seed=seat).finish(seated).scores]
        assert scores.pop(seat) > 1.1 * max(scores)
