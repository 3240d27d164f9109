"""How long stored matches took."""

from referee.store.database import Store

_OF_GAME = """matches JOIN tournaments ON tournaments.id = matches.tournament_id
    JOIN settings ON settings.id = setting_id AND game = ?"""


def seconds_a_match(store: Store, game: str) -> tuple[dict[tuple[str, str], float], float]:
    """Mean think time by name and digest, oldest first; and the mean of all else in a match."""
    thinking = store.rows(
        f"""SELECT bots.name, digest, avg(think_us) / 1e6 FROM {_OF_GAME}
        JOIN seats ON match_id = matches.id
        JOIN entrants ON entrants.tournament_id = tournaments.id AND entrants.number = entrant
        JOIN players ON players.id = player_id JOIN bots ON bots.id = bot_id
        GROUP BY bots.id ORDER BY version""",
        game,
    )
    rest = store.value(
        f"""SELECT avg(
            seconds - (SELECT total(think_us) FROM seats WHERE match_id = matches.id) / 1e6
        ) FROM {_OF_GAME}""",
        game,
    )
    return {(name, digest): seconds for name, digest, seconds in thinking}, max(0, rest or 0)
