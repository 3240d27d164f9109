"""What can be checked only from inside a Python game: its attributes, and whom it calls."""

import contextlib
import io
import pickle
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from referee.match.engine import PythonEngine, pictures_of
from referee.match.tick_update import InvalidGameOutput, RefusedMove, SeatMove, TickUpdate
from referee.rules.game import Game, GameError, GameProblem, IllegalAction
from referee.rules.spec import OptionValue

_CLOCKS = {"time", "monotonic", "perf_counter", "process_time", "now", "today", "utcnow"}


class AskingEngine(PythonEngine):
    """Asks for each view and picture once more than a match does, which must change nothing."""

    def _position(self, *news: Any) -> TickUpdate:
        for method in ("view", "picture"):
            _ask(self.game, method)
        return super()._position(*news)


class ProbingEngine(PythonEngine):
    """Fails if an attribute changes when the game is only asked, or refuses a move.

    A cache or a library's object may do so harmlessly, so this only explains a change in play.
    """

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        for move in moves if self.declaration.free_moves else ():
            if name := _changed_by_refusal(self.game, move):
                problem = f"an illegal move changes {name}. Raise IllegalAction before any change."
                raise self._explain(InvalidGameOutput("apply", problem), (move.seat,))
        return super().play(moves, faulted)

    def _position(self, *news: Any) -> TickUpdate:
        probe_views(self.game)
        return super()._position(*news)


class TracingEngine(PythonEngine):
    """Fails at the first thing that may keep a game from repeating, to say where that is.

    Such a thing can be harmless, so this is only for a game that is known not to repeat.
    """

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        with self._tracing():
            return super().start(players, options, seed)

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        with self._tracing():
            return super().play(moves, faulted)

    @contextlib.contextmanager
    def _tracing(self) -> Iterator[None]:
        found: list[GameProblem] = []
        files = {method.__code__.co_filename for method in _methods(self._rules)}

        def notice(frame: FrameType | None, event: str, function: Any) -> None:
            if event == "c_call" and (advice := _unseeded(function)):
                while frame and frame.f_code.co_filename not in files:
                    frame = frame.f_back
                if frame:
                    code = frame.f_code
                    place = f"{Path(code.co_filename).name}, line {frame.f_lineno}"
                    found.append(GameProblem(advice, f"{place}, in {code.co_name}"))

        before, profiler = _shared_state(self._rules), sys.getprofile()
        sys.setprofile(notice)
        try:
            yield
        finally:
            sys.setprofile(profiler)
        if name := _first_change(before, _shared_state(self._rules)):
            found.append(GameProblem(f"It changes {name}, which matches share. Make it in setup."))
        if found:
            raise GameError(self.declaration.name, found[0])


def _changed_by_refusal(game: Game, move: SeatMove) -> str | None:
    """The attribute that `apply` changes before it refuses the move, if it does."""
    with contextlib.suppress(Exception):  # the engine's own call will explain it
        twin = game.copy()
        before = _state(twin)
        try:
            twin.apply(move.seat, move.move)
        except IllegalAction:
            return _first_change(before, _state(twin))
    return None


def probe_views(game: Game) -> None:
    """Raises `InvalidGameOutput` if `view` or `picture` changes the game."""
    before = _state(game)
    for method in ("view", "picture"):
        _ask(game, method)
        if name := _first_change(before, _state(game)):
            raise InvalidGameOutput(
                method, f"{method} changes {name}. It must leave the game as it is."
            )


def _ask(game: Game, method: str) -> None:
    with contextlib.suppress(Exception):  # the engine's own call will explain it
        if method == "picture":
            pictures_of(game, game.players)
        else:
            list(map(game.view, range(game.players)))


def _unseeded(function: Any) -> str | None:
    """What to do about a call of this built-in function, if no seed decides its result."""
    name, owner = function.__name__, getattr(function, "__self__", None)
    if owner is getattr(random.random, "__self__", False) or name == "urandom":
        return "This line draws from a generator that has no seed. Use self.random."
    if name.removesuffix("_ns") in _CLOCKS and getattr(owner, "__name__", "").endswith("time"):
        return "This line reads the clock. Count moves instead."
    return None


def _state(game: Game) -> dict[str, bytes]:
    return _fingerprints({f"self.{name}": value for name, value in vars(game).items()})


def _own_classes(rules: type[Game]) -> list[type]:
    return [each for each in rules.__mro__ if each not in Game.__mro__]


def _methods(rules: type[Game]) -> list[FunctionType]:
    members = [member for each in _own_classes(rules) for member in vars(each).values()]
    return [member for member in members if isinstance(member, FunctionType)]


def _shared_state(rules: type[Game]) -> dict[str, bytes]:
    """The class's attributes, and the global variables that its methods can reach."""
    shared = {
        f"{each.__name__}.{name}": value
        for each in _own_classes(rules)
        for name, value in vars(each).items()
    }
    for method in _methods(rules):
        shared |= method.__globals__
    return _fingerprints({name: shared[name] for name in shared if not name.endswith("__")})


def _first_change(before: dict[str, bytes], after: dict[str, bytes]) -> str | None:
    return next((name for name in before | after if before.get(name) != after.get(name)), None)


class _Fingerprinter(pickle.Pickler):
    """It takes lambdas and local classes too, since nothing that it writes is ever loaded."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | MethodType | ModuleType | type) and value is not str:
            return str, (value.__name__,)
        return NotImplemented


def _fingerprints(values: Mapping[str, object]) -> dict[str, bytes]:
    return {name: _fingerprint(value) for name, value in values.items()}


def _fingerprint(value: object) -> bytes:
    buffer = io.BytesIO()
    with contextlib.suppress(Exception):  # what cannot be pickled goes unchecked
        _Fingerprinter(buffer).dump(value)
    return buffer.getvalue()
