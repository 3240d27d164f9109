"""A tournament before it is stored: everything found and checked, nothing yet changed."""

import secrets
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from referee.arena.job import Entrant, Executor
from referee.errors import InputError
from referee.process import require_sandbox
from referee.seeds import Seed
from referee.store import Store, bots, tournaments
from referee.store.tournaments import Tournament
from referee.tournament.all_bots import all_stored
from referee.tournament.entrants import Candidate, draw_numbers, find_candidates, labels, playing
from referee.tournament.read_settings import at_place
from referee.tournament.settings import KEYS, Settings

# These say how one run goes, not what the tournament is. The name and seed have columns.
_NOT_STORED = ("name", "seed", "jobs", "cluster", "keep_going", "all_bots", "as_of")


class Draft(msgspec.Struct, kw_only=True):
    settings: Settings
    seed: str
    candidates: list[Candidate]  # in the order of entry
    numbers: list[int]  # theirs, as entrants
    kind: str = "tournament"  # what a default name starts with
    extra_config: dict[str, Any] = {}  # stored with the settings' keys, and over them

    def entrants(self) -> list[Entrant]:
        """Of those that may be able to play. They have no versions yet."""
        return [
            Entrant(n, one.name, 0, one.digest, one.params, self.settings.sandbox or one.submitted)
            for n, one in zip(self.numbers, self.candidates, strict=True)
            if not one.problem
        ]


def random_seed() -> str:
    return f"0x{secrets.randbits(128):x}"


def is_guessable(seed: str) -> bool:
    return int(seed, 16).bit_length() < 96


def make_draft(store: Store, settings: Settings, note: Callable[[str], None]) -> Draft:
    if settings.name:
        with at_place(settings.file):
            tournaments.require_new_name(store, settings.name)
    with at_place(settings.bots_place):
        found = find_candidates(
            store,
            settings.bots,
            Path(settings.bots_folder),
            keep_going=settings.keep_going,
            note=note,
        )
    if settings.all_bots:
        found += all_stored(store, settings, found, note)
    candidates = [playing(candidate, settings.game) for candidate in found]
    seed = str(settings.seed or random_seed())
    draft = Draft(
        settings=settings,
        seed=seed,
        candidates=candidates,
        numbers=draw_numbers(candidates, Seed(seed.encode())),
    )
    _refuse_problems(draft)
    with at_place(settings.file):
        check_places(store, settings, draft.entrants())
    if is_guessable(seed) and any(entrant.sandboxed for entrant in draft.entrants()):
        note("Warning: a bot could guess this seed, and so the deals. Leave it out in a contest.")
    return draft


def check_places(store: Store, settings: Settings, entrants: Sequence[Entrant]) -> None:
    """Refuse now what would otherwise fail after the first matches."""
    store.require_writable()
    if settings.report:
        from referee.viewer.report import check_folder

        check_folder(Path(settings.report))
    if settings.cluster:
        return  # the rest is for each of its workers to have
    if settings.wheelhouse and not Path(settings.wheelhouse).is_dir():
        raise InputError(f"wheelhouse: {settings.wheelhouse} is not a folder. Correct the path.")
    if settings.sandbox or any(entrant.sandboxed for entrant in entrants):
        require_sandbox(settings.hosting(store.path).sandbox)


def try_out(draft: Draft, executor: Executor) -> None:
    """Build and start every bot, so that one that cannot play is known before the first match."""
    problems = {one.entrant: one.problem for one in executor.prepare(draft.entrants())}
    draft.candidates = [
        msgspec.structs.replace(one, problem=one.problem or problems[number])
        for number, one in zip(draft.numbers, draft.candidates, strict=True)
    ]
    _refuse_problems(draft)


def _refuse_problems(draft: Draft) -> None:
    problems = {one.reference: one.problem for one in draft.candidates if one.problem}
    if problems and not draft.settings.keep_going:
        with at_place(draft.settings.file):
            raise cannot_play(problems)


def cannot_play(problems: dict[str, str]) -> InputError:
    lines = [f"{bot} cannot play. {problem}" for bot, problem in problems.items()]
    return InputError(
        "\n".join([*lines, "Nothing was played. With --keep-going such a bot forfeits."])
    )


def store_draft(store: Store, draft: Draft) -> Tournament:
    settings = draft.settings
    with store.transaction():
        entered = [
            (one.stored or bots.add_bot(store, one.name, one.digest), one.params)
            for one in draft.candidates
        ]
        config = {key: getattr(settings, key) for key in KEYS if key not in _NOT_STORED}
        config["bots"] = [bots.with_params(f"{b.name}@{b.version}", given) for b, given in entered]
        config = {key: value for key, value in config.items() if value is not None}
        tournament = tournaments.add_tournament(
            store,
            settings.name or _new_name(store, draft.kind),
            settings.setting,
            config | draft.extra_config,
            draft.seed,
        )
        for order, ((bot, params), label) in enumerate(zip(entered, labels(entered), strict=True)):
            tournaments.add_entrant(
                store,
                tournament,
                draft.numbers[order],
                label,
                bots.player_id(store, bot, params),
                entry_order=order,
                forfeit=draft.candidates[order].problem,
            )
        return tournament


def _new_name(store: Store, kind: str) -> str:
    taken = set(tournaments.tournament_names(store))
    names = (f"{kind}-{number}" for number in count(tournaments.last_tournament_id(store) + 1))
    return next(name for name in names if name not in taken)
