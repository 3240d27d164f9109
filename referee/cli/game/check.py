"""`referee game check`."""

from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json, game_names
from referee.cli.output import command_line, note, print_json, sandbox_flag, say
from referee.results.config import KEYS
from referee.text import counted, shortened

if TYPE_CHECKING:
    from referee.arena.checks.game.check import GameCheck
    from referee.arena.checks.game.random_match import Happening

app = typer.Typer()

_FLAGS = ("options", "sandbox", "sandbox_paths", "memory_mb", "wheelhouse")


@app.command()
@with_flags(without=tuple(key for key in KEYS if key not in _FLAGS))
def check(
    *,
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME", help="A Python file, a folder or a name.", autocompletion=game_names
        ),
    ],
    players: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Only this many seats. [default: each number]"),
    ] = None,
    matches: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Play this many. [default: 50, or fewer if long]"),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Play the match of this seed, and show its moves."),
    ] = None,
    flags: Flags,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play random matches of a game, to find its mistakes before bots do.

    A game must repeat from its seed, come to an end, give every mover a move, and change nothing
    when it is only asked or when it refuses a move. A finding gives exit status 1. Nothing is
    stored.

    Example: referee game check ./my-game
    """
    import msgspec

    from referee.arena.checks.game.check import check_game
    from referee.bots.game_files import game_origin
    from referee.cli.authoring.versions import game_launch_options
    from referee.results.store import Store
    from referee.tournament.game_choice import choose_game
    from referee.tournament.read_config import flags_config

    config = flags_config(flags)
    with Store(db) as store:
        rules = choose_game(store, game, config=config)
    launching = game_launch_options(db, config, [game_origin(rules.declaration)])
    shows_moves = seed and not matches and not as_json
    found = check_game(
        rules,
        launching,
        options=flags.get("options"),
        players=players,
        matches=matches or (1 if seed else None),
        first_seed=seed or 1,
        watch=_show if shows_moves else None,
    )
    again = None
    if finding := found.finding:
        words = ["game", "check", game, "--seed", finding.seed, "--players", finding.players]
        for key, value in flags.get("options", {}).items():
            words += ["--option", f"{key}={value}"]
        again = command_line(*words, *sandbox_flag(config.sandbox), db=db)
    if as_json:
        print_json({**msgspec.structs.asdict(found), "passed": not finding, "again": again})
    else:
        _report(found, again)
    if finding:
        raise typer.Exit(1)


def _report(found: "GameCheck", again: str | None) -> None:
    if finding := found.finding:
        seats = counted(finding.players, "seat")
        say(f"{found.game} failed the check, in the match of seed {finding.seed} with {seats}.\n")
        if finding.trace:
            say(finding.trace.rstrip())
        say(indent(f"{finding.place}:\n{finding.message}".removeprefix(":\n"), "  "))
        say(f"\nTo play that match again: {again}")
        return
    seats = ", ".join(map(str, found.players))
    say(
        f"{found.game} passed the check: {counted(found.matches, 'match', 'matches')} with "
        f"{seats} {'seat' if seats == '1' else 'seats'}, {counted(found.moves, 'move')} in all."
    )
    for text in found.notes:
        note(f"Note: {text}")


def _show(entry: "Happening | str") -> None:
    from referee.match.record import Fault, Result, Step
    from referee.match.tick_update import TickUpdate

    if isinstance(entry, str):
        print(entry, end="")  # what the game printed, made printable already
    elif isinstance(entry, Step):
        outcome = "" if entry.outcome == "ok" else f" ({entry.outcome})"
        say(f"seat {entry.seat}: {entry.action}{outcome}")
    elif isinstance(entry, Fault):
        say(f"seat {entry.seat} has a fault: {entry.detail}")
    elif isinstance(entry, TickUpdate):
        for turn in entry.turns:
            say(f"  seat {turn.seat} sees {shortened(bytes(turn.state).decode())}")
    elif isinstance(entry, Result):
        say(f"The end ({entry.reason}), with the scores {list(entry.scores)}.\n")
