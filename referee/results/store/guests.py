"""People and attached bots among a series' entrants."""

from referee.results.store.database import Store
from referee.results.store.tournaments import Tournament, list_entrants

HUMAN = "human"
ATTACH = "attach:"


def is_guest(reference: str) -> bool:
    return reference.lower() == HUMAN or reference.lower().startswith(ATTACH)


def mark_guest(store: Store, tournament: Tournament, number: int, label: str) -> None:
    """Retire its stand-in version, which cannot play, and use the label unless another has it."""
    entrants = list_entrants(store, tournament)
    with store.transaction():
        store.rows("UPDATE bots SET retired = 1 WHERE name = ?", entrants[number].name)
        if all(other.label != label for other in entrants):
            sql = "UPDATE entrants SET label = ? WHERE tournament_id = ? AND number = ?"
            store.rows(sql, label, tournament.id, number)
