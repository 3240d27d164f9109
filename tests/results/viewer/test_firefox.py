"""What is most likely to differ between browsers, in Firefox.

Playwright drives only its own build of Firefox, so these go through Selenium and geckodriver.
"""

import shutil
from importlib.util import find_spec

import pytest

from referee.games.loader import load_game
from referee.games.registry import GAMES as BUILT_IN
from referee.match.replay_file import write_replay
from referee.results.viewer.frames import play_back_for_all
from referee.results.viewer.html import player_page
from tests.match.playing import new_match, play_randomly
from tests.results.viewer.arranged import GAMES, play, random_replay, report
from tests.results.viewer.in_page import (
    IS_IN_SIGHT,
    IS_READY,
    MIDDLE_OF_PICTURE,
    READ_EVERY_STEP,
    tables_of,
)
from tests.support import REPLAYS, eventually, require

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def firefox():
    """At the size of a phone. An alert fails the next command."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    require(program, "firefox")
    require(geckodriver, "geckodriver")
    require(find_spec("selenium"), "selenium")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    options.timeouts = {"script": 120_000}
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        size = {"width": 390, "height": 720}
        driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
        yield driver


@pytest.fixture
def show(firefox, tmp_path):
    def open_replay(text):
        page = player_page(play_back_for_all(text, ""), "match 1")
        (tmp_path / "match.html").write_text(page, encoding="utf-8")
        firefox.get((tmp_path / "match.html").as_uri())
        eventually(lambda: call(firefox, IS_READY))

    return open_replay


def call(firefox, function, *arguments):
    return firefox.execute_script(f"return ({function})(...arguments)", *arguments)


def fits(firefox):
    return call(firefox, "() => document.documentElement.scrollWidth <= innerWidth && innerWidth")


def test_every_step_shows_the_cards_of_the_replay(firefox, show):
    replay = REPLAYS / "tic-a-long-crash.jsonl"
    show(replay.read_text())
    tables = tables_of(replay)
    assert call(firefox, READ_EVERY_STEP, len(tables)) == tables


def test_eight_seats_and_the_winner_fit_a_phone(firefox, show):
    show(write_replay(play_randomly(new_match("tic-a-long", 8, {"hand_size": 6}), 1)).decode())
    firefox.find_element("id", "end").click()
    for part in ("#far", "#near", "#verdict.shown"):
        assert call(firefox, IS_IN_SIGHT, part), part


def test_an_svg_is_drawn_but_runs_nothing_and_a_text_picture_stays_text(firefox, show):
    show(random_replay(load_game(GAMES / "hostile.py")))
    assert call(firefox, MIDDLE_OF_PICTURE) == [0, 0, 255, 255]
    firefox.find_element("id", "next").click()
    assert firefox.find_element("css selector", ".sheet").text.startswith("</script><img")
    eventually(lambda: firefox.current_url.endswith("#step=1"))


def test_a_card_game_fits_a_phone(firefox, show):
    show(random_replay(BUILT_IN["memory"], options={"cards": 12}))
    assert len(firefox.find_elements("css selector", ".place .card")) == 12
    assert fits(firefox) == 390


def test_every_page_of_a_report_fits_a_phone(firefox, tmp_path):
    play(tmp_path / "referee.db", 3, format="knockout", best_of=1)
    for path in report(tmp_path / "referee.db", tmp_path / "site", replays=1):
        firefox.get((tmp_path / "site" / path).as_uri())
        assert fits(firefox) == 390, path
