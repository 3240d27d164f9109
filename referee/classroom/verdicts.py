"""Submissions as their owners read them."""

import msgspec

from referee.errors import InputError
from referee.store import Store, submissions
from referee.store.deadlines import Deadlines, read_deadlines
from referee.store.submissions import Submission


class Verdict(Submission, frozen=True):
    late: bool  # by the deadlines as they are now, so an extension also mends the past


def list_verdicts(store: Store, owner: str) -> list[Verdict]:
    """By id."""
    deadlines = read_deadlines(store)
    sent = sorted(submissions.list_submissions(store, owner), key=lambda one: one.id)
    return [_verdict(one, deadlines) for one in sent]


def find_verdict(store: Store, owner: str, submission_id: int) -> Verdict:
    if not (found := submissions.find_submission(store, owner, submission_id)):
        raise InputError(f"you have no submission {submission_id}.")
    return _verdict(found, read_deadlines(store))


def _verdict(submission: Submission, deadlines: Deadlines) -> Verdict:
    late = deadlines.is_late(submission.owner, submission.arrival)
    return Verdict(**msgspec.structs.asdict(submission), late=late)
