from collections import Counter

import pytest

from referee.games.registry import GAMES
from referee.games.tic.actions import Call, Draw
from referee.games.tic.game import TicGame
from referee.match.actions import WAIT
from referee.match.live import Failure
from referee.match.replay_file import write_replay
from referee.match.verify import verify
from tests.match.playing import new_match, play_randomly

RACE = "times-a-ticking"
CRASH, TIMEOUT = Failure("crash", "gone"), Failure("timeout", "silent")


def play_out(match, answer):
    """`answer(seat, turn)` gives an action and its think time, or a failure."""
    while turns := match.next_turns():
        for seat, turn in turns.items():
            given = answer(seat, turn)
            match.fail(seat, given) if isinstance(given, Failure) else match.answer(seat, *given)
    record = match.record()
    assert verify(write_replay(record).decode(), "", GAMES).result == record.result
    return record


def first_step(record, seat):
    return next(step for step in record.steps if step.seat == seat)


@pytest.mark.parametrize(
    ("clock", "think_us", "tick"),
    [("race", 4_999, 0), ("race", 5_000, 1), ("race", 23_000, 4), ("lockstep", 900_000, 0)],
)
def test_an_action_lands_a_tick_later_for_each_whole_tick_of_thought(clock, think_us, tick):
    record = play_out(new_match(RACE, clock=clock), lambda _, turn: (turn.legal[0], think_us))
    assert first_step(record, 0).tick == tick


def test_a_slow_seat_makes_fewer_plays_and_finds_its_cards_covered():
    match = new_match(RACE, clock="race")
    record = play_out(match, lambda seat, turn: (turn.legal[0], 40_000 * seat))
    steps = Counter((step.seat, step.outcome) for step in record.steps)
    assert record.result.ranks == (1, 2)
    assert steps[1, "too_slow"] > 0


def test_a_seat_makes_at_most_one_step_a_tick():
    record = play_randomly(new_match(RACE, 5, clock="race"))
    assert max(Counter((step.tick, step.seat) for step in record.steps).values()) == 1


def test_the_order_within_a_tick_follows_the_deal_and_never_the_order_of_arrival():
    def played(order):
        match = new_match(RACE, 3)
        while turns := match.next_turns():
            for seat in order(turns):
                match.answer(seat, turns[seat].legal[0])
        return match.record()

    record = played(list)
    assert record == played(reversed)
    firsts = {step.tick: step.seat for step in reversed(record.steps)}
    assert set(firsts.values()) == {0, 1, 2}


def test_when_every_seat_sleeps_the_match_is_a_stalemate():
    record = play_out(new_match(RACE), lambda seat, turn: (WAIT, 0))
    assert (record.result.reason, record.result.ranks) == ("stalemate", (1, 1))


def test_a_waiting_seat_is_woken_by_a_change_to_the_table():
    record = play_out(new_match(RACE), lambda seat, turn: (WAIT if seat else turn.legal[0], 0))
    assert sum(step.seat == 1 for step in record.steps) > 1


def test_a_seat_only_sleeps_after_its_thousandth_step():
    match = new_match("gridsy", options={"size": 5})
    record = play_out(match, lambda seat, turn: (Call(turn.view.hand), 0))
    assert record.result.reason == "limit"
    assert Counter(step.seat for step in record.steps) == {
        0: TicGame.step_limit,
        1: TicGame.step_limit,
    }


def test_a_timeout_lands_at_its_deadline():
    record = play_out(
        new_match(RACE, clock="race"), lambda seat, turn: TIMEOUT if seat else (WAIT, 0)
    )
    assert [(fault.tick, fault.seat) for fault in record.faults] == [(200, 1)]
    assert (record.result.reason, record.result.ranks) == ("fault", (1, 2))


def test_an_illegal_action_is_a_fault_that_names_the_action_and_the_rule():
    record = play_out(new_match(RACE), lambda seat, turn: (Draw() if seat else turn.legal[0], 0))
    (fault,) = record.faults
    assert (fault.seat, fault.kind) == (1, "illegal")
    assert fault.detail.startswith("draw: ")


def test_the_only_one_of_four_without_a_fault_comes_first():
    match = new_match(RACE, 4)
    record = play_out(match, lambda seat, turn: (WAIT, 0) if seat == 2 else CRASH)
    assert record.result.ranks == (2, 2, 1, 2)


def test_a_turn_game_goes_on_with_the_referee_playing_for_a_faulted_seat():
    match = new_match("tic-a-long", 3)
    record = play_out(match, lambda seat, turn: CRASH if seat == 1 else (turn.legal[0], 0))
    assert record.result.reason == "out"
    assert record.result.ranks[1] == 3
    assert {step.auto for step in record.steps if step.seat == 1} == {True}


def test_a_forfeit_loses_before_the_first_step():
    record = play_out(new_match(RACE, absent={0: CRASH}), None)
    assert (record.steps, record.result.ranks) == ([], (2, 1))
