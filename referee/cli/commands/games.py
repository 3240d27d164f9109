"""`referee games`."""

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say

app = typer.Typer()


@app.command()
def games(db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """List the games, with their seats and options.

    Example: referee games
    """
    from referee.games import GAMES

    if as_json:
        print_json(
            [
                {
                    "name": game.name,
                    "title": game.title,
                    "summary": game.summary,
                    "seats": list(game.seats),
                    "simultaneous": game.simultaneous,
                    "options": [
                        {
                            "name": option.name,
                            "default": option.default,
                            "choices": list(option.choices),
                            "meaning": option.meaning,
                        }
                        for option in game.declared_options
                    ],
                }
                for game in GAMES.values()
            ]
        )
        return
    for game in GAMES.values():
        pace = "simultaneous" if game.simultaneous else "in turns"
        say(f"{game.name}: {game.title}, {game.seats[0]} to {game.seats[-1]} seats, {pace}")
        say(f"  {game.summary}")
        for option in game.declared_options:
            say(f"  --option {option.name}={option.default}")
            say(f"      {option.meaning} ({option.allowed})")
        say()
