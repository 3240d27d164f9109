"""The house bot `expert` for OpenSpiel's games: the library's own Monte Carlo tree search."""

import time
from functools import lru_cache
from typing import Any

import pyspiel

SIMULATIONS = 1000
SHARE_OF_DEADLINE = 0.25
MOVES_TO_GO = 10  # among which it shares what a time control has left
EXPLORATION = 2.0  # for returns from -1 to 1
MEMORY_MB = 100

_load = lru_cache(maxsize=1)(pyspiel.load_game)


def play(turn: Any) -> Any:
    """From a kit `Turn` to one of its legal moves."""
    if len(turn.legal) == 1:
        return turn.legal[0]
    position = _load(turn.state["game"]).new_initial_state()
    for action in turn.state["history"]:
        position.apply_action(action)
    fixed = turn.start.params.get("simulations")
    of_clock_ms = turn.bank_ms / MOVES_TO_GO if turn.time_left_ms else 0
    seconds = (turn.start.move_ms + of_clock_ms) / 1000 * SHARE_OF_DEADLINE
    # A count repeats exactly and a time does not, so the time is used only where it must be.
    if (
        fixed
        or not seconds
        or _seconds_a_simulation(position, seconds / 20) * SIMULATIONS < seconds
    ):
        seconds = -1
    root = _search(position, turn.random.randrange(2**31), int(fixed or SIMULATIONS), seconds)
    best = root.best_child().action if root.children else turn.state["action_ids"][0]
    return turn.legal[turn.state["action_ids"].index(best)]


def _seconds_a_simulation(position: Any, probe_seconds: float) -> float:
    began = time.process_time()
    root = _search(position, 0, SIMULATIONS, min(probe_seconds, 0.01))
    return (time.process_time() - began) / max(1, int(root.explore_count))


def _search(position: Any, seed: int, simulations: int, seconds: float) -> Any:
    """With `seconds` above zero, OpenSpiel searches for that long and ignores `simulations`."""
    game = position.get_game()
    exploration = EXPLORATION * (game.max_utility() - game.min_utility()) / 2
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    search = pyspiel.MCTSBot(
        game,
        rollouts,
        exploration,
        simulations,
        MEMORY_MB,
        solve=True,
        seed=seed,
        verbose=False,
        max_wall_clock_time=seconds,
    )
    return search.mcts_search(position)
