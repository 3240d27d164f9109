"""Carries the turns of one match to its seats, and their answers back."""

from collections import deque
from collections.abc import Iterable, Mapping
from time import perf_counter

import msgspec

from referee.arena.bot_process import BotProcess
from referee.arena.event_loop import EventLoop
from referee.arena.job import RecordedAnswer
from referee.arena.session import Player, TimedAction
from referee.games.registry import GAMES
from referee.match.actions import action_from_json, encode_action
from referee.match.live import Failure, Match
from referee.match.messages import End, Start, TurnMessage

_EXCUSE_EVERY_SECONDS = 0.02  # of the game's own time


class AnswersExhausted(Exception):
    """The match has gone on past the point at which it broke before."""


class RecordedAnswers:
    """What the seats answered, so that a game's error can be repeated without the bots.

    It is stored as a JSON list, in the order in which the answers were taken. If the match began
    with a line of a book, that comes first.
    """

    def __init__(self, absent: Mapping[int, Failure]) -> None:
        self.answers = [RecordedAnswer(seat, None, 0, why, True) for seat, why in absent.items()]

    def add(self, seat: int, reply: TimedAction | Failure) -> None:
        self.answers.append(
            RecordedAnswer(seat, failure=reply)
            if isinstance(reply, Failure)
            else RecordedAnswer(seat, encode_action(reply.action), reply.think_us)
        )

    def encode(self) -> bytes:
        return msgspec.json.encode(self.answers)


def play_out(
    match: Match,
    bots: Mapping[int, BotProcess],
    guests: Mapping[int, Player],
    loop: EventLoop,
    recorded: RecordedAnswers,
) -> list[list[int]]:
    """Returns each seat's think times. No turn is open while the game's own code runs."""
    think_times: list[list[int]] = [[] for _ in match.table.header.bots]
    players: dict[int, Player] = {**bots, **guests}  # guests last: no clock runs while one thinks
    # Only an engine that is given the moves can be slow, or can fail.
    uses_engine = not match.table.header.setting.hooks.applies_on_landing
    for seat, player in players.items():
        player.start(match.table.start(seat))
    game_seconds = -perf_counter()
    while turns := match.next_turns():
        game_seconds += perf_counter()
        if uses_engine and game_seconds > _EXCUSE_EVERY_SECONDS:
            game_seconds = 0
            _excuse_idling(bots)
        for seat, turn in turns.items():
            players[seat].ask(turn)
        for seat, player in players.items():
            if seat not in turns:
                continue
            if bots and seat in guests:
                with loop.in_background():
                    reply = player.answer()
                _excuse_idling(bots)
            else:
                reply = player.answer()
            if uses_engine:
                recorded.add(seat, reply)
            if isinstance(reply, Failure):
                match.fail(seat, reply)
            else:
                match.answer(seat, *reply)
                think_times[seat].append(reply.think_us)
        game_seconds -= perf_counter()
    for seat, player in players.items():
        player.end(match.table.end(seat))
    return think_times


def _excuse_idling(bots: Mapping[int, BotProcess]) -> None:
    for bot in bots.values():
        bot.excuse_idling()


def read_answers(recorded: bytes, players: int) -> tuple[dict[int, Failure], dict[int, Player]]:
    """By seat: why any was absent, and a player for each of the others."""
    answers = msgspec.json.decode(recorded, type=list[RecordedAnswer])
    absent = {each.seat: each.failure for each in answers if each.absent and each.failure}
    return absent, {
        seat: _RecordedPlayer(each for each in answers if each.seat == seat)
        for seat in range(players)
        if seat not in absent
    }


class _RecordedPlayer:
    def __init__(self, answers: Iterable[RecordedAnswer]) -> None:
        self._answers = deque(answers)

    def start(self, start: Start) -> None:
        pass

    def ask(self, turn: TurnMessage) -> None:
        pass

    def answer(self) -> TimedAction | Failure:
        if not self._answers:
            raise AnswersExhausted
        given = self._answers.popleft()
        return given.failure or TimedAction(
            action_from_json(given.action, GAMES.typed_messages.actions), given.think_us
        )

    def end(self, end: End) -> None:
        pass
