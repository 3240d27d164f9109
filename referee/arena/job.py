"""A match to play and what came of it, as plain data that can cross to any worker."""

from collections.abc import Sequence
from typing import Any, Protocol

import msgspec

from referee.bots.cache import without_cache
from referee.bots.process.sandbox import Sandbox
from referee.match.conditions import MatchConditions, Opening
from referee.match.live import Failure
from referee.match.record import Fault, LogChunk, Result
from referee.rules.game import GameProblem
from referee.seeds import Seed

KEPT_PROCESSES = 24  # bots that a worker keeps running between matches
_BOOK = -1  # in place of a seat

ProcessKey = tuple[int, int]  # the entrant and the slot that a bot process serves


class Entrant(msgspec.Struct, frozen=True):
    id: int  # the same bot entered twice is two entrants, which never share a process
    label: str
    version: int
    digest: str
    params: dict[str, str] = {}
    sandboxed: bool = False
    speaks_protocol: bool = True  # false if it is for an outside referee, and so says no hello
    submitted: bool = False
    remembers: bool = False  # it is at an address, so no new process makes it forget a deal


class LaunchOptions(msgspec.Struct, frozen=True):
    """How bots and games are built and started."""

    start_ms: int = 10_000
    sandbox: Sandbox = msgspec.field(default_factory=Sandbox)  # for the entrants that are sandboxed
    wheelhouse: str | None = None
    sandbox_game: bool = False  # whether a game that is not built in is confined too

    @property
    def game_sandbox(self) -> Sandbox | None:
        return self.sandbox if self.sandbox_game else None


class MatchJob(msgspec.Struct, frozen=True):
    series: int
    number: int  # within the series
    setting: MatchConditions
    deal: Seed
    seats: tuple[Entrant, ...]
    # A process serves one entrant in one slot, so it is never shown a deal twice.
    process_slot: int = 0
    forfeits: dict[int, Failure] = {}  # by seat; these are not started
    wants_par: bool = False
    keep: frozenset[int] = frozenset()  # entrants whose processes are the last to make room
    fresh: frozenset[int] = frozenset()  # entrants that get a new process for this match
    answers: bytes = b""  # from a broken match: its answers are given again, and no bot is started

    @property
    def is_remembered(self) -> bool:
        return not self.answers and any(entrant.remembers for entrant in self.seats)

    @property
    def processes(self) -> list[ProcessKey]:
        return [(entrant.id, self.process_slot) for entrant in self.seats]


class RecordedAnswer(msgspec.Struct, omit_defaults=True):
    """An item of the JSON list in `answers`."""

    seat: int
    action: Any = None  # as a bot writes it in JSON
    think_us: int = 0
    failure: Failure | None = None
    absent: bool = False  # the failure came before the match began


def with_opening(recorded: bytes, opening: Opening) -> bytes:
    if not opening:
        return recorded
    return msgspec.json.encode([RecordedAnswer(_BOOK, opening), *msgspec.json.decode(recorded)])


def opening_of(recorded: bytes) -> Opening:
    answers = msgspec.json.decode(recorded or b"[]", type=list[RecordedAnswer])
    return next((tuple(each.action) for each in answers if each.seat == _BOOK), ())


class SeatReport(msgspec.Struct, frozen=True):
    moves: int = 0
    think_us: int = 0
    slowest_us: int = 0
    log: tuple[LogChunk, ...] = ()
    numbers: dict[str, float] = {}  # that an outside referee gave for this seat


class MatchResult(msgspec.Struct, frozen=True):
    series: int
    number: int
    result: Result
    faults: tuple[Fault, ...]
    steps: int
    seats: tuple[SeatReport, ...]
    replay: bytes  # from `replay_file.compress`, or an outside referee's log under `zlib`
    seconds: float  # of the worker's time, starting bots included
    par: tuple[int, bool] | None = None  # from `Game.solo_par`
    numbers: dict[str, float] = {}  # that an outside referee gave for the whole match
    problem: GameProblem | None = None  # if the game broke; then there is no result or replay
    answers: bytes = b""  # with a problem: what the seats had answered, for `MatchJob.answers`
    fingerprint: int | None = None  # from `Record.fingerprint`
    deal: Seed | None = None  # with a problem: the one that was played, which may not be the job's

    @classmethod
    def unfinished(
        cls,
        job: MatchJob,
        problem: GameProblem | None,
        answers: bytes = b"",
        logs: Sequence[tuple[LogChunk, ...]] = (),
        seconds: float = 0,
    ) -> "MatchResult":
        """Of a match whose game broke, or whose answers ran out. Nobody is charged for it."""
        seats = tuple(SeatReport(log=log) for log in logs or [()] * len(job.seats))
        result, problem = Result((), (), "unfinished"), problem and as_authored(problem)
        played = job.series, job.number, result, (), 0, seats, b"", seconds
        return cls(*played, problem=problem, answers=answers, deal=job.deal)


def as_authored(problem: GameProblem) -> GameProblem:
    """Naming the game's own files. An edit of the copies in the cache would be lost."""
    message, trace = without_cache(problem.message), without_cache(problem.trace)
    return msgspec.structs.replace(problem, message=message, trace=trace)


class Readiness(msgspec.Struct, frozen=True):
    """Whether an entrant could be built and started."""

    entrant: int
    problem: str | None = None
    start_up_ms: int = 0
    missing_tool: str | None = None  # the program that this machine lacks, if that is the problem


class Executor(Protocol):
    """Plays batches of matches somewhere. A failure that is no bot's raises `MachineError`."""

    batch_seconds: float
    """How long a batch should take, for the cost of handing it out to be small."""

    @property
    def capacity(self) -> int:
        """How many matches it plays at once."""

    def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        """Build each entrant and see it say hello."""

    def submit(self, batch: Sequence[MatchJob]) -> None:
        """Queue matches for one worker to play in this order."""

    def collect(self, timeout: float) -> list[list[MatchResult]]:
        """The batches that have finished, waiting up to `timeout` seconds for the first."""

    def finish(self) -> None:
        """Before `close`, after a whole run: let the bots deal with their last `end`, and exit."""

    def close(self) -> None:
        """Stop every worker and bot at once, dropping what is unfinished."""
