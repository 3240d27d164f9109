"""A tournament before it is stored: everything found and checked, nothing yet changed."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from referee.arena.game_host import build_game
from referee.arena.job import Entrant, Executor
from referee.bots.game_files import game_origin
from referee.bots.process.start import Origin, check_confinement, is_confined
from referee.bots.snapshot import manifest_of
from referee.errors import InputError
from referee.match.wire.uci import CHESS960_OPTION
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, games, tournaments
from referee.results.store.tournaments import Tournament
from referee.results.viewer.folder import check_folder
from referee.seeds import Seed
from referee.text import counted
from referee.tournament.entrants import (
    Candidate,
    all_stored,
    draw_numbers,
    find_candidates,
    labels,
    playing,
)
from referee.tournament.game_choice import make_ready, require_fit_for_contestants
from referee.tournament.read_config import at_place, read_config


class TournamentPlan(msgspec.Struct, kw_only=True):
    config: TournamentConfig
    database: Path
    seed: str
    candidates: list[Candidate]  # in the order of entry
    name_prefix: str = ""  # of a default name, in place of its kind
    tried_out: bool = False

    @property
    def numbers(self) -> list[int]:
        """The candidates', as entrants."""
        return draw_numbers(self.candidates, Seed(self.seed.encode()))

    def entrants(self) -> list[Entrant]:
        """To be tried out: those that may be able to play."""
        game, sandbox = self.config.setting.rules, self.config.sandbox
        return [
            self._to_try(one, order).entrant(number, game, sandbox)
            for order, (number, one) in enumerate(zip(self.numbers, self.candidates, strict=True))
            if not one.problem
        ]

    def _to_try(self, candidate: Candidate, order: int) -> Candidate:
        """With the options that an engine would get only in a match, to be refused now."""
        params, tune = dict(candidate.params), self.config.tune
        if tune and order < 2:  # one probe tries the low ends, and the other the high ones
            params |= {
                name: str(span.rounded(span.at(order))) for name, span in tune.ranges.items()
            }
        if self.config.options.get("chess960") and manifest_of(candidate.digest).protocol:
            params[CHESS960_OPTION] = "True"
        return msgspec.structs.replace(candidate, params=params)


def random_seed() -> str:
    return f"0x{secrets.randbits(128):x}"


def is_guessable(seed: str) -> bool:
    return int(seed, 16).bit_length() < 96


def make_plan(
    store: Store, config: TournamentConfig, note: Callable[[str], None]
) -> TournamentPlan:
    if config.name:
        with at_place(config.file):
            tournaments.require_new_name(store, config.name)
    if games.game_id(store, config.setting.rules):  # when resumed, only the database may have it
        make_ready(store, config.setting.rules)
    with at_place(config.bots_place):
        found = find_candidates(
            store,
            config.bots,
            Path(config.bots_folder),
            game=config.setting.rules,
            keep_going=config.keep_going,
            note=note,
        )
    if config.all_bots:
        found += all_stored(store, config, found, note)
    candidates = [playing(candidate, config.game) for candidate in found]
    game, origins = config.setting.rules, {one.origin for one in candidates if not one.problem}
    if Origin.SUBMITTED in origins:
        require_fit_for_contestants(game)
    if Origin.ADDRESS in origins:
        _check_addresses(config, candidates)
    if game.source and not game.source.version and games.find_stored_game(store, game.name):
        note(f"{game.name} has changed, so this is a new version of it, with ratings of its own.")
    seed = str(config.seed or random_seed())
    plan = TournamentPlan(config=config, database=store.path, seed=seed, candidates=candidates)
    _refuse_problems(plan)
    with at_place(config.file):
        check_places(store, config, origins)
    check_report(config)
    if is_guessable(seed) and (config.sandbox or origins & {Origin.BULK, Origin.SUBMITTED}):
        note("Warning: a bot could guess this seed, and so the deals. Leave it out in a contest.")
    return plan


def _check_addresses(config: TournamentConfig, candidates: Sequence[Candidate]) -> None:
    named = [(one.name, manifest_of(one.digest).address) for one in candidates]
    addresses = Counter(address for _, address in named if address)
    for name, address in named:
        if address and config.setting.rules.is_outside:
            raise InputError(
                f"{config.game} has an outside referee, which starts its bots as programs. So "
                f"{name} cannot play it from an address."
            )
        if addresses[address] > 1 and config.players == 1:
            raise InputError(
                f"the address of {name} enters twice. In solo play all get the same deals, and it "
                "could remember them. Enter it once, or give each bot a server of its own."
            )


def check_places(store: Store, config: TournamentConfig, origins: Collection[Origin]) -> None:
    """Refuse now what would otherwise fail after the first matches."""
    store.require_writable()
    origins = {*origins, game_origin(config.declaration)}
    if config.cluster:  # what is confined needs the sandbox there, and not here
        origins = {origin for origin in origins if not is_confined(origin, config.sandbox)}
    elif config.wheelhouse and not Path(config.wheelhouse).is_dir():
        raise InputError(f"wheelhouse: {config.wheelhouse} is not a folder. Correct the path.")
    check_confinement(config.launch_options(store.path).sandbox, config.sandbox, origins)


def check_report(config: TournamentConfig) -> None:
    if config.report:
        check_folder(Path(config.report))


def try_out(plan: TournamentPlan, executor: Executor) -> None:
    """Build and start every bot, so that one that cannot play is known before the first match."""
    config = plan.config
    # So that a version that cannot be built is never stored. A cluster's workers build theirs.
    if config.setting.rules.archive and not config.cluster:
        build_game(config.setting.rules, config.launch_options(plan.database))
    problems = {one.entrant: one.problem for one in executor.prepare(plan.entrants())}
    plan.candidates = [
        msgspec.structs.replace(one, problem=one.problem or problems[number])
        for number, one in zip(plan.numbers, plan.candidates, strict=True)
    ]
    plan.tried_out = True
    _refuse_problems(plan)


def require_ready(
    executor: Executor, entrants: Sequence[Entrant], config: TournamentConfig
) -> None:
    tried = zip(entrants, executor.prepare(entrants), strict=True)
    _refuse({one.label: ready.problem for one, ready in tried if ready.problem}, config)


def _refuse_problems(plan: TournamentPlan) -> None:
    with at_place(plan.config.file):
        _refuse({one.reference: one.problem for one in plan.candidates if one.problem}, plan.config)


def _refuse(problems: Mapping[str, str], config: TournamentConfig) -> None:
    if problems and not config.keep_going:
        lines = "".join(f"{bot} cannot play. {problem}\n" for bot, problem in problems.items())
        raise InputError(f"{lines}Nothing was played. With --keep-going such a bot forfeits.")


def store_plan(store: Store, plan: TournamentPlan) -> Tournament:
    config, numbers = plan.config, plan.numbers
    with store.transaction():
        entered = [(one.save(store), one.params) for one in plan.candidates]
        config = msgspec.structs.replace(config, bots=bots.references(entered))
        unused = count(tournaments.last_tournament_id(store) + 1)
        names = (f"{plan.name_prefix or config.kind}-{number}" for number in unused)
        name = config.name or tournaments.unused_name(store, names)
        tournament = tournaments.add_tournament(store, name, config, plan.seed)
        for order, ((bot, params), label) in enumerate(zip(entered, labels(entered), strict=True)):
            tournaments.add_entrant(
                store,
                tournament,
                numbers[order],
                plan.candidates[order].label or label,
                bots.player_id(store, bot, params),
                entry_order=order,
                forfeit=plan.candidates[order].problem,
                in_bulk=plan.candidates[order].origin is Origin.BULK,
            )
        return tournament


def series_config(
    database: Path, seats: Sequence[str], flags: Mapping[str, Any]
) -> TournamentConfig:
    """A single series is a tournament whose bots fill exactly one table."""
    count = len(seats)
    if patterns := [bot for bot in seats if set(bot) & set("*?[") and not bots.is_guest(bot)]:
        with Store(database) as store:
            count += len(find_candidates(store, patterns, keep_going=True)) - len(patterns)
    players = flags.get("players", count)
    chosen = {key: value for key, value in flags.items() if key != "players" or value != count}
    config = read_config(None, {**chosen, "bots": seats}, database, seats=count)
    game = config.setting.rules
    if game.max_seats == 1 or (config.players == 1 and "players" not in flags):
        players = 1  # each plays alone
    if players not in (count, 1) or (players == count and count not in game.seats):
        wanted = game.seats_text if players == count else players
        raise InputError(
            f"this series of {game.name} seats {wanted}, and you named {counted(count, 'bot')}. "
            "Name one bot a seat, or use `referee tournament` for a larger field."
        )
    return config
