"""The calibration benchmark, with few runs."""

import importlib.util
import re

import pytest

from benchmarks import calibration
from tests.manual import Page
from tests.support import require

RUNS = 40


@pytest.mark.slow
@pytest.mark.parametrize("game", calibration.GAMES, ids=lambda game: game.name)
def test_verdicts_and_intervals_are_wrong_about_as_seldom_as_promised(game):
    if "openspiel" in game.keys["game"]:
        require(importlib.util.find_spec("pyspiel"), "open_spiel")
    rows = list(calibration.rows(game if game.luck else game._replace(deals=100)))
    runs = [calibration.run(rows[n % len(rows)], f"{game.name} {n}") for n in range(RUNS)]
    wrong, held, undecided, _ = calibration.figures(runs)
    assert wrong <= 0.15 and held >= 0.85  # 5%, and three standard errors
    assert not undecided
    if game.luck:  # each kind of deal is there once, so the sum is the theory's
        assert rows[0].truth == pytest.approx(-2 / 9 if "always" in game.name else 0)


def test_the_manuals_table_has_every_game_and_meets_the_targets():
    page = Page("../benchmarks/README.md", "### Calibration", "### What mirroring saves")
    rows = re.findall(r"^\| (.+?) \|.+?\| ([\d.]+)% \| ([\d.]+)% \|", page.text, re.M)
    assert {row[0] for row in rows} == {game.name for game in calibration.GAMES}
    assert max(float(row[1]) for row in rows) <= 100 * calibration.MOST_WRONG
    assert min(float(row[2]) for row in rows) >= 100 * calibration.LEAST_HELD
