"""Collecting one watcher's frames: the part that is the same for every game."""

from collections.abc import Callable

from msgspec.structs import replace

from referee.games.tic.actions import Action
from referee.match.record import Fault
from referee.match.verify import Landed, Replay
from referee.results.viewer.playback import Frame, LogsBySeat, Playback, ShownStep, Viewpoint

ShownTo = Callable[[int, int, Action], Action | None]  # to a watcher, of a seat's action


class Camera:
    def __init__(self, watcher: Viewpoint, start: Frame, logs: LogsBySeat) -> None:
        self.watcher = watcher
        self.frames = [start]
        self._unshown = {seat: dict(log) for seat, log in logs.items() if self.is_inside(seat)}
        for seat in self._unshown:
            self._show_log(seat, 0)

    def is_inside(self, seat: int) -> bool:
        """Whether the watcher knows this seat's choices, think times, log and fault."""
        return self.watcher in (None, seat)

    def see(self, landed: Landed, shown_to: ShownTo) -> ShownStep | None:
        """None if the watcher did not hear of it."""
        entry, asked = landed.entry, landed.answers
        if self.watcher is not None and self.watcher != entry.seat:
            if isinstance(entry, Fault):
                return None
            shown = shown_to(self.watcher, entry.seat, entry.action)
            if shown is None:
                return None
            return ShownStep(entry.seat, shown, entry.outcome, is_opening=landed.is_opening)
        if isinstance(entry, Fault):
            move = ShownStep(entry.seat, fault=entry)
        else:
            move = ShownStep(entry.seat, entry.action, entry.outcome, auto=asked is None)
            think_us = entry.think_us if asked else None
            move = replace(move, think_us=think_us, is_opening=landed.is_opening)
        return replace(move, asked_tick=asked.tick, legal=asked.turn.legal) if asked else move

    def add(self, frame: Frame, landed: Landed, *, is_race: bool) -> None:
        if frame.move and frame.move.asked_tick is not None and not is_race:
            frame.move = replace(frame.move, asked_tick=frame.tick)
        self.frames.append(frame)
        if landed.answers:
            self._show_log(landed.entry.seat, landed.answers.turn.id)

    def finish(self, replay: Replay) -> Playback:
        for seat, log in self._unshown.items():
            for turn in sorted(log):
                self._show_log(seat, turn)
        unanswered = replay.table.unanswered.items()
        thinking = {seat: tick for seat, (tick, _) in unanswered if self.is_inside(seat)}
        if replay.header.setting.clock != "race":
            thinking = {}
        return Playback(replay.header, self.watcher, self.frames, replay.record().result, thinking)

    def _show_log(self, seat: int, turn: int) -> None:
        if text := self._unshown.get(seat, {}).pop(turn, ""):
            self.frames[-1].logs.append((seat, text))
