"""The stored results as one caller may see them. All that the server tells goes through here."""

from collections.abc import Container

import msgspec
from msgspec.structs import replace

from referee.games import find_game
from referee.ratings import SYSTEMS
from referee.service.refusal import Refusal
from referee.store import Store, bots, contests, matches, ratings
from referee.store.bot_history import SeatLog, bot_logs
from referee.store.matches import MatchSummary, SeatFault
from referee.store.tournaments import get_tournament


class Visible:
    def __init__(self, store: Store, owner: str) -> None:
        self._store, self._owner = store, owner

    def leaderboard(
        self, game: str | None, all_versions: bool, system: str | None
    ) -> list[ratings.Ranked]:
        if system and system not in SYSTEMS:
            raise Refusal("INVALID_ARGUMENT", f"rating must be {' or '.join(SYSTEMS)}.")
        game = find_game(game).name if game else None
        return ratings.leaderboard(self._store, game, all_versions=all_versions, system=system)

    def bots(self, after_id: int, count: int) -> list[bots.StoredBot]:
        return bots.bots_after(self._store, after_id, count)

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool, after_id: int, count: int
    ) -> list[MatchSummary]:
        """In schedule order, from the one that follows `after_id` in it."""
        store = self._store
        only = None if tournament is None else get_tournament(store, tournament)
        matches.require_known_bot(store, bot)
        found = contests.page_of_matches(store, only, bot, faults_only, after_id, count)
        return list(map(self._summary, found))

    def latest_match_id(self) -> int:
        return matches.last_match_id(self._store)

    def matches_since(
        self, after_id: int, bot: str | None, span: int
    ) -> tuple[list[MatchSummary], int]:
        """Among the next `span` ids; and the id that the search has reached."""
        through = max(after_id, min(after_id + span, self.latest_match_id()))
        found = contests.matches_between(self._store, after_id, through, bot)
        return list(map(self._summary, found)), through

    def replay(self, match_id: int) -> tuple[str, list[SeatLog]]:
        self._require_unsealed(match_id)
        own = contests.own_seats(self._store, match_id, self._owner)
        lines = matches.replay_text(self._store, match_id).split("\n")
        text = "\n".join(_without_others_logs(line, own) for line in lines)
        names = sorted(set(own.values()))
        return text, [log for name in names for log in bot_logs(self._store, name, match_id, 0)]

    def logs(self, reference: str, match_id: int | None, last: int) -> list[SeatLog]:
        if bots.get_bot(self._store, reference).owner != self._owner:
            raise Refusal("PERMISSION_DENIED", f"only its owner may read the logs of {reference}.")
        if match_id is not None:
            self._require_unsealed(match_id)
        found = bot_logs(self._store, reference, match_id, last)
        return [log for log in found if not contests.is_sealed(self._store, log.match)]

    def _summary(self, match_id: int) -> MatchSummary:
        match = matches.get_match(self._store, match_id)
        if not match.faults:
            return match
        if contests.is_sealed(self._store, match_id):  # a detail can name cards
            return replace(match, faults=[SeatFault(f.seat, f.kind, "") for f in match.faults])
        own = contests.own_seats(self._store, match_id, self._owner)
        faults = [
            f if f.seat in own else replace(f, detail=_public(f.detail)) for f in match.faults
        ]
        return replace(match, faults=faults)

    def _require_unsealed(self, match_id: int) -> None:
        match = matches.get_match(self._store, match_id)
        if contests.is_sealed(self._store, match_id):
            raise Refusal(
                "FAILED_PRECONDITION",
                f"the deal of match {match_id} may be played again. Ask when the tournament "
                f"{match.tournament!r} has finished.",
            )


def _without_others_logs(line: str, own_seats: Container[int]) -> str:
    if not line.startswith('{"fault"'):
        return line
    fault = msgspec.json.decode(line)["fault"]
    if fault["seat"] not in own_seats:
        fault["detail"] = _public(fault["detail"])
    return msgspec.json.encode({"fault": fault}).decode()


def _public(detail: str) -> str:
    """The referee's own words. From the second line on, a detail quotes the bot's output."""
    return detail.partition("\n")[0].removesuffix(" Its output ended:")
