"""From an author's words and flags to one bot that can be run outside any tournament."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from referee.arena.job import Entrant, Hosting
from referee.bots.snapshot import manifest_of
from referee.errors import InputError
from referee.match.setting import Setting
from referee.process import require_sandbox
from referee.rules.declaration import Declaration
from referee.store import Store
from referee.tournament.entry.entrants import find_candidates
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.game_choice import is_known, was_sandboxed
from referee.tournament.settings.read_config import checked_flags, read_config


def find_single_bot(
    db: Path, reference: str, flags: Mapping[str, Any], game: Declaration | None = None
) -> tuple[Entrant, Hosting]:
    """Submitted code gets the sandbox, whatever the flags say.

    It may be a house bot of `game`, which is confined if that game has been.
    """
    config = TournamentConfig(**checked_flags(flags))
    with Store(db) as store:
        bot, *others = find_candidates(store, [reference], game=game)
        is_confined_game = bool(game and bot.name in game.bots and was_sandboxed(store, game.name))
    if others:
        raise InputError(f"{reference} matches {len(others) + 1} bots. Name one.")
    hosting = config.hosting(db)
    if sandboxed := config.sandbox or bot.submitted or is_confined_game:
        require_sandbox(hosting.sandbox)
    version = bot.stored.version if bot.stored else 0
    return Entrant(0, bot.name, version, bot.digest, bot.params, sandboxed), hosting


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
