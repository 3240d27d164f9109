"""One broken game for each finding, and the games that must have none."""

import json
import shlex
import sys

import pytest

from referee.arena.checks.game import check_game
from referee.arena.checks.probes import AskingEngine
from referee.games.loader import load_game
from referee.games.registry import GAMES
from tests.match.open_games import NIM_FILE, OPEN_GAMES, nim_with, with_setup
from tests.support import referee, referee_json

FREE_APPLY = """
free_moves = True
def apply(self, seat, move):
    {first}
    if move not in self.legal(seat):
        raise IllegalAction("take one to three")
    super().apply(seat, move)
"""


def blamed_place(path):
    lines = path.read_text().splitlines()
    marked = [number for number, line in enumerate(lines, 1) if line.endswith("# here")]
    return f"changed.py, line {marked[0]}," if marked else ""


BROKEN = {
    "global random": (with_setup("self.stones = random.randint(9, 999)  # here"), "self.random"),
    "system random": (with_setup("self.stones = 9 + sum(os.urandom(4))  # here"), "self.random"),
    "clock": (with_setup("self.tell(0, time.time_ns())  # here"), "reads the clock"),
    "kept between matches": (
        with_setup("self.seen.append(1); self.stones += len(self.seen)", "seen = []"),
        "changes Changed.seen",
    ),
    "never ends": ("step_limit = 30\ndef apply(self, seat, move): pass", "never ends"),
    "past its range": ("score_range = (0, 0.5)", "score 1, and its score_range is 0 to 0.5"),
    "no moves": (
        "def legal(self, seat):  # here\n    return ['2'] * (self.stones > 1)",
        "has no legal move",
    ),
    "view changes it": (
        "def view(self, seat):  # here\n    return self.news and self.news.pop()"
        + with_setup("self.news = [1]"),
        "view changes self.news",
    ),
    "picture draws by chance": (
        "def picture(self):  # here\n    return str(self.random.random())",
        "picture changes self.random",
    ),
    "illegal move changes it": (
        FREE_APPLY.format(first="self.tries += 1").replace("move):", "move):  # here")
        + "tries = 0\ndef view(self, seat): return self.tries",
        "an illegal move changes self.tries",
    ),
    "odd orders raise": (
        "free_moves = True\ndef legal(self, seat): return [[{'take': 1}]]\n"
        "def apply(self, seat, move):\n    self.stones -= bool(move[0]['take']) or 1  # here",
        "Error",
    ),
    "odd move raises": (FREE_APPLY.format(first="int(move)  # here"), "ValueError"),
    "odd digit raises": (FREE_APPLY.format(first="move.isdigit() and int(move)  # here"), "'²'"),
    "no scores in mid-match": (
        "def scores(self):  # here\n    return None if self.stones else [0, 1]",
        "scores must return a list",
    ),
    "view raises": ("def view(self, seat):\n    1 / 0  # here", "ZeroDivisionError"),
    "view is not JSON": ("def view(self, seat):  # here\n    return {1, 2}", "set is not JSON"),
    "score is not JSON": (
        "def scores(self):  # here\n    return [0, float('nan')]",
        "finite number",
    ),
    "only with a fault": (
        "seats = 3\ndef scores(self): return [0] * 3\ndef drop(self, seat):\n    1 / 0  # here",
        "ZeroDivisionError",
    ),
    "only with more seats": ("seats = range(2, 4)", "2 scores for 3 seats"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_fault_is_found_with_its_line_and_a_seed_that_shows_it_again(fault, tmp_path):
    changes, words = BROKEN[fault]
    path = nim_with(tmp_path, changes)
    finding = check_game(load_game(path)).finding
    assert words in finding.message
    assert finding.place.startswith(blamed_place(path))
    again = check_game(load_game(path), first_seed=finding.seed, players=finding.players, matches=1)
    assert words in again.finding.message


SOUND = {
    "cannot be pickled": with_setup("self.notes, self.me = defaultdict(lambda: 0), self"),
    "its own generator": with_setup("self.stones = random.Random(7).randint(9, 30)"),
    "times itself": with_setup("self.began = time.time()"),
    "keeps a cache": "def view(self, seat):\n    self.asked = [*vars(self).get('asked', []), 1]",
    "notes a refused move": FREE_APPLY.format(first="self.last = move"),
    "refuses properly": FREE_APPLY.format(first=""),
    "is sometimes cut short": "step_limit = 6",
    "refuses some seats": """
        seats = range(2, 4)
        @classmethod
        def check_options(cls, players, options):
            if players == 3:
                raise ValueError("not today")
    """,
}


@pytest.mark.parametrize("habit", SOUND)
def test_what_is_allowed_is_no_finding(habit, tmp_path):
    assert check_game(load_game(nim_with(tmp_path, SOUND[habit])), matches=10).finding is None


@pytest.mark.parametrize("game", [*GAMES.values(), *OPEN_GAMES], ids=lambda game: game.name)
def test_the_built_in_games_and_one_of_each_kind_pass(game):
    seats = game.declaration().seats
    for seed, players in ((4, seats[0]), (5, seats[-1])):
        check = check_game(game, players=players, first_seed=seed, matches=1)
        assert (check.finding, check.matches) == (None, 1)


def test_the_command_passes_nim_and_stores_nothing(tmp_path):
    found = referee_json("game", "check", NIM_FILE, "--matches", 3, cwd=tmp_path)
    assert (found["passed"], found["matches"], found["players"]) == (True, 3, [2])
    assert list(tmp_path.iterdir()) == []


def test_the_command_finds_set_order_and_its_own_advice_shows_it_again(tmp_path):
    path = nim_with(
        tmp_path,
        "def view(self, seat):\n    return list(set('abcdefghijkl'))"
        + with_setup("print('dealt')"),
    )
    words = ("game", "check", path, "--option", "stones=5")
    found = referee_json(*words, cwd=tmp_path, status=1)
    assert "Sort a set" in found["finding"]["message"]
    shown = referee(*shlex.split(found["again"])[1:], cwd=tmp_path, status=1).stdout
    assert found["finding"]["message"] in shown
    assert "seat 0: " in shown
    assert shown.count("dealt") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ("def resolve(self):\n    time.sleep(60)  # here", "no answer in 10 s"),
        (with_setup("self.tell(0, int(time.time()))  # here"), "reads the clock"),
        ("def resolve(self):\n    os._exit(3)", "it ended"),
        ("def apply(self, seat, move): pass", "10,000 moves"),
    ],
)
def test_the_command_finds_what_needs_time_or_a_process(changes, words, tmp_path):
    path = nim_with(tmp_path, changes)
    finding = referee_json("game", "check", path, cwd=tmp_path, status=1)["finding"]
    assert words in finding["message"]
    assert finding["place"].startswith(blamed_place(path))


def test_a_clock_that_moves_on_just_as_views_are_tried_is_not_blamed_on_them(tmp_path, monkeypatch):
    rules = load_game(nim_with(tmp_path, with_setup("self.tell(0, int(os.environ['CLOCK']))")))
    start = AskingEngine.start

    def start_later(*arguments):
        monkeypatch.setenv("CLOCK", "2")
        return start(*arguments)

    monkeypatch.setenv("CLOCK", "1")
    monkeypatch.setattr(AskingEngine, "start", start_later)
    assert check_game(rules, matches=1).finding.message.startswith("it does not repeat")


WRAPS_AN_ENVIRONMENT = """
def setup(self):
    from referee.training import aec_env
    self.env = aec_env("memory", options={"cards": 10})
    self.env.reset(seed=self.random.getrandbits(30))
def movers(self):
    over = any(self.env.terminations.values())
    return [] if over else [self.env.possible_agents.index(self.env.agent_selection)]
def legal(self, seat): return self.view(seat)["action_mask"].nonzero()[0].tolist()
def apply(self, seat, move): self.env.step(move)
def view(self, seat): return self.env.observe(self.env.possible_agents[seat])
def scores(self): return list(self.env.rewards.values())
"""


def test_a_game_may_wrap_a_pettingzoo_environment(tmp_path):
    assert (
        check_game(load_game(nim_with(tmp_path, WRAPS_AN_ENVIRONMENT)), matches=3).finding is None
    )


OWN_BOT = """
free_moves = True
bots = {{"keen": lambda turn: {move!r}}}
def legal(self, seat): return ["1"]
def apply(self, seat, move):
    if move not in ("1", "all of them", "break it", "any of them"):
        raise IllegalAction("take one")
    taken = {{"1": 1, "all of them": self.stones, "any of them": 1 + os.urandom(1)[0] % 9}}[move]
    super().apply(seat, str(min(taken, self.stones)))
"""


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ("all of them", None),
        ("break it", "KeyError"),
        ("any of them", "does not repeat"),
        ("two", "take one"),
    ],
)
def test_the_games_own_bots_reach_what_its_examples_do_not(move, words, tmp_path):
    path = nim_with(tmp_path, OWN_BOT.format(move=move))
    flags = ("--matches", 1, "--option", "stones=99")
    found = referee_json("game", "check", path, *flags, cwd=tmp_path, status=int(bool(words)))
    if words:
        assert (found["finding"]["bot"], words in found["finding"]["message"]) == ("keen", True)
    else:
        assert found["bots"] == ["keen"]


PROGRAM = """
import json, random, sys
stones = matches = 0
for line in sys.stdin:
    message = json.loads(line)
    if "start" in message:
        stones, mover, matches = 9, 0, matches + 1
        START
    for move in message.get("moves", []):
        if move["move"] != "1":
            REFUSAL
            print(json.dumps({"illegal": {"seat": mover, "why": "take one"}}), flush=True)
            break
        stones, mover = stones - 1, 1 - mover
    else:
        turns = [{"seat": mover, "state": stones, "legal": ["1"]}]
        answer = {"turns": turns} if stones > 0 else {"end": {"scores": [0, 1]}}
        print(json.dumps(answer), flush=True)
"""


@pytest.mark.parametrize(
    ("start", "refusal", "words"),
    [
        ("", "", None),
        ("stones += matches", "", "turns[0].state was 10 in one play and 12 in another"),
        ("", "stones += 2", "an illegal move changes its state"),
        ("print('dealing', flush=True)", "", "It wrote: dealing"),
    ],
)
def test_a_program_is_held_to_the_same(start, refusal, words, tmp_path):
    (tmp_path / "count.py").write_text(PROGRAM.replace("START", start).replace("REFUSAL", refusal))
    command = json.dumps([sys.executable, "-S", "count.py"])
    (tmp_path / "game.toml").write_text(f'name = "count"\nrun = {command}\nfree_moves = true\n')
    found = referee_json(
        "game", "check", ".", "--matches", 4, cwd=tmp_path, status=int(bool(words))
    )
    if words:
        assert words in found["finding"]["message"]
    else:
        assert "no scores before the end" in found["notes"][0]
