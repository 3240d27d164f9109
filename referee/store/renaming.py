"""Giving a stored bot another name or owner, with all that it has played.

Replays keep the name that they were stored with, and `replay_text` brings it up to date.
"""

import json
import re

from referee.store.database import Store


def rename_bot(store: Store, owner: str, old: str, new: str) -> None:
    """No bot may have the new name yet."""
    entries = store.rows(
        """SELECT tournament_id, number, label FROM entrants JOIN players ON players.id = player_id
        JOIN bots ON bots.id = bot_id WHERE owner = ? AND name = ?""",
        *(owner, old),
    ).fetchall()
    as_label = re.compile(rf"^{re.escape(old)}(?=$|[@,#])")
    in_sentence = re.compile(rf"(?<![\w-]){re.escape(old)}(?![\w-])")
    with store.transaction():
        for tournament, number, label in entries:
            sql = "UPDATE entrants SET label = ? WHERE tournament_id = ? AND number = ?"
            store.rows(sql, as_label.sub(new, label), tournament, number)
        for tournament in {entry[0] for entry in entries}:
            keys = json.loads(
                store.value("SELECT config FROM tournaments WHERE id = ?", tournament)
            )
            keys["bots"] = [as_label.sub(new, bot) for bot in keys["bots"]]
            if "finding" in keys:
                keys["finding"] = in_sentence.sub(new, keys["finding"])
            if "tune" in keys:
                keys["tune"]["bot"] = as_label.sub(new, keys["tune"]["bot"])
            sql = "UPDATE tournaments SET config = ? WHERE id = ?"
            store.rows(sql, json.dumps(keys), tournament)
        for table in ("bots", "submissions"):
            store.rows(f"UPDATE {table} SET name = ? WHERE owner = ? AND name = ?", new, owner, old)
        sql = "UPDATE rulings SET bot = ? WHERE bot = ? AND bot NOT IN (SELECT name FROM bots)"
        store.rows(sql, new, old)


def change_owner(store: Store, old: str, new: str) -> None:
    """Of one who was never on the roster. An extension of the new owner's stays."""
    with store.transaction():
        for table in ("bots", "submissions", "tokens", "rulings", "deadlines"):
            store.rows(f"UPDATE OR IGNORE {table} SET owner = ? WHERE owner = ?", new, old)
        for table in ("deadlines", "aliases"):
            store.rows(f"DELETE FROM {table} WHERE owner = ?", old)
