"""Turning a replay into frames."""

from collections.abc import Sequence

from referee.errors import InputError
from referee.match.engine import Engine
from referee.match.verify import Replay, read_header
from referee.results.viewer import open_frames, tic_frames
from referee.results.viewer.playback import LogsBySeat, Playback, Viewpoint


def play_back(
    text: str,
    source: str,
    seat: Viewpoint = None,
    logs: LogsBySeat | None = None,
    rules: Engine | None = None,
) -> Playback:
    """Raises `BadReplay` at the first line that is wrong.

    A game that is not built in needs its `rules` only if the replay keeps the moves alone.
    """
    replay = _open(text, source, rules)
    players = replay.header.setting.players
    if seat is not None and not 0 <= seat < players:
        seats = f"seats 0 to {players - 1}" if players > 1 else "only seat 0"
        raise InputError(f"{source} has {seats}, so --seat cannot be {seat}.")
    return _record(replay, [seat], logs or {})[0]


def play_back_for_all(
    text: str, source: str, logs: LogsBySeat | None = None, rules: Engine | None = None
) -> list[Playback]:
    """As seen by one who sees everything, and then by each seat."""
    replay = _open(text, source, rules)
    return _record(replay, [None, *range(replay.header.setting.players)], logs or {})


def _open(text: str, source: str, rules: Engine | None) -> Replay:
    is_built_in = read_header(text, source).setting.declaration is None
    return Replay(text, source, rules, needs_rules=is_built_in)


def _record(replay: Replay, watchers: Sequence[Viewpoint], logs: LogsBySeat) -> list[Playback]:
    record = open_frames.record if replay.header.setting.is_open else tic_frames.record
    return record(replay, watchers, logs)
