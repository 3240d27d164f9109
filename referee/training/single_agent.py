"""The Gymnasium environment."""

import random
from collections.abc import Sequence
from itertools import cycle
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from referee.errors import InputError
from referee.kit.turn import Bot
from referee.training.encoding import Observation
from referee.training.episode import Episodes
from referee.training.games import find_opponent
from referee.training.spaces import action_space, observation_space


class GymEnv(gymnasium.Env[Observation, SupportsIndex]):
    def __init__(
        self, episodes: Episodes, opponents: Sequence[str | Bot], seat: int | None
    ) -> None:
        players = episodes.players
        if seat is not None and seat not in range(players):
            raise InputError(f"there is no seat {seat}: they are 0 to {players - 1}.")
        if players > 1 and not 0 < len(opponents) < players:
            raise InputError(f"{players} seats take 1 to {players - 1} opponents.")
        self._episodes, self._fixed_seat, self._seat = episodes, seat, 0
        self._opponents = [find_opponent(opponent, episodes.rules) for opponent in opponents]
        self.observation_space = observation_space(episodes)
        self.action_space = action_space(episodes)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        chance, players = random.Random(self.np_random.bytes(16)), self._episodes.players
        self._seat = chance.randrange(players) if self._fixed_seat is None else self._fixed_seat
        others = [(self._seat + step) % players for step in range(1, players)]
        self._episodes.deal(chance, dict(zip(others, cycle(self._opponents))))
        return self._episodes.observe(self._seat), {"seat": self._seat}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episodes, seat = self._episodes, self._seat
        episodes.step({seat: action})
        info = {"seat": seat, **episodes.info}
        return episodes.observe(seat), episodes.rewards[seat], not episodes.movers, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Where sb3-contrib's MaskablePPO looks for the mask."""
        return self._episodes.observe(self._seat)["action_mask"].astype(np.bool_)
