"""The two PettingZoo environments."""

import random
from collections.abc import Mapping
from typing import Any, SupportsIndex

import pettingzoo
from gymnasium import Space

from referee.training.encoding import Observation
from referee.training.episode import Episodes
from referee.training.spaces import action_space, observation_space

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
