"""Seats that the referee starts no process for: `human` and `attach:NAME`."""

from referee.bots.manifest import PYTHON
from referee.bots.names import checked_name
from referee.bots.snapshot import manifest_member, snapshot_of
from referee.errors import InputError
from referee.process import Origin
from referee.store.guests import ATTACH, HUMAN
from referee.tournament.entry.entrants import Candidate

# The stored matches of a guest need some bot version to refer to.
_STAND_IN = [PYTHON, "-c", "raise SystemExit('This is a seat for `referee series` only.')"]


def guest_candidate(reference: str) -> Candidate:
    """Stored under the seat's own spelling, so that it is never a version of the real NAME."""
    name = HUMAN
    if reference.lower() != HUMAN:
        if not reference[len(ATTACH) :].strip():
            raise InputError(f"{reference} needs a name for the bot, as in {ATTACH}my-bot.")
        name = ATTACH + checked_name(reference[len(ATTACH) :], reference)
    digest = snapshot_of([manifest_member(_STAND_IN)], name, name).digest
    return Candidate(name, name, digest, origin=Origin.HOUSE)
