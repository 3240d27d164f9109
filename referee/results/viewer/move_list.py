"""A match as lines of text or as JSON, for a pipe."""

from collections.abc import Iterator
from typing import Any

from referee.match.actions import action_to_json
from referee.match.messages import read_json
from referee.results.viewer import words
from referee.results.viewer.frames import Playback, ShownStep
from referee.text import one_line, score_text, think_time_text

_LONGEST_DETAIL = 4000


def move_list(playback: Playback) -> Iterator[str]:
    header, result = playback.header, playback.result
    names = words.seat_names(header)
    width = max(map(len, [*names, "bot"]))
    yield f"{words.game_title(header)}: {' vs '.join(names)}"
    yield " ".join(words.conditions(header))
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
            news = words.told_text(told, len(names))
            yield f"{step:4}  {frame.tick:5}  {'':{width + 16}}  {news}"
    yield ""
    if playback.frames[-1].scene.lists_end:
        yield from playback.frames[-1].scene.as_text(names)
        yield ""
    heading = words.score_name(header)
    yield f"rank  seat  {'bot':{width}}  {heading}"
    for seat in sorted(range(len(names)), key=result.ranks.__getitem__):
        score = score_text(result.scores[seat]).rjust(len(heading))
        yield f"{result.ranks[seat]:4}  {seat:4}  {names[seat]:{width}}  {score}"
    yield ""
    ending, reason = words.verdict(header, result), one_line(result.reason, _LONGEST_DETAIL)
    yield ending if ending.endswith(f"; {reason}.") else f"{ending} Reason: {reason}."


def _think_time(move: ShownStep) -> str:
    if move.is_opening or move.auto:
        return "opening" if move.is_opening else "auto"
    return "" if move.think_us is None else think_time_text(move.think_us)


def _sentence(move: ShownStep) -> str:
    if move.fault:
        return f"FAULT, {move.fault.kind}: {one_line(move.fault.detail, _LONGEST_DETAIL)}"
    notes = [move.comment.remark, *move.comment.details] if move.comment.remark else []
    outcome = "" if move.outcome == "ok" else f" -> {move.outcome}"
    sentence = f"{move.action}{': ' if notes else ''}{', '.join(notes)}{outcome}"
    return one_line(sentence, _LONGEST_DETAIL)


def as_json(playback: Playback) -> dict[str, Any]:
    """docs/replays.md describes the keys."""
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
