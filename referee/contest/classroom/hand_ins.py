"""`referee bot import`: a class's hand-ins, taken as if each had been submitted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Literal

import msgspec
from msgspec.structs import replace

from referee.bots.names import default_name
from referee.bots.snapshot import Snapshot
from referee.contest import admission
from referee.contest.admission import Refusal
from referee.contest.checks import CheckPool, SubmissionCheck
from referee.contest.classroom.downloads import HandIn, is_stray, pack_hand_in
from referee.contest.classroom.enrolment import take_alias, unused_aliases
from referee.contest.classroom.matching import RosterIndex
from referee.errors import InputError, MachineError
from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.database import now
from referee.results.store.games import add_game
from referee.results.store.submissions import EVERYONE, Arrival, Submission
from referee.tournament.launch import jobs_of

FOLDER = "folder"  # a download that is no platform's


class Imported(msgspec.Struct, frozen=True):
    name: str
    path: str
    status: Literal["accepted", "unchanged", "rejected", "skipped"]
    version: int | None = None
    reason: str | None = None
    owner: str | None = None
    student: str | None = None  # the name or team on the roster
    submitted_at: str | None = None  # if it is known
    late: bool = False


def import_hand_ins(
    store: Store,
    hand_ins: Sequence[HandIn],
    config: TournamentConfig,
    *,
    any_game: bool,
    at: str | None = None,
) -> Iterator[Imported]:
    """In the order of `hand_ins`. `at` is the time of those that have none.

    With `any_game`, a bot need only play one of the games that it claims.
    """
    if config.setting.rules.source:
        add_game(store, config.setting.rules)
    if config.deadline:
        submissions.set_deadline(store, EVERYONE, config.deadline)
    labels = [name for one in hand_ins for name in (one.label, *(s.name for s in one.submitters))]
    checks = CheckPool(config.launch_options(store.path), jobs_of(config), reuse_children=True)
    with closing(checks):
        importer = _HandInImport(store, config, checks, any_game, at, labels)
        with_files = {one.submitters[0] for one in hand_ins if one.submitters and not one.is_text}
        # The late ones last, so that one member of a team who was on time is enough.
        begun = {
            place: _skipped(one, "Text beside the files.")
            if one.is_text and one.submitters[0] in with_files
            else importer.begin(one)
            for place, one in sorted(enumerate(hand_ins), key=lambda pair: pair[1].marked_late)
        }
        for _, one in sorted(begun.items()):
            yield one if isinstance(one, Imported) else one()
    for digest, found in importer.rejected.items():  # only now: two may have sent the same files
        admission.discard_if_unwanted(store, digest, found)


def _skipped(hand_in: HandIn, reason: str) -> Imported:
    return Imported(default_name(hand_in.label), hand_in.shown, "skipped", reason=reason)


class _HandInImport:
    def __init__(
        self,
        store: Store,
        config: TournamentConfig,
        checks: CheckPool,
        any_game: bool,
        at: str | None,
        labels: Sequence[str],
    ) -> None:
        self.rejected: dict[str, SubmissionCheck] = {}  # by digest
        self._store, self._config, self._checks = store, config, checks
        self._game, self._at = None if any_game else config.game, at
        students = roster.list_students(store)
        self._roster = RosterIndex(students) if students else None
        self._aliases = unused_aliases(store, labels)
        self._deadlines = submissions.read_deadlines(store)
        self._first: dict[str, tuple[HandIn, str]] = {}  # by bot: a hand-in and its digest

    def begin(self, hand_in: HandIn) -> Imported | Callable[[], Imported]:
        """Its result, or a function that waits for its check and stores the verdict."""
        if is_stray(hand_in):
            return _skipped(hand_in, "Not a zip file, folder or script.")
        result = Imported(default_name(hand_in.label), hand_in.shown, "rejected")
        try:
            result = self._identified(hand_in, result)
            owner = result.owner or ""
            admission.require_name(self._store, result.name, owner)
        except InputError as error:
            return replace(result, reason=str(error))
        arrival = self._arrival(hand_in)
        late = self._deadlines.is_late(owner, arrival)
        result = replace(result, submitted_at=arrival.known_time, late=late)
        try:
            snapshot = pack_hand_in(hand_in)
            admission.require_no_retired_copy(self._store, result.name, owner, snapshot.digest)
        except InputError as error:
            earlier = submissions.list_submissions(self._store, owner)
            if not earlier or earlier[-1].reason != str(error):
                submissions.add_refusal(self._store, owner, str(error), arrival)
            return replace(result, reason=str(error))
        except MachineError as error:
            return replace(result, reason=str(error))
        first, digest = self._first.setdefault(result.name.casefold(), (hand_in, snapshot.digest))
        if first is not hand_in and not (self._roster and hand_in.at):
            if self._roster and digest == snapshot.digest:
                return replace(result, status="skipped", reason=f"The same as {first.path.name}.")
            clash = "is from the same student or team" if self._roster else "has the same name"
            return replace(result, reason=f"{first.path.name} {clash}. Rename or remove one.")
        if known := self._known(owner, result.name, snapshot.digest, hand_in, arrival):
            late = self._deadlines.is_late(owner, known.arrival)
            at = known.arrival.known_time
            return replace(
                result, status="unchanged", version=known.version, submitted_at=at, late=late
            )
        check = self._checks.start(result.name, snapshot.digest, self._settings(snapshot))
        return partial(self._record, result, snapshot.digest, arrival, check.result)

    def _identified(self, hand_in: HandIn, result: Imported) -> Imported:
        if self._roster:
            one = self._roster.find(hand_in)
            return replace(result, name=one.alias, owner=one.owner, student=one.team or one.name)
        owner, stored = result.name, bots.find_bot(self._store, result.name)
        # Gradescope's folders have only numbers for names.
        names = " and ".join(one.name for one in hand_in.submitters if one.name)
        if names and hand_in.platform == "gradescope" and not (stored and stored.owner == owner):
            owner = default_name(names)
        if hand_in.platform:  # which names it after its student, who had no say in that
            return replace(result, name=take_alias(self._store, owner, self._aliases), owner=owner)
        return replace(result, name=roster.alias_of(self._store, owner) or owner, owner=owner)

    def _arrival(self, hand_in: HandIn) -> Arrival:
        at = hand_in.at or self._at
        is_dated = bool(at) or not self._is_class(hand_in)
        return Arrival(at or now(), is_dated, hand_in.marked_late, hand_in.platform or FOLDER)

    def _is_class(self, hand_in: HandIn) -> bool:
        """Outside a class, a folder of bots is handed in by importing it."""
        return bool(hand_in.platform or self._roster or self._deadlines.general)

    def _known(
        self, owner: str, name: str, digest: str, hand_in: HandIn, arrival: Arrival
    ) -> Submission | None:
        """The submission that an earlier import made of it. --at corrects its time."""
        stored = bots.find_version(self._store, name, digest)
        if not stored or self._is_new_to_the_game(stored):
            return None
        accepted = self._accepted(owner, name)
        if hand_in.at:
            same = (
                one for one in accepted if (one.digest, one.submitted_at) == (digest, hand_in.at)
            )
            return next(same, None)
        if not (self._at or self._is_class(hand_in)):
            copies = [one for one in accepted if one.digest == digest]
            return copies[-1] if copies and stored.is_latest else None
        known = _earlier_import(accepted, digest, arrival)
        if known and self._at and known.arrival.known_time != self._at:
            submissions.set_time(self._store, known, self._at)
            return submissions.find_submission(self._store, owner, known.id)
        return known

    def _accepted(self, owner: str, name: str) -> list[Submission]:
        sent = submissions.list_submissions(self._store, owner)
        return [one for one in sent if one.status == "accepted" and one.name == name]

    def _doubt_about_order(self, result: Imported, digest: str, arrival: Arrival) -> str | None:
        """A warning, if it is a guess whether this one or the one that counts is newer."""
        if result.late:
            return None
        sent = self._accepted(result.owner or "", result.name)
        on_time = [one for one in sent if not self._deadlines.is_late(one.owner, one.arrival)]
        if not on_time or (last := on_time[-1]).digest == digest:
            return None
        if last.is_dated and not arrival.is_dated:
            return (
                f"It has no time, and counts in place of version {last.version}, which came at "
                f"{last.submitted_at}. If it is older than that, import it again with --at."
            )
        if not last.is_dated and arrival.at < last.submitted_at:
            return (
                f"Version {last.version} has no time, and counts in its place. If that one is "
                "older, import it again with --at."
            )
        return None

    def _is_new_to_the_game(self, bot: bots.StoredBot) -> bool:
        if not self._game or self._config.setting.hooks.typed_messages:
            return False
        return not submissions.accepted_for(self._store, bot.id, self._game)

    def _settings(self, snapshot: Snapshot) -> list[MatchConditions]:
        if self._game:
            return [self._config.setting]
        # If it names only games that are not built in, the check says which one to add or name.
        games = [game for game in snapshot.manifest.games if game in GAMES] or [self._config.game]
        return [GAMES.conditions(game, move_ms=self._config.move_ms) for game in games]

    def _record(
        self, result: Imported, digest: str, arrival: Arrival, wait: Callable[[], SubmissionCheck]
    ) -> Imported:
        store, found = self._store, wait()
        if found.trouble:
            return replace(result, reason=found.trouble)
        warning = self._doubt_about_order(result, digest, arrival)
        try:
            # Stored with its verdict, so that a server on this database never finds it pending.
            with store.transaction():
                submission = admission.admit(
                    store, result.owner or "", result.name, digest, arrival=arrival
                )
                verdict = admission.record_verdict(store, submission, found, self._game)
        except Refusal as refusal:  # as when a hand-in before it has just taken its name
            reason: str | None = str(refusal)
        else:
            if not (reason := verdict.reason):
                return replace(result, status="accepted", version=verdict.version, reason=warning)
        self.rejected[digest] = found
        return replace(result, reason=reason)


def _earlier_import(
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
