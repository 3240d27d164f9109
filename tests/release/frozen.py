"""The frozen releases, and what it means for today's output to hold all of theirs."""

import json
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))
# Estimates of uncertainty, which a better method may correct.
ESTIMATES = {"best_rank", "worst_rank", "elo_low", "elo_high"}


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text("utf-8"))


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


def lost_keys(old, new):
    """The keys of `old` that `new` lacks, or has with another type."""
    now = set(_keys(new))
    places = {place for place, _ in now}
    return sorted(
        f"{place} ({kind})"
        for place, kind in set(_keys(old)) - now
        if place not in places or (kind != "NoneType" and (place, "NoneType") not in now)
    )


def _keys(value, place=""):
    yield place, "number" if type(value) in (int, float) else type(value).__name__
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _keys(item, f"{place}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{place}[]")


def narrowings(old, new):
    """What a surface (see surface.py) no longer offers, or newly requires."""
    found = [f"{name} is gone" for name in old if name not in new]
    for name in sorted(old.keys() & new.keys()):
        was, now = old[name], new[name]
        found += [f"{name} lost {item}" for item in was["offers"] if item not in now["offers"]]
        found += [f"{name} needs {item}" for item in now["requires"] if item not in was["requires"]]
    return found
