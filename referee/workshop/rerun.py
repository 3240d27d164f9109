"""Feeding a bot the turns of a recorded match, to see where it now answers otherwise."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from referee.arena.arena import Arena
from referee.arena.job import Entrant, Hosting
from referee.arena.seat.player import Player, TimedAction
from referee.bots.build import BuildError
from referee.errors import InputError, RefereeError
from referee.games.actions import Action, Move, describe_illegal
from referee.games.tic_game import TicGame
from referee.match.engine import Engine
from referee.match.live import Failure
from referee.match.messages import End, Start, TurnMessage
from referee.match.record import Fault, Header
from referee.match.replay_file import BadReplay
from referee.match.tic_table import TicTable
from referee.match.verify import Asked, Replay
from referee.rules import IllegalAction
from referee.wire.json_lines import encode_response


class RecordedTurn(msgspec.Struct):
    turn: TurnMessage
    game: TicGame | None  # as it stood, to judge another answer by; an open game is not needed
    answer: Action | Failure | None = None  # None if the match ended before it landed


class Recording(msgspec.Struct, frozen=True):
    """One seat's side of a match."""

    source: str
    start: Start
    turns: list[RecordedTurn]
    end: End
    free_moves: bool


class RerunTurn(msgspec.Struct, frozen=True):
    turn: int
    was: Action | Failure | None
    now: Action | Failure
    think_us: int
    log: str  # in the first turn, also what it printed before

    @property
    def is_fault_gone(self) -> bool:
        return isinstance(self.was, Failure) and not isinstance(self.now, Failure)

    @property
    def differs(self) -> bool:
        if isinstance(self.was, Failure) and isinstance(self.now, Failure):
            return self.was.kind != self.now.kind
        return self.was is not None and self.was != self.now


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except BadReplay as damage:
        raise InputError(str(damage)) from None


def read_recording(
    text: str, source: str, seat: int | None, name: str, rules: Engine | None = None
) -> Recording:
    """Without a `seat`, of the one that the bot called `name` had.

    `rules` are needed only for a replay that keeps the moves alone.
    """
    turns: list[RecordedTurn] = []
    with as_input_error():
        replay = Replay(text, source, rules)
        table = replay.table
        seat = settle_seat(replay.header, seat, name)
        for moment in replay.play():
            if isinstance(moment, Asked):
                if moment.seat == seat:
                    game = table.game.copy() if isinstance(table, TicTable) else None
                    turns.append(RecordedTurn(moment.turn, game))
            elif moment.answers and moment.answers.seat == seat:
                entry = moment.entry
                turns[-1].answer = (
                    Failure(entry.kind, entry.detail) if isinstance(entry, Fault) else entry.action
                )
    return Recording(source, table.start(seat), turns, table.end(seat), table.rules.free_moves)


def bot_name(label: str) -> str:
    """Without the version, parameters or number that tell two entrants apart."""
    return re.split("[@,#]", label)[0]


def settle_seat(header: Header, seat: int | None, name: str) -> int:
    names = [bot_name(label) for label in header.bots]
    if seat is None and len(names) == 1:
        return 0
    if seat is None and names.count(name) == 1:
        return names.index(name)
    if seat is None or not 0 <= seat < len(header.bots):
        seats = ", ".join(f"{number} ({bot})" for number, bot in enumerate(header.bots))
        had = "several seats" if name in names else "no seat"
        why = f"{name} had {had}, so " if seat is None else ""
        raise InputError(f"{why}choose a seat of this match with --seat: {seats}.")
    return seat


def input_lines(bot: Entrant, recording: Recording, move_ms: int) -> Iterator[bytes]:
    """All that a JSON-lines bot would read."""
    yield encode_response(_start(bot, recording, move_ms))
    yield from (encode_response(recorded.turn) for recorded in recording.turns)
    yield encode_response(recording.end)


def _start(bot: Entrant, recording: Recording, move_ms: int) -> Start:
    start = recording.start
    return msgspec.structs.replace(start, move_ms=move_ms, params=bot.params or start.params)


def _feed(process: Player, start: Start, recording: Recording) -> list[TimedAction | Failure]:
    answers = []
    process.start(start)
    for recorded in recording.turns:
        process.ask(recorded.turn)
        answers.append(process.answer())
        if isinstance(answers[-1], Failure):
            break
    process.end(recording.end)
    return answers


def rerun(
    bot: Entrant,
    hosting: Hosting,
    recording: Recording,
    move_ms: int,
    earlier: Iterable[Recording] = (),
) -> list[RerunTurn]:
    """Every turn is as recorded, whatever the bot answered before. A crash or timeout ends it.

    The same process gets the `earlier` matches first.
    """
    try:
        with Arena(hosting) as arena, arena.alone(bot) as process:
            for before in earlier:
                answers = _feed(process, _start(bot, before, move_ms), before)
                if answers and isinstance(answers[-1], Failure):
                    kind, detail = answers[-1]
                    raise RefereeError(
                        f"{bot.label} failed already in {before.source} ({kind}): {detail}"
                    )
                process.take_log()
            answers = _feed(process, _start(bot, recording, move_ms), recording)
            log = process.take_log()
    except BuildError as error:
        raise InputError(f"{bot.label} cannot play. {error}") from None
    printed: dict[int, str] = {}
    for chunk in log:
        printed[chunk.turn or 1] = printed.get(chunk.turn or 1, "") + chunk.text
    return [
        RerunTurn(
            turn=recorded.turn.id,
            was=recorded.answer,
            now=_judged(answer.action, recorded, recording)
            if isinstance(answer, TimedAction)
            else answer,
            think_us=answer.think_us if isinstance(answer, TimedAction) else 0,
            log=printed.get(recorded.turn.id, ""),
        )
        for recorded, answer in zip(recording.turns, answers, strict=False)
    ]


def _judged(action: Action, recorded: RecordedTurn, recording: Recording) -> Action | Failure:
    if action == recorded.answer or action in recorded.turn.legal:
        return action
    if recorded.game is None:
        if recording.free_moves and isinstance(action, Move):
            return action
        return Failure("illegal", describe_illegal(action, "it is not among the legal moves"))
    game = recorded.game.copy()
    game.shuffle = list  # the replay has no shuffle for a step that never happened
    try:
        game.apply(recording.start.seat, action)
    except IllegalAction as rule:
        return Failure("illegal", describe_illegal(action, str(rule)))
    return action
