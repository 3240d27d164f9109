"""Moves that are not text, long moves, captions and seats' pictures, from the table to a replay."""

import json
import os

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games.books import read_moves
from referee.games.registry import GAMES
from referee.match import replay_file, table
from referee.match.actions import MalformedAction, Move, action_from_json, encode_action
from referee.match.engine import PythonEngine
from referee.match.live import choose_opening
from referee.match.messages import Answer, ProtocolError
from referee.match.tick_update import TickUpdate
from referee.match.verify import verify
from referee.match.wire import json_lines, protobuf
from referee.rules import Game, IllegalAction
from referee.rules.game import GameError
from referee.v1 import table_pb2
from tests.match.open_games import Nim, as_program, open_match, play_out

TYPED = GAMES.typed_messages
ORDERS = [{"ship": ship, "go": "n"} for ship in range(250)]

both_engines = pytest.mark.parametrize("engine", [PythonEngine, as_program])
plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    plain | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)
).filter(lambda value: value is not None)


class Orders(Game):
    """Each seat gives a list of orders, twice. Seat 1 hears only how many seat 0 gave."""

    name = "orders"
    free_moves = True

    def setup(self):
        self.given = []

    def movers(self):
        return [len(self.given) % 2] if len(self.given) < 4 else []

    def legal(self, seat):
        return [[], [{"ship": 0, "go": "n"}], "pass", ("x", 1.0)]

    def apply(self, seat, move):
        if isinstance(move, dict):
            raise IllegalAction("give a list")
        self.given.append(len(move))
        if isinstance(move, list):
            move.clear()  # which must not reach the record

    def shown_to(self, watcher, seat, move):
        return move if seat else {"orders": len(move)}

    def describe(self, seat, move):
        return f"gives {len(move)}"

    def view(self, seat):
        return self.given

    def picture(self, seat=None):
        return f"{self.given} for {seat}"

    def scores(self):
        return [sum(self.given[seat::2]) for seat in range(2)]


class FreeNim(Nim):
    free_moves = True

    def apply(self, seat, move):
        super().apply(seat, move.strip())


def played(match, *moves):
    turns = []
    for move in moves:
        if not (open_turns := match.next_turns()):
            break
        ((seat, turn),) = open_turns.items()
        turns.append(turn)
        match.answer(seat, Move(move))
    match.next_turns()
    return turns


def replay_of(match):
    return replay_file.write_replay(match.record()).decode()


@pytest.mark.parametrize("codec", [json_lines, protobuf])
@given(values)
def test_any_value_crosses_either_transport(codec, value):
    answer = Answer(7, Move(value))
    assert codec.decode_request(codec.encode_request(answer), TYPED) == answer
    assert answer.action.value == value


def test_equal_values_are_one_move_and_text_is_never_another_value():
    assert Move({"a": (1, 2.0), "b": 0}) == Move({"b": 0, "a": [1.0, 2]})
    assert len({Move(1), Move("1"), Move(True), Move([1]), Move("[1]")}) == 5
    assert (repr(Move("3")), str(Move([1, "n"]))) == ("Move(text='3')", '[1,"n"]')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("null", "null"),
        ("[NaN]", "JSON"),
        ("[1e999]", "JSON"),
        ('["\\ud800"]', "JSON"),
        ("[" * 33 + "]" * 33, "at most 32 lists"),
        ("[" * 20_000 + "]" * 20_000, "deep|recursion"),
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_move_is_the_bots_fault(text, words):
    with pytest.raises(ProtocolError, match=words):
        json_lines.decode_request(f'{{"id": 1, "action": {{"move": {text}}}}}'.encode(), TYPED)
    request = table_pb2.PlayRequest(id=1, action={"move_json": text}).SerializeToString()
    with pytest.raises(ProtocolError, match=words):
        protobuf.decode_request(request, TYPED)


def test_the_deepest_move_is_taken():
    deepest = json.loads("[" * 32 + "]" * 32)
    assert action_from_json({"move": [deepest[0]] * 3}, TYPED.actions).is_json
    with pytest.raises(MalformedAction):
        Move([deepest])


def test_only_short_moves_are_remembered():
    assert encode_action(Move("a1")) is encode_action(Move("a1"))
    assert encode_action(Move(ORDERS)) is not encode_action(Move(ORDERS))


@both_engines
def test_orders_for_250_ships_play_as_json_or_as_text_and_verify(engine):
    match = open_match(Orders, engine=engine)
    turns = played(match, ORDERS, ORDERS[:3], json.dumps(ORDERS), ["x", 1])
    assert match.record().result.scores == (250 + len(json.dumps(ORDERS)), 5)
    assert [move.value for move in turns[0].legal] == [[], ORDERS[:1], "pass", ["x", 1]]
    assert [event.action.value for event in turns[1].events] == [{"orders": 250}]
    assert [event.action.value for event in turns[2].events] == [ORDERS, ORDERS[:3]]
    text = replay_of(match)
    lines = list(map(json.loads, text.splitlines()))
    assert lines[0]["header"]["format"] == 5
    assert lines[2]["step"]["action"] == {"move": ORDERS}
    assert lines[3]["position"]["captions"] == ["gives 250"]
    assert lines[3]["position"]["pictures"] == ["[250] for 0", "[250] for 1"]
    assert lines[3]["position"]["picture"] == "[250] for None"
    assert verify(text, "it", GAMES, engine(Orders)).steps == match.record().steps
    for true, false in (("gives 250", "gives 2"), ("for 1", "for 7")):
        with pytest.raises(replay_file.BadReplay, match="should be"):
            verify(text.replace(true, false), "it", GAMES, engine(Orders))


@both_engines
def test_the_game_can_refuse_one(engine):
    match = open_match(Orders, engine=engine)
    played(match, {"b": 1})
    assert match.record().faults[0].detail == 'move {"b":1}: give a list'


@pytest.mark.parametrize("rules", [Nim, FreeNim])
def test_a_game_of_text_is_never_given_anything_else(rules):
    match = open_match(rules)
    played(match, 1)
    assert "send a string" in match.record().faults[0].detail
    assert json.loads(replay_of(match).splitlines()[0])["header"]["format"] == 2


def test_no_bot_fills_the_memory_with_long_moves(monkeypatch):
    monkeypatch.setattr(table, "_LONG_MOVES_MIB", 0.1)
    match = open_match(Orders)
    played(match, *["x" * 60_000, "pass"] * 2)
    assert [(fault.tick, fault.kind) for fault in match.record().faults] == [(2, "illegal")]


def test_a_listed_move_must_fit_an_answer():
    class Wordy(Orders):
        def legal(self, seat):
            return [["é" * 11_000]]

    with pytest.raises(GameError, match="65,000 bytes"):
        open_match(Wordy)


def test_openings_have_such_moves_too():
    line = read_moves('[[{"go": "n", "ship": 0}], "pass", ["a", "b", "c"]]', "book")
    setting = GAMES.conditions(Orders).beginning_with(line)
    match = open_match(Orders)
    match = type(match)(
        msgspec.structs.replace(match.table.header, setting=setting),
        match._deal,
        engine=PythonEngine(Orders),
    )
    assert json.loads(bytes(match.next_turns()[1].state_json)) == [1, 4, 3]
    drawn = choose_opening(PythonEngine(Orders), GAMES.conditions(Orders).with_openings(3), "0")
    assert (len(drawn.moves), drawn.problem) == (3, "")


def test_methods_that_only_share_the_names_are_left_alone():
    class Earlier(Nim):
        def describe(self):
            raise AssertionError

        def picture(self, scale=1):
            return "the whole table" * scale

    match = open_match(Earlier)
    played(match, *"3" * 7)
    positions = [each for each in match.record().entries if isinstance(each, TickUpdate)]
    assert {(each.picture, each.pictures, each.captions) for each in positions} == {
        ("the whole table", (), ())
    }


@pytest.mark.parametrize("is_noise", [False, True])
def test_the_limit_on_a_stored_replay_applies_once_it_is_compressed(is_noise, monkeypatch):
    class Large(Nim):
        def picture(self):
            return os.urandom(50_000).hex() if is_noise else "ab" * 50_000

    monkeypatch.setattr(replay_file, "KEPT_LIMIT", 100_000)
    match = open_match(Large)
    played(match, *"3" * 7)
    header, *_ = replay_file.decompress(replay_file.compress(match.record())).splitlines()
    assert json.loads(header)["header"].get("moves_only", False) == is_noise


def test_a_built_in_games_replay_opens_when_its_captions_have_been_reworded(monkeypatch):
    match = open_match(GAMES["memory"], options={"cards": 10})
    play_out(match, lambda seat, turn: (turn.legal[turn.id % len(turn.legal)], 0))
    text = replay_of(match)
    assert '"captions"' in text
    monkeypatch.setattr(GAMES["memory"], "describe", lambda self, seat, move: "does better")
    assert verify(text, "it", GAMES).steps == match.record().steps
