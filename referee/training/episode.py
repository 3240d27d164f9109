"""Matches as numbers in and numbers out: what all three kinds of environment share."""

import operator
import random
from collections.abc import Mapping
from typing import Any, SupportsIndex

from msgspec.structs import replace

from referee.errors import InputError
from referee.games.encoding import Observation, encoding_for
from referee.kit import Simulation, Turn
from referee.kit.simulation import Bot
from referee.match.actions import Action
from referee.rules import Game, IllegalAction

ILLEGAL_SOLO_REWARD = -1000.0  # a solo reward is a score, which may well be below -1

_MOST_DEALS = 1000


class Episodes:
    """Plays one match at a time, under the `lockstep` clock."""

    def __init__(
        self, rules: type[Game], players: int | None, options: Mapping[str, object] | None
    ) -> None:
        self.rules = rules
        self.players = rules.declaration().usual_seats if players is None else players
        self._options = rules.complete_options(self.players, options or {})
        self.encoding = encoding_for(rules, self.players, self._options)
        # By seat, for each that must act: the actions that it may take, by number.
        self.movers: dict[int, dict[int, Action]] = {}
        self.info: dict[str, Any] = {}  # how the match ended
        self.deal(random.Random(0))

    def deal(self, chance: random.Random, bots: Mapping[int, Bot] | None = None) -> None:
        """Begin a match, in which `bots` play their seats.

        One that is over before any other seat has had a choice is dealt again.
        """
        self._bots = bots or {}
        for _ in range(_MOST_DEALS):
            seed = chance.getrandbits(128)
            self._match = Simulation.deal(self.rules, self.players, self._options, seed=seed)
            self._latest: dict[int, Turn] = {}
            self._advance()
            if self.movers:
                return
        raise InputError(f"{_MOST_DEALS} matches of {self.rules.name} gave the learner no turn.")

    def step(self, choices: Mapping[int, SupportsIndex]) -> None:
        """Make a choice for each mover. One that its mask forbids loses the match at once."""
        if not self.movers:
            raise RuntimeError("The match is over. Call reset().")
        chosen = {seat: operator.index(choices[seat]) for seat in self.movers}
        if offenders := [seat for seat in chosen if chosen[seat] not in self.movers[seat]]:
            penalty = -1.0 if self.players > 1 else ILLEGAL_SOLO_REWARD
            self.rewards = [penalty if seat in offenders else 0.0 for seat in range(self.players)]
            self.movers, self.info = {}, {"reason": "illegal"}
            return
        self._play({seat: self.movers[seat][number] for seat, number in chosen.items()})
        self._advance()

    def observe(self, seat: int) -> Observation:
        if seat in self.movers:
            return self.encoding.observe(self._latest[seat], self.movers[seat])
        return self.encoding.observe(self._idle_turn(seat), {})

    def picture(self) -> str | None:
        return self._match.game.picture()

    def _play(self, actions: Mapping[int, Action]) -> None:
        try:
            self._match.step(actions, lambda turn: self._bots[turn.start.seat](turn))
        except IllegalAction:
            if not self.rules.free_moves:  # where no mask can tell, and the seat has a fault
                raise

    def _advance(self) -> None:
        """Let the bots play, until another seat must act or the match is over."""
        match = self._match
        self._latest |= match.turns
        while match.turns and match.turns.keys() <= self._bots.keys():
            self._play({})
            self._latest |= match.turns
        self.movers = {
            seat: self.encoding.actions(turn)
            for seat, turn in match.turns.items()
            if seat not in self._bots
        }
        self.rewards, self.info = [0.0] * self.players, {}
        if not (result := match.result):
            return
        self.info = {"reason": result.reason, "ranks": result.ranks, "scores": result.scores}
        if self.players > 1:
            self.rewards = [_share_beaten(rank, result.ranks) for rank in result.ranks]
        elif result.reason == "fault":
            self.rewards = [ILLEGAL_SOLO_REWARD]
        else:
            sign = -1.0 if self.rules.declaration().lower_is_better(1) else 1.0
            self.rewards = [sign * result.scores[0]]

    def _idle_turn(self, seat: int) -> Turn:
        """Its view as it is now, and the events up to its last turn."""
        if not (turn := self._latest.get(seat)):
            other = next(iter(self._latest.values()))
            start = replace(other.start, seat=seat, seed=0)
            turn = Turn(0, 0, other.view, [], [], 0, start, [], random.Random(0))
        view = self._match.view(seat)
        if self.rules.typed_messages:
            return replace(turn, legal=[], view=view)
        return replace(turn, legal=[], state=view)


def _share_beaten(rank: int, ranks: tuple[int, ...]) -> float:
    """Less the share that beat it: 1 for a win, and -1 for last place alone."""
    return sum((other > rank) - (other < rank) for other in ranks) / (len(ranks) - 1)
