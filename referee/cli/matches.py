"""`referee matches` and `reproduce`."""

from collections.abc import Iterable
from contextlib import closing
from typing import Annotated

import typer

from referee.api.results import find_matches
from referee.cli.command import Invocation, command
from referee.cli.options import OneTournament, Sandboxed, game_option
from referee.cli.output import note, print_json, print_json_list, print_table, say
from referee.contest.server import Server
from referee.errors import RefereeError
from referee.results.store import Store
from referee.results.store.game_errors import GameErrorSummary
from referee.results.store.matches import MatchSummary
from referee.text import printable
from referee.tournament import launch


@command("matches")
def matches(
    cli: Invocation,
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
) -> None:
    """Example: referee matches --tournament friday --bot my-bot --faults"""
    with closing(find_matches(tournament, bot, game, faults, set_aside, server, cli.db)) as found:
        if cli.as_json:
            print_json_list(found)
        elif set_aside:
            _print_game_errors(cli, found)
        elif faults:
            _print_faults(found)
        elif rows := list(map(_row, found)):
            header = ["id", "tournament", "series", "game", "reason", "places (scores)"]
            print_table(header, rows, right=["id", "series"])
        else:
            say("No matches.")


def _print_faults(found: Iterable[MatchSummary]) -> None:
    match = None
    for match in found:
        for fault in match.faults:
            say(f"Match {match.id} of {match.tournament}: {match.bots[fault.seat]} ({fault.kind})")
            say("  " + fault.detail.replace("\n", "\n  "))
    if match is None:
        say("No faults.")


def _print_game_errors(cli: Invocation, errors: Iterable[GameErrorSummary]) -> None:
    error = None
    for error in errors:
        fate = "set aside" if error.set_aside else "stopped the run"
        say(f"{error.tournament}, series {error.series}: {' v '.join(error.bots)} ({fate})")
        for label, move in zip(error.bots, error.moves, strict=True):
            if move is not None:
                say(f"  on {label}'s move {move[:80]!r}")
        place = f"{error.place}: " if error.place else ""
        say(f"  {place}{error.message}".replace("\n", "\n  "))
        say(f"  {cli.command_line('reproduce', error.id)}")
    if error is None:
        say("No match was set aside.")


def _row(match: MatchSummary) -> list[object]:
    seats = sorted(zip(match.ranks, match.bots, match.scores, strict=True))
    places = "  ".join(f"{rank}. {bot} ({round(score, 6)})" for rank, bot, score in seats)
    faults = "".join(f"  [{match.bots[f.seat]}: {f.kind}]" for f in match.faults)
    faults += "" if match.counts else "  [not counted]"
    return [match.id, match.tournament, match.series, match.game, match.reason, places + faults]


@command("reproduce")
def reproduce(
    cli: Invocation,
    error: Annotated[
        int, typer.Argument(metavar="ID", help="A failure's id, from `matches --set-aside`.")
    ],
    sandbox: Sandboxed = None,
) -> None:
    """The stored version of the game gets the same deal, and the moves that the bots made. The exit
    status is 1 if it fails again.

    Example: referee reproduce 3
    """
    with Store(cli.db) as store:
        failure = launch.reproduce(store, error, sandbox, note)
    if cli.as_json:
        print_json({"id": error, "problem": failure and failure.problem})
    if failure:
        raise RefereeError(printable(f"{failure}\n{failure.problem.trace}".rstrip()))
    if not cli.as_json:
        say("The game did not fail this time, so it depends on more than its seed and the moves.")
