"""Which version counts for each contestant, and for those who have none, why not."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from referee.results.store import bots, roster, rulings, submissions
from referee.results.store.database import Store
from referee.results.store.submissions import Deadlines, Submission
from referee.text import summary_of

EntryStatus = Literal["on time", "late", "rejected", "missing"]


class FinalEntry(msgspec.Struct, frozen=True):
    """One place in a final: an owner on the roster, or without a roster a submitted bot."""

    owner: str
    name: str  # the bot's, which on a roster is the alias
    status: EntryStatus
    deadline: str | None  # the owner's own
    bot: bots.StoredBot | None = None  # the last that came on time, or if late the last of all
    submitted_at: str | None = None  # None also if the download did not say
    remark: str | None = None  # why it is not on time, or that something later does not count


def student_entries(store: Store, deadlines: Deadlines) -> list[tuple[roster.Student, FinalEntry]]:
    """For each student on the roster, in its order. The members of a team share an entry."""
    by_name = {(entry.owner, entry.name): entry for entry in list_entries(store, deadlines)}
    return [(one, by_name[one.owner, one.alias]) for one in roster.list_students(store)]


def list_entries(store: Store, deadlines: Deadlines) -> list[FinalEntry]:
    """By name. Also of those who have a token or are on the roster, and have sent nothing."""
    aliases = roster.aliases(store)
    enrolled = {student.owner for student in roster.list_students(store)}
    sent = submissions.list_submissions(store)
    places: dict[tuple[str, str], list[Submission]] = {(o, aliases[o]): [] for o in enrolled}
    has_a_bot = {one.owner for one in sent if one.name}
    for one in sent:
        if one.owner in aliases or one.name or one.owner not in has_a_bot:
            name = aliases.get(one.owner) or one.name or one.owner
            places.setdefault((one.owner, name), []).append(one)
    holders = {token.owner for token in roster.list_tokens(store) if not token.revoked_at}
    for owner in holders - aliases.keys() - {one.owner for one in sent}:
        places[owner, owner] = []
    entries = [_entry(store, *place, own, deadlines) for place, own in places.items()]
    excluded = rulings.excluded_bot_ids(store)
    for number, entry in enumerate(entries):
        if rulings.is_excluded(store, entry.owner) or (entry.bot and entry.bot.id in excluded):
            why = "the organiser has excluded it"
            entries[number] = FinalEntry(
                entry.owner, entry.name, "rejected", entry.deadline, remark=why
            )
    return sorted(entries, key=lambda entry: entry.name)


def _entry(
    store: Store, owner: str, name: str, sent: Sequence[Submission], deadlines: Deadlines
) -> FinalEntry:
    due = deadlines.of(owner)
    if bots.is_retired(store, name):
        return FinalEntry(owner, name, "rejected", due, remark="the organiser has retired it")
    if not sent:
        return FinalEntry(owner, name, "missing", due, remark="nothing was handed in")
    last = sent[-1]
    accepted = [one for one in sent if one.status == "accepted"]
    on_time = [one for one in accepted if not deadlines.is_late(owner, one.arrival)]
    if not accepted:
        status: EntryStatus = "missing" if last.status == "pending" else "rejected"
        return FinalEntry(owner, name, status, due, None, last.arrival.known_time, _flaw(last, due))
    counted = (on_time or accepted)[-1]
    bot = bots.find_version(store, name, counted.digest or "")
    if not on_time:
        return FinalEntry(
            owner, name, "late", due, bot, counted.arrival.known_time, _flaw(counted, due)
        )
    if not due and on_time == accepted:
        bot = bots.find_bot(store, name)  # the organiser may have gone back with `bot add`
    same = last.status == "accepted" and last.digest == counted.digest
    remark = None if same else f"a later version does not count: {_flaw(last, due)}"
    return FinalEntry(owner, name, "on time", due, bot, counted.arrival.known_time, remark)


def _flaw(submission: Submission, due: str | None) -> str:
    if submission.status == "pending":
        return "`referee serve` has yet to check it"
    if submission.status == "rejected":
        return f"it was rejected ({summary_of(submission.reason or '').removesuffix('.')})"
    if due and submission.is_dated and submission.submitted_at > due:
        return f"it came at {submission.submitted_at}, after the deadline of {due}"
    return "the learning platform marked it late"
