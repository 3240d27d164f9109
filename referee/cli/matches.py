"""`referee matches` and `reproduce`."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from referee.api.results import find_matches
from referee.cli.options import Db, Json, OneTournament, Sandboxed, game_option, with_server
from referee.cli.output import command_line, note, print_json, print_json_list, print_table, say
from referee.contest.server import Server
from referee.errors import RefereeError
from referee.files import DEFAULT_DB
from referee.results.store import Store
from referee.results.store.game_errors import GameErrorSummary
from referee.results.store.matches import MatchSummary
from referee.text import printable
from referee.tournament import launch as again

app = typer.Typer()


@app.command()
@with_server
def matches(
    tournament: OneTournament = None,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this bot's matches.")
    ] = None,
    game: Annotated[str | None, game_option("Only this game, as NAME or NAME@VERSION.")] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Show only the faults, with their details.")
    ] = False,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="List the matches in which the game itself failed.")
    ] = False,
    server: Server | None = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """List matches in the order of their schedule. `referee replay ID` shows one.

    Example: referee matches --tournament friday --bot my-bot --faults
    """
    with closing(find_matches(tournament, bot, game, faults, set_aside, server, db)) as found:
        if as_json:
            print_json_list(found)
        elif set_aside:
            _print_game_errors(found, db)
        else:
            (_print_faults if faults else _print_matches)(found)


def _print_matches(found: Iterable[MatchSummary]) -> None:
    rows = map(_row, found)
    if (first := next(rows, None)) is None:
        say("No matches.")
        return
    header = ["id", "tournament", "series", "game", "reason", "places (scores)"]
    print_table(header, chain([first], rows), left=set(header) - {"id", "series"})


def _print_faults(found: Iterable[MatchSummary]) -> None:
    match = None
    for match in found:
        for fault in match.faults:
            say(f"Match {match.id} of {match.tournament}: {match.bots[fault.seat]} ({fault.kind})")
            say("  " + fault.detail.replace("\n", "\n  "))
    if match is None:
        say("No faults.")


def _print_game_errors(errors: Iterable[GameErrorSummary], db: Path) -> None:
    error = None
    for error in errors:
        fate = "set aside" if error.set_aside else "stopped the run"
        say(f"{error.tournament}, series {error.series}: {' v '.join(error.bots)} ({fate})")
        for label, move in zip(error.bots, error.moves, strict=True):
            if move is not None:
                say(f"  on {label}'s move {move[:80]!r}")
        place = f"{error.place}: " if error.place else ""
        say(f"  {place}{error.message}".replace("\n", "\n  "))
        say(f"  {command_line('reproduce', error.id, db=db)}")
    if error is None:
        say("No match was set aside.")


def _row(match: MatchSummary) -> list[object]:
    seats = sorted(zip(match.ranks, match.bots, match.scores, strict=True))
    places = "  ".join(f"{rank}. {bot} ({round(score, 6)})" for rank, bot, score in seats)
    faults = "".join(f"  [{match.bots[f.seat]}: {f.kind}]" for f in match.faults)
    faults += "" if match.counts else "  [not counted]"
    return [match.id, match.tournament, match.series, match.game, match.reason, places + faults]


@app.command()
def reproduce(
    error: Annotated[
        int, typer.Argument(metavar="ID", help="A failure's id, from `matches --set-aside`.")
    ],
    sandbox: Sandboxed = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Make a game fail again as it did in a match, and show its error.

    The stored version of the game gets the same deal, and the moves that the bots made. The exit
    status is 1 if it fails again.

    Example: referee reproduce 3
    """
    with Store(db) as store:
        failure = again.reproduce(store, error, sandbox, note)
    if as_json:
        print_json({"id": error, "problem": failure and failure.problem})
    if failure:
        raise RefereeError(printable(f"{failure}\n{failure.problem.trace}".rstrip()))
    if not as_json:
        say("The game did not fail this time, so it depends on more than its seed and the moves.")
