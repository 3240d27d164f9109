"""The stored results as one caller may see them. All that the server tells goes through here."""

import msgspec
from msgspec.structs import replace

from referee.contest.admission import Refusal, Verdict, find_verdict, list_verdicts
from referee.errors import InputError, suggest
from referee.match.conditions import MatchConditions
from referee.results.ratings import SYSTEMS
from referee.results.store import Store, bots, contests, matches, ratings, roster
from referee.results.store.bots import StoredBot
from referee.results.store.database import now
from referee.results.store.disclosure import Disclosure
from referee.results.store.matches import MatchSummary
from referee.results.store.overview import SeatLog, bot_logs
from referee.results.store.submissions import read_deadlines
from referee.results.store.tournaments import (
    StoredEntrant,
    Tournament,
    get_tournament,
    list_entrants,
)

_SEARCHED_FOR_A_BOT = 5000  # matches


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
        return ratings.leaderboard(self._store, game, all_versions=all_versions, system=system)

    def bots(self, after_id: int, count: int) -> list[StoredBot]:
        aliases = roster.aliases(self._store)
        found = [bot for bot in self._public_bots() if bot.id > after_id][:count]
        return [replace(bot, owner=aliases.get(bot.owner or "", bot.owner)) for bot in found]

    def own_entrants(self, contest: Tournament) -> list[StoredEntrant]:
        return [one for one in list_entrants(self._store, contest) if one.owner == self._owner]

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
        found = self._matches_between(after_id, through, bot)
        return list(map(self._summary, found)), through

    def latest_matches(
        self, bot: str | None, before_id: int | None, count: int
    ) -> tuple[list[MatchSummary], int]:
        """Newest first; and the lowest id that the search has reached, which is 1 at the end."""
        self._require_known(bot)
        through = self.latest_match_id()
        through = through if before_id is None else min(through, before_id - 1)
        after = max(0, through - (_SEARCHED_FOR_A_BOT if bot else count))
        found = self._matches_between(after, through, bot)[-count:]
        reached = found[0] if len(found) == count else after + 1
        return list(map(self._summary, reversed(found))), reached

    def replay(self, match_id: int) -> tuple[str, list[SeatLog]]:
        """With the logs of the caller's own bots."""
        store = self._store
        text = self._disclosure.replay(match_id)
        own = {bot.name for bot in matches.seated_bots(store, match_id) if bot.owner == self._owner}
        return text, [log for name in sorted(own) for log in bot_logs(store, name, match_id, 0)]

    def logs(self, reference: str, match_id: int | None, last: int) -> list[SeatLog]:
        store, disclosure = self._store, self._disclosure
        if not (bot := bots.find_bot(store, reference)):
            raise self._unknown(reference)
        if bot.owner != self._owner:
            raise Refusal("PERMISSION_DENIED", f"only its owner may read the logs of {reference}.")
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

    def _matches_between(self, after_id: int, through: int, bot: str | None) -> list[int]:
        secret = self._disclosure.secret_ids
        return contests.matches_between(self._store, after_id, through, bot, secret)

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
