"""`referee matches`, `reproduce` and `export`."""

import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import (
    DEFAULT_DB,
    Db,
    Json,
    OneTournament,
    Sandboxed,
    WithLogs,
    WithSecrets,
)
from referee.cli.output import command_line, note, print_json, print_json_list, print_table, say
from referee.cli.reader import open_reader
from referee.cli.server_options import ServerAccess, with_server
from referee.errors import InputError, RefereeError
from referee.text import counted

if TYPE_CHECKING:
    from referee.results.store.game_errors import GameErrorSummary
    from referee.results.store.matches import MatchSummary

app = typer.Typer()

Filter = Callable[["MatchSummary | GameErrorSummary"], bool]


@app.command()
@with_server
def matches(
    tournament: OneTournament = None,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this bot's matches.")
    ] = None,
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="Only this game, as NAME or NAME@VERSION."),
    ] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Show only the faults, with their details.")
    ] = False,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="List the matches in which the game itself failed.")
    ] = False,
    server: ServerAccess | None = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """List matches in the order of their schedule. `referee replay ID` shows one.

    Example: referee matches --tournament friday --bot my-bot --faults
    """
    is_wanted = _of_game(db, game, is_remote=server is not None)
    if set_aside:
        if faults:
            raise InputError("--set-aside does not go with --faults. Leave one out.")
        if server:
            raise InputError(
                "a server does not list the matches that it set aside, since a game's errors can "
                "show its secrets. Ask the organiser, or add --db referee.db for your own."
            )
        _list_game_errors(db, tournament, bot, is_wanted, as_json)
        return
    with open_reader(db, server) as reader:
        found = filter(is_wanted, reader.matches(tournament, bot, faults))
        (print_json_list if as_json else _print_faults if faults else _print_matches)(found)


def _of_game(db: Path, game: str | None, is_remote: bool) -> Filter:
    if game is None:
        return lambda _: True
    if is_remote:
        if "@" in game:
            raise InputError("with --server, --game takes a plain name. Leave the version out.")
        return lambda match: match.game == game.lower()
    from referee.results.store import Store
    from referee.results.store.games import game_filter
    from referee.results.store.tournaments import list_tournaments

    with Store(db) as store:
        name, version = game_filter(store, game)
        games = {one.name: one.setting.rules for one in list_tournaments(store)}
    wanted = {
        tournament
        for tournament, rules in games.items()
        if rules.name == name and version in (None, rules.source and rules.source.version)
    }
    return lambda match: match.tournament in wanted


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


def _list_game_errors(
    db: Path, tournament: str | None, bot: str | None, is_wanted: Filter, as_json: bool
) -> None:
    from referee.results.store import Store
    from referee.results.store.game_errors import list_game_errors
    from referee.results.store.matches import require_known_bot
    from referee.results.store.tournaments import get_tournament

    with Store(db) as store, store.snapshot():
        only = None if tournament is None else get_tournament(store, tournament)
        require_known_bot(store, bot)
        errors = filter(is_wanted, list_game_errors(store, only, bot))
        if as_json:
            print_json_list(errors)
            return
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


def _row(match: "MatchSummary") -> list[object]:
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
    from referee.results.store import Store
    from referee.text import printable
    from referee.tournament import launch as again

    with Store(db) as store:
        failure = again.reproduce(store, error, sandbox, note)
    if as_json:
        print_json({"id": error, "problem": failure and failure.problem})
    if failure:
        raise RefereeError(printable(f"{failure}\n{failure.problem.trace}".rstrip()))
    if not as_json:
        say("The game did not fail this time, so it depends on more than its seed and the moves.")


@app.command()
def export(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="The folder to write to. It is made if it is missing."),
    ] = None,
    tournament: OneTournament = None,
    turns: Annotated[
        bool, typer.Option("--turns", help="Write training data: a line for each decision.")
    ] = False,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --turns, only this bot's decisions.")
    ] = None,
    logs: WithLogs = False,
    secrets: WithSecrets = False,
    sandbox: Sandboxed = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write each match as a replay file, DIR/ID.jsonl.

    For an outside referee it writes that referee's own logs as DIR/ID.log, and the numbers that it
    reported as DIR/numbers.csv. With --turns it writes DIR/turns.jsonl instead, or with no DIR,
    prints those lines. It leaves out what a report does.

    Example: referee export replays --tournament friday
    """
    from referee.cli import exporting
    from referee.files import written_whole
    from referee.results.store import Store
    from referee.results.store.disclosure import Disclosure
    from referee.results.store.matches import require_known_bot
    from referee.results.store.tournaments import get_tournament

    if bot is not None and not turns:
        raise InputError("--bot goes with --turns. Add that, or leave it out.")
    if folder is None and (as_json or not turns):
        raise InputError("name a folder to write to, as in: referee export DIR")
    with Store(db) as store, store.snapshot():
        only = None if tournament is None else get_tournament(store, tournament)
        require_known_bot(store, bot)
        chosen = exporting.Export(store, only, Disclosure(store, logs=logs, secrets=secrets))
        if folder is None:
            chosen.write_turns(bot, sys.stdout.buffer, {"sandbox": sandbox})
            return
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot make it: {error.strerror}. Name a folder."
            ) from None
        if turns:
            path = folder / exporting.TURNS_FILE
            with written_whole(path) as partial, partial.open("wb") as out:
                written = chosen.write_turns(bot, out, {"sandbox": sandbox})
            summary = f"{counted(written, 'turn')} to {path}"
        else:
            written = chosen.write_replays(folder)
            has_numbers = chosen.write_numbers(folder)
            numbers = f" and {exporting.NUMBERS_FILE}" if has_numbers else ""
            summary = f"{counted(written, 'replay')}{numbers} to {folder}"
    if as_json:
        print_json({"folder": str(folder), "turns" if turns else "matches": written})
    else:
        say(f"Wrote {summary}.")
