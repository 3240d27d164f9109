"""OpenSpiel's games in the real arena."""

import signal

import pytest

from referee.arena.arena import Arena
from referee.arena.checks.game import check_game
from referee.arena.job import MatchJob
from referee.games.loader import find_game, installed_spec
from referee.games.openspiel import openspiel_games
from referee.games.registry import GAMES
from referee.match import replay_file
from referee.match.engine import PythonEngine
from referee.match.verify import verify
from referee.seeds import Seed
from tests.arena.hosting import GUEST, LAUNCHING, PATIENT_MS, FirstLegal, descendants, program
from tests.support import PATIENT, referee_json

RANDOM_BOT = """
    import json, random, sys

    print(json.dumps({"hello": {}}), flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        if start := message.get("start"):
            random.seed(start["seed"])
        if turn := message.get("turn"):
            action = random.choice(turn["legal"])
            print(json.dumps({"id": turn["id"], "action": action}), flush=True)
"""


def usual_seats(rules):
    if rules.name == "openspiel:pathfinding":  # its default grid has room for one
        return 1
    return min(rules.seats, key=lambda count: abs(count - 2))


def match_of(name, seats):
    declaration = installed_spec(find_game(name))
    setting = GAMES.conditions(declaration, len(seats), move_ms=PATIENT_MS)
    return MatchJob(0, 0, setting, Seed(b"deal"), tuple(seats))


@pytest.mark.slow
def test_every_listed_game_passes_the_check_and_plays_a_match_of_bot_processes_that_verifies():
    games = openspiel_games()
    assert sum(usual_seats(rules) > 1 for rules in games) >= 90
    bots = [program(RANDOM_BOT) for _ in range(4)]
    with Arena(LAUNCHING) as arena:
        for rules in games:
            players = usual_seats(rules)
            assert check_game(rules, players=players, matches=1).finding is None, rules.name
            played = arena.play(match_of(rules.name, bots[:players]))
            assert (rules.name, played.problem, played.faults) == (rules.name, None, ())
            text = replay_file.decompress(played.replay)
            assert verify(text, rules.name, GAMES, PythonEngine(rules)).result == played.result


def test_a_crash_of_the_native_code_is_the_games_error():
    class Witness(FirstLegal):
        def ask(self, turn):
            super().ask(turn)
            for process in descendants() - before:
                if not process.children():
                    process.send_signal(signal.SIGSEGV)

    before = descendants()
    match = match_of("openspiel:tic_tac_toe", [GUEST, GUEST])
    with Arena(LAUNCHING) as arena:
        played = arena.play(match, {GUEST.id: Witness()})
        assert "SIGSEGV" in played.problem.message and played.faults == ()
        assert arena.play(match, {GUEST.id: FirstLegal()}).problem is None


@pytest.mark.slow
def test_expert_beats_random_from_the_command_line(tmp_path):
    game = ["--game", "openspiel:connect_four", "--option", "columns=5"]
    table = referee_json("series", "random", "expert", *game, "--deals=2", *PATIENT, cwd=tmp_path)
    assert [(row["bot"], row["faults"]) for row in table["standings"]] == [
        ("expert", 0),
        ("random", 0),
    ]
