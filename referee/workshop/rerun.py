"""Feeding a bot the turns of a recorded match, to see where it now answers otherwise."""

import msgspec

from referee.arena.arena import Arena
from referee.arena.job import Entrant, Hosting
from referee.arena.player import Reply
from referee.bots.build import BuildError
from referee.errors import InputError
from referee.games.actions import Action
from referee.games.game import Game, IllegalAction
from referee.match.live import Failure
from referee.match.messages import End, Start, Turn
from referee.match.record import Fault, Header
from referee.match.replay_file import BadReplay
from referee.match.verify import Asked, Replay


class RecordedTurn(msgspec.Struct):
    turn: Turn
    game: Game  # as it stood, to judge another answer by
    answer: Action | Failure | None = None  # None if the match ended before it landed


class Recording(msgspec.Struct, frozen=True):
    """One seat's side of a match."""

    start: Start
    turns: list[RecordedTurn]
    end: End


class Comparison(msgspec.Struct, frozen=True):
    turn: int
    was: Action | Failure | None
    now: Action | Failure
    think_us: int
    log: str  # in the first turn, also what it printed before

    @property
    def differs(self) -> bool:
        if isinstance(self.was, Failure) and isinstance(self.now, Failure):
            return self.was.kind != self.now.kind
        return self.was is not None and self.was != self.now


def read_recording(text: str, source: str, seat: int | None, name: str) -> Recording:
    """Without a `seat`, of the one that the bot called `name` had."""
    turns: list[RecordedTurn] = []
    try:
        replay = Replay(text, source)
        seat = _settle_seat(replay.header, seat, name)
        for moment in replay.play():
            if isinstance(moment, Asked):
                if moment.seat == seat:
                    turns.append(RecordedTurn(moment.turn, replay.table.game.copy()))
            elif moment.answers and moment.answers.seat == seat:
                entry = moment.entry
                turns[-1].answer = (
                    Failure(entry.kind, entry.detail) if isinstance(entry, Fault) else entry.action
                )
    except BadReplay as damage:
        raise InputError(str(damage)) from None
    return Recording(replay.table.start(seat), turns, replay.table.end(seat))


def _settle_seat(header: Header, seat: int | None, name: str) -> int:
    if seat is None and header.bots.count(name) == 1:
        return header.bots.index(name)
    if seat is None or not 0 <= seat < len(header.bots):
        seats = ", ".join(f"{number} ({bot})" for number, bot in enumerate(header.bots))
        raise InputError(f"choose a seat of this match with --seat: {seats}.")
    return seat


def rerun(bot: Entrant, hosting: Hosting, recording: Recording, move_ms: int) -> list[Comparison]:
    """Every turn is as recorded, whatever the bot answered before. A crash or timeout ends it."""
    start = recording.start
    answers: list[Reply | Failure] = []
    try:
        with Arena(hosting) as arena, arena.alone(bot) as process:
            params = bot.params or start.params
            process.start(msgspec.structs.replace(start, move_ms=move_ms, params=params))
            for recorded in recording.turns:
                process.ask(recorded.turn)
                answers.append(process.answer())
                if isinstance(answers[-1], Failure):
                    break
            process.end(recording.end)
            log = process.take_log()
    except BuildError as error:
        raise InputError(f"{bot.label} cannot play. {error}") from None
    printed: dict[int, str] = {}
    for chunk in log:
        printed[chunk.turn or 1] = printed.get(chunk.turn or 1, "") + chunk.text
    return [
        Comparison(
            turn=recorded.turn.id,
            was=recorded.answer,
            now=_judged(answer.action, recorded, start.seat)
            if isinstance(answer, Reply)
            else answer,
            think_us=answer.think_us if isinstance(answer, Reply) else 0,
            log=printed.get(recorded.turn.id, ""),
        )
        for recorded, answer in zip(recording.turns, answers, strict=False)
    ]


def _judged(action: Action, recorded: RecordedTurn, seat: int) -> Action | Failure:
    if action == recorded.answer or action in recorded.turn.legal:
        return action
    game = recorded.game.copy()
    game.shuffle = list  # the replay has no shuffle for a step that never happened
    try:
        game.apply(seat, action)
    except IllegalAction as rule:
        return Failure("illegal", f"{action}: {rule}")
    return action
