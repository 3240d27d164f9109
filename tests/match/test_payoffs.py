"""What a fault comes to in a game that is scored by payoff."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games.registry import GAMES
from referee.match.actions import Move
from referee.match.engine import PythonEngine
from referee.match.live import Failure, Match, deal_header
from referee.match.record import payoffs
from referee.match.replay_file import write_replay
from referee.match.verify import verify
from referee.rules import Game
from referee.rules.game import GameError
from referee.seeds import Seed

CRASH = Failure("crash", "it left")


class Debt(Game):
    """Seat 0 has lost, and learns so before it pays. A seat that is dropped pays nothing."""

    name = "debt"
    scoring = "payoff"

    def setup(self):
        self.paid = None

    def movers(self):
        return [0] if self.paid is None else []

    def legal(self, seat):
        return ["5", "7"]

    def apply(self, seat, move):
        self.paid = int(move)

    def drop(self, seat):
        self.paid = 0

    def view(self, seat):
        return "you have lost"

    def scores(self):
        return [-(self.paid or 0), self.paid or 0][: self.players]


def played(answer, absent=None, game=Debt, **keys):
    setting, deal = GAMES.conditions(game, game.seats, **keys), Seed(b"deal")
    match = Match(deal_header(setting, deal, "ab"[: game.seats]), deal, absent, PythonEngine(game))
    while match.next_turns():
        (match.fail if isinstance(answer, Failure) else match.answer)(0, answer)
    return match.record()


@pytest.mark.parametrize(("answer", "absent"), [(CRASH, {}), (Move("0"), {}), (None, {0: CRASH})])
def test_a_fault_dodges_no_loss_and_costs_the_other_seat_nothing(answer, absent):
    record = played(answer, absent)
    assert (record.result.scores, record.result.ranks) == ((-5, 5), (2, 1))
    assert record.result.reason == "fault"
    assert (
        verify(write_replay(record).decode(), "replay", GAMES, PythonEngine(Debt)).result
        == record.result
    )


def test_with_a_range_a_fault_gets_the_worst_of_it():
    assert played(CRASH, score_range=(-9, 9)).result.scores == (-9, 5)


def test_alone_too_the_match_is_played_out():
    alone = type("Alone", (Debt,), {"seats": 1})
    assert played(CRASH, game=alone).result.scores == (-5,)


def test_by_places_the_match_ends_at_the_fault():
    assert played(CRASH, scoring="places").steps == []


@given(
    st.lists(st.integers(-9, 9), min_size=4, max_size=4),
    st.sets(st.integers(0, 3)),
    st.sampled_from(["war", "old-maid"]),  # in the second, fewer is better
)
def test_a_fault_never_gains_and_never_harms_another(scores, faulted, game):
    setting = GAMES.conditions(game, 4, scoring="payoff")
    before, after = (
        [setting.score_sign * score for score in each]
        for each in (scores, payoffs(setting, scores, faulted))
    )
    others = set(range(4)) - faulted
    assert all(after[seat] == min(before) for seat in faulted)
    assert all(after[seat] >= before[seat] for seat in others)
    assert all(after[a] >= after[b] for a in others for b in others if before[a] >= before[b])


def test_a_payoff_too_large_for_any_statistics_is_the_games_error():
    huge = type("Huge", (Debt,), {"scores": lambda self: [1e200, 0]})
    with pytest.raises(GameError, match="a payoff must lie within"):
        played(Move("5"), game=huge)
