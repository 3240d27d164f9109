import pytest

from referee.arena import think_time


@pytest.fixture(autouse=True)
def no_host_pauses(tmp_path, monkeypatch):
    """On a virtual machine a real pause would excuse an answer that a test means to be late."""
    monkeypatch.setattr(think_time, "STAT", tmp_path / "no-stat")
    think_time._reading_of.cache_clear()
