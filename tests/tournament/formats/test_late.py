from collections import Counter

import pytest

from referee.results.ratings import Rating
from referee.seeds import Seed
from referee.tournament.formats import FormatSetup
from referee.tournament.schedule import FORMATS


@pytest.mark.parametrize(("size", "players"), [(5, 2), (5, 3), (20, 4), (30, 8)])
@pytest.mark.parametrize("late", [1, 2])
def test_late_entrants_play_about_as_often_and_after_all_the_others(size, players, late):
    def tables(late):
        setup = FormatSetup(
            ratings=(Rating(),) * size,
            players=players,
            seed=Seed(b"seed"),
            draw_probability=0.1,
            late=late,
        )
        schedule = FORMATS["round-robin"](setup)
        assert schedule.planned_series() == len(schedule.next_wave())
        return [pairing.entrants for pairing in schedule.next_wave()]

    before, after = tables(late - 1), tables(late)
    assert after[: len(before)] == before
    assert all(len(set(table)) == players for table in after)
    series = Counter(entrant for table in after for entrant in table)
    assert len(series) == size + late
    assert max(series.values()) - min(series.values()) <= late
