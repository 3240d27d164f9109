"""Plays match jobs, one at a time, with bot processes that it keeps between them."""

import contextlib
import errno
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from referee.arena.bot_pool import BotPool
from referee.arena.bot_process import BotProcess
from referee.arena.event_loop import EventLoop
from referee.arena.game_host import ProcessEngine
from referee.arena.job import (
    Entrant,
    LaunchOptions,
    MatchJob,
    MatchResult,
    ProcessKey,
    Readiness,
    SeatReport,
)
from referee.arena.outside.match import play_outside
from referee.arena.play_out import AnswersExhausted, RecordedAnswers, play_out, read_answers
from referee.arena.session import Player
from referee.bots.errors import BuildError
from referee.errors import MachineError
from referee.match import replay_file
from referee.match.engine import Engine
from referee.match.live import Failure, Match, deal_header
from referee.match.record import Record
from referee.rules.game import GameError
from referee.rules.spec import GameSpec
from referee.seeds import Seed

_TRIES = 3  # at a match or a start that a lost build has spoiled
_ADVICE = {
    errno.EMFILE: "Raise the limit that `ulimit -n` shows.",
    errno.ENFILE: "Lower --jobs, or close other programs.",
    errno.ENOMEM: "Lower --jobs, or free some memory.",
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT), "Free some room on that disk, or set TMPDIR to another."
    ),
}


class Arena(contextlib.AbstractContextManager["Arena"]):
    """Use it from the thread that made it. A failure that is no bot's raises `MachineError`."""

    def __init__(self, launching: LaunchOptions) -> None:
        with _as_machine_error():
            self._loop = EventLoop()
        self._launching = launching
        self._pool = BotPool(launching, self._loop)
        self._game: ProcessEngine | None = None  # the one that was played last

    @property
    def held(self) -> set[ProcessKey]:
        return set(self._pool.kept)

    def prepare(self, entrant: Entrant) -> Readiness:
        """Build it and see it say hello. That process is kept for its first match."""
        try:
            if not entrant.speaks_protocol:
                with _as_machine_error():
                    self._pool.build(entrant)
                return Readiness(entrant.id)
            self._pool.adopt(bot := self.alone(entrant))
            return Readiness(entrant.id, start_up_ms=bot.start_up_ms)
        except BuildError as error:
            return Readiness(entrant.id, str(error), missing_tool=error.missing_tool)

    def alone(self, entrant: Entrant) -> BotProcess:
        """A fresh process that has said hello, to be fed turns as a `Player`, or `BuildError`.

        Its deadline is the `move_ms` of the `start` that it is given; `take_log` has its output.
        """
        self._pool.trim()
        self.park()
        tries = 0
        while True:
            tries += 1
            with contextlib.ExitStack() as stopping:
                with _as_machine_error():
                    bot = stopping.enter_context(self._pool.launch(entrant))
                    failure = bot.await_hello()
                if not failure:
                    stopping.pop_all()
                    return bot
                if not _is_excused(bot, is_last_try=tries >= _TRIES):
                    raise BuildError(f"It did not start: {failure.detail}")

    def play_batch(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        try:
            return [self.play(job) for job in batch]
        except MachineError:  # the batch may come again, and no process is shown a deal twice
            self._pool.kill(key for job in batch for key in job.processes)
            raise

    def play(self, job: MatchJob, guests: Mapping[int, Player] | None = None) -> MatchResult:
        """`guests`, by entrant id, take seats in place of processes, and have no deadline.

        If the game fails by accident, as when its process is killed, the match is tried once more.
        Not with guests or bots at an address, who cannot be made to forget the deal.
        """
        result = self._play_whole(job, guests or {})
        if guests or job.answers or job.is_remembered or not self._was_accident(job, result):
            return result
        result = self._play_whole(job, {})
        if result.problem and self._was_accident(job, result):  # so no bot's move was the cause
            return replace(result, problem=replace(result.problem, seats=(), moves=()))
        return result

    def _was_accident(self, job: MatchJob, result: MatchResult) -> bool:
        """Whether the game failed, and a new process of it gets through the same moves.

        To ask the bots again at once would give a second chance to one that can break the game.
        """
        if not (result.problem and result.answers):  # an outside referee shows no moves
            return bool(result.problem)
        again = self._play_whole(replace(job, answers=result.answers), {})
        self._drop_game()
        return not again.problem

    def _play_whole(self, job: MatchJob, guests: Mapping[int, Player]) -> MatchResult:
        """Again, if the cache had lost some of what it needs."""
        result, tries = None, 0
        while not result:
            tries += 1
            try:
                with _as_machine_error():
                    result = self._play(job, guests, is_last_try=tries >= _TRIES)
            finally:
                if not result:  # they have seen the deal, and may be part-way through it
                    self._pool.kill(job.processes)
        return result

    def park(self) -> None:
        """Stop the kept bots' CPU time until they play again. Call it before a long wait."""
        self._pool.park(self.held)

    def _play(
        self, job: MatchJob, guests: Mapping[int, Player], is_last_try: bool
    ) -> MatchResult | None:
        """None if a seat had a fault, or the game an error, that may not be its own."""
        if job.setting.rules.is_outside and not guests:
            self.park()
            result, stands = play_outside(job, self._launching, self._pool, self._loop)
            return result if stands or is_last_try else None
        began = time.perf_counter()
        # Here, so that no mirroring, retry or resuming repeats one. Solo play needs shared deals.
        if job.is_remembered and len(job.seats) > 1:
            job = replace(job, deal=Seed(secrets.token_bytes(32)))
        if job.answers:
            absent, visitors = read_answers(job.answers, len(job.seats))
            hosted = {}
        else:
            absent = job.forfeits
            present = {seat: each for seat, each in enumerate(job.seats) if seat not in absent}
            hosted = {seat: each for seat, each in present.items() if each.id not in guests}
            visitors = {seat: guests[present[seat].id] for seat in present if seat not in hosted}
        self._pool.kill([(number, job.process_slot) for number in job.fresh])
        bots, unstarted = self._pool.seat(hosted, job.process_slot, job.keep)
        ready = {seat: bot for seat, bot in bots.items() if seat not in unstarted}
        absent = {**absent, **unstarted}
        answers = RecordedAnswers(absent)
        try:
            spec = job.setting.declaration  # which a built-in game lacks: it runs here
            match = _deal(job, absent, self._engine_for(spec) if spec else None)
            think_times = play_out(match, ready, visitors, self._loop, answers)
        except AnswersExhausted:
            return MatchResult.unfinished(job, None)
        except GameError as error:
            logs = [_report([], ready.get(seat)).log for seat in range(len(job.seats))]
            self._pool.kill([(each.id, job.process_slot) for each in hosted.values()])
            was_whole = not self._game or self._game.is_whole()
            self._drop_game()
            if not was_whole and not is_last_try:
                return None
            seconds = time.perf_counter() - began
            return MatchResult.unfinished(job, error.problem, answers.encode(), logs, seconds)
        reports = [_report(times, ready.get(seat)) for seat, times in enumerate(think_times)]
        for seat, bot in bots.items():
            bot.descriptors.pause()
            has_faulted = seat in unstarted or seat in match.table.faulted
            if has_faulted and _is_excused(bot, is_last_try):
                return None
            if has_faulted or bot.failure:
                self._pool.kill([(bot.entrant.id, job.process_slot)])
        return _result(job, match.record(), reports, began)

    def _engine_for(self, spec: GameSpec) -> Engine:
        if not self._game or self._game.declaration != spec:
            self._drop_game()
            self._game = ProcessEngine(spec, self._launching, self._loop)
        return self._game

    def _drop_game(self) -> None:
        game, self._game = self._game, None
        if game:
            game.close()

    def close(self) -> None:
        with contextlib.closing(self._loop), contextlib.ExitStack() as closing:
            closing.callback(self._drop_game)
            self._pool.dismiss(self.held).close()

    def __exit__(self, *_: object) -> None:
        self.close()


def _is_excused(bot: BotProcess, is_last_try: bool) -> bool:
    """Whether the referee or its machine may have caused this bot's failure."""
    if bot.lost_connection_to_parking():  # not twice: the next process is new
        return True
    if bot.program.is_whole():
        return False
    if is_last_try and bot.entrant.sandboxed:  # outside the sandbox it can delete its own files
        raise MachineError(
            f"The build of {bot.entrant.label} was damaged {_TRIES} times in a row. Stop whatever "
            f"is deleting files in {bot.program.folder.parent}, or set REFEREE_CACHE."
        )
    return not is_last_try


def _deal(job: MatchJob, absent: Mapping[int, Failure], engine: Engine | None = None) -> Match:
    header = deal_header(
        job.setting,
        job.deal,
        [entrant.label for entrant in job.seats],
        [entrant.version for entrant in job.seats],
        [entrant.params for entrant in job.seats],
    )
    return Match(header, job.deal, absent, engine)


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
        fingerprint=record.fingerprint(),
        par=_deal(job, {}).table.game.solo_par() if job.wants_par and job.setting.has_par else None,
        seconds=time.perf_counter() - began,
    )


@contextlib.contextmanager
def _as_machine_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        cause = f"This machine could not host a match: {error.strerror or error}{place}."
        raise MachineError(f"{cause} {_ADVICE.get(error.errno or 0, '')}".strip()) from None
