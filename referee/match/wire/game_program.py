"""Both ends of the JSON lines that a game program speaks. The caller moves the bytes.

`ProgramEngine` plays a program, and `GameServer` makes a Python game answer as one.
"""

import json
from collections.abc import Callable, Mapping, Sequence

import msgspec
from msgspec.structs import asdict

from referee.match.engine import Engine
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
from referee.rules.game import GameError, GameProblem
from referee.rules.options import OptionValue
from referee.rules.spec import GameSpec
from referee.text import MIB

ANSWER_LIMIT = 32 * MIB  # room for a full turn and a view for each of eight seats, and a picture
ANSWER_SECONDS = 10


class _GameStart(msgspec.Struct):
    players: int
    options: dict[str, OptionValue]
    seed: str


class _ToGame(msgspec.Struct, omit_defaults=True):
    start: _GameStart | None = None
    moves: Sequence[SeatMove] | None = None
    faulted: Sequence[int] = ()


class _FromGame(TickUpdate):
    illegal: RefusedMove | None = None
    error: GameProblem | None = None


_encode = msgspec.json.Encoder().encode
_read_message = msgspec.json.Decoder(_ToGame).decode
_read_answer = msgspec.json.Decoder(_FromGame).decode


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
            excerpt = line[:200].decode(errors="backslashreplace").strip()
            problem = GameProblem(f"its answer is wrong: {error}. It wrote: {excerpt}")
            raise GameError(self.declaration.name, problem) from None


class GameServer:
    """Answers the referee's lines as a game program does. A `GameError` is an answer too."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def answer(self, line: bytes) -> bytes:
        message = _read_message(line)
        answer: object
        try:
            if start := message.start:
                answer = self._engine.start(start.players, start.options, start.seed)
            else:
                answer = self._engine.play(message.moves or (), message.faulted)
        except GameError as error:
            answer = {"error": error.problem}
        return _encode({"illegal": answer} if isinstance(answer, RefusedMove) else answer) + b"\n"
