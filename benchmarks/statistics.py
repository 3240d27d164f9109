"""Do the ratings and the formats tell the truth about bots of known strength?

python -m benchmarks.statistics [PART...]    # all parts take about 15 minutes of one core

Every part is seeded. It exits 1 if a figure misses its target.
"""

import sys
from collections.abc import Callable, Iterator

from benchmarks import statistics_compare, statistics_formats, statistics_ratings
from benchmarks.statistics_world import Figure

PARTS: dict[str, Callable[[], Iterator[Figure]]] = {
    "order": statistics_ratings.order,
    "ranges": statistics_ratings.ranges,
    "fitting": statistics_ratings.fitting,
    "ladder": statistics_formats.ladder,
    "scheduling": statistics_formats.scheduling,
    "mirroring": statistics_compare.mirroring,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(PARTS):
        print(f"No part {min(unknown)!r}. Choose from: {', '.join(PARTS)}.", file=sys.stderr)
        return 2
    missed = False
    for name in names or PARTS:
        print(f"\n{name}: {PARTS[name].__doc__}")
        for figure in PARTS[name]():
            print(
                f"  {figure.what:<52} {figure.value}{'' if figure.met else '  MISSED'}", flush=True
            )
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
