"""A match as lines of text or as JSON, for a pipe."""

from collections.abc import Iterator
from typing import Any

from referee.match.actions import action_to_json
from referee.match.messages import read_json
from referee.results.viewer.frames import Frame, Playback, ShownStep
from referee.results.viewer.open_scene import OpenScene, sheets
from referee.results.viewer.scene import Scene
from referee.results.viewer.words import (
    conditions,
    game_title,
    remark,
    score_name,
    seat_names,
    told_text,
    verdict,
)
from referee.text import one_line, score_text, think_time_text

_LONGEST_DETAIL = 4000


def move_list(playback: Playback) -> Iterator[str]:
    header, result = playback.header, playback.result
    names = seat_names(header)
    width = max(map(len, [*names, "bot"]))
    yield f"{game_title(header)}: {' vs '.join(names)}"
    yield " ".join(conditions(header))
    if playback.watcher is not None:
        yield f"As seat {playback.watcher} saw it."
    yield ""
    yield from _table(playback.frames[0].scene, names)
    yield ""
    yield f"step   tick  seat  {'bot':{width}}     think  move"
    for step, frame in enumerate(playback.frames):
        if move := frame.move:
            who = f"{move.seat:4}  {names[move.seat]:{width}}"
            what = _sentence(move) + _drawn(frame)
            yield f"{step:4}  {frame.tick:5}  {who}  {_think_time(move):>8}  {what}"
        for told in frame.told:
            yield f"{step:4}  {frame.tick:5}  {'':{width + 16}}  {told_text(told, len(names))}"
    yield ""
    if header.setting.is_open:
        yield from _table(playback.frames[-1].scene, names)
        yield ""
    heading = score_name(header)
    yield f"rank  seat  {'bot':{width}}  {heading}"
    for seat in sorted(range(len(names)), key=result.ranks.__getitem__):
        score = score_text(result.scores[seat]).rjust(len(heading))
        yield f"{result.ranks[seat]:4}  {seat:4}  {names[seat]:{width}}  {score}"
    yield ""
    ending, reason = verdict(header, result), one_line(result.reason, _LONGEST_DETAIL)
    yield ending if ending.endswith(f"; {reason}.") else f"{ending} Reason: {reason}."


def _table(scene: Scene | OpenScene, names: list[str]) -> Iterator[str]:
    if isinstance(scene, OpenScene):
        for title, text in sheets(scene, len(names)):
            yield from [f"{title}:"] if title else []
            yield from (f"  {line}".rstrip() for line in text.split("\n"))
        return
    for seat, hand in enumerate(scene.hands):
        cards = " ".join(map(str, hand)) if all(hand) else f"{len(hand)} face down"
        yield f"Seat {seat} ({names[seat]}): {cards}"
    if scene.centre:
        yield f"Centre: {' '.join(map(str, scene.centre))}"
    if scene.stock:
        yield f"Stock: {scene.stock} face down"


def _think_time(move: ShownStep) -> str:
    if move.is_opening or move.auto:
        return "opening" if move.is_opening else "auto"
    return "" if move.think_us is None else think_time_text(move.think_us)


def _sentence(move: ShownStep) -> str:
    if move.fault:
        return f"FAULT, {move.fault.kind}: {one_line(move.fault.detail, _LONGEST_DETAIL)}"
    notes = [remark(move)] if move.link or move.grid else []
    if move.grid:
        notes += [f"{nic.card} | {nic.other}" for nic in move.grid.nics]
    outcome = "" if move.outcome == "ok" else f" -> {move.outcome}"
    sentence = f"{move.action}{': ' if notes else ''}{', '.join(notes)}{outcome}"
    return one_line(sentence, _LONGEST_DETAIL)


def _drawn(frame: Frame) -> str:
    """The cards that came off the stock, which no action names."""
    by_seat: dict[object, list[str]] = {}
    for flight in frame.flights:
        if flight.source == "stock":
            by_seat.setdefault(flight.target, []).append(str(flight.card))
    return "".join(f"; seat {seat} gets {', '.join(cards)}" for seat, cards in by_seat.items())


def as_json(playback: Playback) -> dict[str, Any]:
    """docs/replays.md describes the keys."""
    header = playback.header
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
        "deal": _table_as_json(playback.frames[0].scene),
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
    } | ({"told": told} if header.setting.is_open else {})


def step_as_json(playback: Playback, step: int) -> dict[str, Any]:
    frame = playback.frames[step]
    table = _table_as_json(frame.scene)
    return {"step": step, "tick": frame.tick, "scores": frame.scores or None, "table": table}


def _table_as_json(scene: Scene | OpenScene) -> dict[str, Any]:
    if isinstance(scene, Scene):
        return {"hands": scene.hands, "centre": scene.centre, "stock": scene.stock}
    states = [{"seat": seat, "state": read_json(state)} for seat, state in scene.states.items()]
    return {"states": states} | ({"picture": scene.picture} if scene.picture else {})
