"""Matches played in this process, for tests of the rules and of what reads a record."""

import random

from referee.games.registry import GAMES
from referee.match.actions import WAIT
from referee.match.live import Match, deal_header
from referee.match.wire import protobuf
from referee.seeds import Seed


def new_match(game, players=2, options=None, clock="lockstep", seed=0, absent=None, **times):
    deal = Seed(str(seed).encode())
    setting = GAMES.conditions(game, players, options, clock, **times)
    return Match(deal_header(setting, deal, [f"bot{n}" for n in range(players)]), deal, absent)


def play_randomly(match, seed=0):
    """Every seat picks uniformly among its legal actions other than `wait`."""
    chance = random.Random(seed)
    while turns := match.next_turns():
        for seat, turn in turns.items():
            choices = [action for action in turn.legal if action != WAIT] or [WAIT]
            match.answer(seat, chance.choice(choices), chance.randrange(20_000))
    return match.record()


def encoded(codec, message):
    """Only protobuf must know the games, for it has two ways to send their options."""
    return (
        codec.encode_response(message, GAMES)
        if codec is protobuf
        else codec.encode_response(message)
    )
