"""Loading a game from OpenSpiel, and what its type and its parameters say of it."""

import json
import re
import signal
import subprocess
import sys
from functools import lru_cache
from typing import Any, NamedTuple

import pyspiel

from referee.errors import InputError
from referee.rules.spec import OptionValue, Scoring
from referee.text import shortened

Parameters = tuple[tuple[str, OptionValue], ...]

_CPU_SECONDS = 8  # not wall time, which a busy machine would use up
_WALL_SECONDS = 120
_MEMORY_BYTES = 2 << 30
_Type = pyspiel.GameType
# OpenSpiel does not say whether returns are graded. Its games of win, draw and loss have returns
# from -1 to 1, and no others do, but for these. In a race of several, the winner takes all.
_SCORING: dict[str, Scoring] = {
    **dict.fromkeys(("chinese_checkers", "maedn", "quoridor"), "places"),
    "skat": "payoff",
}


class Facts(NamedTuple):
    """What depends on a game's parameters."""

    seats: int
    lowest: float
    highest: float
    longest: int  # in moves

    @classmethod
    def of(cls, game: Any) -> "Facts":
        bounds = game.min_utility(), game.max_utility()
        return cls(game.num_players(), *bounds, game.max_game_length())


def load_afresh(name: str, parameters: Parameters) -> Any:
    return pyspiel.load_game(name, dict(parameters))


load = lru_cache(maxsize=4)(load_afresh)


def game_text(game: Any) -> str:
    """For `pyspiel.load_game`, which takes text of digits for a number unless a space follows."""
    text = str(game)
    for name, value in game.get_parameters().items():
        if isinstance(value, str):
            text = re.sub(rf"(?<=[(,]){name}=[-+.0-9]+(?=[,)])", r"\g<0> ", text)
    return text


def scoring(name: str, facts: Facts | None = None) -> Scoring:
    """Without `facts`, for the default parameters."""
    if name in _SCORING:
        return _SCORING[name]
    facts = facts or Facts.of(load_afresh(name, ()))
    return "places" if (facts.lowest, facts.highest) == (-1, 1) else "payoff"


def hides_information(kind: Any) -> bool:
    return bool(kind.information == _Type.Information.IMPERFECT_INFORMATION)


def shows_only_the_present(kind: Any) -> bool:
    """Whether neither the moves nor an information state tell a seat what it has missed."""
    return hides_information(kind) and not kind.provides_information_state_string


def is_simultaneous(kind: Any) -> bool:
    return bool(kind.dynamics == _Type.Dynamics.SIMULTANEOUS)


def can_be_rebuilt(kind: Any) -> bool:
    """Whether a seat may have the history, and the history gives the position."""
    samples_own_chance = kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC
    return not hides_information(kind) and not samples_own_chance


def suits_mcts(kind: Any) -> bool:
    scored_at_the_end = kind.reward_model == _Type.RewardModel.TERMINAL
    return can_be_rebuilt(kind) and not is_simultaneous(kind) and scored_at_the_end


@lru_cache(maxsize=64)
def facts(name: str, parameters: Parameters) -> Facts:
    """Raises `InputError` if OpenSpiel cannot use these parameters.

    It meets those with an exception, an exit, a crash or a huge allocation, so they are tried in a
    child process: this module, as a script.
    """
    if not parameters:
        return Facts.of(load(name, parameters))
    command = [sys.executable, "-P", "-W", "ignore", "-m", __name__, name, json.dumps(parameters)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_WALL_SECONDS
        )
    except subprocess.TimeoutExpired:
        problem = f"it was still loading after {_WALL_SECONDS} s"
    else:
        # Of a bad FEN it only complains, and then plays on a board of whatever is in memory.
        lines = done.stderr.decode(errors="replace").splitlines()
        complaint = " ".join(line for line in lines if line and not line.startswith("Warning"))
        if done.returncode == 0 and not complaint:
            return Facts(*json.loads(done.stdout.splitlines()[-1]))
        is_slow = sys.platform == "linux" and done.returncode == -signal.SIGXCPU
        ending = f"it was still loading after {_CPU_SECONDS} s" if is_slow else "it crashed"
        problem = complaint or ending
    given = ", ".join(f"{parameter}={value}" for parameter, value in parameters)
    problem = shortened(problem.removeprefix("OpenSpiel exception: "), 300)
    raise InputError(f"OpenSpiel cannot play {name} with {shortened(given)}: {problem}")


def _try(name: str, parameters: Parameters) -> None:
    if sys.platform == "linux":
        import resource

        limits = {resource.RLIMIT_DATA: _MEMORY_BYTES, resource.RLIMIT_CPU: _CPU_SECONDS}
        for kind, most in {**limits, resource.RLIMIT_CORE: 0}.items():
            if not 0 <= (ceiling := resource.getrlimit(kind)[1]) <= most:
                resource.setrlimit(kind, (most, ceiling))
    try:
        game = load(name, parameters)
        game.new_initial_state().legal_actions(0)
        found = Facts.of(game)
    except pyspiel.SpielError:
        sys.exit(1)  # it has printed the message itself
    except Exception as error:
        sys.exit(str(error))
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    _try(sys.argv[1], tuple(map(tuple, json.loads(sys.argv[2]))))
