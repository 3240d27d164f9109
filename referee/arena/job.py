"""A match to play and what came of it, as plain data that can cross to any worker."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from referee.match.live import Failure
from referee.match.record import Fault, Result
from referee.match.setting import Setting
from referee.process import Sandbox
from referee.seeds import Seed

KEPT_PROCESSES = 16  # bots that a worker keeps running between matches

ProcessKey = tuple[int, int]  # the entrant and the lane that a bot process serves


class Entrant(msgspec.Struct, frozen=True):
    id: int  # the same bot entered twice is two entrants, which never share a process
    label: str
    version: int
    digest: str
    params: dict[str, str] = {}
    sandboxed: bool = False


class Hosting(msgspec.Struct, frozen=True):
    """How bots are built and started, whatever they play."""

    start_ms: int = 10_000
    sandbox: Sandbox = msgspec.field(default_factory=Sandbox)  # for the entrants that are sandboxed
    wheelhouse: str | None = None


class MatchJob(msgspec.Struct, frozen=True):
    series: int
    number: int  # within the series
    setting: Setting
    deal: Seed
    seats: tuple[Entrant, ...]
    lane: int = 0  # a process serves one entrant in one lane, so it is never shown a deal twice
    forfeits: dict[int, Failure] = {}  # by seat; these are not started
    wants_par: bool = False


class LogChunk(msgspec.Struct, frozen=True):
    turn: int  # the id of the turn that the bot was answering or had last answered; 0 before any
    text: str


class SeatReport(msgspec.Struct, frozen=True):
    moves: int = 0
    think_us: int = 0
    slowest_us: int = 0
    log: tuple[LogChunk, ...] = ()


class MatchResult(msgspec.Struct, frozen=True):
    series: int
    number: int
    result: Result
    faults: tuple[Fault, ...]
    steps: int
    seats: tuple[SeatReport, ...]
    replay: bytes  # from `replay_file.compress`
    seconds: float  # of the worker's time, starting bots included
    par: tuple[int, bool] | None = None  # from `Game.par`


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

    def close(self) -> None:
        """Stop every worker and bot at once, dropping what is unfinished."""
