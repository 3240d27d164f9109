"""From nothing to a ranked bot, in each language: `python -m benchmarks.first_bot [LANGUAGE…]`.

Takes about three minutes, and the network: the caches of npm, Go, Maven and pip start empty.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from referee.bots.starters import KITS, Kit, find_kit

STEPS = ("bot new", "bot check", "series", "all three", "series after an edit")


def timed(work: Path, *arguments: str) -> tuple[float, float]:
    """The wall and CPU seconds of one `referee` command, with every cache inside `work`."""
    caches = ("REFEREE_CACHE", "npm_config_cache", "GOCACHE", "GOMODCACHE", "PIP_CACHE_DIR")
    env = {
        **os.environ,
        **{name: str(work / name) for name in caches},
        "MAVEN_OPTS": f"-Dmaven.repo.local={work / 'maven'}",
        "REFEREE_DB": str(work / "referee.db"),
    }
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    command = [sys.executable, "-m", "referee", *arguments]
    done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def measure(kit: Kit, work: Path) -> list[tuple[float, float]]:
    first = [
        timed(work, "bot", "new", kit.name, "mine"),
        timed(work, "bot", "check", "./mine"),
        timed(work, "series", "./mine", "greedy"),
    ]
    total = sum(wall for wall, _ in first), sum(cpu for _, cpu in first)
    source = work / "mine" / kit.starter
    source.write_bytes(source.read_bytes().replace(b"CHANGE THIS", b"CHANGED THIS"))
    return [*first, total, timed(work, "series", "./mine", "mine@1")]


def main() -> None:
    print("Seconds, as wall (CPU).\n")
    print("| language |", " | ".join(STEPS), "|")
    print("|---" * (len(STEPS) + 1) + "|")
    for kit in [find_kit(language) for language in sys.argv[1:]] or KITS:
        with tempfile.TemporaryDirectory() as work:
            cells = [f"{wall:.0f} ({cpu:.0f})" for wall, cpu in measure(kit, Path(work))]
        print(f"| {kit.title} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
