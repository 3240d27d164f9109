"""The HTML player, in a real browser."""

import json

import pytest

from referee.match.record import LogChunk
from referee.match.replay_file import write_replay
from referee.text import printable
from tests.match.playing import new_match, play_randomly
from tests.results.viewer.arranged import HOSTILE, lines_of, with_hostile_text
from tests.results.viewer.in_page import IS_IN_SIGHT, READ_EVERY_STEP, READ_TABLE, tables_of
from tests.support import REPLAYS

pytestmark = pytest.mark.slow

RACE = REPLAYS / "times-a-ticking-race-caught.jsonl"
OF_EVERY_KIND = [
    "times-a-ticking-bluffs",
    "gridsy-four-5",
    "gridsy-solo-3",
    "tic-a-long-add-ons",
    "go-ticking-deck-out",
]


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
    assert (page.locator(".cell .edge").count(), page.locator(".cell .nic").count()) == (12, 7)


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
    page = watch(with_hostile_text(tmp_path), "#step=99", logs={0: [LogChunk(99, HOSTILE)]})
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


@pytest.mark.parametrize(("width", "height"), [(390, 720), (844, 390), (667, 375)])
def test_at_eight_seats_a_phone_shows_every_mover_and_the_winner(watch, width, height):
    record = play_randomly(new_match("tic-a-long", 8, {"hand_size": 6}), 1)
    page = watch(write_replay(record).decode(), width=width, height=height, reduced_motion="reduce")
    hidden = f"""(steps) => Array.from({{length: steps}}, (_, step) => step + 1).filter(() => {{
      document.querySelector("#next").click();
      return ![".seat.active", "#caption"].every({IS_IN_SIGHT});
    }})"""
    assert page.evaluate(hidden, min(len(record.steps), 40)) == []
    page.keyboard.press("End")
    assert page.evaluate(IS_IN_SIGHT, "#verdict.shown")


@pytest.mark.parametrize("name", ["times-a-ticking-five", "gridsy-four-5"])
@pytest.mark.parametrize(("width", "height"), [(390, 664), (320, 568), (844, 390)])
def test_a_phone_shows_the_result_and_the_key_above_the_controls(watch, name, width, height):
    page = watch(REPLAYS / f"{name}.jsonl", "#step=999", width=width, height=height)
    for part in ["#verdict", *[".marks"] * name.startswith("gridsy")]:
        assert page.is_visible(part) and page.evaluate(IS_IN_SIGHT, part), part


def test_a_click_on_a_mark_opens_that_seats_step(watch):
    steps = lines_of(RACE, "step")
    number, step = next(
        (n, one) for n, one in enumerate(steps, 1) if n > 20 and steps[n]["tick"] == one["tick"]
    )
    page = watch(RACE)
    share = step["tick"] / steps[-1]["tick"]
    place = f"""(rule) => {{
      const point = rule.getPointAtLength({share} * rule.getTotalLength());
      const {{ x, y }} = point.matrixTransform(rule.getScreenCTM());
      return [x, y];
    }}"""
    page.mouse.click(*page.locator(".lane .rule").nth(step["seat"]).evaluate(place))
    assert step_of(page) == number


def test_a_swipe_over_the_chart_scrolls_and_only_a_tap_moves_the_replay(watch):
    page = watch(RACE, "#step=5", width=390, height=720, has_touch=True)
    page.locator("#chart").scroll_into_view_if_needed()
    chart, scrolled = page.locator("#chart").bounding_box(), page.evaluate("scrollY")
    x, y = chart["x"] + chart["width"] * 0.8, chart["y"] + 10
    fingers = page.context.new_cdp_session(page)

    def touch(kind, *points):
        touches = [{"x": x, "y": y} for x, y in points]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    page.touchscreen.tap(x, y)
    page.wait_for_selector("#position:not(:text-is('5 / 133'))")
    page.keyboard.press("Home")
    for across, down in ((-30, 0), (0, 30)):
        touch("touchStart", (x, y))
        for n in range(1, 5):
            touch("touchMove", (x + n * across, y + n * down))
        touch("touchEnd")
    page.wait_for_function(f"() => scrollY < {scrolled}")
    assert step_of(page) == 0


def test_the_address_keeps_up_with_fast_play(watch):
    page = watch(RACE, reduced_motion="reduce")
    page.evaluate("() => { window.seen = new Set(); setInterval(() => seen.add(location.hash)); }")
    for key in "+++ ":
        page.keyboard.press(key)
    page.wait_for_function("() => seen.size > 3")
    assert page.evaluate("[...seen][2]") != "#step=133"


def test_going_round_the_views_comes_back_to_a_step_that_no_other_seat_saw(watch):
    page = watch(REPLAYS / "tic-a-long-crash.jsonl", "#step=12")
    for step in (12, 11, 12):
        page.keyboard.press("v")
        assert step_of(page) == step


def test_an_address_with_no_such_seat_shows_no_cards(watch):
    page = watch(REPLAYS / "tic-a-long-two.jsonl", "#step=3&seat=9")
    assert page.is_visible("#no-view") and page.locator("[data-card]").count() == 0
    page.select_option("#view", index=1)
    assert page.is_visible(".card.down >> nth=0") and not page.is_visible("#no-view")


def test_the_result_leads_to_a_crash_whose_last_lines_are_in_sight(watch):
    detail = json.dumps("\n".join(["exit status 1", *["a frame"] * 60, "KeyError: 3"]))
    replay = (REPLAYS / "tic-a-long-crash.jsonl").read_text().replace('"exit status 1"', detail)
    page = watch(
        replay, "#step=12", logs={0: [LogChunk(99, "a line\n" * 60 + "last words")]}, height=720
    )
    page.click("#verdict a")
    page.wait_for_selector("#details:focus")
    ends_in_sight = """(tails) => tails.map((tail) =>
      tail.scrollTop + tail.clientHeight >= tail.scrollHeight - 1 &&
      tail.getBoundingClientRect().bottom <= tail.parentNode.getBoundingClientRect().bottom)"""
    assert page.eval_on_selector_all(".tail", ends_in_sight) == [True, True]
    page.keyboard.press("PageUp")
    assert step_of(page) == 12


def test_a_phone_shows_the_whole_heading_and_the_key_to_a_grids_marks(watch):
    page = watch(REPLAYS / "gridsy-solo-3.jsonl", width=320)
    cut = "(all) => all.filter((one) => one.scrollWidth > one.clientWidth).length"
    assert page.eval_on_selector_all(".masthead h1, .masthead p", cut) == 0
    assert page.locator(".marks .edge:visible").count() == 3
