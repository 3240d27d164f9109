"""The Gymnasium spaces of a game. Each call makes a new one, with its own random state."""

from typing import Any

import numpy as np
from gymnasium import spaces

from referee.training.episode import Episodes


def observation_space(episodes: Episodes) -> spaces.Space[Any]:
    example = episodes.observe(0)
    return spaces.Dict(
        observation=spaces.Box(-1, 1, example["observation"].shape, np.float32),
        action_mask=spaces.Box(0, 1, example["action_mask"].shape, np.int8),
    )


def action_space(episodes: Episodes) -> spaces.Space[Any]:
    return spaces.Discrete(episodes.encoding.action_count)
