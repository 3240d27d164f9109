"""The frozen releases, and what it means for today's output to hold all of theirs."""

import json
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/referee.db.gz"))
# Estimates of uncertainty, which a better method may correct.
ESTIMATES = {"best_rank", "worst_rank", "elo_low", "elo_high"}


def recorded(release):
    """What its commands printed about its database, and a token that is stored there."""
    return json.loads((release / "commands.json").read_text("utf-8"))


def stored_tournaments(release):
    return {row["name"]: row for row in recorded(release)["reading"]["tournaments"]}


def for_each(argument, cases_of):
    """Run a test with every release, and each of its cases."""
    cases = [
        pytest.param(release, case, id=f"{release.name} {getattr(case, 'name', case)}")
        for release in RELEASES
        for case in cases_of(release)
    ]
    return pytest.mark.parametrize(("release", argument), cases)


every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def changes(old, new, place=""):
    """Where `new` lacks a key of `old`, or has another value. It may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = [f"{place}.{key} is gone" for key in old if key not in new]
        for key in sorted(old.keys() & new.keys() - ESTIMATES):
            found += changes(old[key], new[key], f"{place}.{key}")
        return found
    if isinstance(old, list) and isinstance(new, list):
        found = [f"{place} had {len(old)} items and has {len(new)}"] * (len(old) != len(new))
        for index, pair in enumerate(zip(old, new, strict=False)):
            found += changes(*pair, f"{place}[{index}]")
        return found
    expected = pytest.approx(old, abs=0.01) if isinstance(old, float) else old
    return [] if new == expected else [f"{place} was {old!r} and is {new!r}"]
