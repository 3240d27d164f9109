"""What every player says about a match, in the same words."""

import re
from collections.abc import Sequence

from referee.games.drawing import on_one_line, scene_class, seats_named
from referee.match.messages import read_json
from referee.match.record import Header, Result
from referee.results.viewer.frames import ShownStep, Told
from referee.text import one_line, printable, score_text

LONGEST_NAME = 80

_KEEPS_LINES = re.compile(r"(?<!\.)  |\||\n(?:[-*]|\d+\.) ")
_LONGEST_TOLD = 2000
_TABLE_REASONS = {
    "stalemate": "nobody could or would go on",
    "limit": "the step limit was reached",
    "fault": "a fault ended it",
}


def seat_names(header: Header) -> list[str]:
    """With versions where that tells two seats apart."""
    names = [one_line(name, LONGEST_NAME) for name in header.bots]
    if len(set(zip(names, header.versions, strict=False))) <= len(set(names)):
        return names
    return [f"{name}@{version}" for name, version in zip(names, header.versions, strict=True)]


def conditions(header: Header) -> list[str]:
    """The setting, without a deadline that the file does not state."""
    return [printable(part) for part in header.setting.label().split() if part != "move_ms=0"]


def game_title(header: Header) -> str:
    return one_line(header.setting.rules.title, LONGEST_NAME)


def score_name(header: Header) -> str:
    return one_line(header.setting.rules.score_name(header.setting.players), LONGEST_NAME)


def paragraphs_of(text: str) -> list[str]:
    """Each as one line, to be wrapped anew; but a list, a table or a drawing keeps its lines."""
    found = [paragraph.strip("\n") for paragraph in text.split("\n\n") if paragraph.strip()]
    return [each if _KEEPS_LINES.search(each) else each.replace("\n", " ") for each in found]


def told_text(told: Told, players: int) -> str:
    value = one_line(on_one_line(read_json(told.value)), _LONGEST_TOLD)
    return f"Told to {seats_named(told.seats, players)}: {value}"


def effects_text(move: ShownStep, names: Sequence[str]) -> str:
    """As in "bob draws 5, is skipped". A seat is not named twice running."""
    clauses, named = [], move.seat
    for seat, text in move.comment.effects:
        clauses.append(text if seat == named else f"{names[seat]} {text}")
        named = seat
    return ", ".join(clauses)


def reach(sigma: float) -> float:
    """What follows a rating's ±: its true value is 95% likely to be that near."""
    return 1.96 * sigma


def verdict(header: Header, result: Result) -> str:
    """One sentence on how the match ended."""
    scene = scene_class(header.setting)
    reasons = {**_TABLE_REASONS, **scene.reasons}
    why = reasons.get(result.reason) or one_line(result.reason, 200).rstrip(".")
    if result.reason == "fault" and header.setting.by_payoff:  # and so it was played out
        why = "a fault decided it"
    names = seat_names(header)
    first = [
        name if names.count(name) == 1 else f"{name} (seat {seat})"
        for seat, name in enumerate(names)
        if result.ranks[seat] == 1
    ]
    if len(names) == 1:
        return f"{why[:1].upper()}{why[1:]}; {score_name(header)}: {score_text(result.scores[0])}."
    if len(first) == 1 and scene.is_won_on_score and result.reason != "fault":
        name = score_name(header)
        measure = "" if name == "score" else f" on {name}"
        best, second, *_ = (
            score for _, score in sorted(zip(result.ranks, result.scores, strict=True))
        )
        margin = f"{measure}, {score_text(best)} to {score_text(second)}"
        return f"{first[0]} wins{margin}{'' if why == 'finished' else f'; {why}'}."
    if len(first) == 1:
        return f"{first[0]} wins: {why}."
    if len(first) == len(names):
        return f"No winner: {why}."
    return f"{', '.join(first[:-1])} and {first[-1]} share first place: {why}."
