"""What an outside referee prints, read as the result of a match."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from referee.match.position import Nonsense, Score, plain_score, unrounded
from referee.rules.options import finite_number
from referee.text import counted, printable

MOST_NUMBERS = 1000  # of a match, and of each seat

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,100}")
_SEED_LINE = re.compile(r"^seed *= *([+-]?[0-9]{1,100})\s*$", re.MULTILINE)
_LONGEST_NAME = 100
_DEEPEST = 8
_EXAMPLE = '{"ranks": [0, 1], "errors": [0, 0]}'


class OutsideResult(NamedTuple):
    places: list[Score]  # by seat; lower is better
    scores: list[Score] | None
    faults: dict[int, str]  # by seat: what the referee said
    numbers: dict[int | None, dict[str, float]]  # by seat, and under None those of the match


class BadVerdict(Exception):
    """The message says what is wrong with the output."""


def read_scores(output: str, players: int, lower_wins: bool, lowest: float = 0) -> OutsideResult:
    """A score below `lowest` is a fault."""
    readings = {each for each in _readings(output, players) if len(each) == players}
    if len(readings) != 1:
        count = sum(map(len, _runs(output)))
        advice = "Print the scores on lines of their own, and the log to standard error."
        if '"ranks"' in output:
            advice = 'If it prints JSON, set result = "json".'
        problem = f"it printed {counted(count, 'whole number')} for {counted(players, 'seat')}"
        raise BadVerdict(
            f"{'its scores cannot be told from its log' if readings else problem}. {advice}"
        )
    scores = [_exact(word) for word in readings.pop()]
    faults = {seat: f"a score of {score}" for seat, score in enumerate(scores) if score < lowest}
    return OutsideResult([score if lower_wins else -score for score in scores], scores, faults, {})


def _readings(output: str, players: int) -> Iterator[tuple[str, ...]]:
    """The numbers that could be the scores. A log line may start with one too, such as a time."""
    yield from (runs := _runs(output))
    yield tuple(itertools.chain.from_iterable(runs))
    for line in output.split("\n") if players > 1 else ():
        if len(numbers := _leading_numbers(line)) < len(line.split()):
            yield numbers


def _runs(output: str) -> list[tuple[str, ...]]:
    """The words of each stretch of lines that hold nothing but whole numbers."""
    lines = itertools.groupby(
        output.split("\n"), lambda line: len(_leading_numbers(line)) == len(line.split())
    )
    return [tuple(" ".join(run).split()) for is_numbers, run in lines if is_numbers]


def _leading_numbers(line: str) -> tuple[str, ...]:
    return tuple(itertools.takewhile(_WHOLE_NUMBER.fullmatch, line.split()))


def check_seed(output: str, verdict: OutsideResult, seed: int) -> None:
    """One that ignores the seed gives each seating another map, and luck does not cancel out."""
    echoed: list[float] = [int(text) for text in _SEED_LINE.findall(output)]
    echoed += [value for name, value in verdict.numbers.get(None, {}).items() if name == "seed"]
    if echoed and seed not in echoed:
        raise BadVerdict(
            f"it played the seed {int(echoed[0])}, not the one that it was given. "
            "Pass {seed} as it wants: CodinGame's referees take `-seed {seed}` or `-d seed={seed}`."
        )


def read_ranks(output: str, players: int) -> OutsideResult:
    """Text counts as a number too, since the usual scripts pass on what a bot printed as it is."""
    fields = _find_object(output)
    ranks = _by_seat(fields.pop("ranks", None), players)
    errors = _by_seat(fields.pop("errors", None) or [0] * players, players)
    if not ranks or not errors:
        key = "errors" if ranks else "ranks"
        raise BadVerdict(f"its {key} must list a number for each of {counted(players, 'seat')}.")
    scores = _by_seat(fields.get("scores"), players)
    numbers: dict[int | None, dict[str, float]] = {}
    for seat, name, value in _extras(fields, players):
        if (number := finite_number(value)) is not None:
            kept = numbers.setdefault(seat, {})
            if len(kept) < MOST_NUMBERS:
                kept[printable(name[:_LONGEST_NAME].encode(errors="replace").decode())] = number
    faults = {seat: "an error" for seat, error in enumerate(errors) if error}
    return OutsideResult(ranks, scores, faults, numbers)


def _find_object(output: str) -> dict[str, Any]:
    """The whole output, or else the last line that has ranks."""
    lines = [line for line in output.split("\n") if '"ranks"' in line]
    for text in (output, *lines[-1:]):
        try:
            value = json.loads(text, parse_float=unrounded)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, list) and len(value) == 1:  # psyleague allows a list of matches
            (value,) = value
        if isinstance(value, dict):
            return value
    raise BadVerdict(f"it did not print one JSON object such as {_EXAMPLE}.")


def _by_seat(values: object, players: int) -> list[Score] | None:
    if not isinstance(values, list) or len(values) != players:
        return None
    return None if None in map(finite_number, values) else list(map(_exact, values))


def _exact(value: float | str) -> Score:
    if isinstance(value, str):
        value = unrounded(value.strip())
    try:
        return plain_score(value)
    except Nonsense as error:
        raise BadVerdict(f"{error}.") from None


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
