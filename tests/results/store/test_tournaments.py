import pytest
from msgspec.structs import replace

from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.tournaments import add_tournament, get_tournament, update_config


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        yield store


@pytest.mark.parametrize(
    ("kind", "format_", "column"), [("tournament", "swiss", "swiss"), ("grade", None, "grade")]
)
def test_the_column_format_holds_the_kind_or_else_the_format(store, kind, format_, column):
    stored = add_tournament(store, "t", TournamentConfig(kind=kind, format="swiss"), "0x1")
    assert (stored.kind, stored.format, stored.kind_or_format) == (kind, format_, column)
    assert store.value("SELECT format FROM tournaments") == column


def test_doing_without_the_sandbox_is_remembered_but_never_asked_for_again(store):
    update_config(store, add_tournament(store, "t", TournamentConfig(sandbox=False), "1"), deals=3)
    stored = get_tournament(store, "t")
    assert (stored.config.sandbox, stored.began_unconfined, stored.config.deals) == (None, True, 3)


def test_a_config_reads_with_a_key_that_is_gone_or_a_value_that_no_user_may_ask_for(store):
    stored = add_tournament(store, "t", TournamentConfig(kind="compare"), "0x1")
    update_config(store, stored, pairing_rules=1, max_matches=10**9)
    assert get_tournament(store, "t").config == replace(stored.config, max_matches=10**9)
