"""Times `referee bot similar` on a class of 300, and sees whether it finds the copies in it.

Run: python -m benchmarks.similarity

The Python bots are modules of the standard library, and ten of them have a copy with other names,
no comments and a new layout. The C++ bots all hold the C++ kit, so they show only the time.
"""

import ast
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil

from referee.bots.archive import Member
from referee.bots.snapshot import manifest_member, snapshot_of
from referee.files import shipped
from referee.results.store import Store, bots

BOTS = 300
COPIES = 10


def disguised(source: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        for field in ("id", "arg", "attr", "name"):
            if isinstance(name := getattr(node, field, None), str) and name.isidentifier():
                setattr(node, field, f"my_{name[::-1]}")
    return ast.unparse(tree)


def python_class() -> dict[str, str]:
    library = Path(sysconfig.get_path("stdlib"))
    # Left out: the encodings, which are generated from one template, and what is not always there.
    skipped = {"encodings", "site-packages", "dist-packages", "test", "tests", "idlelib"}
    modules = [
        path.read_text(encoding="utf-8")
        for path in sorted(library.rglob("*.py"))
        if 5_000 < path.stat().st_size < 80_000 and not skipped & set(path.parts)
    ][: BOTS - COPIES]
    sources = {f"bot{number}": module for number, module in enumerate(modules)}
    copied = range(0, len(modules), len(modules) // COPIES)[:COPIES]
    return sources | {f"bot{number}-copy": disguised(modules[number]) for number in copied}


def cpp_class() -> dict[str, str]:
    kit = "".join(path.read_text("utf-8") for path in sorted(shipped("clients").glob("cpp/kit/*")))
    return {f"bot{number}": f"{kit}// {number}\n" for number in range(BOTS)}


def measure(file: str, sources: dict[str, str], db: Path) -> list[dict[str, object]]:
    with Store(db, create=True) as store:
        for name, source in sources.items():
            members = [Member.holding(file, source.encode()), manifest_member(["true"])]
            bots.add_bot(store, name, snapshot_of(members, name, name).digest, name)
    before = psutil.Process().cpu_times()
    command = [sys.executable, "-m", "referee", "bot", "similar", "--json", "--db", str(db)]
    pairs: list[dict[str, object]] = json.loads(subprocess.check_output(command))
    after = psutil.Process().cpu_times()
    seconds = sum(after[2:4]) - sum(before[2:4])  # of children: user and system
    lines = sum(source.count("\n") for source in sources.values()) // len(sources)
    print(f"{len(sources)} of {file}, {lines} lines on average: {seconds:.0f} CPU seconds")
    return pairs


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFEREE_CACHE"] = str(Path(folder, "cache"))
        pairs = measure("bot.py", python_class(), Path(folder, "python.db"))
        for place, pair in enumerate(pairs, 1):
            if (is_copy := pair["b"] == f"{pair['a']}-copy") or place in (11, 20, 100):
                print(f"  place {place}: {pair['similarity']:.0%}", "(a copy)" * is_copy)
        measure("bot.cpp", cpp_class(), Path(folder, "cpp.db"))


if __name__ == "__main__":
    main()
