"""Who is on the ladder now. Other processes change that through the database."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from referee.arena.job import Entrant
from referee.bots.snapshot import manifest_of
from referee.service.contest import Opponent
from referee.service.events import log
from referee.store import Store, bots, contests, submissions
from referee.store.appeals import excluded_bot_ids
from referee.store.bots import StoredBot
from referee.store.matches import PlayedMatch
from referee.store.tournaments import Tournament


class Participant(NamedTuple):
    entrant: Entrant
    player_id: int


class LadderField:
    """The organiser's opponents, and the latest version of each submitted bot."""

    def __init__(self, store: Store, contest: Tournament, opponents: Sequence[Opponent]) -> None:
        self.active: dict[int, Participant] = {}  # by entrant number
        self._store, self._contest, self._opponents = store, contest, opponents
        self._known: dict[tuple[int, str], Participant | None] = {}  # None: it cannot play here
        self._data_version = None

    def refresh(self) -> bool:
        """Whether anyone has come or gone. It costs little while nobody else has written."""
        data_version = self._store.value("PRAGMA data_version")
        if data_version == self._data_version:
            return False
        known, excluded = {}, excluded_bot_ids(self._store)
        for bot, params in self._wanted():
            if bot.id in excluded:
                continue
            key = (bot.id, json.dumps(params, sort_keys=True))
            if key not in self._known:
                self._known[key] = self._enter(bot, params)
            known[key] = self._known[key]
        self._known, self._data_version = known, data_version
        return self._settle()

    def bench(self, number: int) -> None:
        """Until it has a new version, or the server restarts."""
        leaving = self.active.get(number)
        self._known = {key: None if one == leaving else one for key, one in self._known.items()}
        self._settle()

    def restore_files(self) -> None:
        """In case the cache has been emptied."""
        for entrant, _ in self.active.values():
            bots.restore_archive(self._store, entrant.digest)

    def by_player(self, match: PlayedMatch) -> PlayedMatch:
        """With player ids in the seats, as ratings want them."""
        return match._replace(entrants=tuple(self.active[n].player_id for n in match.entrants))

    def _wanted(self) -> Iterator[tuple[StoredBot, dict[str, str]]]:
        for bot_id, params in self._opponents:
            if not (bot := bots.bot_by_id(self._store, bot_id)).retired:
                yield bot, params
        yield from ((bot, {}) for bot in bots.current_bots(self._store) if bot.owner is not None)

    def _enter(self, bot: StoredBot, params: dict[str, str]) -> Participant | None:
        bots.restore_archive(self._store, bot.digest)
        game, is_opponent = self._contest.setting.game, Opponent(bot.id, params) in self._opponents
        named = is_opponent or submissions.accepted_for(self._store, bot.id, game)
        if not manifest_of(bot.digest).plays(game, named=named):
            return None
        player_id = bots.player_id(self._store, bot, params)
        number = contests.enter_once(self._store, self._contest, player_id)
        label = bots.with_params(bot.name, params)
        entrant = Entrant(
            number, label, bot.version, bot.digest, params, sandboxed=True, submitted=True
        )
        return Participant(entrant, player_id)

    def _settle(self) -> bool:
        before = self.active
        self.active = {one.entrant.id: one for one in self._known.values() if one}
        for event, these, those in (
            ("left", before, self.active),
            ("joined", self.active, before),
        ):
            for entrant, _ in (these[number] for number in these if number not in those):
                log(event, bot=entrant.label, version=entrant.version)
        if changed := before != self.active:
            contests.relabel(self._store, self._contest, self.active)
        return changed
