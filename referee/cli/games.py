"""`referee games`, `game new` and `game check`."""

from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

import msgspec
import typer
from msgspec.structs import replace

from referee.arena.checks.game import GameCheck, check_game
from referee.arena.checks.random_play import Happening
from referee.bots.game_files import game_origin
from referee.bots.house.snapshots import house_bots
from referee.bots.starters import GAME_STARTERS, find_game_starter, write_game_starter
from referee.cli.authoring.versions import game_launch_options
from referee.cli.command import Flags, Invocation, command
from referee.cli.options import Sandboxed, game_names
from referee.cli.output import note, path_to_type, print_json, sandbox_flag, say
from referee.errors import InputError
from referee.games.openspiel import openspiel_games
from referee.games.registry import TIC_GAMES
from referee.match.record import Fault, Result, Step
from referee.match.tick_update import TickUpdate
from referee.results.config import KEYS, TournamentConfig
from referee.results.store import Store
from referee.results.store.games import game_reference
from referee.rules import Option
from referee.rules.spec import Bounds, GameSource, GameSpec
from referee.text import counted, shortened
from referee.tournament.game_choice import choose_game, known_games
from referee.tournament.read_config import flags_config

_ORIGINS = {
    "python": "in Python",
    "program": "a program",
    "outside": "an outside referee",
    "plugin": "a plug-in",
    "openspiel": "from OpenSpiel",
}
_FLAGS = ("options", "sandbox", "sandbox_paths", "memory_mb", "wheelhouse")


@command("games")
def games(
    cli: Invocation,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="GAME", help="Show only this game, with its rules.", autocompletion=game_names
        ),
    ] = None,
    openspiel: Annotated[
        bool, typer.Option("--openspiel", help="List OpenSpiel's games instead.")
    ] = False,
    sandbox: Sandboxed = None,
) -> None:
    """It lists the built-in games, installed plug-ins and the games in the database. GAME is
    anything that --game takes.

    Example: referee games gridsy
    """
    if name is not None and openspiel:
        raise InputError("--openspiel lists them all. For one, run `referee games openspiel:NAME`.")
    with Store(cli.db) as store:
        if name is None:
            listed = _from_openspiel() if openspiel else known_games(store, note)
        else:
            config = TournamentConfig(sandbox=sandbox)
            listed = [choose_game(store, name, config=config).declaration]
    if cli.as_json and name is not None:
        print_json(_as_json(listed[0]) | {"rules": listed[0].rules_text})
    elif cli.as_json:
        print_json(list(map(_as_json, listed)))
    elif openspiel:
        say("\n".join(map(_heading, listed)))
    else:
        for game in listed:
            _print_game(game, in_full=name is not None)


def _from_openspiel() -> list[GameSpec]:
    source = GameSource("openspiel")
    return [replace(game.declaration(), source=source) for game in openspiel_games()]


def _as_json(game: GameSpec) -> dict[str, Any]:
    return {
        "name": game.name,
        "title": game.title,
        "summary": game.summary,
        "seats": list(game.seats),
        "simultaneous": game.simultaneous,
        "draw_probability": game.draw_probability,
        "options": [_option_as_json(option, game) for option in game.options],
        "kind": game.source.kind if game.source else "built-in",
        "version": (game.source and game.source.version) or None,
        "bots": house_bots(game),
    }


def _option_as_json(option: Option, game: GameSpec) -> dict[str, Any]:
    choices = option.choices
    bounds = {"min": choices.min, "max": choices.max} if isinstance(choices, Bounds) else {}
    if isinstance(option.default, bool):
        choices = (False, True)
    elif bounds and game.name not in TIC_GAMES:  # a range may be endless, but theirs are short
        choices = None
    return {
        "name": option.name,
        "default": option.default,
        "choices": None if choices is None else list(choices),
        **bounds,
        "meaning": option.meaning,
    }


def _heading(game: GameSpec) -> str:
    seats = f"{game.seats_text} {'seats' if game.max_seats > 1 else 'seat'}"
    pace = "simultaneous" if game.simultaneous else "in turns"
    return f"{game_reference(game)}: {game.title}, {seats}, {pace}"


def _print_game(game: GameSpec, in_full: bool) -> None:
    say(_heading(game) + (f" ({_ORIGINS[game.source.kind]})" if game.source else ""))
    if text := (in_full and game.rules_text) or game.summary:
        say(indent(text, "  ") + "\n" * in_full)
    say(f"  Rated with a draw probability of {game.draw_probability:g}.")
    if in_full or game.source:
        say(f"  House bots: {', '.join(house_bots(game)) or 'none'}.")
    for option in game.options:
        default = str(option.default).lower() if type(option.default) is bool else option.default
        say(f"  --option {option.name}={default}")
        meaning = f"{option.meaning} ({option.allowed})" if option.meaning else option.allowed
        say(f"      {meaning}")
    say()


@command("game new")
def new(
    cli: Invocation,
    language: Annotated[
        str,
        typer.Argument(
            metavar="LANGUAGE",
            help="python or javascript.",
            autocompletion=lambda: sorted({starter.language for starter in GAME_STARTERS}),
        ),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    large: Annotated[
        bool,
        typer.Option("--large", help="Write Harvest, with fog, fleets and a bot that searches."),
    ] = False,
) -> None:
    """In Python it is Connect Four. In JavaScript it is Light Cycles, a program with sealed moves
    that shows how to write a game in any language. No file is ever overwritten.

    Example: referee game new python my-game
    """
    starter = find_game_starter(language, large)
    write_game_starter(starter, folder)
    game = path_to_type(folder)
    commands = [
        cli.command_line("game", "check", game),
        cli.command_line("series", *starter.house_bots, "--game", game),
        cli.command_line("bot", "new", starter.language, "my-bot", "--game", game),
    ]
    edit = folder / starter.rules_file
    told = {"language": starter.language, "folder": str(folder), "edit": str(edit)}
    wrote = f"Wrote the game {starter.title}. Its rules are in {edit}."
    steps = "\n  ".join(["Next, check it, play a series, and start a bot for it:", *commands])
    cli.show(told | {"next": commands}, f"{wrote}\n\n{steps}")


@command(
    "game check",
    without=tuple(key for key in KEYS if key not in _FLAGS),
    texts={
        "--sandbox-path": "Let the game read this path too. Repeat for each.",
        "--memory-mb": "How much memory the game may use in the sandbox. "
        f"[default: {TournamentConfig().memory_mb}]",
        "--wheelhouse": "Install the game's Python requirements only from the wheels here.",
    },
)
def check(
    cli: Invocation,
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
) -> None:
    """A game must repeat from its seed, come to an end, give every mover a move, and change nothing
    when it is only asked or when it refuses a move. A finding gives exit status 1. Nothing is
    stored.

    Example: referee game check ./my-game
    """
    config = flags_config(flags)
    with Store(cli.db) as store:
        rules = choose_game(store, game, config=config)
    launching = game_launch_options(cli.db, config, [game_origin(rules.declaration)])
    shows_moves = seed and not matches and not cli.as_json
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
        again = cli.command_line(*words, *sandbox_flag(config.sandbox))
    told = msgspec.structs.asdict(found) | {"passed": not finding, "again": again}
    cli.show(told, lambda: _report(found, again))
    if finding:
        raise typer.Exit(1)


def _report(found: GameCheck, again: str | None) -> None:
    if finding := found.finding:
        seats = counted(finding.players, "seat")
        seats += f", played by its bot {finding.bot}" if finding.bot else ""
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
    if found.bots:
        say(f"Each of its own bots played a match too: {', '.join(found.bots)}.")
    for text in found.notes:
        note(f"Note: {text}")


def _show(entry: Happening | str) -> None:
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
