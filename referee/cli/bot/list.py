"""`referee bot list`."""

import typer

from referee.cli.options import DEFAULT_DB, Json, LocalDb
from referee.cli.output import command_line, print_json, print_table, say

app = typer.Typer()


@app.command("list")
def list_bots(db: LocalDb = DEFAULT_DB, as_json: Json = False) -> None:
    """List the stored bots, a line for each version.

    Example: referee bot list
    """
    from referee.results.store import Store, bots
    from referee.results.store.bots import notes_by_version
    from referee.results.store.overview import matches_by_version

    with Store(db) as store, store.snapshot():
        stored = bots.list_bots(store)
        played, notes = matches_by_version(store), notes_by_version(store)
    rows = [
        {
            "name": bot.name,
            "version": bot.version,
            "matches": played.get(bot.id, 0),
            "added_at": bot.added_at,
            "digest": bot.digest,
            "owner": bot.owner,
            "latest": bool(bot.is_latest),
            "retired": bool(bot.retired),
            "note": notes.get(bot.id),
        }
        for bot in stored
    ]
    if as_json:
        print_json(rows)
    elif not rows:
        say(
            f"No bot is stored yet. Store one with: {command_line('bot', 'add', './my-bot', db=db)}"
        )
    else:
        header = ["bot", "version", "matches", "added", "digest", "status", *["note"] * bool(notes)]
        lines = []
        for bot in stored:
            status = ["latest"] * bot.is_latest + ["retired"] * bot.retired
            status += [f"from {bot.owner}"] if bot.owner else []
            cells = (bot.name, bot.version, played.get(bot.id, 0), bot.added_at, bot.digest[:12])
            lines.append((*cells, ", ".join(status), *[notes.get(bot.id, "")] * bool(notes)))
        print_table(header, lines, left={"bot", "added", "digest", "status", "note"})
