import pytest

from referee.tournament.estimate import expected_starts


@pytest.mark.parametrize(
    ("format_", "bots", "players", "series", "starts"),
    [
        ("round-robin", 2, 2, 1, 4),
        ("swiss", 8, 2, 12, 32),  # both workers keep them all
        ("swiss", 1000, 2, 5000, 20_000),
        ("gauntlet", 101, 2, 100, 204),
        ("round-robin", 1000, 1, 1000, 1000),
        ("round-robin", 30, 2, 435, pytest.approx(149, rel=0.1)),  # as counted in a real run
    ],
)
def test_the_starts_of_two_workers(format_, bots, players, series, starts):
    assert expected_starts(format_, bots, players, series, jobs=2) == starts
