"""Which gradings are secret. Everyone gets the same deals, so none may learn them beforehand."""

from referee.errors import InputError
from referee.store.database import Store
from referee.store.tournaments import GRADE, Tournament, list_tournaments

# The ids, for use after IN. A bot can put what it saw into its log, its faults and even its
# scores, so nothing of these matches is shown.
SECRET_GRADINGS = f"""(SELECT id FROM tournaments WHERE format = '{GRADE}' AND (
    finished_at IS NULL OR strftime('%Y-%m-%dT%H:%M:%SZ') <= max(
        coalesce(json_extract(config, '$.deadline'), ''),
        coalesce((SELECT max(due_at) FROM deadlines), '')
    )
))"""


def secret_gradings(store: Store) -> set[int]:
    return {row[0] for row in store.rows(f"SELECT * FROM {SECRET_GRADINGS}")}


def publishable(store: Store, only: Tournament | None) -> list[Tournament]:
    """That one, or all but the secret ones. If that leaves none of them, it says why."""
    asked, secret = [only] if only else list_tournaments(store), secret_gradings(store)
    if asked and all(one.id in secret for one in asked):
        raise InputError(
            f"the deals of {asked[0].name!r} are secret. Try again when it has finished, and the "
            "deadline and every extension are over."
        )
    return [one for one in asked if one.id not in secret]


def disclosed_gradings(store: Store) -> list[str]:
    """By name."""
    sql = f"SELECT name FROM tournaments WHERE format = ? AND id NOT IN {SECRET_GRADINGS}"
    return [row[0] for row in store.rows(sql, GRADE)]
