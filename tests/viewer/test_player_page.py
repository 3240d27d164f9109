"""The HTML player, in Chromium."""

import pytest

from referee.match.verify import Landed, Replay
from referee.text import printable
from referee.viewer.frames import play_back_for_all
from referee.viewer.html import player_page
from tests.support import REPLAYS
from tests.viewer.arranged import HOSTILE, lines_of, with_hostile_text

pytestmark = pytest.mark.slow

RACE = REPLAYS / "times-a-ticking-race-caught.jsonl"
OF_EVERY_KIND = [
    "times-a-ticking-bluffs",
    "gridsy-four-5",
    "gridsy-solo-3",
    "tic-a-long-add-ons",
    "go-ticking-deck-out",
]
# Read from what is drawn on each card, so that a card with the wrong face is caught too.
READ_TABLE = """() => {
  const shapes = ["circle", "crescent", "triangle", "square", "star"];
  const colours = ["violet", "cyan", "yellow", "orange", "red"];
  const face = (card) => card.matches(".down") ? 0 :
    100 * card.querySelector(".number").textContent
    + 10 * (shapes.indexOf(card.querySelector("use").href.baseVal.slice(1)) + 1)
    + colours.indexOf(card.querySelector(".word").textContent) + 1;
  const cards = (zone) => [...zone.querySelectorAll("[data-card]")].map(face);
  const hands = [...document.querySelectorAll(".hand")].map((hand) => cards(hand).sort());
  return [hands, cards(document.querySelector("#centre"))];
}"""
READ_EVERY_STEP = f"""(steps) => Array.from({{length: steps}}, () => {{
  const table = ({READ_TABLE})();
  document.querySelector("#next").click();
  return table;
}})"""


@pytest.fixture
def watch(visit, tmp_path):
    def open_replay(replay, address="", logs=None, **options):
        page = player_page(play_back_for_all(replay.read_text(), replay.name, logs), replay.name)
        (tmp_path / "match.html").write_text(page, encoding="utf-8")
        return visit(tmp_path / "match.html", address, **options)

    return open_replay


def tables_of(path):
    """Straight from the rules, at the deal and after each step."""
    replay = Replay(path.read_text(), "")
    game = replay.table.game

    def table():
        return [[sorted(hand) for hand in game.hands], list(game.centre())]

    return [table(), *(table() for moment in replay.play() if isinstance(moment, Landed))]


def step_of(page):
    return int(page.inner_text("#position").split()[0])


@pytest.mark.parametrize("name", OF_EVERY_KIND)
def test_every_step_shows_the_cards_of_the_replay_within_the_width_of_a_phone(watch, name):
    replay = REPLAYS / f"{name}.jsonl"
    page, tables = watch(replay, width=360, height=740), tables_of(replay)
    assert page.evaluate(READ_EVERY_STEP, len(tables)) == tables
    assert page.is_visible("#verdict")
    page.keyboard.press("Home")
    assert page.evaluate(READ_TABLE) == tables[0]
    edges = "[...document.querySelectorAll('.card')].map((c) => c.getBoundingClientRect().right)"
    assert page.evaluate(f"Math.max(document.documentElement.scrollWidth, ...{edges})") <= 360


def test_a_seats_view_turns_the_other_hands_over_and_keeps_the_place(watch):
    replay = REPLAYS / "tic-a-long-two.jsonl"
    page = watch(replay, "#step=5")
    page.select_option("#view", index=2)
    (first, second), centre = tables_of(replay)[5]
    assert page.evaluate(READ_TABLE) == [[[0] * len(first), second], centre]
    assert page.get_attribute("#position", "href") == "#step=5&seat=1"


def test_the_keys_the_scrubber_and_the_address_move_through_the_match(watch):
    page = watch(RACE, "#step=20&seat=2")
    assert (step_of(page), page.input_value("#view")) == (20, "As seat 2: bot2")
    for key, step in (
        ("ArrowRight", 21),
        ("PageUp", 11),
        ("End", 133),
        ("ArrowLeft", 132),
        ("Home", 0),
    ):
        page.keyboard.press(key)
        assert step_of(page) == step
    page.locator("#scrub").fill("77")
    page.wait_for_url("**#step=77&seat=2")
    page.click("#moves li:nth-child(80) a")
    page.wait_for_selector("#position:text-is('79 / 133')")


def test_play_runs_to_the_end_at_the_chosen_speed(watch):
    page = watch(REPLAYS / "gridsy-two-4.jsonl")
    for key in "++++ ":
        page.keyboard.press(key)
    page.wait_for_selector("#verdict")
    assert (step_of(page), page.input_value("#speed")) == (15, "16")
    assert page.get_attribute("#play", "aria-pressed") == "false"


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_a_played_card_flies_to_the_centre_unless_motion_is_unwelcome(watch, motion, moves):
    page = watch(REPLAYS / "tic-a-long-two.jsonl", reduced_motion=motion)
    flying = """() => {
      document.querySelector("#next").click();
      return document.querySelector("#centre [data-card]").getAnimations().length > 0;
    }"""
    assert page.evaluate(flying) is moves


def test_the_traits_of_a_tic_are_marked_on_both_cards(watch):
    page = watch(REPLAYS / "tic-a-long-crash.jsonl", "#step=6")
    marked = page.eval_on_selector_all("#pair .shared", "(all) => all.map((g) => g.classList[0])")
    assert marked == ["number", "shape"] * 2
    assert "Tic: 2 + star" in page.inner_text("#caption")


def test_a_wrong_call_shows_its_grid_with_the_nics(watch):
    replay = REPLAYS / "gridsy-solo-3.jsonl"
    page = watch(replay, "#step=4")
    cards = page.eval_on_selector_all(".square .card", "(all) => all.map((c) => +c.dataset.card)")
    assert cards == lines_of(replay, "step")[3]["action"]["call"]["grid"]
    assert (page.locator(".edge").count(), page.locator(".edge.nic").count()) == (12, 7)


def test_a_race_has_a_lane_a_seat_and_a_chart(watch):
    page = watch(RACE)
    assert page.locator(".lane").count() == page.locator("#chart .score").count() == 3
    slow = sum(step["outcome"] == "too_slow" for step in lines_of(RACE, "step"))
    marks = page.eval_on_selector_all("#lanes .mark-slow", "(all) => all.map((p) => p.outerHTML)")
    assert "".join(marks).count("z") == slow
    assert (
        page.locator("#lanes .mark-frozen").count()
        and page.locator("#lanes .mark-thinking").count()
    )
    lanes = page.locator("#lanes").bounding_box()
    page.mouse.click(lanes["x"] + lanes["width"] - 2, lanes["y"] + 5)
    assert step_of(page) == 133


def test_beside_a_step_are_its_choices_and_think_time_but_not_for_another_seat(watch):
    page = watch(RACE, "#step=21")
    assert "29.9 ms" in page.inner_text("#details")
    assert (page.locator(".legal li").count(), page.locator(".chosen").count()) == (17, 1)
    page.keyboard.press("v")
    assert " ms" not in page.inner_text("#details") and page.locator(".legal").count() == 0


def test_names_logs_and_faults_stay_text(watch, tmp_path):
    page = watch(with_hostile_text(tmp_path), "#step=99", logs={0: {99: HOSTILE}})
    shown = [page.text_content(part) for part in (".seat h2", "#details .fault", "#details .log")]
    assert shown == [printable(HOSTILE)] * 3
    assert page.locator("img").count() == 0


def test_the_theme_follows_the_system_until_the_reader_chooses(watch):
    page = watch(RACE, color_scheme="dark")

    def lightness():
        return int(
            page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]
        )

    assert lightness() < 50
    page.click("#theme")
    assert lightness() > 200
