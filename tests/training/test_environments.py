"""The environments, held to their libraries' own tests and to the referee's rules."""

import pickle
import random
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from referee.errors import InputError
from referee.games.registry import GAMES
from referee.games.tic.cards import DECK
from referee.kit import Simulation
from referee.training import aec_env, as_bot, gym_env, parallel_env
from tests.manual import Page
from tests.match.open_games import Grab, Nim, Words
from tests.support import PATIENT, ROOT, referee_json, require

CONNECT_FOUR = ROOT / "clients/games/python"

# What PettingZoo says of any observation that is a dictionary, or that begins empty.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation (is not a NumPy|space for each|numpy array is all zeros|is a single)",
    "ignore:Action mask numpy array is all zeros",
    "ignore:.*Not able to test alternative render modes",  # Gymnasium's, without a registry entry
)


class Coins(Grab):
    all_moves = staticmethod(lambda players, options: "abcdefghi")
    encode = staticmethod(lambda turn: [[coin in turn.state] for coin in "abcdefghi"])


class Spelling(Words):
    all_moves = staticmethod(lambda players, options: ["a", "word", "NO"])
    encode = staticmethod(lambda turn: [len(turn.state[0]) / 3])


class Heaps(Nim):
    """Nim, with moves that are not text."""

    all_moves = staticmethod(lambda players, options: [{"take": (n,), "a": 0.0} for n in (1, 2, 3)])
    encode = staticmethod(lambda turn: [turn.state["stones"] / 21])

    def legal(self, seat):
        return [{"a": 0, "take": [int(move)]} for move in super().legal(seat)]

    def apply(self, seat, move):
        super().apply(seat, str(move["take"][0]))


SETTINGS = [
    *((name, None, {}) for name in GAMES),
    ("times-a-ticking", 3, {"catch": "players", "deck_size": 20}),
    ("gridsy", 1, {"size": 3}),
    ("tic-a-long", 3, {"gift_on": "red"}),
    ("go-ticking", 4, {"ending": "deck-out", "deck_size": 40}),
    ("old-maid", 6, {"hand_size": 2}),
    (CONNECT_FOUR, None, {"rows": 4}),
    (Coins, 3, {}),
    (Heaps, None, {}),
    (Spelling, 3, {}),
]
each_setting = pytest.mark.parametrize(
    ("game", "players", "options"), SETTINGS, ids=lambda value: getattr(value, "name", str(value))
)


@pytest.fixture(autouse=True)
def libraries():
    require(find_spec("pettingzoo"), "pettingzoo")


def hashing_policy(seen):
    """It depends on all of the observation, so that two encodings that differ soon part ways."""
    chance = random.Random(seen["observation"].tobytes() + seen["action_mask"].tobytes())
    return chance.choice(np.flatnonzero(seen["action_mask"]))


def play_out(env, policy, seed):
    seen, over = env.reset(seed=seed)[0], False
    while not over:
        seen, reward, terminated, truncated, info = env.step(policy(seen))
        over = terminated or truncated
    return reward, info


@each_setting
def test_the_libraries_own_tests_pass(game, players, options):
    from gymnasium.utils.env_checker import check_env
    from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

    api_test(aec_env(game, players, options), num_cycles=40)
    parallel_api_test(parallel_env(game, players, options), num_cycles=20)
    seed_test(lambda: aec_env(game, players, options), num_cycles=10)
    parallel_seed_test(lambda: parallel_env(game, players, options), num_cycles=10)
    check_env(gym_env(game, players=players, options=options), skip_close_check=True)


@pytest.mark.parametrize(("game", "players", "options"), SETTINGS[:-1], ids=str)
def test_a_bot_sees_what_its_policy_saw_in_training_and_makes_no_fault(game, players, options):
    def recording(log):
        def policy(seen):
            log.append(seen["observation"].tobytes() + seen["action_mask"].tobytes())
            return hashing_policy(seen)

        return policy

    trained, played = [], []
    env, policy = aec_env(game, players, options), recording(trained)
    env.reset(seed=3)
    for _ in env.agent_iter(60):
        seen, _, over, _, _ = env.last()
        env.step(None if over else policy(seen))
    rules, bot = env._episodes.rules, as_bot(recording(played), game)
    seed = random.Random(3).getrandbits(128)
    match = Simulation.deal(rules, env.max_num_agents, options, seed=seed)
    while match.turns and len(played) < len(trained):
        match.step({}, bot)
    assert played[: len(trained)] == trained != []


@pytest.mark.parametrize("game", sorted(GAMES.keys() - {"gridsy", "chess"}))
def test_an_observation_does_not_depend_on_cards_that_the_seat_cannot_see(game, monkeypatch):
    def first_observations():
        env = aec_env(game)
        env.reset(seed=1)
        return [env.observe(agent)["observation"].tolist() for agent in env.agents]

    def setup_with_other_secrets(state, setup=GAMES[game].setup):
        setup(state)
        if game == "memory":
            state.table = dict(zip(state.table, reversed(state.table.values()), strict=True))
            return
        spare = [card for card in DECK if card not in state.hands[1]]
        state.hands[0] = spare[: len(state.hands[0])]
        getattr(state, "stock", []).reverse()

    before = first_observations()
    monkeypatch.setattr(GAMES[game], "setup", setup_with_other_secrets)
    after = first_observations()
    assert after[1] == before[1]
    assert (after[0] == before[0]) == (game == "memory")


@each_setting
def test_it_renders_the_table_as_text_from_the_deal_to_the_end(game, players, options):
    env, frames = gym_env(game, players=players, options=options), []

    def watching(seen):
        frames.append(env.render())
        return hashing_policy(seen) if len(frames) < 20 else np.argmin(seen["action_mask"])

    play_out(env, watching, 1)
    assert env.render() != frames[0]
    assert all(frame.strip() and "<svg" not in frame for frame in frames)


@pytest.mark.parametrize(
    ("make", "action"), [(gym_env, 0), (aec_env, 0), (parallel_env, {"seat_0": 0})]
)
def test_the_human_mode_prints_after_each_reset_and_step(make, action, capsys):
    text, human, silent = (make(Heaps, render_mode=mode) for mode in ("ansi", "human", None))
    frames = []
    for env in (text, human, silent):
        env.reset(seed=1)
        frames += [env.render()] if env is text else []
        env.step(action)
    assert frames[0] != text.render()
    assert capsys.readouterr().out == f"{frames[0]}\n\n{text.render()}\n\n"
    assert human.render() is silent.render() is None
    with pytest.raises(InputError, match="render_mode must be"):
        make(Heaps, render_mode="rgb_array")


@pytest.mark.parametrize(("limit", "ending"), [(2, (False, True)), (100, (True, False))])
def test_the_step_limit_truncates_and_the_games_own_end_terminates(limit, ending):
    game = type("Short", (Heaps,), {"step_limit": limit})
    gym, aec, parallel = gym_env(game), aec_env(game), parallel_env(game)
    for env in (gym, aec, parallel):
        env.reset(seed=0)
    while not any(flags := gym.step(0)[2:4]):
        pass
    endings = [flags]
    for _ in aec.agent_iter():
        flags = aec.last()[2:4]
        endings += [flags] * any(flags)
        aec.step(None if any(flags) else 0)
    while parallel.agents:
        _, _, terminated, truncated, _ = parallel.step({"seat_0": 0, "seat_1": 0})
    endings += zip(terminated.values(), truncated.values(), strict=True)
    assert endings == [ending] * 5


def first_allowed(seen):
    return seen["action_mask"].argmax()


def go_on(envs):
    """One more step of a Gymnasium, an AEC and a parallel environment, and then a new match."""
    gym, aec, parallel = envs
    gym.step(gym.action_masks().argmax())
    aec.step(first_allowed(aec.last()[0]))
    seen = parallel.reset()[0]
    parallel.step({agent: first_allowed(seen[agent]) for agent in seen})
    return [env.render() for env in envs]


def unpickled_elsewhere(data):
    code = "import pickle, sys; from tests.training.test_environments import go_on; "
    code += "envs = pickle.loads(pickle.dumps(pickle.load(sys.stdin.buffer))); "
    code += "pickle.dump([*map(go_on, envs)], sys.stdout.buffer)"
    return subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, cwd=ROOT)


def test_an_environment_goes_on_in_another_process_and_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = shutil.copytree(CONNECT_FOUR, tmp_path / "my-game") / "connect_four.py"
    (tmp_path / "my-game" / "parts.py").write_text("class Hinge: pass")
    hinged = "    def setup(self):\n        import parts\n        self.hinge = parts.Hinge()\n"
    rules.write_text(re.sub(r"    def setup\(self\).*\n", hinged, rules.read_text()))
    every = []
    for game in ("./my-game", "my-game/connect_four.py", *GAMES):
        opponents = [as_bot(first_allowed, game)] if game in GAMES else ["greedy"]
        every.append([gym_env(game, opponents), aec_env(game), parallel_env(game)])
        for env in every[-1]:
            env.reset(seed=1)
    assert every[0][0]._episodes.match.game.hinge
    done = unpickled_elsewhere(data := pickle.dumps(every))
    assert done.stderr == b""
    assert pickle.loads(done.stdout) == [*map(go_on, every)]
    rules.write_text(rules.read_text() + "# edited")
    assert b"connect_four.py has changed since" in unpickled_elsewhere(data).stderr


def test_a_sealed_move_changes_nothing_for_the_next_seat():
    env = aec_env("war")
    env.reset(seed=0)
    before = env.observe("seat_1")["observation"]
    env.step(hashing_policy(env.observe("seat_0")))
    assert env.agent_selection == "seat_1"
    assert (env.last()[0]["observation"] == before).all()


def test_rewards_follow_the_ranks_from_every_seat():
    env = gym_env("war", ["greedy", "random"], options={"deck_size": 30})
    endings = [play_out(env, hashing_policy, seed) for seed in range(12)]
    for reward, info in endings:
        own = info["scores"][info["seat"]]
        assert reward == sum(np.sign(own - score) for score in info["scores"]) / 2
    assert {info["seat"] for _, info in endings} == {0, 1, 2}
    assert len({reward for reward, _ in endings}) > 1


def test_a_solo_reward_is_the_score_with_the_better_sign():
    def draw_two_at_least(seen):
        return int(seen["observation"].sum() < 11 or not seen["action_mask"][0])

    reward, info = play_out(gym_env("gridsy", [], options={"size": 3}), draw_two_at_least, 0)
    assert reward == -info["scores"][0] <= -2


def test_a_forbidden_or_refused_action_loses_the_match():
    env = gym_env("war")
    reward, info = play_out(env, lambda seen: np.argmin(env.action_masks()), 0)
    assert (reward, info["reason"]) == (-1, "illegal")
    reward, info = play_out(gym_env(Spelling), lambda seen: 2, 0)
    assert (reward, info["reason"]) == (-1, "fault")


@pytest.mark.parametrize(
    ("moves", "encode", "words"),
    [
        ("12", lambda turn: [0], "'3' is missing from all_moves"),
        ("1233", lambda turn: [0], "lists a move twice"),
        (["1", None], lambda turn: [0], "must list moves"),
        ("123", lambda turn: [turn.state["stones"]], "a number of size 21"),
        ("123", lambda turn: [1] * turn.state["stones"], "Pad it"),
        ("123", lambda turn: None, "must return a list"),
    ],
)
def test_a_wrong_encoding_is_explained(moves, encode, words):
    game = type("Wrong", (Nim,), {"all_moves": lambda *_: moves, "encode": encode})
    with pytest.raises(InputError, match=words):
        play_out(gym_env(game), hashing_policy, 0)


def test_what_cannot_be_trained_on_or_against_is_explained():
    with pytest.raises(InputError, match="lacks all_moves and encode"):
        aec_env(Nim)
    with pytest.raises(InputError, match="is a program"):
        aec_env(ROOT / "clients/games/javascript")
    with pytest.raises(InputError, match="no house bot 'expert'"):
        gym_env(CONNECT_FOUR, ["expert"])


def test_a_bot_needs_neither_library():
    code = (
        "import sys; sys.modules.update(pettingzoo=None, gymnasium=None)\n"
        "from referee.kit import Simulation\nfrom referee.training import as_bot, gym_env\n"
        "Simulation.deal('war').finish(as_bot(lambda seen: seen['action_mask'].argmax(), 'war'))\n"
        "gym_env('war')"
    )
    failure = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert failure.endswith('pip install ".[train]"\n')


def test_the_manuals_encoding_of_nim_can_win():
    methods = Page("writing-a-game.md").block("def all_moves")
    exec(f"class Encoded(Nim):\n{methods}", names := {"Nim": Nim})
    env = gym_env(names["Encoded"], seat=0)
    assert play_out(env, lambda seen: seen["observation"][2:].argmax(), 0)[0] == 1


@pytest.mark.slow
def test_the_manuals_example_trains_a_bot_that_beats_random(tmp_path):
    page = Page("improving.md", "## Training a policy")
    comparison = page.block("train.py").splitlines()[-1]
    page.text = page.text.replace(f"{comparison}\n", "")
    page.follow(tmp_path)
    result = referee_json(*comparison.split()[1:], *PATIENT, cwd=tmp_path)
    assert result["verdict"] == "stronger"
    check = referee_json("bot", "check", "./learner", "--game=./my-game", *PATIENT, cwd=tmp_path)
    assert check["passed"]
