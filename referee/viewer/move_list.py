"""A match as lines of text or as JSON, for a pipe."""

from collections.abc import Iterator
from typing import Any

from referee.games.actions import action_to_json
from referee.viewer.frames import Frame, Move, Playback
from referee.viewer.words import conditions, duration, one_line, remark, seat_names, verdict

_LONGEST_DETAIL = 4000


def move_list(playback: Playback) -> Iterator[str]:
    setting, result = playback.header.setting, playback.result
    names = seat_names(playback.header)
    width = max(map(len, [*names, "bot"]))
    yield f"{setting.rules.title}: {' vs '.join(names)}"
    yield " ".join(conditions(playback.header))
    if playback.watcher is not None:
        yield f"As seat {playback.watcher} saw it."
    yield ""
    yield from _deal(playback.frames[0], names)
    yield ""
    yield f"step   tick  seat  {'bot':{width}}     think  move"
    for step, frame in enumerate(playback.frames):
        if move := frame.move:
            think = (
                "auto" if move.auto else "" if move.think_us is None else duration(move.think_us)
            )
            who = f"{move.seat:4}  {names[move.seat]:{width}}"
            yield f"{step:4}  {frame.tick:5}  {who}  {think:>8}  {_sentence(move)}{_drawn(frame)}"
    yield ""
    score_name = setting.rules.score_name(setting.players)
    yield f"rank  seat  {'bot':{width}}  {score_name}"
    for seat in sorted(range(len(names)), key=result.ranks.__getitem__):
        score = f"{result.scores[seat]:{len(score_name)}}"
        yield f"{result.ranks[seat]:4}  {seat:4}  {names[seat]:{width}}  {score}"
    yield ""
    yield f"{verdict(playback.header, result)} Reason: {result.reason}."


def _deal(deal: Frame, names: list[str]) -> Iterator[str]:
    scene = deal.scene
    for seat, hand in enumerate(scene.hands):
        cards = " ".join(map(str, hand)) if all(hand) else f"{len(hand)} face down"
        yield f"Seat {seat} ({names[seat]}): {cards}"
    if scene.centre:
        yield f"Centre: {' '.join(map(str, scene.centre))}"
    if scene.stock:
        yield f"Stock: {scene.stock} face down"


def _sentence(move: Move) -> str:
    if move.fault:
        return f"FAULT, {move.fault.kind}: {one_line(move.fault.detail, _LONGEST_DETAIL)}"
    notes = [remark(move)] if move.link or move.grid else []
    if move.grid:
        notes += [f"{nic.card} | {nic.other}" for nic in move.grid.nics]
    outcome = "" if move.outcome == "ok" else f" -> {move.outcome}"
    return f"{move.action}{': ' if notes else ''}{', '.join(notes)}{outcome}"


def _drawn(frame: Frame) -> str:
    """The cards that came off the stock, which no action names."""
    by_seat: dict[object, list[str]] = {}
    for flight in frame.flights:
        if flight.source == "stock":
            by_seat.setdefault(flight.target, []).append(str(flight.card))
    return "".join(f"; seat {seat} gets {', '.join(cards)}" for seat, cards in by_seat.items())


def as_json(playback: Playback) -> dict[str, Any]:
    """docs/replays.md describes the keys."""
    header, deal = playback.header, playback.frames[0].scene
    moves = [(n, frame.tick, frame.move) for n, frame in enumerate(playback.frames) if frame.move]
    return {
        "game": header.setting.game,
        "options": header.setting.options,
        "clock": header.setting.clock,
        "bots": header.bots,
        "seat": playback.watcher,
        "deal": {"hands": deal.hands, "centre": deal.centre, "stock": deal.stock},
        "steps": [
            {"step": step, "tick": tick, "seat": move.seat, "action": action_to_json(move.action)}
            | {"outcome": move.outcome, "auto": move.auto, "think_us": move.think_us}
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
    }
