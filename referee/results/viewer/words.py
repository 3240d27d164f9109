"""A match in words: what every player says of it, and its moves as lines of text or as JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from referee.games.drawing import scene_class, seats_named
from referee.match.actions import action_to_json
from referee.match.adjudication import ADJUDICATED
from referee.match.messages import read_json
from referee.match.record import RESIGNED, Header, Result
from referee.results.viewer.frames import Playback, ShownStep, Told
from referee.text import one_line, printable, score_text, think_time_text

LONGEST_NAME = 80
UNHEARD = "Something that this seat did not hear of"

_KEEPS_LINES = re.compile(r"(?<!\.)  |\||\n(?:[-*]|\d+\.) ")
_LONGEST_TOLD = 2000
_LONGEST_DETAIL = 4000
_LONGEST_CAPTION = 1000
_LONGEST_MOVE, _LONGEST_BESIDE_A_CAPTION = 1000, 60  # in a list of moves
_TABLE_REASONS = {
    "stalemate": "nobody could or would go on",
    "limit": "the step limit was reached",
    "fault": "a fault ended it",
    RESIGNED: "a resignation ended it",
    ADJUDICATED: "the engines' own scores decided it",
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


def told_text(told: Told, header: Header) -> str:
    value = one_line(scene_class(header.setting).tell_words(read_json(told.value)), _LONGEST_TOLD)
    return f"Told to {seats_named(told.seats, header.setting.players)}: {value}"


def caption_text(move: ShownStep) -> str:
    return one_line(move.caption, _LONGEST_CAPTION)


def listed_noun(header: Header) -> str:
    """For each of the moves in a turn."""
    return "example move" if header.setting.rules.free_moves else "legal action"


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
    if len(first) == 1 and scene.is_won_on_score and result.reason not in ("fault", RESIGNED):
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


def move_list(playback: Playback) -> Iterator[str]:
    header, result = playback.header, playback.result
    names = seat_names(header)
    width = max(map(len, [*names, "bot"]))
    yield f"{game_title(header)}: {' vs '.join(names)}"
    yield " ".join(conditions(header))
    if playback.watcher is not None:
        yield f"As seat {playback.watcher} saw it."
    yield ""
    yield from playback.frames[0].scene.as_text(names)
    yield ""
    yield f"step   tick  seat  {'bot':{width}}     think  move"
    for step, frame in enumerate(playback.frames):
        if move := frame.move:
            who = f"{move.seat:4}  {names[move.seat]:{width}}"
            what = _sentence(move) + move.comment.aftermath
            yield f"{step:4}  {frame.tick:5}  {who}  {_think_time(move):>8}  {what}"
        for told in frame.told:
            news = told_text(told, header)
            yield f"{step:4}  {frame.tick:5}  {'':{width + 16}}  {news}"
    yield ""
    if playback.frames[-1].scene.lists_end:
        yield from playback.frames[-1].scene.as_text(names)
        yield ""
    heading = score_name(header)
    yield f"rank  seat  {'bot':{width}}  {heading}"
    for seat in sorted(range(len(names)), key=result.ranks.__getitem__):
        score = score_text(result.scores[seat]).rjust(len(heading))
        yield f"{result.ranks[seat]:4}  {seat:4}  {names[seat]:{width}}  {score}"
    yield ""
    ending, reason = verdict(header, result), one_line(result.reason, _LONGEST_DETAIL)
    yield ending if ending.endswith(f" {reason}.") else f"{ending} Reason: {reason}."


def _think_time(move: ShownStep) -> str:
    if move.is_opening or move.auto:
        return "opening" if move.is_opening else "auto"
    return "" if move.think_us is None else think_time_text(move.think_us)


def _sentence(move: ShownStep) -> str:
    if move.fault:
        return f"FAULT, {move.fault.kind}: {one_line(move.fault.detail, _LONGEST_DETAIL)}"
    notes = [move.comment.remark, *move.comment.details] if move.comment.remark else []
    outcome = "" if move.outcome == "ok" else f" -> {move.outcome}"
    longest = _LONGEST_BESIDE_A_CAPTION if move.caption else _LONGEST_MOVE
    what = one_line(move.notation or str(move.action), longest)
    what = f"{caption_text(move)} ({what})" if move.caption else what
    sentence = f"{what}{': ' if notes else ''}{', '.join(notes)}{outcome}"
    if move.evaluation:
        sentence = f"{sentence:7}  {move.evaluation}"
    return one_line(sentence, _LONGEST_DETAIL)


def as_json(playback: Playback) -> dict[str, Any]:
    header, deal = playback.header, playback.frames[0].scene
    moves = [(n, frame.tick, frame.move) for n, frame in enumerate(playback.frames) if frame.move]
    told = [
        {"step": step, "tick": frame.tick, "seat": seat, "value": read_json(value)}
        for step, frame in enumerate(playback.frames)
        for seats, value in frame.told
        for seat in seats
    ]
    return {
        "game": header.setting.game,
        "options": header.setting.options,
        "clock": header.setting.clock,
        "bots": header.bots,
        "seat": playback.watcher,
        "deal": deal.as_json(),
        "steps": [
            {"step": step, "tick": tick, "seat": move.seat, "action": action_to_json(move.action)}
            | {"outcome": move.outcome, "auto": move.auto, "think_us": move.think_us}
            | ({"opening": True} if move.is_opening else {})
            | ({"notation": move.notation} if move.notation else {})
            | ({"caption": move.caption} if move.caption else {})
            | ({"evaluation": move.evaluation} if move.evaluation else {})
            for step, tick, move in moves
            if move.action
        ],
        "faults": [
            {"step": step, "tick": tick, "seat": move.seat}
            | {"kind": move.fault.kind, "detail": move.fault.detail}
            for step, tick, move in moves
            if move.fault
        ],
        "result": playback.result,
    } | ({"told": told} if deal.has_tells else {})


def step_as_json(playback: Playback, step: int) -> dict[str, Any]:
    frame = playback.frames[step]
    scores, table = frame.scene.scores or None, frame.scene.as_json()
    return {"step": step, "tick": frame.tick, "scores": scores, "table": table}
