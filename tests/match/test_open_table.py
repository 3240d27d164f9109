"""Open games at the table: turns, sealed moves, races, faults and the bank."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.games.registry import GAMES
from referee.games.tic.actions import TIC_MESSAGES, Draw
from referee.match.actions import WAIT, Move
from referee.match.engine import PythonEngine
from referee.match.live import Failure
from referee.match.messages import TurnMessage
from referee.match.replay_file import write_replay
from referee.match.tick_update import TickUpdate
from referee.match.verify import Asked, Replay, verify
from referee.match.wire import json_lines, protobuf
from tests.match.open_games import (
    OPEN_GAMES,
    Auction,
    Grab,
    Masked,
    Nim,
    Whispers,
    Words,
    as_program,
    erratic,
    first_move,
    open_match,
    play_out,
)
from tests.match.playing import encoded, new_match

CRASH, TIMEOUT = Failure("crash", "gone"), Failure("timeout", "silent")
seeds = st.integers(0, 2**32)
quickly = settings(max_examples=25, derandomize=True)


def as_json(message):
    return json.loads(json_lines.encode_response(message))


def test_a_seat_of_nim_gets_the_documented_messages():
    start, _, turn, *_, end = play_out(open_match(Nim), lambda seat, _: (Move(str(seat + 1)), 80))[
        0
    ]
    assert as_json(start)["start"]["options"] == {"stones": 21}
    assert as_json(turn)["turn"] == {
        "id": 2,
        "tick": 2,
        "state": {"stones": 18},
        "events": [
            {"tick": 0, "seat": 0, "action": {"move": "1"}, "outcome": "ok"},
            {"tick": 1, "seat": 1, "action": {"move": "2"}, "outcome": "ok"},
        ],
        "legal": [{"move": "1"}, {"move": "2"}, {"move": "3"}],
        "last_think_us": 80,
    }
    assert (end.ranks, end.scores, end.state) == ((2, 1), (0, 1), {"stones": 0})


def test_a_mover_is_asked_though_it_has_one_move():
    match = open_match(Nim, options={"stones": 1})
    assert match.next_turns()[0].legal == [Move("1")]


@pytest.mark.parametrize("rules", OPEN_GAMES)
@quickly
@given(st.data(), seeds)
def test_a_match_is_the_same_as_a_program_on_the_wire_and_in_its_replay(rules, data, seed):
    players = data.draw(st.sampled_from(rules.declaration().seats))
    absent = data.draw(st.sampled_from([{}, {}, {players - 1: CRASH}]))
    clock = data.draw(st.sampled_from(["race", "lockstep"]))
    conditions = {"clock": clock, "move_ms": 9, "bank_ms": seed % 2 * 20}
    match = open_match(rules, players, seed, absent, **conditions)
    twin = open_match(rules, players, seed, absent, as_program, **conditions)

    sent = play_out(match, erratic(seed))

    assert (play_out(twin, erratic(seed)), twin.record()) == (sent, match.record())
    for codec in (json_lines, protobuf):
        assert [
            codec.decode_response(encoded(codec, each), TIC_MESSAGES) for each in sent[0]
        ] == sent[0]
    written = write_replay(match.record())
    assert write_replay(verify(written.decode(), "", GAMES, PythonEngine(rules))) == written
    without_the_code = Replay(written.decode(), "", GAMES)
    asked = [each for each in without_the_code.play() if isinstance(each, Asked)]
    # A replay cannot tell a forfeit from a crash at the first turn, when the others are asked too.
    for seat in range(players) if not absent else range(players - 1) if players > 2 else ():
        turns = [each.turn for each in asked if each.seat == seat]
        assert [*turns, without_the_code.table.end(seat)] == sent[seat][1:]


@quickly
@given(st.integers(2, 8), seeds, st.integers(1, 4))
def test_no_seat_learns_a_sealed_move_before_it_has_made_its_own(players, seed, changed):
    def heard(bid):
        def answer(seat, turn):
            return Move(bid if seat and turn.id == changed else "2"), 0

        return play_out(open_match(Auction, players, seed), answer)[0]

    low, high = heard("0"), heard("5")
    assert low[: changed + 1] == high[: changed + 1]
    assert low[changed + 1] != high[changed + 1]


@pytest.mark.parametrize("rules", [Whispers, Masked])
@quickly
@given(st.integers(2, 4), st.randoms(use_true_random=True))
def test_no_turn_betrays_a_hidden_move_or_how_many_there_were(rules, players, chance):
    def heard(others):
        sent = play_out(open_match(rules, players), lambda seat, _: (Move(others(seat)), 0))[0]
        return sent[:-1], sent[-1].events, sent[-1].state

    varied = heard(lambda seat: chance.choice(["left", "right", "again"]) if seat else "left")
    assert varied == heard(lambda seat: "left")
    others = {event.action for turn in varied[0][1:] for event in turn.events if event.seat}
    assert others == ({Move("?")} if rules is Masked else set())


def test_a_seat_is_told_only_its_own_news():
    turns = open_match(Auction, 3).next_turns()
    told = [as_json(turns[seat])["turn"]["events"] for seat in range(3)]
    assert [[(event["seat"], *event) for event in events] for events in told] == [
        [(seat, "tick", "seat", "tell")] for seat in range(3)
    ]
    assert len({turn.events[0].tell["estimate"] for turn in turns.values()}) == 3


def test_sealed_moves_are_applied_in_an_order_drawn_from_the_seed():
    match = open_match(Auction, 3, options={"lots": 20})
    play_out(match, first_move)
    assert {step.seat for step in match.record().steps[::3]} == {0, 1, 2}


def test_chance_follows_the_deal():
    def result(seed):
        return play_out(open_match(Auction, seed=seed), first_move)[0][-1]

    assert result(1) == result(1) != result(2)
    assert result(1).reason == "Sold Out"


def test_what_was_sent_and_recorded_does_not_change_with_the_game():
    match = open_match(Words)
    sent = play_out(match, first_move)
    assert as_json(sent[0][1])["turn"]["state"] == [[], []]
    assert bytes(match.record().entries[0].turns[0].state) == b"[[],[]]"


@pytest.mark.parametrize("action", [Move("4"), Move(" 1"), WAIT, Draw()])
def test_a_move_that_was_not_listed_is_a_fault_and_never_reaches_the_game(action):
    match = open_match(Nim)
    end = play_out(match, lambda *_: (action, 0))[1][-1]
    assert [(fault.seat, fault.kind) for fault in match.record().faults] == [(0, "illegal")]
    assert (end.reason, end.ranks, end.state) == ("fault", (2, 1), {"stones": 21})


def test_after_a_fault_the_referee_plays_the_first_move_and_the_game_is_told_once():
    match = open_match(Auction, 3)
    end = play_out(match, lambda seat, _: CRASH if seat == 1 else (Move("3"), 0))[0][-1]
    steps = [step for step in match.record().steps if step.seat == 1]
    assert [(step.action, step.auto) for step in steps] == [(Move("0"), True)] * 4
    assert (end.ranks[1], end.state["dropped"]) == (3, [1])


@pytest.mark.parametrize("culprit", range(3))
def test_a_refused_free_move_gives_way_to_the_example_and_no_other_is_applied_twice(culprit):
    match = open_match(Words, 3)
    sent = play_out(match, lambda seat, _: (Move("NO" if seat == culprit else "a" * (seat + 1)), 0))
    (fault,) = match.record().faults
    assert (fault.seat, fault.detail) == (culprit, "move 'NO': a word has only small letters")
    words = ["example" if seat == culprit else "a" * (seat + 1) for seat in range(3)]
    assert sent[0][-1].state == [[word] * 3 for word in words]
    fine = [seat for seat in range(3) if seat != culprit]
    assert [sent[0][-1].ranks[seat] for seat in (*fine, culprit)] == [1, 2, 3]
    assert [event.tell for event in sent[fine[0]][2].events if not event.action] == [fine[0] + 1]


def test_the_step_limit_ends_a_game_as_it_stands():
    class Endless(Whispers):
        step_limit = 5

    match = open_match(Endless)
    play_out(match, lambda *_: (Move("again"), 0))
    assert (len(match.record().steps), match.record().result.reason) == (5, "limit")


def test_in_a_race_a_slow_move_is_stale():
    match = open_match(Grab)
    play_out(match, lambda seat, turn: (turn.legal[0], 5000 * seat))
    late = next(step for step in match.record().steps if step.seat == 1)
    assert (late.tick, late.action, late.outcome) == (2, Move("a"), "too_slow")


def test_a_seat_that_leaves_the_movers_loses_its_move_in_flight():
    class Interrupted(Grab):
        def movers(self):
            return [0] if len(self.coins) == 8 else super().movers()

    match = open_match(Interrupted)
    sent = play_out(match, lambda seat, turn: (turn.legal[-seat], 6000 * seat))
    assert sent[1][2].tick == 2
    assert next(step.tick for step in match.record().steps if step.seat == 1) == 5


def test_in_a_race_wait_sleeps_until_the_view_changes_and_all_asleep_is_a_stalemate():
    sent = play_out(open_match(Grab), lambda seat, turn: (WAIT if seat else turn.legal[0], 0))
    assert [len(as_json(turn)["turn"]["state"]) for turn in sent[1][1:-1]] == [9, 8, 7, 6, 5]
    assert (sent[1][-1].reason, sent[1][-1].scores) == ("stalemate", (4, 0))


def test_in_a_race_a_seat_with_a_fault_sleeps():
    match = open_match(Grab, 3)
    play_out(match, lambda seat, turn: (turn.legal[0], 0) if seat else CRASH)
    assert {step.seat for step in match.record().steps} == {1, 2}


def test_a_game_can_be_over_before_its_first_move():
    class Over(Whispers):
        def movers(self):
            return []

    match = open_match(Over)
    assert match.next_turns() == {}
    assert [type(entry) for entry in match.record().entries] == [TickUpdate]
    text = write_replay(match.record()).decode()
    assert verify(text, "", GAMES, PythonEngine(Over)).result.ranks == (1, 1)


@pytest.mark.parametrize(
    "deal",
    [lambda **time: open_match(Nim, **time), lambda **time: new_match("go-ticking", **time)],
)
def test_what_a_move_takes_beyond_its_time_comes_out_of_the_bank(deal):
    match, times, deadlines = deal(move_ms=10, bank_ms=50), [40_000, 3000, 30_000], []

    def answer(seat, turn):
        if seat:
            return turn.legal[0], 0
        deadlines.append(match.table.deadline_ms(0))
        return turn.legal[0], times.pop(0) if times else 10_000

    start, *turns, _ = play_out(match, answer)[0]
    assert as_json(start)["start"]["bank_ms"] == 50
    assert [as_json(turn)["turn"]["bank_ms"] for turn in turns[:5]] == [50, 20, 20, 0, 0]
    assert deadlines[:5] == [60, 30, 30, 10, 10]
    assert match.table.header.setting.label().endswith("move_ms=10 bank_ms=50")


def test_without_a_bank_none_is_mentioned():
    match = open_match(Nim)
    sent = play_out(match, first_move)[0]
    assert isinstance(sent[1], TurnMessage)
    texts = [*map(json_lines.encode_response, sent), write_replay(match.record())]
    assert not any(b"bank" in text for text in texts)


def test_in_a_race_a_timeout_lands_when_the_bank_has_run_out_too():
    match = open_match(Grab, move_ms=10, bank_ms=50)
    play_out(match, lambda seat, _: TIMEOUT if seat else (WAIT, 0))
    assert match.record().faults[0].tick == 30
