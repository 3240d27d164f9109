"""The PettingZoo and Gymnasium environments."""

import random
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import Space, spaces
from numpy.typing import NDArray

from referee.bots.house import uniform
from referee.errors import InputError, suggest
from referee.games.encoding import Observation
from referee.kit.simulation import Bot
from referee.rules import Game
from referee.training.episode import Episodes


def observation_space(episodes: Episodes) -> spaces.Space[Any]:
    example = episodes.observe(0)
    return spaces.Dict(
        observation=spaces.Box(-1, 1, example["observation"].shape, np.float32),
        action_mask=spaces.Box(0, 1, example["action_mask"].shape, np.int8),
    )


def action_space(episodes: Episodes) -> spaces.Space[Any]:
    return spaces.Discrete(episodes.encoding.action_count)


Infos = dict[str, dict[str, Any]]


class _SeatsAsAgents:
    render_mode = "ansi"

    def __init__(self, episodes: Episodes) -> None:
        self.metadata = {"name": episodes.rules.name, "render_modes": [self.render_mode]}
        self.possible_agents = [f"seat_{seat}" for seat in range(episodes.players)]
        self.agents: list[str] = []
        self._episodes, self._chance = episodes, random.Random()
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: observation_space(episodes) for agent in self._seats}
        self.action_spaces = {agent: action_space(episodes) for agent in self._seats}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def render(self) -> str:
        return self._episodes.picture() or ""

    def close(self) -> None:
        """It holds nothing but memory."""

    def _deal(self, seed: int | None) -> None:
        if seed is not None:
            self._chance.seed(int(seed))
        self._episodes.deal(self._chance)
        self.agents = self.possible_agents.copy()

    def _outcome(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """The rewards, terminations, truncations and infos."""
        episodes = self._episodes
        return (
            dict(zip(self._seats, episodes.rewards, strict=True)),
            dict.fromkeys(self._seats, not episodes.movers),
            dict.fromkeys(self._seats, False),
            {agent: dict(episodes.info) for agent in self._seats},
        )


class AecEnv(_SeatsAsAgents, pettingzoo.AECEnv):  # type: ignore[misc]
    """Sealed moves are collected a seat at a time, and made only when all are in."""

    agent_selection: str

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._deal(seed)
        self._begin_tick()

    def observe(self, agent: str) -> Observation:
        return self._episodes.observe(self._seats[agent])

    def step(self, action: SupportsIndex | None) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(f"{self.agent_selection} is still playing, so it needs an action.")
        self._chosen[self._seats[self.agent_selection]] = action
        if waiting := [seat for seat in self._episodes.movers if seat not in self._chosen]:
            self.agent_selection = self.possible_agents[waiting[0]]
        else:
            self._episodes.step(self._chosen)
            self._begin_tick()

    def _begin_tick(self) -> None:
        self._chosen: dict[int, SupportsIndex] = {}
        self.rewards, self.terminations, self.truncations, self.infos = self._outcome()
        self._cumulative_rewards = dict(self.rewards)  # all come at the end
        self.agent_selection = self.possible_agents[min(self._episodes.movers, default=0)]


class ParallelEnv(_SeatsAsAgents, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """The action of a seat that need not move is ignored, and may be left out."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        self._deal(seed)
        observations, *_, infos = self._report()
        return observations, infos

    def step(
        self, actions: Mapping[str, SupportsIndex]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        movers = self._episodes.movers
        self._episodes.step({seat: actions[self.possible_agents[seat]] for seat in movers})
        if not self._episodes.movers:
            self.agents = []
        return self._report()

    def _report(
        self,
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        rewards, terminations, truncations, infos = self._outcome()
        observations = {agent: self._episodes.observe(seat) for agent, seat in self._seats.items()}
        for agent, seat in self._seats.items():
            infos[agent]["moving"] = seat in self._episodes.movers
            if not infos[agent]["moving"]:  # a masked softmax needs one action to be open
                observations[agent]["action_mask"][0] = 1
        return observations, rewards, terminations, truncations, infos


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
        self._opponents = [_find_opponent(opponent, episodes.rules) for opponent in opponents]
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


def _find_opponent(opponent: str | Bot, rules: type[Game]) -> Bot:
    if callable(opponent):
        return opponent
    house = {"random": uniform.play, **rules.bots}
    if opponent not in house:
        raise InputError(
            f"{rules.name} has no house bot {opponent!r}. {suggest(str(opponent), house)} For a "
            "bot of your own, give its function."
        )
    return house[opponent]
