"""From an edit of a starter bot to the end of its first match, in the sandbox."""

from collections.abc import Iterator

from benchmarks.speed.bench import (
    REFEREE,
    Bench,
    cpu_seconds_to_run,
    require_no_fault,
    seconds_to_run,
)
from benchmarks.speed.rows import Row
from referee.bots.starters import find_kit


def after_an_edit(language: str, bench: Bench) -> Iterator[Row]:
    kit = find_kit(language)
    bot = bench.folder / f"{kit.name}-bot"

    def play() -> float:
        flags = ("--best-of=1", f"--db={(database := bench.new_database())}")
        seconds = cpu_seconds_to_run(*REFEREE, "series", bot, "random", *flags)
        require_no_fault(database)
        return seconds

    seconds_to_run(*REFEREE, "bot", "new", kit.name, bot)
    play()
    with (bot / kit.starter).open("a") as source:
        source.write("// edited\n")
    work = f"CPU time from an edit of the {kit.title} starter to the end of a match"
    yield Row(work, play(), "s")
