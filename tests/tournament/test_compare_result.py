import pytest

from referee.tournament.compare_result import Comparison


def sentence(verdict, bounds, interval):
    return Comparison(
        **dict.fromkeys(Comparison.__struct_fields__)
        | {"new": "b", "old": "a", "verdict": verdict, "matches": 1200}
        | dict(zip(("elo0", "elo1"), bounds, strict=True))
        | dict(zip(("elo_low", "elo", "elo_high"), interval, strict=True))
    ).sentence()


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
        ("stronger", (10, 30), (15, 30, 45), "b is stronger than a by more than 10 Elo"),
        ("stronger", (-10, 0), (-5, 0, 5), "b is not weaker than a by 10 Elo or more"),
    ],
)
def test_the_sentence_claims_no_more_than_was_tested(verdict, bounds, interval, finding):
    assert sentence(verdict, bounds, interval).startswith(f"{finding}:")
