"""How the table drives a game: one question a tick, whatever runs the rules."""

import copy
import inspect
import traceback
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec

from referee.match.actions import Move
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
    checked_move,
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

    def __init__(self, rules: type[Game], *, watched: bool = True, at: Game | None = None) -> None:
        """If it is not `watched`, as in a search, it works out only what the movers need.

        A match starts `at` that game, if one is given.
        """
        rules.require_library()
        self.declaration = rules.declaration()
        self._rules = rules
        self._watched, self._at = watched, at
        self._dropped: Sequence[int] = ()
        self._hides = rules.shown_to is not Game.shown_to
        self._has_captions = watched and has_captions(rules)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.game = self.game.copy()
        return twin

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        self._players, self._dropped = players, ()
        try:
            self._rules.check_options(players, options)
            self.game: Game = self._at or self._rules(players, options, seed)
            return self._position([], [], [])
        except (Exception, SystemExit) as error:
            raise self._explain(error) from error

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        game, free = self.game, self._rules.free_moves
        outcomes: list[Any] = []
        shown: list[Shown] = []
        captions: list[str | None] = []
        applying = None
        try:
            before = game.copy() if free and len(moves) > 1 else game
            for applying in moves:
                try:
                    outcomes.append(game.apply(applying.seat, _fresh(applying.move)))
                except IllegalAction as rule:
                    if not free:
                        raise
                    self.game = before
                    before._untold.clear()
                    return RefusedMove(applying.seat, _storable(str(rule)) or "the game refused it")
                if self._hides:
                    shown += self._shown(applying)
                if self._has_captions:
                    captions.append(self._rules.describe(game, applying.seat, applying.move))
            applying = None
            for seat in faulted:
                if seat not in self._dropped:
                    game.drop(seat)
            self._dropped = faulted
            if moves:
                game.resolve()
            return self._position(outcomes, shown, captions)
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
        move = Move(made.move)
        usual = None if self._rules.hidden_moves else move
        shown = []
        for watcher in range(self._players):
            if watcher != made.seat:
                heard = self.game.shown_to(watcher, made.seat, move.value)
                if isinstance(heard, bool) and not isinstance(made.move, bool):
                    heard = made.move if heard else None
                if (None if heard is None else checked_move("shown_to", heard)) != usual:
                    shown.append(Shown(watcher, made.seat, heard))
        return shown

    def _position(
        self, outcomes: list[Any], shown: list[Shown], captions: list[str | None]
    ) -> TickUpdate:
        game, players = self.game, self._players
        movers = [checked_seat("movers", seat, players) for seat in _listed(game, "movers")]
        position = TickUpdate(
            [
                MoverTurn(seat, checked_json("view", game.view(seat)), _listed(game, "legal", seat))
                for seat in movers
            ]
            or (),
            shown=shown or (),
            captions=captions if any(captions) else (),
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
            position.picture, *pictures = pictures_of(game, players)
            position.pictures = pictures if any(pictures) else ()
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


def pictures_of(game: Game, players: int) -> list[str | None]:
    """That for spectators, and then each seat's if the game draws those."""
    picture: Any = game.picture
    if _draws_seats(type(game)):
        return [picture(seat=seat) for seat in (None, *range(players))]
    return [picture()]


@cache
def _draws_seats(rules: type[Game]) -> bool:
    """By the parameter's name, since a picture for spectators may have some other."""
    return "seat" in inspect.signature(rules.picture).parameters


@cache
def has_captions(rules: type[Game]) -> bool:
    """A `describe` that takes no seat and move is some helper of the game's own."""
    try:
        inspect.signature(rules.describe).bind("self", "seat", "move")
    except TypeError:
        return False
    return rules.describe is not Game.describe


def _fresh(move: Any) -> Any:
    """The game may keep a move, or take it apart."""
    return move if isinstance(move, str) else msgspec.json.decode(msgspec.json.encode(move))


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
