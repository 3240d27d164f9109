"""A match as one watcher saw it: for each step, all that a player needs in order to draw it.

A seat's frames hold only what the table sent it: the states in its turns and at the end, the moves
that it heard of, and what it was told. So they have no picture, and no scores before the end. The
built-in card games are the exception: their tables are drawn after every move that the seat heard.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace

from referee.errors import InputError
from referee.games import GAMES
from referee.games.classics.drawing import CARD_ROWS
from referee.games.tic.actions import Call, Play
from referee.games.tic.game import TicGame
from referee.match.actions import Action
from referee.match.engine import Engine
from referee.match.messages import read_json
from referee.match.record import Fault, Header, Result, Step
from referee.match.table import Table
from referee.match.tick_update import Score, Tell
from referee.match.verify import Asked, Landed, Replay, read_header
from referee.results.viewer.effects import Effect, effects
from referee.results.viewer.open_scene import OpenScene, Told, card_game
from referee.results.viewer.scene import Flight, Grid, Scene, SharedTraits, flights, flights_seen

Viewpoint = int | None  # a seat, or None for someone who sees everything
LogsBySeat = Mapping[int, Mapping[int, str]]  # by seat, then by the id of its turn; 0 is before any


class ShownStep(msgspec.Struct, frozen=True):
    """A step or a fault. What the watcher could not know, or the file does not say, is empty."""

    seat: int
    action: Action | None = None  # None for a fault
    outcome: str | None = None
    fault: Fault | None = None
    link: SharedTraits | None = None
    grid: Grid | None = None
    effects: tuple[Effect, ...] = ()
    auto: bool = False
    is_opening: bool = False  # the referee made it before any bot was asked
    asked_tick: int | None = None
    think_us: int | None = None
    legal: Sequence[Action] = ()


class Frame(msgspec.Struct):
    """The table after a move. The first frame has none, nor has one that only tells a seat news."""

    order: int  # among the frames of one who sees everything
    tick: int
    scene: Scene | OpenScene
    scores: tuple[Score, ...]  # empty while the watcher does not know them
    move: ShownStep | None = None
    grids: tuple[Grid, ...] = ()  # those that stand, and one that has just been refused
    flights: Sequence[Flight] = ()
    logs: list[tuple[int, str]] = []  # a seat, and what it printed
    told: Sequence[Told] = ()
    sealed: bool = False  # the scene changes only with a later move of the same tick


class Playback(msgspec.Struct, frozen=True):
    header: Header
    watcher: Viewpoint
    frames: list[Frame]
    result: Result
    still_thinking: dict[int, int]  # seats whose answer came after the end, and their turns' ticks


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
    is_built_in = read_header(text, source, GAMES).setting.declaration is None
    return Replay(text, source, GAMES, rules, needs_rules=is_built_in)


def _record(replay: Replay, watchers: Sequence[Viewpoint], logs: LogsBySeat) -> list[Playback]:
    record = _record_open if replay.header.setting.is_open else _record_tic
    return record(replay, watchers, logs)


def _record_tic(replay: Replay, watchers: Sequence[Viewpoint], logs: LogsBySeat) -> list[Playback]:
    game = replay.table.game
    assert isinstance(game, TicGame)
    scenes = _scenes(game, watchers)
    cameras = [_TicCamera(game, watcher, scenes[watcher], logs) for watcher in watchers]
    landings = (moment for moment in replay.play() if isinstance(moment, Landed))
    for order, landed in enumerate(landings, 1):
        before, scenes = scenes[None], _scenes(game, watchers, scenes[None].columns)
        step, moved, caused = landed.entry, [], []
        if isinstance(step, Step):
            moved = flights(before, scenes[None], step.seat, step.action, step.outcome)
            caused = list(effects(game, step, moved))
        for camera in cameras:
            camera.take(order, landed, scenes[camera.watcher], moved, caused)
    return [camera.finish(replay) for camera in cameras]


def _scenes(
    game: TicGame, watchers: Sequence[Viewpoint], columns: int = 0
) -> dict[Viewpoint, Scene]:
    views = {seat: game.view(seat) for seat in range(game.players)}
    own = {
        seat: Scene.of_views({seat: views[seat]}, columns) for seat in watchers if seat is not None
    }
    return {None: Scene.of_views(views, columns)} | own


class _TicCamera(Camera):
    def __init__(self, game: TicGame, watcher: Viewpoint, deal: Scene, logs: LogsBySeat) -> None:
        super().__init__(watcher, Frame(0, 0, deal, tuple(game.scores())), logs)
        self._game, self._scene = game, deal
        self._steps_seen = 0
        self._standing: tuple[Grid, ...] = ()

    def take(
        self,
        order: int,
        landed: Landed,
        scene: Scene,
        moved: Sequence[Flight],
        caused: Sequence[Effect],
    ) -> None:
        move = self.see(landed, self._game.shown_to)
        if move is None:
            return
        if caused:
            move = replace(move, effects=tuple(caused))
        if isinstance(move.action, Play):
            move = replace(move, link=SharedTraits.between(move.action.card, move.action.on))
        elif isinstance(move.action, Call):
            move = replace(move, grid=Grid.called(move.seat, move.action.grid))
        tick = landed.entry.tick
        if self.watcher is not None:
            if not self._game.simultaneous:
                tick = self._steps_seen  # a gap in the ticks would betray a hidden step
            self._steps_seen += move.action is not None
            played = (move.link.card, move.link.other) if move.link else ()
            moved = flights_seen(moved, {*self._scene.zones(), *scene.zones(), *played})
        grids = (*self._standing, move.grid) if move.grid else self._standing
        if move.outcome == "ok":
            self._standing = grids
        self._scene = scene
        frame = Frame(order, tick, scene, tuple(self._game.scores()), move, grids, moved)
        self.add(frame, landed, is_race=self._game.simultaneous)


def _record_open(replay: Replay, watchers: Sequence[Viewpoint], logs: LogsBySeat) -> list[Playback]:
    table = replay.table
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
    def __init__(self, table: Table, watcher: Viewpoint, logs: LogsBySeat) -> None:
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
        self, order: int, landed: Sequence[Landed], table: Table, tells: Sequence[Tell]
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

    def end(self, table: Table) -> None:
        last = self.frames[-1]
        last.scene, last.scores = self._scene(table), tuple(table.scores())

    def _settle(self, table: Table, tells: Sequence[Tell], mover: int) -> None:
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

    def _scene(self, table: Table) -> OpenScene:
        states = {seat: state for seat, state in enumerate(table.states) if self.is_inside(seat)}
        if self._card_game:
            values = {seat: read_json(state) for seat, state in states.items()}
            options = table.header.setting.options
            return OpenScene(states, rows=CARD_ROWS[self._card_game](values, self._heard, options))
        return OpenScene(states, table.position.picture if self.watcher is None else None)
