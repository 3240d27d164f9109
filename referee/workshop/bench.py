"""From an author's words and flags to one bot that can be run outside any tournament."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from referee.arena.job import Entrant, Hosting
from referee.bots.snapshot import manifest_of
from referee.errors import InputError
from referee.match.setting import Setting
from referee.process import require_sandbox
from referee.store import Store
from referee.tournament.entrants import find_candidates
from referee.tournament.read_settings import checked_flags, read_settings
from referee.tournament.settings import Settings


def on_the_bench(db: Path, reference: str, flags: Mapping[str, Any]) -> tuple[Entrant, Hosting]:
    """Submitted code gets the sandbox, whatever the flags say."""
    settings = Settings(**checked_flags(flags))
    with Store(db) as store:
        bot, *others = find_candidates(store, [reference])
    if others:
        raise InputError(f"{reference} matches {len(others) + 1} bots. Name one.")
    hosting = settings.hosting(db)
    if sandboxed := settings.sandbox or bot.submitted:
        require_sandbox(hosting.sandbox)
    version = bot.stored.version if bot.stored else 0
    return Entrant(0, bot.name, version, bot.digest, bot.params, sandboxed), hosting


def settings_to_try(bot: Entrant, game: str | None, flags: Mapping[str, Any]) -> list[Setting]:
    """One for `game`, or else for each game that the bot claims."""
    games = [game] if game else manifest_of(bot.digest).games
    if "options" in flags and len(games) > 1:
        raise InputError("--option belongs to one game. Name it with --game.")
    return [read_settings(None, {**flags, "game": each}).setting for each in games]
