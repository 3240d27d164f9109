"""Both ends of the JSON lines that a game program speaks. The caller moves the bytes.

`describe` asks a program what game it is, `ProgramEngine` plays it, and `GameServer` makes a Python
game answer as one.
"""

import json
from collections.abc import Callable, Mapping, Sequence

import msgspec
from msgspec.structs import asdict

from referee.errors import InputError
from referee.match.engine import PythonEngine, describe_error
from referee.match.tick_update import (
    EXACT_BELOW,
    InvalidGameOutput,
    RefusedMove,
    SeatMove,
    TickUpdate,
    check_position,
    check_value_count,
    unrounded,
)
from referee.rules.game import Game, GameError, GameProblem
from referee.rules.spec import GameSpec, OptionValue
from referee.text import MIB

ANSWER_LIMIT = 32 * MIB  # room for a full turn and a view for each of eight seats, and a picture
ANSWER_SECONDS = 10

_DESCRIPTION_LIMIT = MIB


class _GameStart(msgspec.Struct):
    players: int
    options: dict[str, OptionValue]
    seed: str


class _Describe(msgspec.Struct, omit_defaults=True):
    players: int | None = None
    options: dict[str, OptionValue] = {}


class _ToGame(msgspec.Struct, omit_defaults=True):
    start: _GameStart | None = None
    moves: Sequence[SeatMove] | None = None
    faulted: Sequence[int] = ()
    describe: _Describe | None = None


class _FromGame(TickUpdate):
    illegal: RefusedMove | None = None
    error: GameProblem | None = None


class Description(msgspec.Struct, omit_defaults=True):
    """The answer to `describe`: a `game`, or else an `error`."""

    game: GameSpec | None = None
    checks_options: bool = False  # if so, it is asked again with the players and options
    error: GameProblem | None = None


_encode = msgspec.json.Encoder().encode
_read_message = msgspec.json.Decoder(_ToGame).decode
_read_answer = msgspec.json.Decoder(_FromGame).decode


def describe(
    send: Callable[[bytes], bytes], players: int | None, options: Mapping[str, OptionValue]
) -> Description:
    """`send` is as for a `ProgramEngine`. Raises `GameError` if the answer is wrong."""
    line = send(_encode(_ToGame(describe=_Describe(players, dict(options)))) + b"\n")
    try:
        if len(line) > _DESCRIPTION_LIMIT:
            raise ValueError("its rules and options are over the limit of 1 MiB")
        answer = msgspec.json.decode(line, type=Description)
        if not (answer.game or answer.error):
            raise ValueError("it has no game")
    except (InputError, ValueError, RecursionError) as error:
        raise GameError("", _wrong_answer(line, error)) from None
    return answer


class ProgramEngine:
    """An `Engine` whose rules are at the far end of `send`.

    `send` writes a line and returns the line that answers it. It raises `GameError` if the program
    has ended, or has passed `ANSWER_SECONDS` or `ANSWER_LIMIT`.
    """

    def __init__(self, declaration: GameSpec, send: Callable[[bytes], bytes]) -> None:
        self.declaration = declaration
        self._send = send
        self._players = 0

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        self._players = players
        answer = self._ask(_ToGame(_GameStart(players, dict(options), seed)))
        if isinstance(answer, RefusedMove):
            raise GameError(self.declaration.name, GameProblem("it answered start with illegal"))
        return answer

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        return self._ask(_ToGame(None, moves, tuple(faulted)))

    def _ask(self, message: _ToGame) -> TickUpdate | RefusedMove:
        line = self._send(_encode(message) + b"\n")
        try:
            if len(line) > ANSWER_LIMIT:
                raise ValueError(f"it is over the limit of {ANSWER_LIMIT // MIB} MiB")
            check_value_count(line)
            answer = _read_answer(line)
            if answer.end and any(abs(score) >= EXACT_BELOW for score in answer.end.scores):
                answer.end.scores = json.loads(line, parse_float=unrounded)["end"]["scores"]
            fields = asdict(answer)
            if problem := fields.pop("error"):
                raise GameError(self.declaration.name, problem)
            refused: RefusedMove | None = fields.pop("illegal")
            moves = len(message.moves or ())
            return refused or check_position(TickUpdate(**fields), self._players, moves)
        except (InvalidGameOutput, ValueError, RecursionError) as error:
            raise GameError(self.declaration.name, _wrong_answer(line, error)) from None


def _wrong_answer(line: bytes, error: Exception) -> GameProblem:
    excerpt = line[:200].decode(errors="backslashreplace").strip()
    return GameProblem(f"its answer is wrong: {error}. It wrote: {excerpt}")


class GameServer:
    """Answers the referee's lines as a game program does. A `GameError` is an answer too."""

    def __init__(self, rules: type[Game], engine: type[PythonEngine] = PythonEngine) -> None:
        self._rules, self._engine = rules, engine(rules)

    def answer(self, line: bytes) -> bytes:
        message = _read_message(line)
        answer: object
        try:
            if asked := message.describe:
                answer = self._describe(asked)
            elif start := message.start:
                answer = self._engine.start(start.players, start.options, start.seed)
            else:
                answer = self._engine.play(message.moves or (), message.faulted)
        except GameError as error:
            answer = {"error": error.problem}
        return _encode({"illegal": answer} if isinstance(answer, RefusedMove) else answer) + b"\n"

    def _describe(self, asked: _Describe) -> Description:
        try:
            game = self._rules.spec_with(asked.players, asked.options)
        except InputError as refusal:
            return Description(error=GameProblem(str(refusal)))
        except Exception as error:
            return Description(error=describe_error(error))
        own_classes = [base for base in self._rules.__mro__ if base is not Game]
        return Description(game, any("check_options" in vars(base) for base in own_classes))
