"""From an edit of a starter bot to the end of its first match, in the sandbox."""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, require_no_fault
from benchmarks.speed.installation import RELEASE, Installation
from benchmarks.speed.rows import Row
from referee.bots.starters import find_kit


def after_an_edit(language: str, bench: Bench) -> Iterator[Row]:
    kit = find_kit(language)

    def play(referee: Installation) -> float:
        flags = ("--sandbox", "--best-of=1", f"--db={(database := bench.new_database())}")
        seconds = referee.cpu_seconds("series", f"./{kit.name}-bot", "random", *flags)
        require_no_fault(database)
        return seconds

    for referee in (bench.current, bench.release):
        referee.cpu_seconds("bot", "new", kit.name, f"{kit.name}-bot")
    play(bench.current)  # the release keeps nothing of a sandboxed build, so it needs no first one
    with (bench.current.home / f"{kit.name}-bot" / kit.starter).open("a") as source:
        source.write("// edited\n")
    work = f"CPU time from an edit of the {kit.title} starter to the end of a match"
    yield Row(work, play(bench.current), "s", (RELEASE, play(bench.release)))
