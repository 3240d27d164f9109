"""What the ladder keeps of each bot."""

import pytest

from referee.contest.server.records import LadderRecords
from referee.results.store import Store, rulings
from referee.results.store.matches import match_ids
from referee.results.store.tournaments import get_tournament
from tests.contest.server.serving import player
from tests.support import PATIENT, referee

TABLES = ("matches", "seats", "replays", "logs")


@pytest.mark.parametrize("game", [["--game=tic-a-long"], ["--game=gridsy", "--players=1"]])
def test_records_that_grow_match_by_match_equal_those_read_at_once(tmp_path, game):
    bot = player(tmp_path / "bot", "rest = 0", "print('hm', file=sys.stderr); assert matches % 4")
    words = ["--bot", bot, "--bot=greedy", "--deals=12", "--name=ladder", "--jobs=1", *PATIENT]
    referee("tournament", *game, *words, cwd=tmp_path)
    with Store(tmp_path / "referee.db") as store:
        ladder = get_tournament(store, "ladder")
        whole = LadderRecords(store, ladder, 0)
        whole.update(store, ())
        assert len(match_ids(store, ladder)) == 24  # they were there before it
        for table in TABLES:
            store.rows(f"CREATE TEMP TABLE old_{table} AS SELECT * FROM {table}")
        store.write("DELETE FROM matches")
        store.write("DELETE FROM sqlite_sequence WHERE name = 'matches'")

        growing = LadderRecords(store, ladder, 0)
        for batch in range(4):
            deals = "SELECT DISTINCT deal FROM old_matches ORDER BY number LIMIT 3 OFFSET ?1"
            for table in TABLES:
                # New ids, in the order of the deals, as a ladder stores them.
                key = "id" if table == "matches" else "match_id"
                store.rows(f"CREATE TEMP TABLE part AS SELECT * FROM old_{table} WHERE 0")
                own = f"{key} IN (SELECT id FROM old_matches WHERE deal IN ({deals}))"
                store.write(f"INSERT INTO part SELECT * FROM old_{table} WHERE {own}", 3 * batch)
                store.write(f"UPDATE part SET {key} = {key} + ?", 100 * batch)
                store.write(f"INSERT INTO {table} SELECT * FROM part")
                store.rows("DROP TABLE part")
            growing.update(store, {0, 1})

        at_once = LadderRecords(store, ladder, 10**9)
        at_once.update(store, ())
        assert growing.by_entrant == at_once.by_entrant
        records = growing.by_entrant.values()
        losses = [loss.match for record in records for loss in record.losses]
        faults = [fault.match for record in records for fault in record.faults]
        assert losses and faults and set(match_ids(store, ladder)) == {*losses, *faults}

        rulings.add_ruling(store, rulings.Subject(match_id=losses[0]), "unfair")
        growing.update(store, {0, 1})
        assert losses[0] not in [s.match for one in growing.by_entrant.values() for s in one.losses]
