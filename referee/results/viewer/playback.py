"""A match as one watcher saw it: for each step, all that a player needs in order to draw it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from referee.games.tic.actions import Action
from referee.match.record import Fault, Header, Result
from referee.match.tick_update import Score
from referee.results.viewer.open_scene import OpenScene, Told
from referee.results.viewer.scene import Flight, Grid, Scene, SharedTraits

Viewpoint = int | None  # a seat, or None for someone who sees everything
LogsBySeat = Mapping[int, Mapping[int, str]]  # by seat, then by the id of its turn; 0 is before any


class Effect(NamedTuple):
    seat: int
    text: str  # follows the seat's name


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
