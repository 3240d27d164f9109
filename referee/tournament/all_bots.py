"""`--all-bots`: the field of a final."""

from collections.abc import Callable, Sequence

from referee.bots.house import HOUSE_BOTS
from referee.errors import InputError
from referee.store import Store
from referee.store.bots import current_bots
from referee.store.submissions import pending_submissions
from referee.text import counted
from referee.tournament.entrants import Candidate, playing, stored_candidate
from referee.tournament.settings import MAX_BOTS, Settings


def all_stored(
    store: Store, settings: Settings, named: Sequence[Candidate], note: Callable[[str], None]
) -> list[Candidate]:
    """Each bot's latest version, now or `as_of`, but for house bots and those `named` already."""
    entered = {(one.name, one.digest) for one in named if not one.params}
    stored = [bot for bot in current_bots(store, settings.as_of) if bot.name not in HOUSE_BOTS]
    when = f" as of {settings.as_of}" if settings.as_of else ""
    if not stored:
        raise InputError(
            f"--all-bots: {store.path} has no bots{when}, house bots and retired ones aside. "
            "`referee bot list` shows when each came."
        )
    found = []
    for bot in stored:
        candidate = playing(stored_candidate(store, bot), settings.game)
        if candidate.problem:
            note(f"Leaving out {candidate.reference}, which does not play {settings.game}.")
        elif (bot.name, bot.digest) not in entered:
            found.append(candidate)
    if len(found) + len(named) > MAX_BOTS:
        raise InputError(f"--all-bots takes the entrants past the limit of {MAX_BOTS:,} bots.")
    note(f"Entering {counted(len(found), 'stored bot')}{when}.")
    for late in pending_submissions(store):
        if not settings.as_of or late.submitted_at <= settings.as_of:
            note(
                f"Warning: {late.name}'s submission of {late.submitted_at} is not entered, since "
                "`referee serve` has yet to check it."
            )
    return found
