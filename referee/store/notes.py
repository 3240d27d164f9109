"""What an author says of a bot's version."""

from referee.errors import InputError
from referee.store.database import Store

LONGEST_NOTE = 1000


def checked_note(text: str) -> str:
    if len(text) > LONGEST_NOTE:
        raise InputError(f"a note has at most {LONGEST_NOTE:,} characters. Shorten it.")
    return text.strip().encode(errors="replace").decode()


def set_note(store: Store, bot_id: int, text: str) -> None:
    """An empty one removes it."""
    with store.transaction():
        store.rows("DELETE FROM bot_notes WHERE bot_id = ?", bot_id)
        if note := checked_note(text):
            store.insert("bot_notes", {"bot_id": bot_id, "note": note})


def notes_by_version(store: Store) -> dict[int, str]:
    return dict(store.rows("SELECT bot_id, note FROM bot_notes").fetchall())
