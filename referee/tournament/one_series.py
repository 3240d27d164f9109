"""A single series is a tournament whose bots fill exactly one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from referee.errors import InputError
from referee.games import DEFAULT_GAME, find_game
from referee.store import Store
from referee.text import counted
from referee.tournament.entrants import find_candidates
from referee.tournament.read_settings import read_settings
from referee.tournament.settings import Settings


def series_settings(
    database: Path, bots: Sequence[str], flags: Mapping[str, Any], guests: Sequence[str]
) -> Settings:
    """`guests` are those of the `bots` that take a seat but have no files."""
    count = len(bots)
    if any(set(bot) & set("*?[") for bot in bots):
        with Store(database) as store:
            hosted = [bot for bot in bots if bot not in guests]
            count = len(guests) + len(find_candidates(store, hosted, keep_going=True))
    game = find_game(flags.get("game", DEFAULT_GAME))
    players = flags.get("players", count)
    if players not in (count, 1) or (players == count and count not in game.seats):
        seats = f"{game.seats[0]} to {game.seats[-1]}" if players == count else players
        raise InputError(
            f"this series of {game.name} seats {seats}, and you named {counted(count, 'bot')}. "
            "Name one bot a seat, or use `referee tournament` for a larger field."
        )
    return read_settings(None, {**flags, "bots": bots, "players": players})
