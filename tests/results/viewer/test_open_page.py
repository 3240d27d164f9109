"""Open games in the HTML player."""

import random

import pytest

from referee.games.drawing import svg_document
from referee.games.loader import load_game
from referee.games.registry import GAMES as BUILT_IN
from referee.results.viewer.frames import play_back, play_back_for_all
from referee.results.viewer.html import player_page
from referee.rules import Game
from tests.match.open_games import Auction, Grab
from tests.results.viewer.arranged import GAMES, random_replay
from tests.results.viewer.in_page import IS_IN_SIGHT, MIDDLE_OF_PICTURE, PICTURE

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


class Mosaic(Game):
    """Its pictures are far longer than compression can look back, and change little."""

    name = "mosaic"

    def setup(self):
        self.cells, self.turns = self.random.choices(range(4096), k=1024), 0

    def movers(self):
        return [0] if self.turns < 120 else []

    def legal(self, seat):
        return ["on"]

    def apply(self, seat, move):
        self.turns += 1
        self.cells[self.random.randrange(1024)] = self.random.randrange(4096)

    def view(self, seat):
        return self.turns

    def scores(self):
        return [1, 0]

    def picture(self):
        cells = [
            f'<rect x="{n % 32}" y="{n // 32}" width="1" height="1" fill="#{colour:03x}">'
            f"<title>🚢 Mine\n{n}</title></rect>"
            for n, colour in enumerate(self.cells)
            if colour % 8
        ]
        return f'<svg viewBox="0 0 32 32">{"".join(cells)}</svg>'


def test_long_pictures_take_little_room_and_come_back_whole_in_any_order(watch, tmp_path):
    replay = random_replay(Mosaic)
    page, frames = watch(replay), play_back(replay, "").frames
    assert (tmp_path / "match.html").stat().st_size < len(replay) / 50
    for step in (120, 99, 100, 101, 0, *random.Random(1).sample(range(121), 10)):
        page.locator("#scrub").fill(str(step))
        assert page.evaluate(PICTURE) == svg_document(frames[step].scene.picture)


@pytest.mark.parametrize("lacks", ["JavaScript", "unpack"])
def test_a_browser_that_cannot_show_the_player_says_why(browser, tmp_path, lacks):
    path = tmp_path / "match.html"
    path.write_text(player_page(play_back_for_all(random_replay(Auction), ""), ""), "utf-8")
    with browser.new_page(java_script_enabled=lacks != "JavaScript") as page:
        page.add_init_script("delete window.DecompressionStream")
        page.goto(path.as_uri())
        page.wait_for_selector("noscript code" if lacks == "JavaScript" else "#unreadable")
        assert lacks in page.inner_text("#notice") and not page.is_visible("#controls")


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (360, 640), (844, 390)])
def test_orders_for_250_ships_and_a_long_caption_move_nothing(watch, width, height):
    boxes = """(steps) => Array.from({length: steps}, () => {
      document.querySelector("#next").click();
      const boxes = [...document.querySelectorAll("#table, .spotlight, #controls, .moves")];
      return JSON.stringify([
        document.documentElement.scrollWidth, ...boxes.map((box) => box.getBoundingClientRect())
      ]);
    })"""
    for game in ("hostile.py", "scouts.py"):
        page = watch(random_replay(load_game(GAMES / game)), width=width, height=height)
        (only,) = set(page.evaluate(boxes, 6))
        assert only.startswith(f"[{width},")
    assert page.evaluate(IS_IN_SIGHT, "#caption")
    assert "does open" in page.text_content("#moves")
    page.click("#moves a:has-text('north') >> nth=0")
    page.wait_for_selector(""".whole:has-text('"ship":249}]')""")
    assert "2 example moves" in page.text_content("#details")
    page.click("text=Rules")
    assert page.locator("#rules li").count() == 6 and not page.locator("#rules pre").count()


def test_a_caption_has_its_cards_drawn_and_is_whole_on_a_phone(watch):
    page = watch(random_replay(BUILT_IN["war"], 4), "#step=4", width=360, height=640)
    assert "with the prize" in page.inner_text("#caption")
    assert page.locator("#caption .chip").count() == 2
    assert page.eval_on_selector("#caption", "(one) => one.scrollHeight <= one.clientHeight + 2")


def test_hands_of_18_cards_show_every_shape_on_a_phone(watch):
    page = watch(
        random_replay(BUILT_IN["old-maid"], 4, options={"hand_size": 18}), width=390, height=664
    )
    shown = """(marks) => marks.map((mark) => {
      const box = mark.getBoundingClientRect(), y = box.top + box.height / 2;
      const card = mark.closest(".card");
      const isOnTop = (x) => document.elementFromPoint(x, y)?.closest(".card") === card;
      return box.width >= 7 && isOnTop(box.left + 2) && isOnTop(box.right - 2);
    })"""
    assert page.eval_on_selector_all(".hand .shape", shown) == [True] * 73


def test_eight_seats_and_the_caption_stand_beside_a_picture_on_a_phone_on_its_side(watch):
    page = watch(random_replay(load_game(GAMES / "darts.py"), 8), "#step=8", width=667, height=375)
    assert all(page.evaluate(IS_IN_SIGHT, part) for part in ("#picture", "#far", "#caption"))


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
