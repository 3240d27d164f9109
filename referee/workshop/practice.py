"""A series with guests: played here, a match at a time, and stored but never rated."""

import contextlib
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import msgspec
from rich.console import Console
from rich.text import Text

from referee.arena.arena import Arena
from referee.arena.attach import AttachedBot
from referee.arena.job import MatchJob, MatchResult
from referee.arena.player import Player
from referee.match.live import deal_header
from referee.seeds import Seed
from referee.store import Store, tournaments
from referee.store.database import now
from referee.store.guests import mark_guest
from referee.store.matches import add_matches, count_matches, last_match_id
from referee.store.tournaments import PRACTICE, Tournament
from referee.text import printable
from referee.tournament.draft import Draft, cannot_play, make_draft, store_draft
from referee.tournament.entrants import draw_numbers, seatable
from referee.tournament.formats import Pairing
from referee.tournament.series import Seating, Series, SoloSeries, Terms
from referee.tournament.settings import Settings
from referee.viewer.words import verdict
from referee.workshop.guests import ATTACH, HUMAN, guest_candidate, is_guest
from referee.workshop.human import Human, Left


class _FreshDeals(Series):
    """The seats rotate but no deal comes back, since a guest would remember it."""

    def seating(self, index: int) -> Seating:
        order = self.terms.seed.shuffled(self.pairing.entrants, "seating")
        first = index % len(order)
        return Seating((*order[first:], *order[:first]), self.terms.seed.derive("deal", index), 0)


def practise(db: Path, settings: Settings, console: Console) -> Tournament | None:
    """Returns the stored series, or None if the person left before a match was over."""
    settings = msgspec.structs.replace(settings, clock="lockstep", jobs=1, keep_going=False)
    with Store(db) as store:
        draft = _draft(store, settings, console)
    with Arena(settings.hosting(db)) as arena:
        hosted = [entrant for entrant in draft.entrants() if entrant.id not in _guests(draft)]
        if problems := {bot.label: p for bot in hosted if (p := arena.prepare(bot).problem)}:
            raise cannot_play(problems)
        with Store(db, create=True) as store, _stored(store, draft) as tournament:
            with contextlib.suppress(Left), _Host(arena, console, _guests(draft)) as host:
                for series in _series(store, tournament, settings):
                    host.play_out(series, store, tournament)
            if not count_matches(store, tournament):
                return None
    with Store(db) as store:
        return tournaments.get_tournament(store, tournament.name)


def _draft(store: Store, settings: Settings, console: Console) -> Draft:
    guests = [guest_candidate(seat) for seat in settings.bots if is_guest(seat)]
    bots = tuple(seat for seat in settings.bots if not is_guest(seat))
    hosted = msgspec.structs.replace(settings, bots=bots)
    draft = make_draft(store, hosted, lambda text: _tell(console, text))
    draft.candidates += guests
    draft.numbers = draw_numbers(draft.candidates, Seed(draft.seed.encode()))
    draft.kind, draft.extra_config = PRACTICE, {"format": PRACTICE}
    return draft


def _guests(draft: Draft) -> dict[int, str]:
    """By entrant number: `human`, or `attach:NAME`."""
    numbered = zip(draft.numbers, draft.candidates, strict=True)
    return {number: one.name for number, one in numbered if is_guest(one.reference)}


@contextlib.contextmanager
def _stored(store: Store, draft: Draft) -> Iterator[Tournament]:
    """It cannot be resumed, so however it ends it is finished, or with no match, forgotten."""
    with store.transaction():
        tournament = store_draft(store, draft)
        for number, name in _guests(draft).items():
            mark_guest(store, tournament, number, name.removeprefix(ATTACH))
    try:
        with tournaments.sole_runner(store, tournament):
            yield tournament
    finally:
        if count_matches(store, tournament):
            tournaments.update_tournament(store, tournament, finished_at=now())
        else:
            tournaments.delete_tournament(store, tournament)


def _series(store: Store, tournament: Tournament, settings: Settings) -> list[Series]:
    entrants = tournaments.list_entrants(store, tournament)
    terms = Terms(
        setting=tournament.setting,
        seed=Seed(tournament.seed.encode()),
        entrants={one.number: seatable(store, one, settings.sandbox) for one in entrants},
        points_to_win=settings.points_to_win,
        deals=settings.deals,
    )
    wave: list[Series] = [_FreshDeals(terms, 1, 1, Pairing(tuple(terms.entrants)))]
    if settings.players == 1:
        wave = [SoloSeries(terms, one + 1, 1, Pairing((one,))) for one in terms.entrants]
    tournaments.update_tournament(store, tournament, planned_series=len(wave))
    return wave


class _Host(contextlib.ExitStack):
    """Seats the guests, and tells them how each match went."""

    def __init__(self, arena: Arena, console: Console, guests: dict[int, str]) -> None:
        super().__init__()
        self._arena, self._console, self._guests = arena, console, guests
        self._attached: dict[int, AttachedBot] = {}

    def play_out(self, series: Series, store: Store, tournament: Tournament) -> None:
        while not series.finished:
            for job in sorted(series.take_jobs(series.needed()), key=attrgetter("number")):
                result = self._arena.play(job, self._seat_guests(job))
                with store.transaction():
                    add_matches(store, tournament, counted := series.accept(result))
                    tournaments.save_series(store, tournament, [series.stored()])
                    match_id = last_match_id(store)
                if counted:
                    self._announce(job, result, match_id)

    def _seat_guests(self, job: MatchJob) -> dict[int, Player]:
        names = [seat.label for seat in job.seats]
        guests = {seat.id: seat.label for seat in job.seats if seat.id in self._guests}
        people = {id_: Human(self._console, names) for id_ in guests if self._guests[id_] == HUMAN}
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
        for number in labels:
            self._attached[number].await_hello()

    def _announce(self, job: MatchJob, match: MatchResult, match_id: int) -> None:
        names = [seat.label for seat in job.seats]
        for fault in match.faults:
            _tell(self._console, f"Fault by {names[fault.seat]} ({fault.kind}): {fault.detail}")
        outcome = verdict(deal_header(job.setting, job.deal, names), match.result)
        scores = ", ".join(map(str, match.result.scores))
        _tell(self._console, f"{outcome} Scores: {scores}. Stored with the id {match_id}.", "bold")


def _tell(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style), soft_wrap=True)
