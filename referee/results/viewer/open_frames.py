"""The frames of an open game, from the positions in its replay.

A seat's frames hold only what the table sent it: the states in its turns and at the end, the moves
that it heard of, and what it was told. So they have no picture, and no scores before the end. The
built-in card games are the exception: their tables are drawn after every move that the seat heard.
"""

import copy
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import msgspec

from referee.games.classics.drawing import CARD_ROWS
from referee.match.messages import read_json
from referee.match.open_table import OpenTable
from referee.match.record import Step
from referee.match.tick_update import Tell
from referee.match.verify import Asked, Landed, Replay
from referee.results.viewer.camera import Camera
from referee.results.viewer.open_scene import OpenScene, Told, card_game
from referee.results.viewer.playback import Frame, LogsBySeat, Playback, Viewpoint


def record(replay: Replay, watchers: Sequence[Viewpoint], logs: LogsBySeat) -> list[Playback]:
    table = replay.table
    assert isinstance(table, OpenTable)
    cameras = [_OpenCamera(table, watcher, logs) for watcher in watchers]
    order, position = 1, table.position
    for _, moments in groupby(replay.play(), _landing_tick):
        after = copy.copy(table)  # to find the end of this tick's moments, it plays on
        after.states = table.states.copy()
        landed = []
        for moment in moments:
            if isinstance(moment, Landed):
                landed.append(moment)
            else:
                for camera in cameras:
                    camera.ask(moment)
        if landed:
            tells = () if after.position is position else after.position.tell
            for camera in cameras:
                camera.take(order, landed, after, tells)
            order, position = order + len(landed), after.position
    for camera in cameras:
        camera.end(table)
    return [camera.finish(replay) for camera in cameras]


def _landing_tick(moment: Asked | Landed) -> int | None:
    return moment.entry.tick if isinstance(moment, Landed) else None


class _OpenCamera(Camera):
    def __init__(self, table: OpenTable, watcher: Viewpoint, logs: LogsBySeat) -> None:
        self._card_game = card_game(table.header.setting)
        self._sees_table = watcher is None or bool(self._card_game)
        self._heard: list[Any] = []  # what a card game has told
        self._ticks_seen = 0
        super().__init__(watcher, Frame(0, 0, OpenScene({}), ()), logs)
        self._settle(table, table.position.tell, 0)

    def ask(self, asked: Asked) -> None:
        if asked.seat == self.watcher and not self._sees_table and asked.turn.state_json:
            self.frames[-1].scene = OpenScene({asked.seat: asked.turn.state_json})

    def take(
        self, order: int, landed: Sequence[Landed], table: OpenTable, tells: Sequence[Tell]
    ) -> None:
        """One tick's steps and faults, the table after them, and what the game told its seats."""
        first, is_race = len(self.frames), table.rules.race
        tick = landed[0].entry.tick if is_race or self.watcher is None else self._ticks_seen
        scene, scores = self.frames[-1].scene, self.frames[-1].scores
        for number, each in enumerate(landed, order):
            if move := self.see(each, table.shown_to):
                frame = Frame(number, tick, scene, scores, move, sealed=True)
                self.add(frame, each, is_race=is_race)
        is_told = any(self.is_inside(tell.seat) for tell in tells)
        heard = any(frame.move and frame.move.action for frame in self.frames[first:])
        if is_told and len(self.frames) == first:
            self.frames.append(Frame(order + len(landed) - 1, tick, scene, scores))
        if len(self.frames) > first:
            self._settle(table, tells, landed[0].entry.seat)
        if heard or (is_told and any(isinstance(each.entry, Step) for each in landed)):
            self._ticks_seen += 1  # as the table counts: a gap would betray a hidden step

    def end(self, table: OpenTable) -> None:
        last = self.frames[-1]
        last.scene, last.scores = self._scene(table), tuple(table.scores())

    def _settle(self, table: OpenTable, tells: Sequence[Tell], mover: int) -> None:
        """Give the last frame what its tick has brought."""
        frame = self.frames[-1]
        frame.sealed, frame.told = False, self._told(tells)
        if self._card_game:
            hearer = mover if self.watcher is None else self.watcher
            self._heard += [read_json(tell.value) for tell in tells if tell.seat == hearer]
        if self._sees_table:
            frame.scene, frame.scores = self._scene(table), tuple(table.scores())

    def _told(self, tells: Sequence[Tell]) -> list[Told]:
        """What several seats are told alike is listed once."""
        hearers: dict[tuple[bytes, int], list[int]] = defaultdict(list)
        repeats: dict[tuple[bytes, int], int] = defaultdict(int)
        for tell in tells:
            if self.is_inside(tell.seat):
                value = bytes(tell.value)
                repeats[value, tell.seat] += 1
                hearers[value, repeats[value, tell.seat]].append(tell.seat)
        return [Told(tuple(seats), msgspec.Raw(value)) for (value, _), seats in hearers.items()]

    def _scene(self, table: OpenTable) -> OpenScene:
        states = {seat: state for seat, state in enumerate(table.states) if self.is_inside(seat)}
        if self._card_game:
            values = {seat: read_json(state) for seat, state in states.items()}
            options = table.header.setting.options
            return OpenScene(states, rows=CARD_ROWS[self._card_game](values, self._heard, options))
        return OpenScene(states, table.position.picture if self.watcher is None else None)
