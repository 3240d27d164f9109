"""What a bot's process may have played before a stored match."""

from itertools import takewhile

from referee.store.database import Store


def earlier_matches(store: Store, match_id: int, seat: int) -> list[tuple[int, int]]:
    """Match ids with the entrant's seat in each, oldest first.

    A process takes the same place in each deal's matches, and ends with a fault. Which worker
    played a match is not stored, so with several jobs the process had only some of these.
    """
    rows = store.rows(
        """WITH placed AS (
            SELECT id, row_number() OVER (PARTITION BY series, deal ORDER BY number) AS place
            FROM matches WHERE tournament_id = (SELECT tournament_id FROM matches WHERE id = ?1))
        SELECT id, seat, fault FROM placed JOIN seats ON match_id = id
        WHERE id < ?1 AND place = (SELECT place FROM placed WHERE id = ?1)
            AND entrant = (SELECT entrant FROM seats WHERE match_id = ?1 AND seat = ?2)
        ORDER BY id DESC""",
        *(match_id, seat),
    )
    return [(row["id"], row["seat"]) for row in takewhile(lambda row: not row["fault"], rows)][::-1]
