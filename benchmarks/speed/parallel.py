"""What more cores give, and what a cluster costs."""

from collections.abc import Iterator
from functools import partial

from benchmarks.dask_cluster import DaskCluster
from benchmarks.speed.bench import Bench, on_one_core
from benchmarks.speed.rows import Row
from referee.arena.workers import available_cores

_UNIT = "turns/s"


def on_all_cores(bench: Bench) -> Iterator[Row]:
    cores = available_cores()
    work, scaled = f"`--jobs {cores}`, 1 ms a move", f"{cores} × `--jobs 1`"
    in_turns = partial(bench.turn_rate, bench.computing_bot, "--game", "tic-a-long", "--jobs")
    many, one = bench.medians(partial(in_turns, cores), partial(in_turns, 1))
    yield Row(f"{work}, Tic-a-Long", many, _UNIT, (scaled, cores * one))

    # Both seats of a race think at once, so one job that is left free takes more than one core.
    racing = partial(bench.turn_rate, bench.computing_bot, "--jobs")
    one_job = partial(racing, 1)
    many, one, confined = bench.medians(
        partial(racing, cores), one_job, partial(on_one_core, one_job)
    )
    work += ", Time's a Ticking"
    yield Row(work, many, _UNIT, (scaled, cores * one))
    yield Row(work, many, _UNIT, (f"{scaled} kept to one core", cores * confined))


def on_a_cluster(bench: Bench) -> Iterator[Row]:
    rate = partial(bench.turn_rate, bench.grpc_bot, "--clock", "lockstep")
    with DaskCluster(bench.folder / "cluster") as cluster:
        cluster.add_worker("one")
        cluster.add_worker("two")
        spread, local = bench.medians(
            partial(rate, "--cluster", cluster.address), partial(rate, "--jobs", 2)
        )
    work = "two kit bots, two Dask workers on this machine"
    yield Row(work, spread, _UNIT, ("`--jobs 2`", local))
