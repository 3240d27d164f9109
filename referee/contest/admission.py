"""The one way in for a submitted bot, uploaded or imported: from its arrival to its verdict."""

import time
import unicodedata
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from referee.bots.build import discard, discard_packages
from referee.bots.house import HOUSE_BOTS
from referee.bots.names import checked_name, default_name
from referee.bots.snapshot import archive_path, take_snapshot
from referee.contest.checks import SubmissionCheck
from referee.errors import InputError
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.rulings import is_excluded
from referee.results.store.submissions import Arrival, Deadlines, Submission, read_deadlines
from referee.text import MIB, counted, duration

_HOUR = 3600

Code = Literal[
    "DEADLINE_EXCEEDED",
    "FAILED_PRECONDITION",
    "INTERNAL",
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "UNAUTHENTICATED",
    "UNAVAILABLE",
]


class Refusal(InputError):
    """What a caller may be told, with the kind of reason named as a gRPC status.

    Any other `InputError` reaches a caller as NOT_FOUND.
    """

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class OwnerLimits(NamedTuple):
    """For each owner who uploads. The organiser's imports have none."""

    submissions_an_hour: int
    storage_mb: int


class Verdict(Submission, frozen=True):
    """A submission as its owner reads it."""

    late: bool  # by the deadlines as they are now, so an extension also mends the past
    queue_place: int | None = None  # from 1, while it waits for its check to begin
    on_hold: bool = False  # the server could not check it, and has stopped trying


def admit(
    store: Store,
    owner: str,
    name: str,
    digest: str,
    limits: OwnerLimits | None = None,
    arrival: Arrival | None = None,
) -> Submission:
    """Store a snapshot as a pending submission, or raise `Refusal`."""
    size = archive_path(digest).stat().st_size
    with store.transaction():
        require_name(store, name, owner)
        require_no_retired_copy(store, name, owner, digest)
        if limits:
            _require_turn(store, owner, limits)
            _require_room(store, owner, {digest: size}, limits)
        return submissions.add_submission(store, owner, name, digest, size, arrival)


def record_verdict(
    store: Store,
    submission: Submission,
    found: SubmissionCheck,
    game: str | None,
    limits: OwnerLimits | None = None,
) -> Verdict:
    """Accept a pending submission for `game`, or reject it. Then call `discard_if_unwanted`."""
    owner, digest, reason = submission.owner, submission.digest, found.reason
    with store.transaction():
        if (stored := find_verdict(store, owner, submission.id)).status != "pending":
            return stored  # it was cancelled meanwhile
        if not reason:
            try:
                if limits and not bots.find_version(store, submission.name, digest):
                    sizes = {digest: bots.archive_size(store, digest) + found.built_bytes}
                    _require_room(
                        store, owner, sizes | dict(filter(None, [found.packages])), limits
                    )
                submissions.accept(store, submission, found.built_bytes, game)
            except InputError as error:
                reason = str(error)
        if reason:
            submissions.reject(store, submission, reason)
        elif found.packages:
            submissions.charge_packages(store, submission, *found.packages)
        return find_verdict(store, owner, submission.id)


def discard_if_unwanted(store: Store, digest: str, found: SubmissionCheck | None = None) -> None:
    """Clear the cache of a rejected bot's files, and of the packages that its check fetched."""
    if not submissions.is_wanted(store, digest):
        discard(digest)
    if found and found.packages and not submissions.are_packages_wanted(store, found.packages[0]):
        discard_packages(found.packages[0])


def admit_upload(
    store: Store,
    owner: str,
    name: str,
    upload: Path,
    limits: OwnerLimits,
    arrival: Arrival | None = None,
) -> Submission:
    """Store it as pending, or else keep nothing of it."""
    _require_turn(store, owner, limits)
    try:
        snapshot = take_snapshot(upload, "the upload")
    except InputError as error:
        submissions.add_refusal(store, owner, str(error), arrival)
        raise Refusal("INVALID_ARGUMENT", str(error)) from None
    name = roster.alias_of(store, owner) or name or snapshot.manifest.name or default_name(owner)
    try:
        return admit(store, owner, _checked(name), snapshot.digest, limits, arrival)
    except Refusal as refusal:
        submissions.add_refusal(store, owner, str(refusal), arrival)
        discard_if_unwanted(store, snapshot.digest)
        raise


def require_welcome(store: Store, owner: str, name: str, limits: OwnerLimits) -> None:
    """What can be refused before the upload."""
    _require_turn(store, owner, limits)
    if name := roster.alias_of(store, owner) or name:
        require_name(store, _checked(name), owner)


def require_name(store: Store, name: str, owner: str) -> None:
    """Names that differ only in case or width count as one, so that none can pass for another."""
    if is_excluded(store, owner):
        raise Refusal("PERMISSION_DENIED", f"the organiser has excluded {owner}.")
    if _folded(name) in HOUSE_BOTS or bots.is_guest(name):
        raise _taken(f"the name {name!r} is taken by a house bot or a guest's seat.")
    for claimed, claimant in submissions.claimed_names(store):
        if claimant != owner and _folded(claimed) == _folded(name):
            raise _taken(f"the name {claimed!r} belongs to someone else.")
    if bots.is_retired(store, name):
        raise Refusal("PERMISSION_DENIED", f"the organiser has retired {name!r}.")


def require_no_retired_copy(store: Store, name: str, owner: str, digest: str) -> None:
    """One on the roster cannot change names, and may bring their files to a new team."""
    if not roster.alias_of(store, owner) and bots.is_retired_copy(store, name, digest):
        raise Refusal("PERMISSION_DENIED", "the organiser has retired a bot with these very files.")


def _require_turn(store: Store, owner: str, limits: OwnerLimits) -> None:
    an_hour_ago = time.time() - _HOUR
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(an_hour_ago))
    recent = submissions.times_since(store, owner, since)
    if len(recent) >= (most := limits.submissions_an_hour):
        wait = datetime.fromisoformat(recent[-most]).timestamp() - an_hour_ago
        raise Refusal(
            "RESOURCE_EXHAUSTED",
            f"you have reached the limit of {counted(most, 'submission')} an hour. "
            f"Try again in {duration(wait)}.",
        )


def _require_room(store: Store, owner: str, sizes: Mapping[str, int], limits: OwnerLimits) -> None:
    """`sizes` has a version's parts, by the keys of `stored_bytes`."""
    kept = submissions.stored_bytes(store, owner)
    needed, others = sum(sizes.values()), sum(kept[key] for key in kept if key not in sizes)
    grows = any(size > kept.get(key, 0) for key, size in sizes.items())
    if grows and needed + others > limits.storage_mb * MIB:
        with_packages = " with the packages in its requirements.txt," * (len(sizes) > 1)
        raise Refusal(
            "RESOURCE_EXHAUSTED",
            f"this version needs {needed / MIB:,.1f} MiB{with_packages} and your others use "
            f"{others / MIB:,.1f}, which passes the storage limit of "
            f"{limits.storage_mb:,} MiB. Make it smaller, or ask the organiser for more.",
        )


def _checked(name: str) -> str:
    try:
        return checked_name(name, "the bot")
    except InputError as error:
        raise Refusal("INVALID_ARGUMENT", str(error)) from None


def _taken(problem: str) -> Refusal:
    return Refusal("PERMISSION_DENIED", f"{problem} Give the bot another name.")


def _folded(name: str) -> str:
    visible = (char for char in name if unicodedata.category(char) != "Cf")
    return unicodedata.normalize("NFKC", "".join(visible)).casefold()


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
