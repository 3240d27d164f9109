from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.errors import InputError
from referee.games.registry import GAMES, TIC_GAMES
from referee.games.tic.cards import Card
from referee.games.tic.drawing import SharedTraits
from referee.match.actions import Wait
from referee.match.record import LogChunk, Result
from referee.match.replay_file import write_replay
from referee.match.verify import Asked, Replay
from referee.results.viewer.frames import play_back, play_back_for_all
from referee.results.viewer.html import player_page
from referee.results.viewer.words import effects_text, verdict
from tests.match.playing import new_match, play_randomly
from tests.results.viewer.arranged import GOOD_REPLAYS, lines_of
from tests.support import REPLAYS


def frames_of(name, seat=None, logs=None):
    return play_back((REPLAYS / f"{name}.jsonl").read_text(), name, seat, logs).frames


@pytest.mark.parametrize("replay", GOOD_REPLAYS, ids=lambda path: path.stem)
def test_a_seats_frames_hold_the_steps_that_the_table_told_it(replay):
    text = replay.read_text()
    live, told = Replay(text, "", GAMES), {}
    for moment in live.play():
        if isinstance(moment, Asked):
            told.setdefault(moment.seat, []).extend(moment.turn.events)
    everything, *seats = play_back_for_all(text, "")
    assert len(everything.frames) == 1 + len(lines_of(replay, "step") + lines_of(replay, "fault"))
    for seat, playback in enumerate(seats):
        events = told.get(seat, []) + live.table.end(seat).events
        assert [
            (frame.tick, frame.move.seat, frame.move.action, frame.move.outcome)
            for frame in playback.frames[1:]
            if frame.move.action
        ] == [(event.tick, event.seat, event.action, event.outcome) for event in events]
        others = [frame.move for frame in playback.frames[1:] if frame.move.seat != seat]
        assert not any(move.legal or move.auto or move.think_us or move.fault for move in others)


@given(st.sampled_from(sorted(set(TIC_GAMES) - {"gridsy"})), st.integers(2, 4), st.integers(0, 999))
def test_the_flights_account_for_every_change_in_a_hand(game, players, seed):
    options = {"gift_on": "red", "hand_size": 6} if game == "tic-a-long" else {"deck_size": 40}
    record = play_randomly(new_match(game, players, options, "race", seed), seed)
    frames = play_back(write_replay(record).decode(), "", seed % players).frames
    sizes = Counter(dict(enumerate(map(len, frames[0].scene.hands))))
    for frame in frames:
        for flight in frame.scene.flights:
            if not flight.bounces:
                sizes.update({flight.source: -1, flight.target: 1})
        assert [sizes[seat] for seat in range(players)] == list(map(len, frame.scene.hands))


def test_a_seats_page_is_the_same_whatever_the_cards_it_never_saw():
    text = (REPLAYS / "tic-a-long-crash.jsonl").read_text()
    # Seat 0 never plays 2-square-red, and its stand-in, 2-square-violet, is never drawn.
    swapped = text.replace("245", "@").replace("241", "245").replace("@", "241")

    def page(replay, seat):
        return player_page([play_back(replay, "", seat)], "")

    assert page(text, 1) == page(swapped, 1)
    assert page(text, 0) != page(swapped, 0)


def test_a_declined_pair_leaves_no_trace_for_the_other_seats():
    match = new_match("go-ticking", 3)
    while turns := match.next_turns():
        for seat, turn in turns.items():
            match.answer(
                seat, turn.legal[-1 if Wait() in turn.legal else turn.id % len(turn.legal)]
            )
    everything, first, *_ = play_back_for_all(write_replay(match.record()).decode(), "")

    def waiters(playback):
        return {frame.move.seat for frame in playback.frames[1:] if frame.move.action == Wait()}

    assert waiters(everything) - {0}
    assert waiters(first) <= {0}
    assert any(
        (1, "declines the pair") in frame.move.comment.effects for frame in everything.frames[1:]
    )
    assert [frame.tick for frame in first.frames[1:]] == list(range(len(first.frames) - 1))


@pytest.mark.parametrize(
    ("other", "said"), [(352, "Tic (3, star)"), (114, "Single (orange)"), (111, "Nic")]
)
def test_a_link_names_the_shared_traits(other, said):
    assert str(SharedTraits.between(Card(354), Card(other))) == said


def test_a_wrong_grid_shows_for_one_step_and_a_right_one_stays():
    *_, wrong, right = frames_of("gridsy-solo-3")
    assert [len(grid.nics) for grid in wrong.scene.grids] == [7]
    assert [(len(grid.links), grid.nics) for grid in right.scene.grids] == [(12, [])]
    assert [grid.seat for grid in frames_of("gridsy-four-5")[-1].scene.grids] == [0, 2]


def test_an_open_hand_keeps_the_square_of_its_deal_as_it_grows():
    record = play_randomly(new_match("gridsy", 1, {"size": 3}))
    frames = play_back(write_replay(record).decode(), "").frames
    assert len(frames[-1].scene.hands[0]) == 125
    assert {frame.scene.columns for frame in frames} == {3}


def test_logs_go_with_the_turn_that_they_answer_and_none_is_lost():
    logs = {
        0: [
            LogChunk(0, "starting"),
            LogChunk(2, "sec"),
            LogChunk(2, "ond"),
            LogChunk(99, "after the end"),
        ],
        1: [LogChunk(1, "private")],
    }
    shown = {n: frame.logs for n, frame in enumerate(frames_of("tic-a-long-crash", None, logs))}
    assert {step: lines for step, lines in shown.items() if lines} == {
        0: [(0, "starting")],
        2: [(1, "private")],
        3: [(0, "second")],
        12: [(0, "after the end")],
    }
    assert "private" not in repr(frames_of("tic-a-long-crash", 0, logs))


@pytest.mark.parametrize("seat", [-1, 2])
def test_a_seat_that_is_not_at_the_table_is_refused(seat):
    with pytest.raises(InputError, match="seats 0 to 1"):
        frames_of("tic-a-long-two", seat)


def effects_in(game, players, options):
    record = play_randomly(new_match(game, players, options, "lockstep", 1), 1)
    frames = play_back(write_replay(record).decode(), "").frames
    return record, list(pairwise(frames))


def test_a_move_of_tic_a_long_says_who_draws_and_who_is_skipped():
    _, steps = effects_in("tic-a-long", 4, {"skip_on": "red", "hand_size": 6})
    said = set()
    for (before, frame), (_, following) in pairwise(steps):
        seat, effects = frame.move.seat, frame.move.comment.effects
        said |= {text.rstrip(" 2345") for _, text in effects}
        victim = (seat + 1) % 4
        assert ((victim, "is skipped") in effects) == (following.move.seat == (seat + 2) % 4)
        drawn = len(frame.scene.hands[victim]) - len(before.scene.hands[victim])
        assert ((victim, f"draws {drawn}") in effects) == (drawn > 1)
    assert said == {"draws", "is skipped", "had none to play, draws"}


def test_go_ticking_says_who_had_none_and_that_it_is_won_on_pairs():
    record, steps = effects_in("go-ticking", 3, {})
    said = {effects_text(frame.move, ["a", "b", "c"]) for _, frame in steps}
    assert "b had none, a draws" in said
    result = Result((1, 2, 3), (7, 5, 1), "out")
    assert verdict(record.header, result) == "bot0 wins on pairs, 7 to 5; a hand is empty."
