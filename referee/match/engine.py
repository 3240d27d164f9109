"""How the table drives a game: one question a tick, whatever runs the rules."""

import copy
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, Self

from referee.match.tick_update import (
    NO_VIEW,
    Ending,
    InvalidGameOutput,
    MoverTurn,
    RefusedMove,
    SeatMove,
    Shown,
    Tell,
    TickUpdate,
    check_position,
    checked_json,
    checked_seat,
)
from referee.rules.game import Game, GameError, GameProblem, IllegalAction
from referee.rules.spec import GameSpec, OptionValue

_PACKAGE = Path(__file__).parents[1]


class Engine(Protocol):
    """Plays one match at a time. Its positions are checked, and it fails by `GameError`."""

    @property
    def declaration(self) -> GameSpec: ...

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        """Begin a match, dropping any that is in play. `seed` is 128 bits, in hex."""

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        """Apply all that lands in a tick, in this order. `faulted` has every fault so far."""


class PythonEngine:
    """An `Engine` that runs a `Game` in this process."""

    def __init__(self, rules: type[Game], *, watched: bool = True) -> None:
        """If it is not `watched`, as in a search, it works out only what the movers need."""
        rules.require_library()
        self.declaration = rules.declaration()
        self._rules = rules
        self._watched = watched
        self._dropped: Sequence[int] = ()
        self._hides = rules.shown_to is not Game.shown_to

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.game = self.game.copy()
        return twin

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        self._players, self._dropped = players, ()
        try:
            self._rules.check_options(players, options)
            self.game: Game = self._rules(players, options, seed)
            return self._describe([], [])
        except (Exception, SystemExit) as error:
            raise self._explain(error) from error

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        game, free = self.game, self._rules.free_moves
        outcomes: list[Any] = []
        shown: list[Shown] = []
        applying = None
        try:
            before = game.copy() if free and len(moves) > 1 else game
            for applying in moves:
                try:
                    outcomes.append(game.apply(applying.seat, applying.move))
                except IllegalAction as rule:
                    if not free:
                        raise
                    self.game = before
                    before._untold.clear()
                    return RefusedMove(applying.seat, _storable(str(rule)) or "the game refused it")
                if self._hides:
                    shown += self._shown(applying)
            applying = None
            for seat in faulted:
                if seat not in self._dropped:
                    game.drop(seat)
            self._dropped = faulted
            if moves:
                game.resolve()
            return self._describe(outcomes, shown)
        except (Exception, SystemExit) as error:
            raise self._explain(error, (applying.seat,) if applying else ()) from error

    def take_up(self, game: Game) -> TickUpdate:
        """Go on from a game that the table deals and applies moves to by itself.

        It is built in, so its views and actions are passed on as they are, unchecked.
        """
        self.game, scores = game, game.scores()
        turns = [MoverTurn(seat, game.view(seat), game.legal(seat)) for seat in game.movers()]
        return TickUpdate(turns, None if turns else Ending(scores, game.reason() or ""), scores)

    def _shown(self, made: SeatMove) -> list[Shown]:
        usual = None if self._rules.hidden_moves else made.move
        shown = []
        for watcher in range(self._players):
            if watcher != made.seat:
                heard = self.game.shown_to(watcher, made.seat, made.move)
                if isinstance(heard, bool):
                    heard = made.move if heard else None
                if heard != usual:
                    shown.append(Shown(watcher, made.seat, heard))
        return shown

    def _describe(self, outcomes: list[Any], shown: list[Shown]) -> TickUpdate:
        game, players = self.game, self._players
        movers = [checked_seat("movers", seat, players) for seat in _listed(game, "movers")]
        position = TickUpdate(
            [
                MoverTurn(seat, checked_json("view", game.view(seat)), _listed(game, "legal", seat))
                for seat in movers
            ]
            or (),
            shown=shown or (),
        )
        if not (scores := _listed(game, "scores")):
            raise InvalidGameOutput("scores", f"there are no scores for {players} seats")
        if movers:
            position.scores = scores
        else:
            position.end = Ending(scores, game.reason() or "")
        if len(movers) < players and (self._watched or not movers):
            position.views = [
                NO_VIEW if seat in movers else checked_json("view", game.view(seat))
                for seat in range(players)
            ]
        if self._watched:
            position.picture = game.picture()
        if game._untold:
            position.tell = [Tell(seat, value) for seat, value in game._untold]
            game._untold.clear()
        if outcomes.count(None) + outcomes.count("ok") < len(outcomes):
            position.outcomes = ["ok" if outcome is None else outcome for outcome in outcomes]
        return check_position(position, players, len(outcomes))

    def _explain(self, error: BaseException, seats: tuple[int, ...] = ()) -> GameError:
        if not isinstance(error, InvalidGameOutput):
            return GameError(self.declaration.name, describe_error(error, seats))
        code = getattr(getattr(self._rules, error.method), "__code__", None)
        place = ""
        if code and not _is_ours(code.co_filename):
            place = place_in([(code.co_filename, code.co_firstlineno, error.method)])
        return GameError(self.declaration.name, GameProblem(str(error), place, seats=seats))


def _listed(game: Game, method: str, *arguments: int) -> list[Any]:
    values = getattr(game, method)(*arguments)
    if isinstance(values, str | dict) or not hasattr(values, "__iter__"):
        raise InvalidGameOutput(method, f"{method} must return a list, not {values!r:.80}")
    return list(values)


def describe_error(error: BaseException, seats: tuple[int, ...] = ()) -> GameProblem:
    """An exception from a game's code, with the last line that it reached in the game's file."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not _is_ours(f.filename)]
    place = place_in([(frame.filename, frame.lineno, frame.name) for frame in frames])
    trace = "".join(traceback.format_list(frames[-20:]))
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    return GameProblem(_storable(message), place, trace.encode(errors="replace").decode(), seats)


def place_in(frames: Sequence[tuple[str, object, str]]) -> str:
    """The last line that a stack reached in its first file, which is the game's own."""
    if not frames:
        return ""
    file, line, function = [frame for frame in frames if frame[0] == frames[0][0]][-1]
    return f"{Path(file).name}, line {line}, in {function}"


def _is_ours(file: str) -> bool:
    """The rules of a built-in game count as a game's code, and not as the referee's."""
    return Path(file).is_relative_to(_PACKAGE) and not Path(file).is_relative_to(_PACKAGE / "games")


def _storable(text: str) -> str:
    return text[:1000].encode(errors="replace").decode()
