"""The frames of the four TIC games, worked out from their rules."""

from collections.abc import Sequence

from msgspec.structs import replace

from referee.games.tic.actions import Call, Play
from referee.games.tic.game import TicGame
from referee.match.record import Step
from referee.match.tic_table import TicTable
from referee.match.verify import Landed, Replay
from referee.results.viewer.camera import Camera
from referee.results.viewer.effects import effects
from referee.results.viewer.playback import Effect, Frame, LogsBySeat, Playback, Viewpoint
from referee.results.viewer.scene import Flight, Grid, Scene, SharedTraits, flights, flights_seen


def record(replay: Replay, watchers: Sequence[Viewpoint], logs: LogsBySeat) -> list[Playback]:
    assert isinstance(replay.table, TicTable)
    game = replay.table.game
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
