from collections import Counter

from referee.kit import Simulation
from tests.games.classics import begun, hands, play


def rigged(*held, seed=0):
    game = begun("old-maid", len(held), seed)
    game.hands = hands(*held)
    return game


def test_seat_0_has_one_card_more_and_nothing_is_laid():
    game = begun("old-maid", 6, hand_size=20)
    assert game.scores() == [21, 20, 20, 20, 20, 20]
    assert len({card for hand in game.hands for card in hand}) == 121


def test_an_offer_is_two_cards_lower_first_or_the_only_one():
    assert rigged([354, 111, 211], [355]).legal(0) == ["111+211", "111+354", "211+354"]
    assert rigged([354], [355]).legal(0) == ["354"]


def test_the_taker_gets_either_card_as_often():
    taken = Counter()
    for seed in range(200):
        game = rigged([111, 222, 223], [555], seed=seed)
        play(game, "111+222")
        taken[game.hands[1][-1]] += 1
    assert taken.keys() == {111, 222} and min(taken.values()) > 75


def test_the_taker_lays_one_tic_of_its_choice_and_then_offers():
    game = rigged([111], [112, 333, 334, 555], [444, 554])
    play(game, 111)
    assert (game.movers(), game.legal(1)) == ([1], ["111+112", "333+334"])
    play(game, "333+334")
    assert game.movers() == [1]
    assert game.view(2) == {
        "hand": [444, 554],
        "hand_sizes": [0, 3, 2],
        "phase": "offer",
        "laid": [[], [[333, 334]], []],
        "idle_offers": 0,
    }


def test_seats_without_cards_are_passed_over():
    game = rigged([111], [], [112], [333], [334, 555])
    play(game, 111)
    play(game, "111+112")
    assert game.movers() == [3]


def test_the_last_pair_is_laid_before_the_match_ends():
    game = rigged([111], [112, 555])
    play(game, 111)
    play(game, "111+112")
    assert (game.movers(), game.reason(), game.scores()) == ([], "out", [0, 1])


def test_it_ends_when_no_tic_is_in_play():
    game = rigged([111, 222], [333])
    assert (game.movers(), game.reason()) == ([], "no_tics")


def test_it_ends_after_ten_offers_a_seat_without_a_pair():
    game = rigged([111, 222, 333], [112, 444])
    for _ in range(20):
        (seat,) = game.movers()
        play(game, next(m for m in game.legal(seat) if "111" not in m and "112" not in m))
    assert (game.movers(), game.reason()) == ([], "stalemate")


def test_a_pair_is_shown_to_all_and_a_passed_card_only_to_the_two_seats():
    match = Simulation.deal("old-maid", 3)
    offer = match.turns[0].legal[0]
    match.step({0: offer})
    (told,) = match.turns[1].events
    assert told.tell["card"] in map(int, str(offer).split("+"))
    pair = match.turns[1].legal[0]
    match.step({1: pair})
    match.step({1: match.turns[1].legal[0]})
    passed, laid, received = match.turns[2].events
    assert passed.tell == {"from": 0, "to": 1, "card": 0}
    assert (laid.seat, laid.action) == (1, pair)
    assert received.tell["card"] in match.turns[2].state["hand"]
