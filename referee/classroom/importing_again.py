"""Knowing a hand-in again when its download gives no time to know it by."""

from collections.abc import Sequence

from referee.store.submissions import Arrival, Submission

FOLDER = "folder"  # a download that is no platform's


def earlier_import(
    accepted: Sequence[Submission], digest: str, arrival: Arrival
) -> Submission | None:
    """The import of these files from the same place, unless others have replaced them there.

    The same files from elsewhere are another submission, with a time of its own.
    """
    imported = sorted(
        (one for one in accepted if one.download == arrival.download), key=lambda one: one.id
    )
    known = next((one for one in reversed(imported) if one.digest == digest), None)
    if not known or (known.marked_late and not arrival.marked_late):
        return None
    since = (one for one in imported if one.id > known.id)
    return known if all(_is_from_another_folder(one, known, arrival) for one in since) else None


def _is_from_another_folder(later: Submission, known: Submission, arrival: Arrival) -> bool:
    """Folders differ only by the times that they were given, as a class's does from an e-mail's."""
    return (
        arrival.download == FOLDER
        and arrival.known_time in (None, known.submitted_at)
        and later.arrival.known_time not in (None, known.submitted_at)
    )
