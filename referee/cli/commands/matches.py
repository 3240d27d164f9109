"""`referee matches` and `referee export`."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json, OneTournament
from referee.cli.output import print_json, print_json_list, print_table, say
from referee.cli.records import Ca, Insecure, Server, Token, open_records
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.store.matches import MatchSummary

app = typer.Typer()


@app.command()
def matches(
    tournament: OneTournament = None,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this bot's matches.")
    ] = None,
    faults: Annotated[bool, typer.Option("--faults", help="Only faults, in full.")] = False,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    insecure: Insecure = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """List matches in the order of their schedule. `referee replay ID` shows one.

    Example: referee matches --tournament friday --bot my-bot --faults
    """
    with open_records(db, server, token, ca, insecure) as records:
        found = records.matches(tournament, bot, faults)
        (print_json_list if as_json else _print_faults if faults else _print_matches)(found)


def _print_matches(found: Iterable["MatchSummary"]) -> None:
    rows = map(_row, found)
    if (first := next(rows, None)) is None:
        say("No matches.")
        return
    header = ["id", "tournament", "series", "game", "reason", "places (scores)"]
    print_table(header, chain([first], rows), left=set(header) - {"id", "series"})


def _print_faults(found: Iterable["MatchSummary"]) -> None:
    match = None
    for match in found:
        for fault in match.faults:
            say(f"Match {match.id} of {match.tournament}: {match.bots[fault.seat]} ({fault.kind})")
            say("  " + fault.detail.replace("\n", "\n  "))
    if match is None:
        say("No faults.")


def _row(match: "MatchSummary") -> list[object]:
    seats = sorted(zip(match.ranks, match.bots, match.scores, strict=True))
    places = "  ".join(f"{rank}. {bot} ({score})" for rank, bot, score in seats)
    faults = "".join(f"  [{match.bots[f.seat]}: {f.kind}]" for f in match.faults)
    return [match.id, match.tournament, match.series, match.game, match.reason, places + faults]


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")],
    tournament: OneTournament = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write each match as a replay file, DIR/ID.jsonl.

    Example: referee export replays --tournament friday
    """
    from referee.store import Store
    from referee.store.matches import replay_texts
    from referee.store.tournaments import get_tournament

    written = 0
    with Store(db) as store, store.snapshot():
        only = None if tournament is None else get_tournament(store, tournament)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot make it: {error.strerror}. Name a folder."
            ) from None
        for match_id, text in replay_texts(store, only):
            (folder / f"{match_id}.jsonl").write_bytes(text.encode())
            written += 1
    if as_json:
        print_json({"folder": str(folder), "matches": written})
    else:
        say(f"Wrote {counted(written, 'replay')} to {folder}.")
