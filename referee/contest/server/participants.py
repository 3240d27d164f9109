"""Opening a contest, and who is on its ladder now. Other processes change that in the database."""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import count

import msgspec

from referee.arena.checks.bot import require_playable
from referee.arena.job import Entrant
from referee.bots.house.snapshots import house_bots
from referee.bots.snapshot import manifest_of
from referee.contest.server.log import log
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, contests, submissions, tournaments
from referee.results.store.bots import StoredBot
from referee.results.store.matches import PlayedMatch
from referee.results.store.rulings import excluded_bot_ids
from referee.results.store.tournaments import Tournament
from referee.tournament.launch import open_executor
from referee.tournament.plan import TournamentPlan, is_guessable, make_plan, try_out
from referee.tournament.read_config import at_place

# The same file can describe a final. These of its keys say nothing about a ladder.
_UNUSED = ("format", "rounds", "max_matches", "all_bots", "as_of", "cluster")

Opponents = Sequence[tuple[StoredBot, dict[str, str]]]  # the organiser's bots, with parameters


def plan_contest(
    store: Store, config: TournamentConfig, note: Callable[[str], None]
) -> TournamentPlan:
    """Check all that can be checked, and build the opponents. Nothing is stored yet."""
    with at_place(config.file):
        if config.seed is not None and is_guessable(str(config.seed)):
            raise InputError(
                "a contestant could guess this seed, and so the deals. Leave it out, or use 128 "
                f"random bits, such as 0x{secrets.randbits(127) | 1 << 127:x}."
            )
        _earlier(store, config)
    defaults = TournamentConfig()
    unused = {key: getattr(defaults, key) for key in _UNUSED}
    opponents = (
        config.bots if config.bots or config.bots_place else house_bots(config.setting.rules)
    )
    config = msgspec.structs.replace(config, **unused, bots=opponents, sandbox=True)
    plan = make_plan(store, msgspec.structs.replace(config, name=None), note)
    with closing(open_executor(config, store.path, note)) as executor:
        try_out(plan, executor)
    if config.setting.rules.source:
        require_playable(config.setting, config.launch_options(store.path))
    for candidate in plan.candidates:
        if candidate.problem:
            note(f"Leaving out {candidate.reference}. {candidate.problem}")
    plan.config = config
    return plan


def store_contest(store: Store, plan: TournamentPlan) -> tuple[Tournament, Opponents]:
    """The one that these settings were served under before, or else a new one."""
    config = plan.config
    with store.transaction():
        contest = _earlier(store, config)
        entered = [(one.save(store), one.params) for one in plan.candidates if not one.problem]
        config = msgspec.structs.replace(config, kind="contest", bots=bots.references(entered))
        name = contest.name if contest else config.name or _new_name(store)
        if contest:
            tournaments.update_tournament(store, contest, config=tournaments.stored_keys(config))
        else:
            tournaments.add_tournament(store, name, config, plan.seed)
        return tournaments.get_tournament(store, name), entered


def _earlier(store: Store, config: TournamentConfig) -> Tournament | None:
    stored = tournaments.list_tournaments(store)
    contests = [one for one in stored if one.kind == "contest"]
    if any(tournaments.is_running(store, one) for one in contests):
        raise InputError(f"{store.path} is being served already. Stop that server, or change --db.")
    setting_id = tournaments.find_setting(store, config.setting)
    for one in reversed(contests):
        if one.setting_id == setting_id and config.name in (None, one.name):
            return one
    if any(one.name == config.name for one in stored):
        raise InputError(
            f"{store.path} has a tournament named {config.name!r}, but it is not a contest in "
            "this game and setting. Choose another name: submitted bots carry over."
        )
    return None


def _new_name(store: Store) -> str:
    names = (f"contest-{number}" if number > 1 else "contest" for number in count(1))
    return tournaments.unused_name(store, names)


class LadderField:
    """The organiser's opponents, and the latest version of each submitted bot."""

    def __init__(self, store: Store, contest: Tournament, opponents: Opponents) -> None:
        self.active: dict[int, Entrant] = {}  # by number
        self.player_ids: dict[int, int] = {}  # by entrant number
        self._store, self._contest = store, contest
        self._opponents = [(bot.id, params) for bot, params in opponents]
        self._known: dict[tuple[int, str], Entrant | None] = {}  # None: it cannot play here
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
        return self._update_active()

    @property
    def left_out(self) -> frozenset[int]:
        """The ids of the versions that are benched, or that do not know the game."""
        return frozenset(bot_id for (bot_id, _), entrant in self._known.items() if not entrant)

    def bench(self, number: int) -> None:
        """Until it has a new version, or the server restarts."""
        leaving = self.active.get(number)
        self._known = {key: None if one == leaving else one for key, one in self._known.items()}
        self._update_active()

    def restore_files(self) -> None:
        """In case the cache has been emptied."""
        for entrant in self.active.values():
            bots.restore_archive(self._store, entrant.digest)

    def by_player(self, match: PlayedMatch) -> PlayedMatch:
        """With player ids in the seats, as ratings want them."""
        return match._replace(entrants=tuple(self.player_ids[n] for n in match.entrants))

    def _wanted(self) -> Iterator[tuple[StoredBot, dict[str, str]]]:
        for bot_id, params in self._opponents:
            if not (bot := bots.bot_by_id(self._store, bot_id)).retired:
                yield bot, params
        yield from ((bot, {}) for bot in bots.current_bots(self._store) if bot.owner is not None)

    def _enter(self, bot: StoredBot, params: dict[str, str]) -> Entrant | None:
        bots.restore_archive(self._store, bot.digest)
        game, is_opponent = self._contest.setting.game, (bot.id, params) in self._opponents
        named = is_opponent or submissions.accepted_for(self._store, bot.id, game)
        if not (manifest := manifest_of(bot.digest)).plays(game, named=named):
            return None
        player_id = bots.player_id(self._store, bot, params)
        number = contests.enter_once(self._store, self._contest, player_id)
        self.player_ids[number] = player_id
        label = bots.with_params(bot.name, params)
        entrant = partial(Entrant, number, label, bot.version, bot.digest, params)
        if manifest.address and is_opponent:  # which only the organiser can have named
            return entrant(remembers=True)
        return entrant(sandboxed=True, submitted=True)

    def _update_active(self) -> bool:
        before = self.active
        self.active = {one.id: one for one in self._known.values() if one}
        for event, these, those in (
            ("left", before, self.active),
            ("joined", self.active, before),
        ):
            for entrant in (these[number] for number in these if number not in those):
                log(event, bot=entrant.label, version=entrant.version)
        if changed := before != self.active:
            contests.relabel(self._store, self._contest, self.active)
        return changed
