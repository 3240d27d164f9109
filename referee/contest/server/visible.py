"""The stored results as one caller may see them. All that the server tells goes through here."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from referee.contest.admission import Refusal, Verdict, find_verdict, list_verdicts
from referee.errors import InputError, suggest
from referee.match.conditions import MatchConditions
from referee.match.record import KEPT_LIMIT
from referee.results.ratings import SYSTEMS
from referee.results.store import Store, bots, contests, matches, ratings, roster
from referee.results.store.bots import StoredBot
from referee.results.store.database import now
from referee.results.store.disclosure import Disclosure, KeptReplay
from referee.results.store.matches import MatchSummary
from referee.results.store.overview import SeatLog, bot_logs
from referee.results.store.rulings import excluded_bot_ids
from referee.results.store.submissions import (
    EntryStatus,
    Submission,
    counted_submission,
    list_entries,
    read_deadlines,
)
from referee.results.store.tournaments import (
    StoredEntrant,
    Tournament,
    get_tournament,
    list_entrants,
)

_SEARCHED = 5000  # matches for one page, so that its cost does not grow with the ladder


class ContestFacts(msgspec.Struct, frozen=True):
    name: str
    title: str | None
    game: str
    setting: str
    deadline: str | None  # the caller's own
    now: str
    owner: str | None
    alias: str | None
    offers_game: bool


class OwnBot(NamedTuple):
    latest: StoredBot  # the version that plays, but for a ruling
    ruling: str  # "retired", "excluded" or nothing
    status: EntryStatus
    marked: Submission | None  # what counts in the marks and in a final
    newest: Verdict  # of those accepted


class VisibleResults:
    def __init__(self, store: Store, owner: str) -> None:
        self._store, self._owner = store, owner
        self._disclosure = Disclosure(store, caller=owner)
        self._settings: dict[str, MatchConditions] = {}  # by tournament

    def contest(self, contest: Tournament, offers_game: bool) -> ContestFacts:
        return ContestFacts(
            name=contest.name,
            title=contest.config.title,
            game=contest.setting.game,
            setting=contest.setting.label(),
            deadline=read_deadlines(self._store).of(self._owner),
            now=now(),
            owner=self._owner or None,
            alias=roster.alias_of(self._store, self._owner),
            offers_game=offers_game,
        )

    def submissions(self, after_id: int, count: int | None) -> list[Verdict]:
        return [one for one in list_verdicts(self._store, self._owner) if one.id > after_id][:count]

    def submission(self, submission_id: int) -> Verdict:
        return find_verdict(self._store, self._owner, submission_id)

    def leaderboard(
        self, game: str | None, all_versions: bool, system: str | None
    ) -> list[ratings.Ranked]:
        if system and system not in SYSTEMS:
            raise Refusal("INVALID_ARGUMENT", f"rating must be {' or '.join(SYSTEMS)}.")
        usual = not (all_versions or system)  # which the ladder keeps up to date
        return ratings.leaderboard(
            self._store, game, all_versions=all_versions, system=system, as_stored=usual
        )

    def bots(self, after_id: int, count: int) -> list[StoredBot]:
        aliases = roster.aliases(self._store)
        found = [bot for bot in self._public_bots() if bot.id > after_id][:count]
        return [replace(bot, owner=aliases.get(bot.owner or "", bot.owner)) for bot in found]

    def entrants(self, contest: Tournament) -> list[StoredEntrant]:
        """Only the caller's own have their owner."""
        found = list_entrants(self._store, contest)
        return [one if one.owner == self._owner else replace(one, owner=None) for one in found]

    def own_bots(self) -> list[OwnBot]:
        """Those that have an accepted version."""
        store, deadlines, found = self._store, read_deadlines(self._store), []
        sent, excluded = list_verdicts(store, self._owner), excluded_bot_ids(store)
        for entry in list_entries(store, deadlines, self._owner):
            own = [one for one in sent if one.name == entry.name and one.status == "accepted"]
            if own:
                latest = bots.get_bot(store, entry.name)
                ruling = "retired" if latest.retired else "excluded" * (latest.id in excluded)
                marked = counted_submission(own, deadlines) if entry.bot else None
                newest = max(own, key=lambda one: (one.submitted_at, one.id))
                found.append(OwnBot(latest, ruling, entry.status, marked, newest))
        return found

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool, after_id: int, count: int
    ) -> list[MatchSummary]:
        """In schedule order, from the one that follows `after_id` in it."""
        store = self._store
        only = None if tournament is None else get_tournament(store, tournament)
        self._require_known(bot)
        secret = self._disclosure.secret_ids
        found = contests.page_of_matches(store, only, bot, faults_only, after_id, count, secret)
        return list(map(self._summary, found))

    def latest_match_id(self) -> int:
        return matches.last_match_id(self._store)

    def matches_since(
        self, after_id: int, bot: str | None, span: int
    ) -> tuple[list[MatchSummary], int]:
        """Among the next `span` ids; and the id that the search has reached."""
        through = max(after_id, min(after_id + span, self.latest_match_id()))
        ids, secret = range(after_id + 1, through + 1), self._disclosure.secret_ids
        found = contests.matches_between(self._store, ids, bot, secret)
        return list(map(self._summary, reversed(found))), through

    def latest_matches(
        self, bot: str | None, before_id: int | None, count: int
    ) -> tuple[list[MatchSummary], int]:
        """Newest first; and the lowest id that the search has reached, which is 1 at the end."""
        self._require_known(bot)
        found, reached = self._latest(bot, before_id, count)
        return list(map(self._summary, found)), reached

    def latest_logs(self, bot: str, before_id: int | None, count: int) -> tuple[list[SeatLog], int]:
        """As `latest_matches`, of those in which the caller's bot printed or had a fault."""
        self._require_own(bot)
        found, reached = self._latest(bot, before_id, count, with_output=True)
        shown = filter(self._disclosure.shows_deal, found)
        return [log for match in shown for log in bot_logs(self._store, bot, match, 0)], reached

    def _latest(
        self, bot: str | None, before_id: int | None, count: int, with_output: bool = False
    ) -> tuple[list[int], int]:
        stop = min(before_id or 2**62, self.latest_match_id() + 1)
        ids, secret = range(max(1, stop - _SEARCHED), stop), self._disclosure.secret_ids
        found = contests.matches_between(self._store, ids, bot, secret, count, with_output)
        return found, found[-1] if len(found) == count else ids.start

    def replay(
        self, match_id: int, most_kept: int = KEPT_LIMIT
    ) -> tuple[KeptReplay | None, list[SeatLog]]:
        """With the logs of the caller's own bots. None if over `most_kept` bytes are kept of it."""
        store = self._store
        kept = self._disclosure.kept_replay(match_id, most_kept)
        own = {bot.name for bot in matches.seated_bots(store, match_id) if bot.owner == self._owner}
        return kept, [log for name in sorted(own) for log in bot_logs(store, name, match_id, 0)]

    def logs(self, reference: str, match_id: int | None, last: int) -> list[SeatLog]:
        store, disclosure = self._store, self._disclosure
        self._require_own(reference)
        if match_id is not None:
            disclosure.require_deal(match_id)
        found = bot_logs(store, reference, match_id, last, without=disclosure.secret_ids)
        return [log for log in found if disclosure.shows_deal(log.match)]

    def setting_of(self, match: MatchSummary) -> MatchConditions:
        if match.tournament not in self._settings:
            self._settings[match.tournament] = get_tournament(self._store, match.tournament).setting
        return self._settings[match.tournament]

    def _summary(self, match_id: int) -> MatchSummary:
        match = matches.get_match(self._store, match_id)
        faults = [
            replace(f, detail=self._disclosure.fault_detail(match_id, f.seat, f.kind, f.detail))
            for f in match.faults
        ]
        return replace(match, faults=faults)

    def _require_own(self, reference: str) -> None:
        if not (bot := bots.find_bot(self._store, reference)):
            raise self._unknown(reference)
        if bot.owner != self._owner:
            raise Refusal("PERMISSION_DENIED", f"only its owner may read the logs of {reference}.")

    def _public_bots(self) -> list[StoredBot]:
        return contests.public_bots(self._store, self._disclosure.secret_ids)

    def _require_known(self, bot: str | None) -> None:
        try:
            matches.require_known_bot(self._store, bot)
        except InputError:  # whose suggestion could name any bot in the database
            raise self._unknown(bot or "") from None

    def _unknown(self, bot: str) -> InputError:
        names = dict.fromkeys(one.name for one in self._public_bots())
        return InputError(f"unknown bot {bot!r}. {suggest(bot, names)}")
