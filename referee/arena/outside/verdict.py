"""What an outside referee prints, read as the result of a match."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from referee.match.position import Score, plain_score
from referee.rules.options import finite_number
from referee.text import counted, printable

MOST_NUMBERS = 1000  # of a match, and of each seat

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")
_LONGEST_NAME = 100
_DEEPEST = 8
_EXAMPLE = '{"ranks": [0, 1], "errors": [0, 0]}'


class OutsideResult(NamedTuple):
    places: list[float]  # by seat; lower is better
    scores: list[Score]
    faults: dict[int, str]  # by seat: what the referee said
    numbers: dict[int | None, dict[str, float]]  # by seat, and under None those of the match


class BadVerdict(Exception):
    """The message says what is wrong with the output."""


def read_scores(output: str, players: int, lower_wins: bool) -> OutsideResult:
    """As in cg-brutaltester, a line is passed over from its first word that is no number."""
    lines = (
        itertools.takewhile(_WHOLE_NUMBER.fullmatch, each.split()) for each in output.split("\n")
    )
    scores = [int(word) for word in itertools.islice(itertools.chain.from_iterable(lines), players)]
    if len(scores) < players:
        advice = ' If it prints JSON, set result = "json".' if '"ranks"' in output else ""
        found = counted(len(scores), "whole number")
        raise BadVerdict(f"it printed {found} for {counted(players, 'seat')}.{advice}")
    faults = {seat: f"a score of {score}" for seat, score in enumerate(scores) if score < 0}
    places: list[float] = [score if lower_wins else -score for score in scores]
    return OutsideResult(places, list(map(plain_score, scores)), faults, {})


def read_ranks(output: str, players: int) -> OutsideResult:
    """Text counts as a number too, since the usual scripts pass on what a bot printed as it is."""
    fields = _find_object(output)
    ranks = _by_seat(fields.pop("ranks", None), players)
    errors = _by_seat(fields.pop("errors", None) or [0] * players, players)
    if not ranks or not errors:
        key = "errors" if ranks else "ranks"
        raise BadVerdict(f"its {key} must list a number for each of {counted(players, 'seat')}.")
    scores = _by_seat(fields.get("scores"), players) or [0] * players
    numbers: dict[int | None, dict[str, float]] = {}
    for seat, name, value in _extras(fields, players):
        if (number := finite_number(value)) is not None:
            kept = numbers.setdefault(seat, {})
            if len(kept) < MOST_NUMBERS:
                kept[printable(name[:_LONGEST_NAME].encode(errors="replace").decode())] = number
    faults = {seat: "an error" for seat, error in enumerate(errors) if error}
    return OutsideResult(ranks, list(map(plain_score, scores)), faults, numbers)


def _find_object(output: str) -> dict[str, Any]:
    """The whole output, or else the last line that has ranks."""
    lines = [line for line in output.split("\n") if '"ranks"' in line]
    for text in (output, *lines[-1:]):
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, list) and len(value) == 1:  # psyleague allows a list of matches
            (value,) = value
        if isinstance(value, dict):
            return value
    raise BadVerdict(f"it did not print one JSON object such as {_EXAMPLE}.")


def _by_seat(values: object, players: int) -> list[float] | None:
    if not isinstance(values, list) or len(values) != players:
        return None
    numbers = [number for value in values if (number := finite_number(value)) is not None]
    return numbers if len(numbers) == players else None


def _extras(fields: dict[str, Any], players: int) -> Iterator[tuple[int | None, str, object]]:
    """Each other value, with its seat and its name."""
    for key, value in fields.items():
        name = "" if key in ("test_data", "player_data") else key  # psyleague's
        if key == "attributes" and isinstance(value, list):  # cgarena's
            for each in value:
                if isinstance(each, dict) and "name" in each:
                    seat, turn = each.get("player"), each.get("turn")
                    if seat is None or (type(seat) is int and 0 <= seat < players):
                        suffix = "" if turn is None else f".{turn}"
                        yield seat, f"{each['name']}{suffix}", each.get("value")
        elif not isinstance(value, list):
            yield from ((None, *leaf) for leaf in _leaves(name, value))
        elif len(value) == players and key != "scores":
            for seat, each in enumerate(value):
                yield from ((seat, *leaf) for leaf in _leaves(name, each))


def _leaves(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, object]]:
    if not isinstance(value, dict):
        yield name or "value", value
    elif depth < _DEEPEST:
        for key, inner in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, inner, depth + 1)
