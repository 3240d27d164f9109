import pytest

from referee.arena.clock import host_pauses


@pytest.fixture(autouse=True)
def no_host_pauses(tmp_path, monkeypatch):
    """On a virtual machine a real pause would excuse an answer that a test means to be late."""
    monkeypatch.setattr(host_pauses, "STAT", tmp_path / "no-stat")
    host_pauses._reading_of.cache_clear()
