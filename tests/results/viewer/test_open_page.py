"""Open games in the HTML player."""

import pytest

from referee.games.loader import load_game
from referee.games.registry import GAMES as BUILT_IN
from referee.results.viewer.frames import play_back
from tests.match.open_games import Auction, Grab
from tests.results.viewer.arranged import GAMES, random_replay
from tests.results.viewer.in_page import MIDDLE_OF_PICTURE

pytestmark = pytest.mark.slow

AS_TEXT = "</script><img src=x onerror=alert(1)>\\x1b[2J[bold]{{7*7}}"
CARDS_OF_EVERY_STEP = """(steps) => Array.from({length: steps}, () => {
  const cards = [...document.querySelectorAll(".row [data-card]")].map((c) => +c.dataset.card);
  document.querySelector("#next").click();
  return cards.sort((a, b) => a - b);
})"""


def test_an_svg_is_drawn_but_runs_nothing_and_all_else_stays_text(watch):
    page = watch(random_replay(load_game(GAMES / "hostile.py")))
    assert page.evaluate(MIDDLE_OF_PICTURE) == [0, 0, 255, 255]
    page.keyboard.press("ArrowRight")
    for part in ("h1", ".sheet", "#caption", ".legal", ".told", "#moves", "#verdict"):
        assert AS_TEXT in page.text_content(part), part
    page.keyboard.press("ArrowRight")
    page.wait_for_selector(".sheet:has-text('not well-formed SVG')")
    page.keyboard.press("ArrowRight")
    assert page.locator(".sheet").count() == 2
    page.click("text=Rules")
    assert "<img src=x" in page.inner_text("#rules") and page.locator("img").count() == 1


def test_a_seats_view_has_its_state_in_place_of_the_picture_and_the_scores(watch):
    page = watch(random_replay(Auction, 3), "#step=3")
    assert "The lot is worth" in page.inner_text("#sheets") and page.is_visible("#chart")
    page.keyboard.press("v")
    assert "left: 3" in page.inner_text("#sheets") and not page.is_visible("#chart")
    assert "worth" not in page.inner_text("#table")


def test_a_race_has_its_lanes(watch):
    page = watch(random_replay(Grab, 3), width=390, height=720)
    assert page.locator(".lane").count() == 3


@pytest.mark.parametrize("name", ["war", "memory", "old-maid"])
def test_the_card_games_show_their_cards_at_every_step_on_a_phone(watch, name):
    replay = random_replay(BUILT_IN[name], 4)
    page = watch(replay, width=390, height=720)
    cards = [
        sorted(
            card
            for row in frame.scene.rows
            for card in (row.cards[-1:] if row.stacked else row.cards)
            if card is not None
        )
        for frame in play_back(replay, "").frames[:25]
    ]
    assert page.evaluate(CARDS_OF_EVERY_STEP, len(cards)) == cards
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
