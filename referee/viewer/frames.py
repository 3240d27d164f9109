"""A replay as frames: for each step, all that a player needs in order to draw it."""

from collections.abc import Mapping, Sequence

import msgspec

from referee.errors import InputError
from referee.games.actions import Action, Call, Outcome, Play
from referee.games.cards import Card
from referee.games.game import Game
from referee.match.record import Fault, Header, Result, Step
from referee.match.verify import Landed, Replay
from referee.viewer.scene import Flight, Grid, Link, Scene, flights, flights_seen

Watcher = int | None  # a seat, or None for someone who sees everything
Logs = Mapping[int, Mapping[int, str]]  # by seat, then by the id of its turn; 0 is before any


class Move(msgspec.Struct, frozen=True):
    """A step or a fault. What the watcher could not know, or the file does not say, is empty."""

    seat: int
    action: Action | None = None  # None for a fault
    outcome: Outcome | None = None
    fault: Fault | None = None
    link: Link | None = None
    grid: Grid | None = None
    auto: bool = False
    asked_tick: int | None = None
    think_us: int | None = None
    legal: Sequence[Action] = ()


class Frame(msgspec.Struct):
    """The table after a move. The first frame is the deal, and has none."""

    order: int  # among the frames of one who sees everything
    tick: int
    scene: Scene
    scores: tuple[int, ...]
    move: Move | None = None
    grids: tuple[Grid, ...] = ()  # those that stand, and one that has just been refused
    flights: Sequence[Flight] = ()
    logs: list[tuple[int, str]] = []  # a seat, and what it printed


class Playback(msgspec.Struct, frozen=True):
    """A match as one watcher saw it."""

    header: Header
    watcher: Watcher
    frames: list[Frame]
    result: Result
    still_thinking: dict[int, int]  # seats whose answer came after the end, and their turns' ticks


def play_back(text: str, source: str, seat: Watcher = None, logs: Logs | None = None) -> Playback:
    """Raises `BadReplay` at the first line that is wrong."""
    replay = Replay(text, source)
    players = replay.header.setting.players
    if seat is not None and not 0 <= seat < players:
        seats = f"seats 0 to {players - 1}" if players > 1 else "only seat 0"
        raise InputError(f"{source} has {seats}, so --seat cannot be {seat}.")
    return _record(replay, [seat], logs or {})[0]


def play_back_for_all(text: str, source: str, logs: Logs | None = None) -> list[Playback]:
    """As seen by one who sees everything, and then by each seat."""
    replay = Replay(text, source)
    return _record(replay, [None, *range(replay.header.setting.players)], logs or {})


def _record(replay: Replay, watchers: Sequence[Watcher], logs: Logs) -> list[Playback]:
    game = replay.table.game
    scenes = _scenes(game, watchers)
    cameras = [_Camera(game, watcher, scenes[watcher], logs) for watcher in watchers]
    landings = (moment for moment in replay.play() if isinstance(moment, Landed))
    for order, landed in enumerate(landings, 1):
        before, scenes = scenes[None], _scenes(game, watchers, scenes[None].columns)
        step, moved = landed.entry, []
        if isinstance(step, Step):
            moved = flights(before, scenes[None], step.seat, step.action, step.outcome)
        for camera in cameras:
            camera.take(order, landed, scenes[camera.watcher], moved)
    return [camera.finish(replay) for camera in cameras]


def _scenes(game: Game, watchers: Sequence[Watcher], columns: int = 0) -> dict[Watcher, Scene]:
    views = {seat: game.view(seat) for seat in range(game.players)}
    own = {
        seat: Scene.of_views({seat: views[seat]}, columns) for seat in watchers if seat is not None
    }
    return {None: Scene.of_views(views, columns)} | own


class _Camera:
    """Collects one watcher's frames."""

    def __init__(self, game: Game, watcher: Watcher, deal: Scene, logs: Logs) -> None:
        self.watcher = watcher
        self._game = game
        self._unshown = {seat: dict(log) for seat, log in logs.items() if self._is_inside(seat)}
        self._steps_seen = 0
        self._standing: tuple[Grid, ...] = ()
        self._frames = [Frame(0, 0, deal, tuple(game.scores()))]
        for seat in self._unshown:
            self._show_log(seat, 0)

    def take(self, order: int, landed: Landed, scene: Scene, moved: Sequence[Flight]) -> None:
        move = self._move(landed)
        if move is None:
            return
        tick = landed.entry.tick
        if self.watcher is not None:
            if not self._game.simultaneous:
                tick = self._steps_seen  # a gap in the ticks would betray a hidden step
            self._steps_seen += move.action is not None
            known = {*self._frames[-1].scene.zones(), *scene.zones()}
            moved = flights_seen(moved, known | _cards_of(move.link))
        if move.asked_tick is not None and not self._game.simultaneous:
            move = msgspec.structs.replace(move, asked_tick=tick)
        grids = (*self._standing, move.grid) if move.grid else self._standing
        if move.outcome == "ok":
            self._standing = grids
        scores = tuple(self._game.scores())
        self._frames.append(Frame(order, tick, scene, scores, move, grids, moved))
        if landed.answers:
            self._show_log(move.seat, landed.answers.turn.id)

    def finish(self, replay: Replay) -> Playback:
        for seat, log in self._unshown.items():
            for turn in sorted(log):
                self._show_log(seat, turn)
        unanswered = replay.table.unanswered.items()
        thinking = {seat: tick for seat, (tick, _) in unanswered if self._is_inside(seat)}
        if replay.header.setting.clock != "race":
            thinking = {}
        return Playback(replay.header, self.watcher, self._frames, replay.record().result, thinking)

    def _is_inside(self, seat: int) -> bool:
        """Whether the watcher knows this seat's choices, think times, log and fault."""
        return self.watcher in (None, seat)

    def _move(self, landed: Landed) -> Move | None:
        entry, asked = landed.entry, landed.answers
        if self.watcher is not None and self.watcher != entry.seat:
            if isinstance(entry, Fault):
                return None
            shown = self._game.shown_to(self.watcher, entry.seat, entry.action)
            return None if shown is None else _public_move(entry, shown)
        if isinstance(entry, Fault):
            move = Move(entry.seat, fault=entry)
        else:
            move = _public_move(entry, entry.action)
            think_us = entry.think_us if asked else None
            move = msgspec.structs.replace(move, auto=asked is None, think_us=think_us)
        if asked is None:
            return move
        return msgspec.structs.replace(move, asked_tick=asked.tick, legal=asked.turn.legal)

    def _show_log(self, seat: int, turn: int) -> None:
        if text := self._unshown.get(seat, {}).pop(turn, ""):
            self._frames[-1].logs.append((seat, text))


def _public_move(step: Step, action: Action) -> Move:
    link = Link.between(action.card, action.on) if isinstance(action, Play) else None
    grid = Grid.called(step.seat, action.grid) if isinstance(action, Call) else None
    return Move(step.seat, action, step.outcome, link=link, grid=grid)


def _cards_of(link: Link | None) -> set[Card]:
    return {link.card, link.other} if link else set()
