"""`referee bot logs`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, say
from referee.cli.reader import open_reader
from referee.cli.server_options import ServerAccess, with_server

if TYPE_CHECKING:
    from referee.results.store.overview import SeatLog

app = typer.Typer()


@app.command()
@with_server
def logs(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A stored bot, or NAME@VERSION for one version.")
    ],
    match: Annotated[int | None, typer.Option(metavar="ID", help="Only this match.")] = None,
    last: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=10_000, help="Show the latest N logs."),
    ] = 20,
    server: ServerAccess | None = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Show what a bot printed, and its faults, by match and turn.

    Example: referee bot logs my-bot --match 3
    """
    with open_reader(db, server) as reader:
        found = reader.logs(name, match, last)
    if as_json:
        print_json(found)
    elif not found:
        say(f"{name} has printed nothing in any stored match, and has had no fault.")
    else:
        _print_logs(found)
        if match is None and len(found) == last:
            note(f"These are its last {last}. For others, use --last N or --match ID.")


def _print_logs(seats: Sequence["SeatLog"]) -> None:
    # Every line of the bot's has a prefix, so that none can pass for one of ours.
    for seat in seats:
        who = f"{seat.bot}@{seat.version} in seat {seat.seat}"
        say(f"Match {seat.match}: {who} at {seat.game} ({seat.tournament})")
        lines = [
            (f"turn {chunk.turn}" if chunk.turn else "start", line)
            for chunk in seat.log
            for line in chunk.text.splitlines()
        ]
        lines += [
            (seat.fault, line) for line in (seat.fault_detail or "").splitlines() if seat.fault
        ]
        for label, line in lines:
            say(f"  {label:>9} | {line}")
        if not lines:
            say("  It printed nothing.")
