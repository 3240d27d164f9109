import random

import pytest

from referee.bots.manifest import parse_manifest
from referee.bots.names import Range, parse_range
from referee.errors import InputError


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("1..6", Range(1, 6, whole=True)),
        ("0..1.0", Range(0, 1)),
        (" -.5 .. +2E1 ", Range(-0.5, 20)),
        ("LOG:0.01..10", Range(0.01, 10, log=True)),
        ("log:1..1000", Range(1, 1000, whole=True, log=True)),
    ],
)
def test_ranges_are_read(text, meant):
    assert parse_range("c", text, "here") == meant


@pytest.mark.parametrize(
    "text", ["", "3", "1...3", "2..2", "3..1", "log:0..1", "0..inf", "0..1e999", "0,5..1"]
)
def test_a_bad_range_is_refused_with_its_place(text):
    with pytest.raises(InputError, match=r"^here: "):
        parse_range("c", text, "here")


def test_any_range_reads_back_and_rounds_to_a_nearby_value_inside_it():
    chance = random.Random(1)
    for _ in range(500):
        low, high = sorted(10 ** chance.uniform(-9, 9) for _ in "ab")
        span = Range(low, high, log=chance.random() < 0.5)
        assert parse_range("c", str(span), "") == span
        value = span.rounded(span.at(place := chance.uniform(-0.1, 1.1)))
        assert low <= value <= high
        assert span.position(value) == pytest.approx(min(max(place, 0), 1), abs=0.001)


def test_bot_toml_holds_ranges():
    manifest = parse_manifest(b'run = "x"\n[tune]\nc = "1..6"\n[env]\ntune = "1"', "bot.toml")
    assert manifest.tune == {"c": Range(1, 6, whole=True)}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('run = "x"\n[tune]\nc = [1, 6]', r"\[tune\] c must be a range in quotes"),
        ('run = "x"\n[tune]\n"a,b" = "1..6"', "a parameter's name"),
        ('run = "x"\ntune = "c"', "must be a table"),
        ('[tune]\nc = "1..6"\nrun = "x"', "run is inside"),
    ],
)
def test_a_bad_tune_table_names_the_fix(text, said):
    with pytest.raises(InputError, match=said):
        parse_manifest(text.encode(), "bot.toml")
