import pytest

from referee.games.tic.actions import DRAW, Ask, Give
from referee.games.tic.cards import DECK, HIDDEN, TRAITS, Card
from referee.match.actions import WAIT
from tests.games.rigging import cards, dealt, play, refused


def table(mine=(111, 113, 222), theirs=(115, 445, 333), stock=(444, 554), **options):
    game = dealt("go-ticking", 3, **options)
    game.hands = [cards(*mine), cards(*theirs), cards(543)]
    game.stock = cards(*stock)
    return game


def give(card, to=0):
    return Give(Card(card), to)


def test_each_seat_gets_eight_cards_and_the_rest_are_the_stock():
    game = dealt("go-ticking", 2, deck_size=20)
    assert (game.hands, game.stock) == ([list(DECK[:8]), list(DECK[8:16])], list(DECK[16:20]))


def test_a_seat_may_ask_any_opponent_for_any_trait_and_do_nothing_else():
    game = table()
    assert game.legal(0) == [Ask(seat, trait) for seat in (1, 2) for trait in TRAITS]
    refused(game, 0, Ask(0, "red"), "not an opponent")
    refused(game, 0, Ask(1, "blue"), "the traits are")
    refused(game, 0, DRAW, "must ask")
    refused(game, 0, play(111, 113), "must ask")  # Tics that were dealt are not laid


def test_an_opponent_with_the_trait_must_give_one_card_of_its_choice():
    game = table()
    game.apply(0, Ask(1, "red"))
    assert (game.mover, game.legal(1)) == (1, [give(115), give(445)])
    refused(game, 1, WAIT, "must give seat 0")
    refused(game, 1, give(333), "trait red")
    refused(game, 1, give(115, 2), "must give seat 0")
    refused(game, 1, give(555), "not in the seat's hand")


def test_a_new_card_with_no_tic_is_kept_and_the_turn_ends():
    game = table()
    game.apply(0, Ask(1, "red"))
    game.apply(1, give(445))
    assert (game.hands[0][-1], game.mover, game.legal(1)[0]) == (445, 1, Ask(0, "1"))


def test_a_wanted_card_with_a_tic_must_be_laid_and_earns_another_ask():
    game = table()
    game.apply(0, Ask(1, "red"))
    game.apply(1, give(115))
    assert game.legal(0) == [play(111, 115), play(113, 115)]
    refused(game, 0, WAIT, "must play a Tic on its new card")
    refused(game, 0, play(111, 113), "must play a Tic on its new card")
    refused(game, 0, play(222, 115), "must be a Tic")
    game.apply(0, play(113, 115))
    assert (game.hands[0], game.view(2).pairs, game.mover) == ([111, 222], (1, 0, 0), 0)


def test_a_drawn_card_with_the_wanted_trait_counts_as_a_given_one():
    game = table(stock=(221, 554))
    game.apply(0, Ask(1, "2"))
    assert game.legal(0) == [play(222, 221)]
    game.apply(0, play(222, 221))
    assert game.mover == 0


@pytest.mark.parametrize(("answer", "pairs"), [(play(222, 221), 1), (WAIT, 0)])
def test_a_drawn_tic_that_was_not_wanted_may_be_laid_and_the_turn_ends(answer, pairs):
    game = table(stock=(221, 554))
    game.apply(0, Ask(1, "star"))
    assert game.legal(0) == [play(222, 221), WAIT]
    game.apply(0, answer)
    assert (game.scores()[0], game.mover) == (pairs, 1)


def test_others_see_neither_a_declined_pair_nor_a_given_card():
    game = table()
    assert game.shown_to(1, 0, WAIT) is None
    assert game.shown_to(2, 1, give(115)) == Give(HIDDEN, 0)


def test_first_out_ends_on_a_hand_emptied_by_giving_once_the_ask_is_dealt_with():
    game = table(theirs=[115])
    game.apply(0, Ask(1, "red"))
    game.apply(1, give(115))
    assert game.reason() is None
    game.apply(0, play(111, 115))
    assert (game.reason(), game.scores()) == ("out", [1, 0, 0])


def test_deck_out_refills_empty_hands_starting_with_the_asker():
    game = table(mine=[115], theirs=[111], stock=DECK[50:60], ending="deck-out")
    game.mover = game.asker = 1
    game.apply(1, Ask(0, "red"))
    game.apply(0, give(115, 1))
    game.apply(1, play(111, 115))
    assert game.hands[:2] == [list(DECK[58:60]), list(DECK[50:58])]
    assert game.reason() == "deck_out"


@pytest.mark.parametrize(("ending", "reason"), [("first-out", "out"), ("deck-out", "deck_out")])
def test_when_a_hand_and_the_stock_empty_together_the_ending_names_the_reason(ending, reason):
    game = table(mine=[222], stock=[221], ending=ending)
    game.apply(0, Ask(1, "2"))
    assert game.reason() is None
    game.apply(0, play(222, 221))
    assert game.reason() == reason


def test_an_empty_stock_ends_a_first_out_match_too():
    game = table(stock=[444])
    game.apply(0, Ask(1, "2"))
    assert game.reason() == "deck_out"
