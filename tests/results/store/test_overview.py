"""How a series, and a guest who sat in one, are listed afterwards."""

import pytest

from referee.bots.house import house_snapshot
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, tournaments
from referee.tournament.entrants import find_candidates
from tests.support import referee, referee_json


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        yield store


def test_a_series_is_listed_as_one_and_keeps_its_format_in_json(store, tmp_path):
    stored = [("round-robin", 1), ("round-robin", 3), ("practice", 1), ("knockout", 1)]
    for number, (kind, series) in enumerate(stored):
        config = TournamentConfig(**{"kind" if kind == "practice" else "format": kind})
        one = tournaments.add_tournament(store, f"t{number}", config, "1")
        tournaments.update_tournament(store, one, planned_series=series)
    _, *lines = referee("tournaments", cwd=tmp_path).stdout.splitlines()
    assert [line.split()[2] for line in lines] == ["series", "round-robin", "series", "knockout"]
    listed = referee_json("tournaments", cwd=tmp_path)
    assert [(one["format"], one["planned_series"]) for one in listed] == stored
    assert [one["is_series"] for one in listed] == [True, False, True, False]


@pytest.mark.parametrize("guest", ["human", "attach:ada"])
def test_a_guest_is_neither_offered_nor_taken_as_a_bot(store, guest):
    bots.add_bot(store, guest, house_snapshot("random").digest)
    bots.set_retired(store, guest, True)
    with pytest.raises(InputError, match="unknown bot") as unknown:
        find_candidates(store, [f"{guest[:-1]}z"])
    assert guest not in str(unknown.value)
    with pytest.raises(InputError, match=f"referee series {guest} OPPONENT"):
        find_candidates(store, [f"{guest}@1"])
    with pytest.raises(InputError, match="stands for a guest"):
        bots.set_retired(store, guest, False)
    assert bots.get_bot(store, guest).is_guest  # as `bot logs` asks
