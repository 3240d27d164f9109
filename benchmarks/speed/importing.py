"""What more cores give `referee bot import`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import REFEREE, Bench, seconds_to_run
from benchmarks.speed.rows import Row
from referee.arena.workers import available_cores
from referee.bots.house import uniform

_HAND_INS = 12


def on_all_cores(bench: Bench) -> Iterator[Row]:
    (folder := bench.folder / "hand-ins").mkdir()
    for number in range(_HAND_INS):
        source = f"# {number}\n{Path(uniform.__file__).read_text()}"
        (folder / f"student-{number}.py").write_text(source)

    def rate(jobs: int) -> float:
        flags = ("--game", "tic-a-long", "--jobs", jobs, "--db", bench.new_database())
        return 60 * _HAND_INS / seconds_to_run(*REFEREE, "bot", "import", folder, *flags)

    cores = available_cores()
    many, one = bench.medians(partial(rate, cores), partial(rate, 1))
    work = f"`bot import --jobs {cores}` of {_HAND_INS} Python bots"
    yield Row(work, many, "bots a minute", baseline=("`--jobs 1`", one))
