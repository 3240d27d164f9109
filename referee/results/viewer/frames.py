"""A match as one watcher saw it: for each step, all that a player needs in order to draw it.

A seat's frames hold only what the table sent it: the states in its turns and at the end, the moves
that it heard of, and what it was told. So they have no scores before the end. There are two
exceptions. A `Scene` that `shows_every_move` is drawn after each move that the seat heard. And if
the game draws a picture for each seat, the seat has its own, with its view, after every tick.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from referee.errors import InputError
from referee.games.drawing import Comment, Scene, scene_class
from referee.games.registry import GAMES
from referee.match.actions import RESIGN, Action, Move
from referee.match.adjudication import Evaluation
from referee.match.engine import Engine
from referee.match.messages import Event
from referee.match.record import Fault, Header, LogChunk, Result, Step
from referee.match.tick_update import Tell
from referee.match.verify import Asked, Landed, Replay, read_header

Viewpoint = int | None  # a seat, or None for someone who sees everything
LogsBySeat = Mapping[int, Sequence[LogChunk]]


class ShownStep(msgspec.Struct, frozen=True):
    """A step or a fault. What the watcher could not know, or the file does not say, is empty."""

    seat: int
    action: Action | None = None  # None for a fault
    outcome: str | None = None
    fault: Fault | None = None
    comment: Comment = Comment()
    auto: bool = False
    is_opening: bool = False  # the referee made it before any bot was asked
    asked_tick: int | None = None
    think_us: int | None = None
    legal: Sequence[Action] = ()
    notation: str = ""  # from `Scene.notation`
    evaluation: Evaluation | None = None
    caption: str = ""  # from the game's `describe`


class Told(NamedTuple):
    seats: tuple[int, ...]
    value: msgspec.Raw


class Frame(msgspec.Struct):
    """The table after a move. The first frame has none, nor has one that only gives a seat news."""

    order: int  # among the frames of one who sees everything
    tick: int
    scene: Scene
    move: ShownStep | None = None
    logs: list[tuple[int, str]] = []  # a seat, and what it printed
    told: Sequence[Told] = ()
    sealed: bool = False  # the scene changes only with a later move of the same tick


class Playback(msgspec.Struct, frozen=True):
    header: Header
    watcher: Viewpoint
    frames: list[Frame]
    result: Result
    still_thinking: dict[int, int]  # seats whose answer came after the end, and their turns' ticks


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
    # The one who sees everything goes first: a seat's scene may draw on theirs.
    cameras = {each: _Camera(replay, each, logs) for each in dict.fromkeys([None, *watchers])}
    order, position = 1, replay.table.position
    applied: list[Landed] = []
    for moment in replay.play():
        if isinstance(moment, Asked):
            if moment.seat in cameras:
                cameras[moment.seat].ask(moment)
            continue
        applied.append(moment)
        if not moment.is_sealed:
            tells = () if replay.table.position is position else replay.table.position.tell
            for camera in cameras.values():
                camera.take(order, applied, tells, cameras[None])
            order, position, applied = order + len(applied), replay.table.position, []
    return [cameras[watcher].finish() for watcher in watchers]


class _Camera:
    """Collects one watcher's frames."""

    def __init__(self, replay: Replay, watcher: Viewpoint, logs: LogsBySeat) -> None:
        self._replay, self._table, self._watcher = replay, replay.table, watcher
        self._scene_class = scene_class(replay.header.setting)
        self._sees_table = watcher is None or self._scene_class.shows_every_move
        self._heard: list[msgspec.Raw] = []  # all that the game has told
        self._ticks_seen = 0
        tells = self._table.position.tell
        self._hear(tells, 0)
        self._has_pictures = False
        scene = self._scene_now() or self._scene_class(replay.header.setting, {})
        self._frames = [Frame(0, 0, scene, told=self._told(tells))]
        self._unshown = {seat: defaultdict[int, str](str) for seat in logs if self._is_inside(seat)}
        for seat, by_turn in self._unshown.items():
            for chunk in logs[seat]:
                by_turn[chunk.turn] += chunk.text
            self._show_log(seat, 0)

    def ask(self, asked: Asked) -> None:
        if not (self._sees_table or self._has_pictures):
            views = {asked.seat: asked.turn.state_json}
            self._frames[-1].scene = self._scene_class(self._replay.header.setting, views)

    def take(
        self, order: int, applied: Sequence[Landed], tells: Sequence[Tell], whole: "_Camera"
    ) -> None:
        """Steps and faults that were applied together, and what the game then told its seats."""
        frames, first, before = self._frames, len(self._frames), self._frames[-1].scene
        is_true_tick = self._table.rules.race or self._watcher is None
        tick = applied[0].entry.tick if is_true_tick else self._ticks_seen
        sealed: dict[int, Action] = {}
        for number, landed in enumerate(applied, order):
            if move := self._see(landed, tick):
                if action := move.action:
                    caption = self._caption(landed.entry, action, tells)
                    move = replace(move, notation=before.notation(action), caption=caption)
                    sealed[move.seat] = action
                frames.append(Frame(number, tick, before.with_sealed(sealed), move, sealed=True))
                if landed.answers:
                    self._show_log(move.seat, landed.answers.turn.id)
        told = self._told(tells)
        heard = any(frame.move and frame.move.action for frame in frames[first:])
        if heard or (told and any(isinstance(each.entry, Step) for each in applied)):
            self._ticks_seen += 1  # as the table counts: a gap would betray a hidden step
        self._hear(tells, applied[0].entry.seat)
        if len(frames) == first and not (told or self._table.position.pictures):
            return
        after = self._scene_now()
        if len(frames) == first:
            if (
                not told
                and after
                and (after.picture, after.views) == (before.picture, before.views)
            ):
                return
            frames.append(Frame(order + len(applied) - 1, tick, before))
        last = frames[-1]
        last.sealed, last.told = False, told
        if after:
            last.scene = after
            if move := last.move:
                action = None if move.action == RESIGN else move.action  # the game never saw it
                step = Event(tick, move.seat, action, move.outcome or "")
                comment = last.scene.follow(before, step, whole._frames[-1].scene, self._table)
                last.move = replace(move, comment=comment)

    def finish(self) -> Playback:
        last, end, header = self._frames[-1], self._scene(), self._replay.header
        if (end.views, end.scores) != (last.scene.views, last.scene.scores):
            last.scene = end
        for seat, log in self._unshown.items():
            for turn in sorted(log):
                self._show_log(seat, turn)
        unanswered = self._table.unanswered if header.setting.clock == "race" else {}
        thinking = {seat: tick for seat, (tick, _) in unanswered.items() if self._is_inside(seat)}
        return Playback(header, self._watcher, self._frames, self._replay.record().result, thinking)

    def _is_inside(self, seat: int) -> bool:
        """Whether the watcher knows this seat's choices, think times, log and fault."""
        return self._watcher in (None, seat)

    def _scene(self) -> Scene:
        return self._scene_class.at(self._table, self._watcher, self._heard)

    def _scene_now(self) -> Scene | None:
        """None for a seat that sees the table only in its turns."""
        if self._sees_table:
            return self._scene()
        self._has_pictures |= bool(self._table.position.pictures)
        if not self._has_pictures:
            return None
        scene = self._scene()
        scene.scores = ()
        return scene

    def _caption(self, entry: Step | Fault, heard: Action, tells: Sequence[Tell]) -> str:
        """Empty if it could give away part of the move, or what only the mover was told."""

        def told(seat: int | None) -> set[bytes]:
            return {bytes(tell.value) for tell in tells if tell.seat == seat}

        if not (isinstance(entry, Step) and isinstance(heard, Move) and heard == entry.action):
            return ""
        if self._watcher is not None and told(entry.seat) - told(self._watcher):
            return ""
        return self._table.caption(entry.seat) or ""

    def _see(self, landed: Landed, tick: int) -> ShownStep | None:
        """None if the watcher did not hear of it."""
        entry, asked = landed.entry, landed.answers
        if self._watcher is not None and self._watcher != entry.seat:
            if isinstance(entry, Fault):
                return None
            shown = self._table.shown_to(self._watcher, entry.seat, entry.action)
            if shown is None:
                return None
            return ShownStep(entry.seat, shown, entry.outcome, is_opening=landed.is_opening)
        if isinstance(entry, Fault):
            move = ShownStep(entry.seat, fault=entry)
        else:
            move = ShownStep(entry.seat, entry.action, entry.outcome, auto=asked is None)
            think_us = entry.think_us if asked else None
            move = replace(
                move, think_us=think_us, is_opening=landed.is_opening, evaluation=entry.evaluation
            )
        if not asked:
            return move
        asked_tick = asked.tick if self._table.rules.race else tick
        return replace(move, asked_tick=asked_tick, legal=asked.turn.legal)

    def _hear(self, tells: Sequence[Tell], mover: int) -> None:
        hearer = mover if self._watcher is None else self._watcher
        self._heard += [tell.value for tell in tells if tell.seat == hearer]

    def _told(self, tells: Sequence[Tell]) -> list[Told]:
        """What several seats are told alike is listed once."""
        hearers: dict[tuple[bytes, int], list[int]] = defaultdict(list)
        repeats: dict[tuple[bytes, int], int] = defaultdict(int)
        for tell in tells:
            if self._is_inside(tell.seat):
                value = bytes(tell.value)
                repeats[value, tell.seat] += 1
                hearers[value, repeats[value, tell.seat]].append(tell.seat)
        return [Told(tuple(seats), msgspec.Raw(value)) for (value, _), seats in hearers.items()]

    def _show_log(self, seat: int, turn: int) -> None:
        if text := seat in self._unshown and self._unshown[seat].pop(turn, ""):
            self._frames[-1].logs.append((seat, text))
