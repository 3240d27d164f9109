"""Plays match jobs, one at a time, with bot processes that it keeps between them."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from referee.arena.bot_process import BotProcess
from referee.arena.job import (
    Entrant,
    Hosting,
    MatchJob,
    MatchResult,
    ProcessKey,
    Readiness,
    SeatReport,
)
from referee.arena.player import Player
from referee.arena.pool import Pool
from referee.arena.watch import Watch
from referee.bots.build import BuildError
from referee.errors import MachineError
from referee.match import replay_file
from referee.match.live import Failure, Match, deal_header
from referee.match.record import Record


class Arena:
    """Use it from the thread that made it. A failure that is no bot's raises `MachineError`."""

    def __init__(self, hosting: Hosting) -> None:
        with _blaming_the_machine():
            self._watch = Watch()
        self._pool = Pool(hosting, self._watch)

    @property
    def held(self) -> set[ProcessKey]:
        return set(self._pool.kept)

    def prepare(self, entrant: Entrant) -> Readiness:
        """Build it and see it say hello."""
        try:
            with self.alone(entrant) as bot:
                return Readiness(entrant.id, start_up_ms=bot.start_up_ms)
        except BuildError as error:
            return Readiness(entrant.id, str(error), missing_tool=error.missing_tool)

    @contextlib.contextmanager
    def alone(self, entrant: Entrant) -> Iterator[BotProcess]:
        """A fresh process that has said hello, to be fed turns as a `Player`, or `BuildError`.

        Its deadline is the `move_ms` of the `start` that it is given; `take_log` has its output.
        """
        with _blaming_the_machine():
            bot = self._pool.launch(entrant)
        try:
            with _blaming_the_machine():
                failure = bot.await_hello()
            if failure:
                raise BuildError(f"It did not start: {failure.detail}")
            yield bot
        finally:
            bot.stop()

    def play_batch(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        return [self.play(job) for job in batch]

    def play(self, job: MatchJob, guests: Mapping[int, Player] | None = None) -> MatchResult:
        """`guests`, by entrant id, take seats in place of processes, and have no deadline."""
        try:
            with _blaming_the_machine():
                return self._play(job, guests or {})
        except BaseException:
            # They are part-way through a match, and have seen its deal.
            self._pool.kill([(entrant.id, job.lane) for entrant in job.seats])
            raise

    def _play(self, job: MatchJob, guests: Mapping[int, Player]) -> MatchResult:
        began = time.perf_counter()
        present = {seat: each for seat, each in enumerate(job.seats) if seat not in job.forfeits}
        hosted = {seat: each for seat, each in present.items() if each.id not in guests}
        visitors = {seat: guests[each.id] for seat, each in present.items() if seat not in hosted}
        bots, unstarted = self._pool.seat(hosted, job.lane)
        match = _deal(job, {**job.forfeits, **unstarted})
        think_times = _play_out(match, bots, visitors)
        reports = [_report(times, bots.get(seat)) for seat, times in enumerate(think_times)]
        for seat, bot in bots.items():
            bot.interests.pause()
            if bot.failure or match.table.has_faulted(seat):
                self._pool.kill([(hosted[seat].id, job.lane)])
        return _result(job, match.record(), reports, began)

    def close(self) -> None:
        try:
            self._pool.dismiss(self.held).close()
        finally:
            self._watch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _deal(job: MatchJob, absent: Mapping[int, Failure]) -> Match:
    header = deal_header(
        job.setting,
        job.deal,
        [entrant.label for entrant in job.seats],
        [entrant.version for entrant in job.seats],
        [entrant.params for entrant in job.seats],
    )
    return Match(header, job.deal, absent)


def _play_out(
    match: Match, bots: Mapping[int, BotProcess], guests: Mapping[int, Player]
) -> list[list[int]]:
    """Returns each seat's think times."""
    think_times: list[list[int]] = [[] for _ in match.table.header.bots]
    players: dict[int, Player] = {**bots, **guests}  # guests last: nobody reads while one thinks
    for seat, player in players.items():
        player.start(match.table.start(seat))
    while turns := match.next_turns():
        for seat, turn in turns.items():
            players[seat].ask(turn)
        for seat, player in players.items():
            if seat not in turns:
                continue
            reply = player.answer()
            if isinstance(reply, Failure):
                match.fail(seat, reply)
            else:
                match.answer(seat, reply.action, reply.think_us)
                think_times[seat].append(reply.think_us)
            if seat in guests:
                for bot in bots.values():
                    bot.excuse_idling()
    for seat, player in players.items():
        player.end(match.table.end(seat))
    return think_times


def _report(think_times: list[int], bot: BotProcess | None) -> SeatReport:
    log = bot.take_log() if bot else ()
    return SeatReport(len(think_times), sum(think_times), max(think_times, default=0), log)


def _result(job: MatchJob, record: Record, reports: list[SeatReport], began: float) -> MatchResult:
    return MatchResult(
        series=job.series,
        number=job.number,
        result=record.result,
        faults=tuple(record.faults),
        steps=len(record.steps),
        seats=tuple(reports),
        replay=replay_file.compress(record),
        par=_deal(job, {}).table.game.par() if job.wants_par else None,
        seconds=time.perf_counter() - began,
    )


@contextlib.contextmanager
def _blaming_the_machine() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"This machine could not host a match: {error.strerror or error}. Lower --jobs, free "
            "some disk or memory, or raise the limit that `ulimit -n` shows."
        ) from None
