"""A single series is a tournament whose bots fill exactly one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from referee.errors import InputError
from referee.store import Store
from referee.text import counted
from referee.tournament.entry.entrants import find_candidates
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.read_config import read_config


def series_config(
    database: Path, bots: Sequence[str], flags: Mapping[str, Any], guests: Sequence[str]
) -> TournamentConfig:
    """`guests` are those of the `bots` that take a seat but have no files."""
    count = len(bots)
    if patterns := [bot for bot in bots if set(bot) & set("*?[") and bot not in guests]:
        with Store(database) as store:
            count += len(find_candidates(store, patterns, keep_going=True)) - len(patterns)
    players = flags.get("players", count)
    chosen = {key: value for key, value in flags.items() if key != "players" or value != count}
    config = read_config(None, {**chosen, "bots": bots}, database, seats=count)
    game = config.setting.rules
    if game.max_seats == 1 or (config.players == 1 and "players" not in flags):
        players = 1  # each plays alone
    if players not in (count, 1) or (players == count and count not in game.seats):
        seats = game.seats_text if players == count else players
        raise InputError(
            f"this series of {game.name} seats {seats}, and you named {counted(count, 'bot')}. "
            "Name one bot a seat, or use `referee tournament` for a larger field."
        )
    return config
