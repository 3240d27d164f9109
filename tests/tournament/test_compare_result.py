import pytest

from referee.tournament.comparison import Comparison

STOPPED = "though the test stopped short of its verdict"


def comparison(verdict, bounds, interval):
    return Comparison(
        **dict.fromkeys(Comparison.__struct_fields__)
        | {"new": "b", "old": "a", "verdict": verdict, "matches": 1200, "scoring": "places"}
        | {"wins": 66, "draws": 3, "losses": 31, "llr": 2.957, "set_aside": {"all": 0}}
        | dict(zip(("elo0", "elo1"), bounds, strict=True))
        | dict(zip(("elo_low", "elo", "elo_high"), interval, strict=True))
    )


def sentence(*figures):
    return comparison(*figures).sentence()


def test_the_sentence_names_the_difference_its_interval_and_the_gain_tested_for():
    assert sentence("stronger", (0, 20), (-0.2, 24.6, 49.9)) == (
        "b is stronger than a: it measured +25 Elo (95% interval +0 to +50) over 1,200 matches, "
        "and the smallest gain tested for was 20 Elo."
    )


@pytest.mark.parametrize(
    ("verdict", "bounds", "interval", "finding"),
    [
        ("undecided", (0, 20), (-9, 9, 27), "It is undecided whether b is stronger than a"),
        ("not stronger", (0, 20), (-9, 2, 13), "b is not stronger than a by 20 Elo or more"),
        ("not stronger", (0, 20), (-90, -50, -10), "b is not stronger than a, but weaker"),
        ("undecided", (0, 20), (-535, -370, -275), f"b is weaker than a, {STOPPED}"),
        ("undecided", (0, 20), (90, 200, 380), f"b is stronger than a, {STOPPED}"),
        ("not stronger", (0, 20), (1, 8, 15), "b is stronger than a, but by less than 20 Elo"),
        (
            "not stronger",
            (0, 20),
            (-60, -15, 30),
            "b is probably not stronger than a by 20 Elo or more",
        ),
        ("stronger", (0, 20), (-6, 30, 66), "b is probably stronger than a"),
        ("stronger", (10, 30), (15, 30, 45), "b is stronger than a by more than 10 Elo"),
        ("stronger", (-10, 0), (-5, 0, 5), "b is not weaker than a by 10 Elo or more"),
    ],
)
def test_the_sentence_claims_no_more_than_was_tested(verdict, bounds, interval, finding):
    assert sentence(verdict, bounds, interval).startswith(f"{finding}:")


@pytest.mark.parametrize(
    ("interval", "is_open"),
    [((-535, -370, -275), False), ((90, 200, 380), False), ((5, 30, 55), True)],
)
def test_playing_on_is_advised_only_while_the_interval_leaves_the_answer_open(interval, is_open):
    assert comparison("undecided", (0, 20), interval).is_open() == is_open


def test_the_headline_has_the_elo_the_record_and_the_evidence():
    headline = comparison("stronger", (0, 20), (58.2, 126.8, 204.6)).headline()
    assert headline == "+127 Elo (+58 to +205)  66–3–31  LLR 2.96"
