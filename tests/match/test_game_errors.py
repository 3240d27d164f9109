"""A broken game is a `GameError` that says where, and never a bot's fault."""

import json
import pickle
import sys

import pytest

from referee.match.actions import Move
from referee.match.engine import PythonEngine
from referee.match.wire.game_program import ProgramEngine
from referee.rules import IllegalAction
from referee.rules.game import GameError
from tests.match.open_games import (
    Auction,
    Nim,
    Whispers,
    Words,
    as_program,
    first_move,
    open_match,
    play_out,
)

both_routes = pytest.mark.parametrize("engine", [PythonEngine, as_program])


def failure(rules, engine, answer=first_move, players=2):
    with pytest.raises(GameError) as caught:
        play_out(open_match(rules, players, engine=engine), answer)
    return caught.value


def refuse(*_):
    raise IllegalAction("never")


def deep():
    value = []
    for _ in range(100_000):
        value = [value]
    return value


@both_routes
def test_an_exception_comes_with_its_line_and_the_move_that_was_being_applied(engine):
    class Fragile(Auction):
        def apply(self, seat, move):
            self.bids[seat] = 1 // (5 - int(move))

    error = failure(Fragile, engine, lambda seat, _: (Move("5" if seat == 1 else "1"), 0), 3)

    line = Fragile.apply.__code__.co_firstlineno + 1
    assert str(pickle.loads(pickle.dumps(error))) == (
        f"the game auction failed on seat 1's move '5', at test_game_errors.py, line {line}, "
        "in apply: ZeroDivisionError: " + error.problem.message.split(": ")[1]
    )
    assert "1 // (5 - int(move))" in error.problem.trace
    assert (error.problem.seats, error.exit_code) == ((1,), 1)


@both_routes
def test_an_error_after_sealed_moves_names_them_all(engine):
    rules = type("Broken", (Auction,), {"resolve": lambda self: self.missing})
    assert sorted(failure(rules, engine, players=3).problem.seats) == [0, 1, 2]


@both_routes
@pytest.mark.parametrize(
    ("method", "broken", "says"),
    [
        ("setup", lambda *_: sys.exit(3), "SystemExit: 3"),
        ("movers", lambda *_: [2], "2 is not a seat"),
        ("movers", lambda *_: [0, 0], "twice"),
        ("movers", lambda *_: 0, "must return a list"),
        ("legal", lambda *_: [], "no legal move"),
        ("legal", lambda *_: [None], "cannot be null"),
        ("legal", lambda *_: ["x" * 65_001], "65,000 bytes"),
        ("legal", lambda *_: ["\ud800"], "Unicode"),
        ("view", lambda *_: {1, 2}, "a set is not JSON"),
        ("view", lambda *_: float("nan"), "must be JSON"),
        ("view", lambda *_: deep(), "nested too deeply"),
        ("view", lambda *_: "é" * 600_000, "1 MiB"),
        ("scores", lambda *_: None, "must return a list"),
        ("scores", lambda *_: [1], "1 scores for 2 seats"),
        ("scores", lambda *_: ["1", "2"], "finite number"),
        ("scores", lambda *_: [float("inf"), 0], "finite number"),
        ("picture", lambda *_: "é" * 600_000, "1 MiB"),
        ("apply", lambda *_: 7, "outcome must be text"),
        ("apply", refuse, "IllegalAction: never"),
        ("shown_to", lambda *_: {7}, "must be JSON"),
        ("resolve", lambda self: self.tell(0, object()), "not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nonsense_is_named_with_its_place(engine, method, broken, says):
    error = failure(type("Broken", (Whispers,), {method: broken}), engine)
    assert says in error.problem.message
    assert error.problem.place.startswith("test_game_errors.py, line ")


@both_routes
def test_a_whole_turn_has_a_limit(engine):
    rules = type("Wordy", (Whispers,), {"legal": lambda *_: [f"{n:999}" for n in range(1100)]})
    assert "turn of seat 0 is over the limit" in str(failure(rules, engine))


@both_routes
def test_refusing_its_own_example_is_the_games_error(engine):
    error = failure(type("Picky", (Words,), {"apply": refuse}), engine)
    assert "refused a move that it had listed: never" in str(error)


def test_the_end_keeps_the_latest_events_that_fit():
    class Chatty(Whispers):
        def resolve(self):
            if self.round == 8:
                for number in range(3):
                    self.tell(0, [number, "x" * 400_000])

    end = play_out(open_match(Chatty), first_move)[0][-1]
    assert [event.tell[0] for event in end.events] == [1, 2]


TURNS = {"turns": [{"seat": 0, "state": {"stones": 21}, "legal": ["1", "2", "3"]}]}


def scripted(*answers, heard=None):
    lines = iter(each if isinstance(each, bytes) else json.dumps(each).encode() for each in answers)

    def send(line):
        (heard if heard is not None else []).append(json.loads(line))
        return next(lines)

    return lambda rules: ProgramEngine(rules.declaration(), send)


def test_a_program_that_says_the_least_it_can_is_played():
    heard = []
    engine = scripted(TURNS, {"end": {"scores": [1, 0.5], "reason": "last stone"}}, heard=heard)
    ends = [sent[-1] for sent in play_out(open_match(Nim, engine=engine), first_move)]
    assert len(bytes.fromhex(heard[0]["start"].pop("seed"))) == 16
    assert heard == [
        {"start": {"players": 2, "options": {"stones": 21}}},
        {"moves": [{"seat": 0, "move": "1"}]},
    ]
    assert (ends[0].ranks, ends[0].scores, ends[0].reason) == ((1, 2), (1, 0.5), "last stone")
    assert [end.state for end in ends] == [{"stones": 21}, None]


def test_after_illegal_a_program_gets_the_moves_again_with_the_example():
    heard = []
    engine = scripted(TURNS, {"illegal": {"seat": 0}}, {"end": {"scores": [0, 0, 0]}}, heard=heard)
    play_out(open_match(Words, 3, engine=engine), lambda *_: (Move("odd"), 0))
    assert heard[1:] == [
        {"moves": [{"seat": 0, "move": "odd"}]},
        {"moves": [{"seat": 0, "move": "1"}], "faulted": [0]},
    ]


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (b"Debugging \x1b[2J\xff", "It wrote: Debugging \\x1b[2J\\xff"),
        (b'{"turns": [{"seat": 0, "legal": ["1"], "state": "\\ud800"}]}', "its answer is wrong"),
        (b'{"turns": [{"seat": 0, "legal": ["1"], "state": 1e999}]}', "its answer is wrong"),
        (b'{"views": ' + b"[" * 100_000, "its answer is wrong"),
        (b'{"views": [' + b"[]," * 1_100_000, "2,000,000 values"),
        ({}, "neither turns nor an end"),
        ({**TURNS, "end": {"scores": [0, 0]}}, "both"),
        ({**TURNS, "views": [1]}, "1 views for 2 seats"),
        ({**TURNS, "outcomes": ["ok", "ok"]}, "2 outcomes for 1 moves"),
        ({**TURNS, "tell": [{"seat": -1, "value": 0}]}, "-1 is not a seat"),
        ({"illegal": {"seat": 0}}, "made a legal move"),
        ({"error": {"message": "out of stones"}}, "on seat 0's move '1': out of stones"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_programs_nonsense_is_its_own_error(answer, says):
    error = failure(Nim, scripted(TURNS, answer))
    assert says in str(error)
    assert error.problem.seats == (0,)


def test_a_program_that_fails_at_the_start_can_blame_no_seat():
    error = failure(Nim, scripted({"error": {"message": "no board", "seats": [0, 9]}}))
    assert (error.problem.message, error.problem.seats) == ("no board", ())
