"""How long stored matches took."""

from statistics import fmean, median
from typing import NamedTuple

from referee.store.database import Store

_OF_GAME = """matches JOIN tournaments ON tournaments.id = matches.tournament_id
    JOIN settings ON settings.id = setting_id AND game = ?"""
_LATEST_MATCHES = 10_000


class Overhead(NamedTuple):
    """A worker's seconds, other than its bots' thinking."""

    match: float  # with its bots running
    start: float  # of one bot


def think_seconds(store: Store, game: str) -> dict[tuple[str, str], float]:
    """Mean think time a match, by name and digest, oldest first."""
    thinking = store.rows(
        f"""SELECT bots.name, digest, avg(think_us) / 1e6 FROM {_OF_GAME}
        JOIN seats ON match_id = matches.id
        JOIN entrants ON entrants.tournament_id = tournaments.id AND entrants.number = entrant
        JOIN players ON players.id = player_id JOIN bots ON bots.id = bot_id
        GROUP BY bots.id ORDER BY version""",
        game,
    )
    return {(name, digest): seconds for name, digest, seconds in thinking}


def overhead(store: Store, game: str) -> Overhead:
    """Bots are started in a series' first deal, if at all; and in the first series they must be."""
    rest = "max(0, seconds - (SELECT total(think_us) FROM seats WHERE match_id = matches.id) / 1e6)"
    seats = "(SELECT count(*) FROM seats WHERE match_id = matches.id)"
    later = store.rows(
        f"""SELECT {rest} FROM {_OF_GAME} WHERE matches.number > {seats}
        ORDER BY matches.id DESC LIMIT {_LATEST_MATCHES}""",
        game,
    )
    match = median([seconds for (seconds,) in later] or [0])
    first = store.rows(
        f"""SELECT max({rest}), {seats} FROM {_OF_GAME}
        WHERE series = 1 AND matches.number <= {seats} GROUP BY tournaments.id""",
        game,
    )
    return Overhead(match, fmean([max(0, cold - match) / count for cold, count in first] or [0]))
