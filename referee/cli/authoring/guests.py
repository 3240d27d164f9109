"""A series with `human` or `attach:NAME`: played here, a match at a time, and never rated."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from rich.console import Console
from rich.text import Text

from referee.arena.arena import Arena
from referee.arena.attach import AttachedBot
from referee.arena.job import Entrant, MatchJob, MatchResult, Readiness
from referee.arena.session import Player
from referee.bots.manifest import PYTHON
from referee.bots.names import checked_name
from referee.bots.process.start import Origin
from referee.bots.snapshot import manifest_member, snapshot_of
from referee.cli.authoring.human import Human, Quit
from referee.errors import InputError
from referee.match.live import deal_header
from referee.results.config import TournamentConfig
from referee.results.store import Store, tournaments
from referee.results.store.bots import ATTACH, HUMAN, is_guest
from referee.results.store.database import now
from referee.results.store.matches import count_matches
from referee.results.store.tournaments import Tournament, mark_guest
from referee.results.viewer.words import verdict
from referee.text import printable, score_text
from referee.tournament.entrants import Candidate, read_lineup
from referee.tournament.formats import Pairing
from referee.tournament.plan import TournamentPlan, make_plan, require_ready, store_plan
from referee.tournament.runner import Runner, SavedMatch, restore
from referee.tournament.schedule import new_series
from referee.tournament.series import Length, Series, unmirrored

# The stored matches of a guest need some bot version to refer to.
_STAND_IN = [PYTHON, "-c", "raise SystemExit('This is a seat for `referee series` only.')"]


def practise(db: Path, config: TournamentConfig, console: Console) -> str | None:
    """Returns the stored series' name, or None if the person left before a match was over."""
    config = msgspec.structs.replace(config, clock="lockstep", jobs=1, keep_going=False)
    with Store(db) as store:
        plan = _plan(store, config, console)
    guests = _guests(plan)
    with _GuestExecutor(Arena(config.launch_options(db)), console, guests) as executor:
        require_ready(executor, [one for one in plan.entrants() if one.id not in guests], config)
        with Store(db, create=True) as store, _stored(store, plan) as tournament:
            runner = Runner(store, tournament, config, executor, deal_by_deal=True)
            with contextlib.suppress(Quit):
                for progress in runner.play(_series(store, tournament, config)):
                    for match in progress.saved:
                        _announce(console, match)
            return tournament.name if count_matches(store, tournament) else None


def _plan(store: Store, config: TournamentConfig, console: Console) -> TournamentPlan:
    guests = [_guest_candidate(seat) for seat in config.bots if is_guest(seat)]
    bots = tuple(seat for seat in config.bots if not is_guest(seat))
    hosted = msgspec.structs.replace(config, kind="practice", bots=bots)
    plan = make_plan(store, hosted, lambda text: _tell(console, text))
    plan.candidates += guests
    return plan


def _guest_candidate(reference: str) -> Candidate:
    """Stored under the seat's own spelling, so that it is never a version of the real NAME."""
    name = HUMAN
    if reference.lower() != HUMAN:
        if not reference[len(ATTACH) :].strip():
            raise InputError(f"{reference} needs a name for the bot, as in {ATTACH}my-bot.")
        name = ATTACH + checked_name(reference[len(ATTACH) :], reference)
    digest = snapshot_of([manifest_member(_STAND_IN)], name, name).digest
    return Candidate(name, name, digest, origin=Origin.HOUSE)


def _guests(plan: TournamentPlan) -> dict[int, str]:
    """By entrant number: `human`, or `attach:NAME`."""
    numbered = zip(plan.numbers, plan.candidates, strict=True)
    return {number: one.name for number, one in numbered if is_guest(one.reference)}


@contextlib.contextmanager
def _stored(store: Store, plan: TournamentPlan) -> Iterator[Tournament]:
    """It cannot be resumed, so however it ends it is finished, or with no match, forgotten."""
    with store.transaction():
        tournament = store_plan(store, plan)
        for number, name in _guests(plan).items():
            mark_guest(store, tournament, number, name.removeprefix(ATTACH))
    try:
        with tournaments.sole_runner(store, tournament):
            yield tournament
    finally:
        if count_matches(store, tournament):
            tournaments.update_tournament(store, tournament, finished_at=now())
        else:
            tournaments.delete_tournament(store, tournament)


def _series(store: Store, tournament: Tournament, config: TournamentConfig) -> list[Series]:
    lineup, length = read_lineup(store, tournament, config.sandbox), Length.of(config)
    everyone = tuple(lineup.entrants)
    wave = [Series(lineup, 1, 1, Pairing(everyone), unmirrored(everyone, lineup.seed), length)]
    if config.players == 1:
        wave = [new_series(lineup, one + 1, 1, Pairing((one,)), length) for one in everyone]
    tournaments.update_tournament(store, tournament, planned_series=len(wave))
    return restore(store, tournament, wave)


class _GuestExecutor(contextlib.ExitStack):
    """An `Executor` that plays in this process, where the guests can take their seats."""

    capacity = 1
    batch_seconds = 0.0

    def __init__(self, arena: Arena, console: Console, guests: dict[int, str]) -> None:
        super().__init__()
        self._arena, self._console, self._guests = self.enter_context(arena), console, guests
        self._attached: dict[int, AttachedBot] = {}
        self._batches: deque[Sequence[MatchJob]] = deque()

    def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        return [self._arena.prepare(entrant) for entrant in entrants]

    def submit(self, batch: Sequence[MatchJob]) -> None:
        self._batches.append(batch)

    def collect(self, timeout: float) -> list[list[MatchResult]]:
        return [[self._arena.play(job, self._seat_guests(job)) for job in self._batches.popleft()]]

    def finish(self) -> None:
        """Closing the arena gives its bots their time."""

    def _seat_guests(self, job: MatchJob) -> dict[int, Player]:
        names = [seat.label for seat in job.seats]
        guests = {seat.id: seat.label for seat in job.seats if seat.id in self._guests}
        people = {
            id_: Human(self._console, names, job.setting)
            for id_ in guests
            if self._guests[id_] == HUMAN
        }
        self._await_bots({id_: label for id_, label in guests.items() if id_ not in people})
        _tell(self._console, f"\nMatch {job.number}: {', '.join(names)}", "bold")
        return {**self._attached, **people}

    def _await_bots(self, labels: dict[int, str]) -> None:
        for number, label in labels.items():
            if number not in self._attached:
                self._attached[number] = self.enter_context(AttachedBot())
            if not (bot := self._attached[number]).is_attached():
                variables = f"REFEREE_ADDRESS={bot.address} REFEREE_TOKEN={bot.token}"
                _tell(self._console, f"Waiting for {label}. Start it with:\n  {variables}")
        if labels:
            self._arena.park()  # the wait may be long
        for number in labels:
            self._attached[number].await_hello()


def _announce(console: Console, match: SavedMatch) -> None:
    names, series, result = match.labels, match.series, match.result.result
    for fault in match.result.faults:
        _tell(console, f"Fault by {names[fault.seat]} ({fault.kind}): {fault.detail}")
    deal = series.seating.of_match(match.result.number - 1).deal
    outcome = verdict(deal_header(series.lineup.setting, deal, names), result)
    scores = ", ".join(map(score_text, result.scores))
    _tell(console, f"{outcome} Scores: {scores}. Stored with the id {match.id}.", "bold")


def _tell(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style), soft_wrap=True)
