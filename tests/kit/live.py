"""Turns as a live Python bot gets them: from a match, through the wire, into the kit."""

import random

from referee.games.tic.actions import TIC_MESSAGES
from referee.kit.seat import SeatMemory
from referee.kit.simulation import samples
from referee.match.live import Match, deal_header
from referee.match.wire.json_lines import decode_response, encode_response
from referee.seeds import Seed
from tests.games.rigging import any_action


def wired(message):
    return decode_response(encode_response(message), TIC_MESSAGES)


def play_live(setting, seed, bots, think_us=lambda: 0):
    """The record of a match, and every turn of it."""
    deal = Seed(str(seed).encode())
    match = Match(deal_header(setting, deal, [""] * setting.players), deal)
    seats = [SeatMemory(wired(match.table.start(seat)), samples) for seat in range(setting.players)]
    seen = []
    while turns := match.next_turns():
        for seat, message in turns.items():
            seen.append(seats[seat].take(wired(message)))
            match.answer(seat, bots[seat](seen[-1]), think_us())
    return match.record(), seen


def erratic(turn):
    return any_action(turn, turn.start.options, turn.random)


def play_erratically(setting, seed):
    chance = random.Random(seed)
    return play_live(setting, seed, [erratic] * setting.players, lambda: chance.randrange(12_000))


def told(turn):
    return turn.id, turn.tick, turn.view, turn.events, turn.legal, turn.history
