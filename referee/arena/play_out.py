"""Carries the turns of one match to its seats, and their answers back."""

from collections.abc import Mapping
from time import perf_counter

from referee.arena.clock.event_loop import EventLoop
from referee.arena.script import Script
from referee.arena.seat.bot_process import BotProcess
from referee.arena.seat.player import Player
from referee.match.live import Failure, Match

_EXCUSE_EVERY_SECONDS = 0.02  # of the game's own time


def play_out(
    match: Match,
    bots: Mapping[int, BotProcess],
    guests: Mapping[int, Player],
    loop: EventLoop,
    script: Script,
) -> list[list[int]]:
    """Returns each seat's think times. No turn is open while the game's own code runs."""
    think_times: list[list[int]] = [[] for _ in match.table.header.bots]
    players: dict[int, Player] = {**bots, **guests}  # guests last: no clock runs while one thinks
    is_open = match.table.header.setting.is_open
    for seat, player in players.items():
        player.start(match.table.start(seat))
    game_seconds = -perf_counter()
    while turns := match.next_turns():
        game_seconds += perf_counter()
        if is_open and game_seconds > _EXCUSE_EVERY_SECONDS:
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
            if is_open:
                script.add(seat, reply)
            if isinstance(reply, Failure):
                match.fail(seat, reply)
            else:
                match.answer(seat, reply.action, reply.think_us)
                think_times[seat].append(reply.think_us)
        game_seconds -= perf_counter()
    for seat, player in players.items():
        player.end(match.table.end(seat))
    return think_times


def _excuse_idling(bots: Mapping[int, BotProcess]) -> None:
    for bot in bots.values():
        bot.excuse_idling()
