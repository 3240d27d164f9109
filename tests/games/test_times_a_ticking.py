from itertools import pairwise

import pytest

from referee.games.tic.actions import DRAW, Challenge
from referee.games.tic.cards import DECK, Card
from referee.match.actions import WAIT
from tests.games.rigging import cards, dealt, play, refused

MINE = (112, 114, 435, 445, 345, 325)
THEIRS = (113, 223, 224, 225, 215, 235)
CENTRE = (111, 222, 333, 444, 555)


def table(catch="referee"):
    return dealt("times-a-ticking", 2, MINE + THEIRS + CENTRE, deck_size=17, catch=catch)


def challenge(card):
    return Challenge(Card(card))


def test_hands_come_in_blocks_then_the_centre_and_spare_cards_are_out_of_play():
    game = dealt("times-a-ticking", 3, deck_size=22)
    assert game.hands == [list(DECK[:5]), list(DECK[5:10]), list(DECK[10:15])]
    assert game.centre() == DECK[15:20]
    assert game.view(0).stock == 0


def test_the_listed_actions_are_the_tics_pile_by_pile_and_then_wait():
    assert table().legal(0) == [play(112, 111), play(114, 111), play(445, 444), WAIT]


def test_a_tic_covers_its_pile():
    game = table()
    assert game.apply(0, play(112, 111)) == "ok"
    assert game.centre() == (112, 222, 333, 444, 555)
    assert game.scores() == [5, 6]


def test_a_play_on_a_covered_card_is_too_slow_and_costs_nothing():
    game = table()
    game.apply(0, play(112, 111))
    assert game.apply(1, play(113, 111)) == "too_slow"
    assert (game.hands[1], game.frozen) == (list(THEIRS), [0, 0])


def test_the_referee_catches_a_card_that_is_no_tic_and_freezes_the_seat():
    game = table()
    assert game.apply(0, play(435, 111)) == "caught"
    assert (game.hands[0], game.centre(), game.frozen) == (list(MINE), CENTRE, [5, 0])
    assert game.legal(0) == [WAIT]
    assert game.apply(0, play(112, 111)) == "frozen"


def test_five_tics_by_opponents_thaw_a_seat():
    game = table()
    game.apply(0, play(435, 111))
    for left, (on, card) in zip((4, 3, 2, 1, 0), pairwise((222, *THEIRS[1:])), strict=True):
        game.apply(1, play(card, on))
        assert game.view(0).frozen == (left, 0)
    assert game.apply(0, play(112, 111)) == "ok"


def test_the_first_empty_hand_ends_the_match():
    game = dealt("times-a-ticking", 2, (112, 223, *CENTRE), deck_size=7)
    assert game.reason() is None
    game.apply(0, play(112, 111))
    assert (game.reason(), game.scores()) == ("out", [0, 1])


def test_a_bluff_stands_until_it_is_challenged():
    game = table("players")
    assert game.apply(0, play(435, 111)) == "ok"
    assert game.centre()[0] == 435
    assert game.apply(1, challenge(435)) == "ok"
    assert (game.centre(), game.frozen) == (CENTRE, [5, 0])
    assert sorted(game.hands[0]) == sorted(MINE)


def test_a_covered_bluff_is_safe():
    game = table("players")
    game.apply(0, play(435, 111))
    game.apply(0, play(445, 435))
    assert game.apply(1, challenge(435)) == "too_slow"


def test_a_bluff_that_a_challenge_uncovers_can_be_challenged_too():
    game = table("players")
    game.apply(0, play(435, 111))
    game.apply(0, play(112, 435))
    assert [game.apply(1, challenge(card)) for card in (112, 435)] == ["ok", "ok"]
    assert game.centre() == CENTRE


@pytest.mark.parametrize(("seat", "card"), [(1, 112), (1, 333), (0, 435)])
def test_challenging_an_honest_a_dealt_or_ones_own_card_is_wrong_and_free(seat, card):
    game = table("players")
    game.apply(0, play(112, 111))
    game.apply(0, play(435, 222))
    before = game.view(seat)
    assert game.apply(seat, challenge(card)) == "wrong"
    assert game.view(seat) == before


def test_a_frozen_seat_may_challenge_and_a_bluff_thaws_nobody():
    game = table("players")
    game.apply(0, play(435, 111))
    game.apply(1, challenge(435))
    game.apply(1, play(235, 111))
    assert game.frozen == [5, 0]
    assert game.apply(0, challenge(235)) == "ok"


def test_a_last_card_is_checked_by_the_referee_whoever_catches():
    game = dealt("times-a-ticking", 2, (123, 223, *CENTRE), deck_size=7, catch="players")
    assert game.apply(0, play(123, 555)) == "caught"
    assert game.reason() is None


@pytest.mark.parametrize(
    ("action", "rule"),
    [
        (play(113, 111), "not in the seat's hand"),
        (play(112, 113), "not a centre card"),
        (challenge(111), "catch = players"),
        (DRAW, "only play, challenge and wait"),
    ],
)
def test_other_actions_are_illegal(action, rule):
    refused(table(), 0, action, rule)


def test_a_seat_sees_its_hand_the_centre_and_the_sizes_only():
    view = table().view(1)
    assert (list(view.hand), view.hand_sizes, view.open_hands) == (cards(*THEIRS), (6, 6), ())
