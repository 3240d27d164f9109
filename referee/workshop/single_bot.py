"""From an author's words and flags to one bot that can be run outside any tournament."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.arena.job import Entrant, Hosting
from referee.bots.snapshot import manifest_of
from referee.errors import InputError
from referee.games import DEFAULT_GAME, GAMES
from referee.match.setting import Setting
from referee.process import Origin, check_confinement, is_confined
from referee.rules.declaration import Declaration
from referee.store import Store
from referee.tournament.entry.entrants import find_candidates
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.game_choice import is_known, recorded_game_origin
from referee.tournament.settings.read_config import read_config


def find_single_bot(
    db: Path, reference: str, config: TournamentConfig, game: Declaration | None = None
) -> tuple[Entrant, Hosting]:
    """It may be a house bot of `game`, which is then trusted no more than that game."""
    game = game or GAMES[DEFAULT_GAME].declaration()
    with Store(db) as store:
        bot, *others = find_candidates(store, [reference], game=game)
        if bot.origin is Origin.OWN and bot.name in game.bots and game.archive:
            bot = replace(bot, origin=recorded_game_origin(store, game))
    if others:
        raise InputError(f"{reference} matches {len(others) + 1} bots. Name one.")
    hosting = config.hosting(db)
    check_confinement(hosting.sandbox, config.sandbox, [bot.origin])
    return bot.entrant(0, game, config.sandbox), hosting


def game_hosting(db: Path, config: TournamentConfig, origins: Collection[Origin]) -> Hosting:
    """For games of these origins, which are about to be run."""
    hosting = config.hosting(db)
    check_confinement(hosting.sandbox, config.sandbox, origins)
    return replace(hosting, sandbox_game=any(is_confined(one, config.sandbox) for one in origins))


def claimed_settings(
    db: Path, bot: Entrant, flags: Mapping[str, Any], note: Callable[[str], None]
) -> list[Setting]:
    """One for each game that the bot claims, of those that are at hand."""
    claimed = manifest_of(bot.digest).games
    if "options" in flags and len(claimed) > 1:
        raise InputError("--option belongs to one game. Name it with --game.")
    with Store(db) as store:
        games = [game for game in claimed if is_known(store, game)]
    if missing := ", ".join(game for game in claimed if game not in games):
        problem = (
            f"{bot.label} plays {missing}, which is neither installed nor in {db}. To check it "
            "there, name the game's file or folder with --game."
        )
        if not games:
            raise InputError(problem)
        note(problem)
    return [read_config(None, {**flags, "game": game}, db).setting for game in games]
