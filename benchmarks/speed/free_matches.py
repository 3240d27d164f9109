"""The `referee` command, with workers that answer at once from a stock of real results."""

import pickle
import random
from collections.abc import Sequence
from unittest.mock import patch

from msgspec.structs import replace

from benchmarks.report import random_match
from referee.arena.job import Entrant, MatchJob, MatchResult, Readiness
from referee.arena.workers import LocalExecutor
from referee.cli import main
from referee.games.registry import GAMES

_STOCK = 50
_SECONDS_A_MATCH = 0.03  # which the runner sizes its batches by


class FreeExecutor:
    """Jobs and results are still pickled, as they are on their way to and from a worker."""

    capacity = 64
    batch_seconds = LocalExecutor.batch_seconds

    def __init__(self, *_: object) -> None:
        setting = GAMES.conditions("times-a-ticking")
        self._stock = [random_match(setting, seed) for seed in range(_STOCK)]
        self._finished: list[bytes] = []

    def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        return [Readiness(entrant.id) for entrant in entrants]

    def submit(self, batch: Sequence[MatchJob]) -> None:
        pickle.dumps(batch)
        self._finished.append(pickle.dumps([self._result_of(job) for job in batch]))

    def collect(self, timeout: float) -> list[list[MatchResult]]:
        return [pickle.loads(self._finished.pop(0))]

    def finish(self) -> None:
        pass

    def close(self) -> None:
        pass

    def _result_of(self, job: MatchJob) -> MatchResult:
        result = random.choice(self._stock)
        return replace(result, series=job.series, number=job.number, seconds=_SECONDS_A_MATCH)


if __name__ == "__main__":
    with patch("referee.tournament.launch.open_executor", FreeExecutor):
        main()
