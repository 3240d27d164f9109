"""The interface of a game, and what can go wrong in one.

The class declares the game, and an instance is the state of one match.
"""

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from random import Random
from textwrap import dedent
from typing import Any, ClassVar, NamedTuple, Self

import msgspec

from referee.errors import InputError, RefereeError
from referee.rules.spec import GameSpec, Option, OptionValue, ScoreRange, Scoring
from referee.text import printable

_DECLARED_AS_THEY_ARE = (
    *("race", "tick_ms", "hidden_moves", "free_moves"),
    *("step_limit", "draw_probability", "lower_wins", "scoring", "score_range"),
    "opening_moves",
)


class TypedMessages(msgspec.Struct, frozen=True, eq=False):
    """What a game has in place of text and JSON, if table.proto has fields for it."""

    actions: Mapping[str, type[Any]]  # by their names there
    outcomes: tuple[str, ...]
    view: type[Any]  # with the methods `to_fields`, `from_json` and `from_protobuf`


class Strategy(msgspec.Struct, frozen=True):
    """A function in a built-in game's `bots`. Other bots start without loading it.

    Its file is copied into the house bot, so it may import only names that `referee.kit` has.
    """

    module: str
    function: str

    def load(self) -> Any:
        return getattr(import_module(self.module), self.function)

    def __call__(self, turn: Any) -> Any:
        return self.load()(turn)


class Game(ABC):
    """Give a subclass a `name` and the six abstract methods. Its docstring is its rules.

    A move is text or any other JSON value but null, and seats count from 0.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""  # by default, from the name
    summary: ClassVar[str] = ""  # by default, the docstring's first line
    seats: ClassVar[int | range] = 2
    declared_options: ClassVar[Sequence[Option]] = ()
    race: ClassVar[bool] = False  # moves land by think time, so `apply` must handle stale ones
    tick_ms: ClassVar[int | None] = None  # the think time of one tick of a race; by default 5
    simultaneous: ClassVar[bool] = False  # only for listings: seats move at the same time
    hidden_moves: ClassVar[bool] = False  # a seat hears only of its own moves
    free_moves: ClassVar[bool] = False  # `legal` lists examples, and `apply` judges any move
    step_limit: ClassVar[int] = 10_000  # moves of one seat
    lower_wins: ClassVar[bool] = False
    score_name: ClassVar[str] = "score"
    scoring: ClassVar[Scoring] = "places"  # or "payoff", if the size of a score counts
    score_range: ClassVar[ScoreRange | None] = None  # lowest and highest, with any options
    opening_moves: ClassVar[int | None] = None  # made at random; by default, as suits the game
    draw_probability: ClassVar[float] = 0.1  # of two seats sharing a place, for the ratings
    bots: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}  # each from a kit `Turn` to an action

    # These three go together. Like `skips_forced_turns` and `solo_par`, they count only in a
    # built-in game, since no process could be given or asked for them.
    typed_messages: ClassVar[TypedMessages | None] = None
    applies_on_landing: ClassVar[bool] = False  # no move is sealed, and `apply` judges each
    recorded_deck: ClassVar[Sequence[int]] = ()  # its only chance: replays hold each shuffle
    # So do these two, which chess has.
    scored_by_result: ClassVar[bool] = False  # 1, ½ or 0, also if the table ends the match
    position_option: ClassVar[str] = ""  # each line of a book begins with this option's value
    # Each as "module:name", so that a bot starts without rich and numpy.
    scene_class: ClassVar[str] = ""  # the `Scene` that draws it
    encoding_class: ClassVar[str] = ""  # its `Encoding`, for training
    book_reader: ClassVar[str] = ""  # reads and checks a file of openings, in its own notations

    def __init__(
        self, players: int, options: Mapping[str, OptionValue], seed: str | Random = ""
    ) -> None:
        from referee.seeds import Seed, SeededRandom  # so that a bot starts without OpenSSL

        self.players = players
        self.options: dict[str, Any] = dict(options)
        self.random = SeededRandom(Seed(seed.encode())) if isinstance(seed, str) else seed
        self._untold: list[tuple[int, msgspec.Raw]] = []
        self.setup()

    @abstractmethod
    def setup(self) -> None:
        """Start a match. `self.players`, `self.options` and `self.random` are ready."""

    @abstractmethod
    def movers(self) -> Sequence[int]:
        """The seats to ask now; none once the match is over. Several make sealed moves."""

    @abstractmethod
    def legal(self, seat: int, /) -> Sequence[Any]:
        """A mover's moves: at least one, in a fixed order."""

    @abstractmethod
    def apply(self, seat: int, move: Any, /) -> str | None:
        """Make a move. It may return an outcome other than "ok", such as "too_slow".

        With `free_moves` it may raise `IllegalAction`, having changed nothing.
        """

    @abstractmethod
    def view(self, seat: int, /) -> Any:
        """All that a seat may know, as any JSON value. It changes nothing."""

    @abstractmethod
    def scores(self) -> Sequence[float]:
        """By seat, at any point of the match."""

    def resolve(self) -> None:  # noqa: B027
        """Called after all the moves of a tick are applied: for joint effects and chance."""

    def drop(self, seat: int, /) -> None:  # noqa: B027
        """Called once for a seat with a fault, between that tick's moves and `resolve`."""

    def shown_to(self, watcher: int, seat: int, move: Any, /) -> Any:
        """What `watcher` hears of a move that another seat has just made: a move, or None."""
        return None if self.hidden_moves else move

    def describe(self, seat: int, move: Any, /) -> str | None:
        """A caption for the move just applied, for all who hear of that move as it was made."""
        return None

    def picture(self) -> str | None:
        """The whole position for spectators, as text or as SVG.

        Written as `picture(self, seat=None)`, it is also asked what each seat may see.
        """
        return None

    def reason(self) -> str | None:
        """Why the match is over, in a word or two."""
        return None

    @classmethod  # noqa: B027
    def check_options(cls, players: int, options: Mapping[str, Any]) -> None:
        """Raise `ValueError`, with the fix, if these options and seats do not go together."""

    @classmethod  # noqa: B027
    def require_library(cls) -> None:
        """Raise `InputError` if a built-in game's extra is not installed."""

    @classmethod
    def skips_forced_turns(cls, options: Mapping[str, Any]) -> bool:
        """Whether a seat with one legal move goes unasked. In a race, that move must be to wait."""
        return False

    @classmethod
    def sample(cls, turn: Any, random: Random, /) -> Self:
        """A whole match that agrees with all that a seat knows in its kit `Turn`, for its search.

        Make one with `cls(turn.start.players, turn.start.options, random)`, and fill it in.
        """
        raise ValueError(
            f"turn.samples cannot guess what {turn.start.game} hides, since the game has no class "
            "method sample. To search, keep a Simulation of your own up to date from turn.events."
        )

    @classmethod
    def samples_at(cls, turn: Any) -> Iterator["Sample"]:
        """Endless guesses. A built-in game can work out each from the one before."""
        while True:
            game = cls.sample(turn, Random(turn.random.getrandbits(64)))
            if not isinstance(game, Game) or turn.start.seat not in game.movers():
                raise ValueError(
                    f"sample must return a match of {cls.name} in which seat {turn.start.seat} "
                    "is among the movers."
                )
            game._untold.clear()
            yield Sample(game, (), ())

    def solo_par(self) -> tuple[int, bool] | None:
        """Of a fresh solo deal: the best score there is, and whether exact or a lower bound."""
        return None

    def tell(self, seat: int, value: object) -> None:
        """Give one seat an event that is not a move, such as a card that it has seen."""
        self._untold.append((seat, snapshot(value)))

    def copy(self) -> Self:
        """An independent twin, for search. Override it if you know a quicker way."""
        import pickle  # several times as fast as `deepcopy`, where it works

        try:
            twin: Self = pickle.loads(pickle.dumps(self, pickle.HIGHEST_PROTOCOL))
        except (pickle.PicklingError, AttributeError, TypeError):
            twin = copy.deepcopy(self)
        return twin

    @classmethod
    def declaration(cls) -> GameSpec:
        """Raises `InputError` if the class is not a whole game."""
        return _declare(cls)

    @classmethod
    def spec_with(cls, players: int | None, options: Mapping[str, OptionValue]) -> GameSpec:
        """What the game is with these options. Raises `InputError` if they do not suit `players`.

        Only a game of OpenSpiel differs from its declaration, in its seats and its scoring.
        """
        if players:
            cls.complete_options(players, options)
        return cls.declaration()

    @classmethod
    def complete_options(cls, players: int, given: Mapping[str, object]) -> dict[str, OptionValue]:
        """Every option of this game, checked, with defaults for those not given."""
        options = cls.declaration().complete_options(players, given)
        try:
            cls.check_options(players, options)
        except ValueError as error:
            raise InputError(str(error)) from None
        return options


@cache
def _declare(game: type[Game]) -> GameSpec:
    label = f"the game class {game.__name__}"
    if not isinstance(getattr(game, "name", None), str):
        raise InputError(f'{label} has no name. Add name = "{game.__name__.lower()}".')
    if missing := sorted(game.__abstractmethods__):
        raise InputError(f"{label} lacks {', '.join(missing)}. Add each as a method.")
    seats = range(game.seats, game.seats + 1) if isinstance(game.seats, int) else game.seats
    if not isinstance(seats, range) or not seats or seats.step != 1:
        raise InputError(f"{label} needs seats such as 2, or range(2, 5) for two to four.")
    first_line, _, rest = (game.__doc__ or "").strip().partition("\n")
    try:
        fields = {
            "name": game.name,
            "title": game.title or game.name.replace("-", " ").replace("_", " ").title(),
            "min_seats": seats[0],
            "max_seats": seats[-1],
            "summary": game.summary or first_line,
            "rules_text": f"{first_line}\n{dedent(rest)}".strip(),
            "options": game.declared_options,
            "simultaneous": game.simultaneous or game.race,
            "score": game.score_name,
            "bots": list(game.bots),
            **{key: getattr(game, key) for key in _DECLARED_AS_THEY_ARE},
        }
        return msgspec.convert(fields, GameSpec)
    except (msgspec.ValidationError, TypeError) as error:
        problem = str(error).replace(" - at `$.", " for `")
        raise InputError(f"{label} declares a wrong value: {problem}.") from None


class Sample(NamedTuple):
    """A match that a seat could be playing, for all that it knows."""

    game: Game
    steps: Sequence[Any]  # the events that led here, with nothing hidden
    asleep: Sequence[int]  # the other seats that wait for the table to change


class Shuffler(Random):
    """The `random` of a game with a `recorded_deck`, which may call nothing but `sample`."""

    def __init__(self, shuffle: Callable[[list[Any]], list[Any]]) -> None:
        self._shuffle = shuffle

    def __reduce__(self) -> tuple[Any, ...]:
        return Shuffler, (self._shuffle,)

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        return self._shuffle(list(population))[:k]


class IllegalAction(Exception):
    """The rules neither allow the action nor give it an outcome. The message is the rule."""


class GameProblem(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a game broke, as plain data that can be sent and stored."""

    message: str
    place: str = ""  # the file and line in the game's code, if they are known
    trace: str = ""  # the game's part of a traceback
    seats: tuple[int, ...] = ()  # whose moves were being applied
    moves: tuple[str, ...] = ()  # one for each of `seats`

    def during(self) -> str:
        """Those moves in words, if there are any."""
        moves = zip(self.seats, self.moves, strict=False)
        return " and ".join(f"seat {seat}'s move {move[:80]!r}" for seat, move in moves)


class GameError(RefereeError):
    """A game raised or answered nonsense. It is never a bot's fault."""

    def __init__(self, game: str, problem: GameProblem) -> None:
        super().__init__(game, problem)
        self.game = game
        self.problem = problem

    def __str__(self) -> str:
        problem, during = self.problem, self.problem.during()
        return printable(
            f"the game {self.game} failed"
            + (f" on {during}" if during else "")
            + (f", at {problem.place}" if problem.place else "")
            + f": {problem.message}"
        )


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not JSON")


# Not msgspec, which would let a set, bytes or NaN pass as something else.
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode


def snapshot(value: object) -> msgspec.Raw:
    """As JSON text, which nothing that the game does later can change. Raises `ValueError`."""
    if isinstance(value, msgspec.Raw):
        return value
    try:
        return msgspec.Raw(_encode(value).encode())
    except TypeError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("it contains itself, or is nested too deeply") from None
