"""`referee games`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from referee.cli.options import DEFAULT_DB, Db, Json, Sandboxed, game_names
from referee.cli.output import note, print_json, say
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.rules import Option
    from referee.rules.spec import GameSpec

app = typer.Typer()

_ORIGINS = {
    "python": "in Python",
    "program": "a program",
    "outside": "an outside referee",
    "plugin": "a plug-in",
    "openspiel": "from OpenSpiel",
}


@app.command()
def games(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[GAME]", help="Show only this game, with its rules.", autocompletion=game_names
        ),
    ] = None,
    openspiel: Annotated[
        bool, typer.Option("--openspiel", help="List OpenSpiel's games instead.")
    ] = False,
    sandbox: Sandboxed = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """List the games, with their seats and options.

    It lists the built-in games, installed plug-ins and the games in the database. GAME is
    anything that --game takes.

    Example: referee games gridsy
    """
    from referee.results.config import TournamentConfig
    from referee.results.store import Store
    from referee.tournament.game_choice import choose_game, known_games

    if name is not None and openspiel:
        raise InputError("--openspiel lists them all. For one, run `referee games openspiel:NAME`.")
    with Store(db) as store:
        if name is None:
            listed = _from_openspiel() if openspiel else known_games(store, note)
        else:
            config = TournamentConfig(sandbox=sandbox)
            listed = [choose_game(store, name, config=config).declaration]
    if as_json and name is not None:
        print_json(_as_json(listed[0]) | {"rules": listed[0].rules_text})
    elif as_json:
        print_json(list(map(_as_json, listed)))
    elif openspiel:
        say("\n".join(map(_heading, listed)))
    else:
        for game in listed:
            _print_game(game, in_full=name is not None)


def _from_openspiel() -> list["GameSpec"]:
    from msgspec.structs import replace

    from referee.games.openspiel import openspiel_games
    from referee.rules.spec import GameSource

    source = GameSource("openspiel")
    return [replace(game.declaration(), source=source) for game in openspiel_games()]


def _as_json(game: "GameSpec") -> dict[str, Any]:
    from referee.bots.house.snapshots import house_bots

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


def _option_as_json(option: "Option", game: "GameSpec") -> dict[str, Any]:
    from referee.games import TIC_GAMES
    from referee.rules.options import Bounds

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


def _heading(game: "GameSpec") -> str:
    from referee.results.store.games import game_reference

    seats = f"{game.seats_text} {'seats' if game.max_seats > 1 else 'seat'}"
    pace = "simultaneous" if game.simultaneous else "in turns"
    return f"{game_reference(game)}: {game.title}, {seats}, {pace}"


def _print_game(game: "GameSpec", in_full: bool) -> None:
    from textwrap import indent

    from referee.bots.house.snapshots import house_bots

    say(_heading(game) + (f" ({_ORIGINS[game.source.kind]})" if game.source else ""))
    if text := (in_full and game.rules_text) or game.summary:
        say(indent(text, "  ") + "\n" * in_full)
    say(f"  Rated with a draw probability of {game.draw_probability:g}.")
    if in_full or game.source:
        say(f"  House bots: {', '.join(house_bots(game)) or 'none'}.")
    for option in game.options:
        default = str(option.default).lower() if type(option.default) is bool else option.default
        say(f"  --option {option.name}={default}")
        say(
            f"      {option.meaning} ({option.allowed})"
            if option.meaning
            else f"      {option.allowed}"
        )
    say()
