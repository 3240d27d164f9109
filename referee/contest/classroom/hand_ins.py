"""`referee bot import`: a class's hand-ins, taken as if each had been submitted."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.bots.names import default_name
from referee.bots.snapshot import Snapshot, snapshot_members
from referee.contest import admission
from referee.contest.checks import CheckPool, SubmissionCheck
from referee.contest.classroom.downloads import Download, is_stray, pack_hand_in
from referee.contest.classroom.enrolment import take_alias, unused_aliases
from referee.contest.classroom.matching import Match, RosterIndex
from referee.contest.classroom.platforms import HandIn
from referee.contest.classroom.roster_file import readings
from referee.errors import InputError
from referee.games.registry import GAMES
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.database import now
from referee.results.store.games import add_game
from referee.results.store.submissions import EVERYONE, Arrival, Submission
from referee.text import printable
from referee.tournament.launch import jobs_of

_LISTED = 10  # candidates

Settled = Mapping[str, Sequence[str]]  # by a hand-in's key: its owners, or none to skip it


class Imported(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    path: str
    status: Literal["matched", "accepted", "unchanged", "rejected", "skipped"]
    version: int | None = None
    reason: str | None = None
    owner: str | None = None
    student: str | None = None  # the name or team on the roster
    submitted_at: str | None = None  # if it is known
    late: bool = False
    hand_in: str  # as --owners calls it
    candidates: list[str] | None = None  # the owners whom it may be from, if that is unsettled
    files: list[str] = []


class Delivery(NamedTuple):
    """A hand-in for one of its owners, as far as it is known before any check."""

    hand_in: HandIn
    result: Imported
    arrival: Arrival
    snapshot: Snapshot | None = None


def read_settled(store: Store, path: Path) -> Settled:
    """Each row is a hand-in, and then its owners or `skip`."""
    tables = (rows for rows in readings(path) if any(len(cells) > 1 for _, cells in rows))
    settled, enrolled = {}, {one.owner for one in roster.list_students(store)}
    for line, (key, *cells) in next(tables, []):
        named = [cell for cell in cells if cell and cell.casefold() != "skip"]
        if not any(cells) or key.casefold() == "hand-in":
            continue
        try:
            owners = {roster.get_owner(store, cell) for cell in named}
            if strangers := owners - enrolled:
                raise InputError(f"{min(strangers)} is not on the roster. Add them first.")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        settled[_key(key)] = sorted(owners)
    if not settled:
        raise InputError(f"{path} settles nothing. Write a row such as: bot.zip,70144411")
    return settled


def _key(text: str) -> str:
    """As it comes back from a spreadsheet."""
    return " ".join(unicodedata.normalize("NFC", printable(text)).split()).lstrip("'")


def deliver(
    store: Store, download: Download, config: TournamentConfig, at: str | None, settled: Settled
) -> list[Delivery]:
    """Who gets which files, and at what time. Nothing is stored. `at` dates those with no time."""
    enrolled = roster.list_students(store)
    students, index = {one.owner: one for one in enrolled}, RosterIndex(enrolled)
    deadlines = submissions.read_deadlines(store, config.deadline)
    matches = index.match([one.senders for one in download.hand_ins])
    with_files = {tuple(one.senders) for one in download.hand_ins if not one.is_text}
    found = []
    for one, match in zip(download.hand_ins, matches, strict=True):
        # Outside a class, a folder of bots is handed in by importing it.
        is_dated = bool(one.at or at) or not (one.platform or students or deadlines.general)
        key, source = _key(one.key), one.platform or "folder"
        arrival = Arrival(one.at or at or now(), is_dated, one.marked_late, source, key)
        shown, name = str(download.shown / one.path.name), default_name(one.label)
        result = Imported(name=name, path=shown, status="matched", hand_in=key)
        if key in settled:
            match = Match(list(settled[key]), True)
        elif not students:
            match = Match([_owner_without_roster(store, one)], True)
        if is_stray(one):
            result = replace(result, status="skipped", reason="Not a zip file, folder or script.")
        elif one.is_text and tuple(one.senders) in with_files:
            result = replace(result, status="skipped", reason="Text beside the files.")
        elif not match.is_certain:
            result = _unsettled(result, match.owners, _doubt(one, match, students))
        elif not match.owners:
            result = replace(result, status="skipped", reason="As --owners says.")
        elif one.platform == "canvas" and key not in settled and index.fit(one.senders[0]) == 1:
            warning = f"Only the id in {key} fits. If that is a group, give the roster its teams."
            result = replace(result, reason=warning)
        if result.status != "matched":
            found.append(Delivery(one, result, arrival))
            continue
        result, snapshot = _packed(one, replace(result, submitted_at=arrival.known_time))
        for owner in match.owners:
            own = replace(result, owner=owner, late=deadlines.is_late(owner, arrival))
            if student := students.get(owner):
                own = replace(own, name=student.alias, student=student.team or student.name)
            found.append(Delivery(one, own, arrival, snapshot))
    return _without_rivals(found, bool(students))


def _owner_without_roster(store: Store, hand_in: HandIn) -> str:
    """Gradescope's folders have only numbers for names."""
    owner = default_name(hand_in.label)
    names = " and ".join(one.name for one in hand_in.senders if one.name)
    is_new = not ((stored := bots.find_bot(store, owner)) and stored.owner == owner)
    return default_name(names) if names and hand_in.platform == "gradescope" and is_new else owner


def _packed(hand_in: HandIn, result: Imported) -> tuple[Imported, Snapshot | None]:
    try:
        snapshot = pack_hand_in(hand_in)
    except InputError as error:
        return replace(result, status="rejected", reason=str(error)), None
    with snapshot_members(snapshot.digest) as members:
        return replace(result, files=sorted(member.name for member in members)), snapshot


def _doubt(hand_in: HandIn, match: Match, students: Mapping[str, roster.Student]) -> str:
    if hand_in.is_anonymous:
        return "The download is anonymous. Turn off anonymous marking, and download it again."
    who = " and ".join(one.name for one in hand_in.senders) or hand_in.label
    if not match.owners:
        return f"{who} fits nobody on the roster."
    listed = (f"{students[o].team or students[o].name} ({o})" for o in match.owners[:_LISTED])
    return f"{who} fits no one owner for certain. It may be from: {'; '.join(listed)}."


def _unsettled(result: Imported, candidates: list[str], reason: str) -> Imported:
    return replace(result, status="rejected", reason=reason, candidates=candidates)


def _without_rivals(deliveries: list[Delivery], has_roster: bool) -> list[Delivery]:
    """Of an owner's hand-ins that no time puts in order, any choice would be a guess."""
    rivals = defaultdict(list)
    for place, (hand_in, result, _, snapshot) in enumerate(deliveries):
        if snapshot:
            is_one_owner = has_roster or hand_in.platform == "blackboard"  # and no two namesakes
            when = (hand_in.at, hand_in.marked_late) if is_one_owner else None
            rivals[result.owner if has_roster else str(result.owner).casefold(), when].append(
                (place, snapshot.digest)
            )
    for (first, digest), *others in rivals.values():
        is_copy = has_roster and all(other == digest for _, other in others)
        for place, _ in [(first, digest)] * (has_roster and not is_copy) + others:
            result = deliveries[place].result
            rival = deliveries[others[0][0] if place == first else first].hand_in.path.name
            if is_copy:
                result = replace(result, status="skipped", reason=f"The same as {rival}.")
            elif has_roster:
                doubt = f"{rival} fits the same student or team, and has other files."
                result = _unsettled(result, [str(result.owner)], doubt)
            else:
                doubt = f"{rival} has the same name. Rename or remove one."
                result = replace(result, status="rejected", reason=doubt)
            deliveries[place] = deliveries[place]._replace(result=replace(result, owner=None))
    return deliveries


def _superseded(
    sent: Sequence[Submission], found: Sequence[Delivery], settled: Settled
) -> Iterator[Submission]:
    """What the organiser has given to others, and what is newer than Gradescope's active one."""
    active = [
        (one.at, got.owner) for one, got, *_ in found if one.platform == "gradescope" and one.at
    ]
    active_at = {owner: at for at, owner in sorted(active, key=lambda pair: pair[0])}
    present = {(one.arrival.download, one.arrival.hand_in) for one in found}
    for one in sent:
        owners = settled.get(one.hand_in or "") if (one.download, one.hand_in) in present else None
        is_newer = one.is_dated and one.submitted_at > active_at.get(one.owner, one.submitted_at)
        if (owners is not None and one.owner not in owners) or (
            one.download == "gradescope" and is_newer
        ):
            yield one


class HandInImport:
    """With `any_game`, a bot need only play one of the games that it claims."""

    def __init__(
        self, store: Store, config: TournamentConfig, at: str | None, *, any_game: bool
    ) -> None:
        self._store, self._config, self._at = store, config, at
        self._game = None if any_game else config.game
        self._rejected: list[tuple[str, SubmissionCheck]] = []

    def run(self, source: Path, found: Sequence[Delivery], settled: Settled) -> Iterator[Imported]:
        """In the order of `found`, each once its verdict is stored."""
        store, config = self._store, self._config
        if config.setting.rules.source:
            add_game(store, config.setting.rules)
        if config.deadline:
            submissions.set_deadline(store, EVERYONE, config.deadline)
        results = [one.result for one in found]
        doubts = {one.hand_in: one.candidates for one in results if one.candidates is not None}
        seen = [*settled, *(one.hand_in for one in results)]
        submissions.set_unmatched(store, printable(str(source.resolve())), seen, doubts)
        names = [text for one, *_ in found for text in (one.label, *(s.name for s in one.senders))]
        aliases = unused_aliases(store, names)
        checks = CheckPool(config.launch_options(store.path), jobs_of(config), reuse_children=True)
        is_alone = len({one.hand_in for one in results if one.status != "skipped"}) == 1
        with closing(checks):
            for one in [self._begin(one, aliases, checks, is_alone) for one in found]:
                yield one if isinstance(one, Imported) else one()
        submissions.withdraw(
            store, _superseded(submissions.list_submissions(store), found, settled)
        )
        for digest, check in self._rejected:  # only now: two may have sent the same files
            admission.discard_if_unwanted(store, digest, check)

    def _begin(
        self, delivery: Delivery, aliases: Iterator[str], checks: CheckPool, is_alone: bool
    ) -> Imported | Callable[[], Imported]:
        """Its result, or a function that waits for its check and stores the verdict."""
        store, (hand_in, result, arrival, snapshot) = self._store, delivery
        if not (owner := result.owner):
            return result
        if hand_in.platform:  # which names it after its student, who had no say in that
            result = replace(result, name=take_alias(store, owner, aliases))
        else:
            result = replace(result, name=roster.alias_of(store, owner) or owner)
        try:
            admission.require_name(store, result.name, owner)
            if snapshot:
                admission.require_no_retired_copy(store, result.name, owner, snapshot.digest)
        except InputError as error:
            return replace(result, status="rejected", reason=str(error))
        sent = submissions.list_submissions(store, owner)
        if not snapshot:
            if result.reason not in [one.reason for one in sent[-1:]]:
                submissions.add_refusal(store, owner, str(result.reason), arrival)
            return result
        if known := self._known(delivery, result.name, snapshot.digest, sent):
            if self._at and not hand_in.at:
                told = self._correct_time(known, self._at, is_alone)
                result = replace(result, reason=told or result.reason)
            return self._reported(result, "unchanged", known.id)
        if self._game:
            settings = [self._config.setting]
        else:
            # If it names only games that are not built in, the check says which one to add or name.
            games = [game for game in snapshot.manifest.games if game in GAMES]
            settings = [
                GAMES.conditions(game, move_ms=self._config.move_ms)
                for game in games or [self._config.game]
            ]
        check = checks.start(result.name, snapshot.digest, settings)
        return partial(self._record, result, snapshot.digest, arrival, check.result)

    def _known(
        self, delivery: Delivery, name: str, digest: str, sent: Sequence[Submission]
    ) -> Submission | None:
        """The submission that an earlier import made of it.

        The same files from elsewhere are another submission, with a time of its own.
        """
        hand_in, _, arrival, _ = delivery
        stored = bots.find_version(self._store, name, digest)
        if not stored or self._is_new_to_the_game(stored):
            return None
        imported = sorted(
            (one for one in sent if one.status == "accepted" and one.download == arrival.download),
            key=lambda one: -one.id,
        )
        imported = [one for one in imported if not one.is_withdrawn]
        same = (one for one in imported if hand_in.at in (None, one.submitted_at))
        if not (known := next((one for one in same if one.digest == digest), None)):
            return None
        if arrival.is_dated and not (hand_in.at or self._at):  # it is dated by its import
            return known if stored.is_latest else None
        since = (one.arrival.known_time for one in imported if one.id > known.id)
        if known.arrival.known_time in since or known.marked_late > arrival.marked_late:
            return None  # the student has gone back to these files, or the mark has been lifted
        return known

    def _correct_time(self, known: Submission, at: str, is_alone: bool) -> str | None:
        """Give an unchanged hand-in the time of --at. Returns what the organiser should hear."""
        was = known.arrival.known_time
        if at == was:
            return None
        # A later download holds everyone, though its --at is meant for what is new in it.
        if at > known.submitted_at and not is_alone:
            return "It keeps its time. To give it a later one, import it alone with --at."
        submissions.set_time(self._store, known, at)
        return was and f"Its time was {was}, and is now {at}."

    def _is_new_to_the_game(self, bot: bots.StoredBot) -> bool:
        if not self._game or self._config.setting.hooks.typed_messages:
            return False
        return not submissions.accepted_for(self._store, bot.id, self._game)

    def _record(
        self, result: Imported, digest: str, arrival: Arrival, wait: Callable[[], SubmissionCheck]
    ) -> Imported:
        store, owner, check = self._store, str(result.owner), wait()
        if check.reason:
            self._rejected.append((digest, check))
        try:
            with store.transaction():
                # One that the machine could not check stays pending, and so is not `missing`.
                waiting = (one for one in submissions.pending_submissions(store) if one.download)
                sent = next(
                    (one for one in waiting if (one.owner, one.digest) == (owner, digest)), None
                )
                sent = sent or admission.admit(store, owner, result.name, digest, arrival=arrival)
                if check.trouble:
                    reason = f"{check.trouble} That is no fault of the bot. Import it again."
                    return replace(result, status="rejected", reason=reason)
                admission.record_verdict(store, sent, check, self._game)
        except admission.Refusal as refusal:  # as when a hand-in before it has just taken its name
            return replace(result, status="rejected", reason=str(refusal))
        return self._reported(result, "accepted", sent.id)

    def _reported(
        self, result: Imported, status: Literal["accepted", "unchanged"], submission_id: int
    ) -> Imported:
        store, owner = self._store, str(result.owner)
        own = admission.find_verdict(store, owner, submission_id)
        if own.reason:
            return replace(result, status="rejected", reason=own.reason)
        sent = submissions.list_submissions(store, owner)
        chosen = submissions.counted_submission(sent, submissions.read_deadlines(store))
        if chosen and chosen.is_dated > own.is_dated and chosen.digest != own.digest:
            warning = (
                f"It has no time, so version {chosen.version} of {chosen.submitted_at} still "
                "counts. If this one is newer, import it again with --at."
            )
            result = replace(result, reason=None if own.late else warning)
        at = own.arrival.known_time
        return replace(result, status=status, version=own.version, submitted_at=at, late=own.late)
