"""The PettingZoo and Gymnasium environments."""

import operator
import random
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import Space, spaces
from msgspec.structs import replace
from numpy.typing import NDArray

from referee.bots.house import uniform
from referee.errors import InputError, suggest
from referee.games.drawing import scene_class, svg_document
from referee.games.encoding import Observation, encoding_for
from referee.games.loader import GameReference, Reloader, find_game
from referee.games.registry import GAMES
from referee.kit import Simulation, Turn
from referee.kit.simulation import Bot
from referee.match.actions import Action
from referee.match.engine import pictures_of
from referee.rules.game import IllegalAction, snapshot

_Infos = dict[str, dict[str, Any]]
_Report = tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], _Infos]

_ILLEGAL_SOLO_REWARD = -1000.0  # a solo reward is a score, which may well be below -1
_MOST_DEALS = 1000
_RENDER_MODES = ["ansi", "human"]


class Episodes:
    """What all three kinds of environment share: `lockstep` matches, as numbers in and out."""

    def __init__(
        self,
        game: GameReference,
        players: int | None,
        options: Mapping[str, object] | None,
        render_mode: str | None,
    ) -> None:
        rules = find_game(game)
        self._reloader = Reloader(rules.__module__)  # first, so that it is unpickled first
        if render_mode not in (None, *_RENDER_MODES):
            raise InputError(f'render_mode must be "ansi", "human" or None, not {render_mode!r}.')
        self.rules, self.render_mode = rules, render_mode
        self.metadata = {"name": rules.name, "render_modes": _RENDER_MODES, "render_fps": 4}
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
            self.match = Simulation.deal(self.rules, self.players, self._options, seed=seed)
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
            penalty = -1.0 if self.players > 1 else _ILLEGAL_SOLO_REWARD
            self.rewards = [penalty if seat in offenders else 0.0 for seat in range(self.players)]
            self.movers, self.info = {}, {"reason": "illegal"}
            return
        self._play({seat: self.movers[seat][number] for seat, number in chosen.items()})
        self._advance()

    @property
    def ending(self) -> tuple[bool, bool]:
        """Whether it is terminated, and whether it is truncated."""
        is_cut_short = self.info.get("reason") == "limit"
        return not self.movers and not is_cut_short, is_cut_short

    def render(self) -> str | None:
        if self.render_mode == "human":
            print(self._as_text(), end="\n\n")
        return self._as_text() if self.render_mode == "ansi" else None

    def show(self) -> None:
        """In that mode an environment renders itself, after each reset and step."""
        if self.render_mode == "human":
            self.render()

    def observe(self, seat: int) -> Observation:
        if seat in self.movers:
            return self.encoding.observe(self._latest[seat], self.movers[seat])
        return self.encoding.observe(self._idle_turn(seat), {})

    def observation_space(self) -> Space[Any]:
        example = self.observe(0)
        return spaces.Dict(
            observation=spaces.Box(-1, 1, example["observation"].shape, np.float32),
            action_mask=spaces.Box(0, 1, example["action_mask"].shape, np.int8),
        )

    def action_space(self) -> Space[Any]:
        return spaces.Discrete(self.encoding.action_count)

    def _as_text(self) -> str:
        """The game's picture if that is text, or else the table as a list of moves gives it."""
        game = self.match.game
        (picture,) = pictures_of(game, players=0)
        if picture and not svg_document(picture):
            return picture
        views = {seat: game.view(seat) for seat in range(self.players)}
        if not game.typed_messages:
            views = {seat: snapshot(view) for seat, view in views.items()}
        setting = GAMES.conditions(self.rules, self.players, self._options, "lockstep")
        return "\n".join(scene_class(setting)(setting, views).as_text([f"seat_{n}" for n in views]))

    def _play(self, actions: Mapping[int, Action]) -> None:
        try:
            self.match.step(actions, lambda turn: self._bots[turn.start.seat](turn))
        except IllegalAction:
            if not self.rules.free_moves:  # where no mask can tell, and the seat has a fault
                raise

    def _advance(self) -> None:
        """Let the bots play, until another seat must act or the match is over."""
        match = self.match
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
            self.rewards = [_ILLEGAL_SOLO_REWARD]
        else:
            sign = -1.0 if self.rules.declaration().lower_is_better(1) else 1.0
            self.rewards = [sign * result.scores[0]]

    def _idle_turn(self, seat: int) -> Turn:
        """Its view as it is now, and the events up to its last turn."""
        if not (turn := self._latest.get(seat)):
            other = next(iter(self._latest.values()))
            start = replace(other.start, seat=seat, seed=0)
            turn = Turn(0, 0, other.view, [], [], 0, start, [], random.Random(0))
        view = self.match.view(seat)
        if self.rules.typed_messages:
            return replace(turn, legal=[], view=view)
        return replace(turn, legal=[], state=view)


def _share_beaten(rank: int, ranks: tuple[int, ...]) -> float:
    """Less the share that beat it: 1 for a win, and -1 for last place alone."""
    return sum((other > rank) - (other < rank) for other in ranks) / (len(ranks) - 1)


class _SeatsAsAgents:
    def __init__(self, episodes: Episodes) -> None:
        self.metadata = episodes.metadata
        self.render_mode = episodes.render_mode
        self.possible_agents = [f"seat_{seat}" for seat in range(episodes.players)]
        self.agents: list[str] = []
        self._episodes, self._chance = episodes, random.Random()
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: episodes.observation_space() for agent in self._seats}
        self.action_spaces = {agent: episodes.action_space() for agent in self._seats}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def render(self) -> str | None:
        return self._episodes.render()

    def close(self) -> None:
        """It holds nothing but memory."""

    def _deal(self, seed: int | None) -> None:
        if seed is not None:
            self._chance.seed(int(seed))
        self._episodes.deal(self._chance)
        self.agents = self.possible_agents.copy()

    def _outcome(self) -> tuple[dict[str, float], dict[str, bool], dict[str, bool], _Infos]:
        """The rewards, terminations, truncations and infos."""
        episodes = self._episodes
        terminated, truncated = episodes.ending
        return (
            dict(zip(self._seats, episodes.rewards, strict=True)),
            dict.fromkeys(self._seats, terminated),
            dict.fromkeys(self._seats, truncated),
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
        if not self._episodes.movers:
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
        self._episodes.show()


class ParallelEnv(_SeatsAsAgents, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """The action of a seat that need not move is ignored, and may be left out."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], _Infos]:
        self._deal(seed)
        observations, *_, infos = self._report()
        return observations, infos

    def step(self, actions: Mapping[str, SupportsIndex]) -> _Report:
        movers = self._episodes.movers
        self._episodes.step({seat: actions[self.possible_agents[seat]] for seat in movers})
        if not self._episodes.movers:
            self.agents = []
        return self._report()

    def _report(self) -> _Report:
        self._episodes.show()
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
        self._opponents = list(map(self._find_opponent, opponents))
        self.metadata, self.render_mode = episodes.metadata, episodes.render_mode
        self.observation_space = episodes.observation_space()
        self.action_space = episodes.action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        chance, players = random.Random(self.np_random.bytes(16)), self._episodes.players
        self._seat = chance.randrange(players) if self._fixed_seat is None else self._fixed_seat
        others = [(self._seat + step) % players for step in range(1, players)]
        self._episodes.deal(chance, dict(zip(others, cycle(self._opponents))))
        self._episodes.show()
        return self._episodes.observe(self._seat), {"seat": self._seat}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episodes, seat = self._episodes, self._seat
        episodes.step({seat: action})
        episodes.show()
        info = {"seat": seat, **episodes.info}
        return episodes.observe(seat), episodes.rewards[seat], *episodes.ending, info

    def render(self) -> Any:
        return self._episodes.render()

    def action_masks(self) -> NDArray[np.bool_]:
        """Where sb3-contrib's MaskablePPO looks for the mask."""
        return self._episodes.observe(self._seat)["action_mask"].astype(np.bool_)

    def _find_opponent(self, opponent: str | Bot) -> Bot:
        if callable(opponent):
            return opponent
        rules = self._episodes.rules
        house = {"random": uniform.play, **rules.bots}
        if opponent not in house:
            raise InputError(
                f"{rules.name} has no house bot {opponent!r}. {suggest(str(opponent), house)} For "
                "a bot of your own, give its function."
            )
        return house[opponent]
