import pytest

from referee.games.tic.actions import DRAW, Give
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.match.actions import WAIT
from tests.games.rigging import cards, dealt, play, refused

STOCK = (511, 512, 513, 514, 515, 521)


def table(hand, stock=STOCK, **options):
    """Three seats. SeatMemory 0 is to play on 111, and the others hold Nics of it."""
    game = dealt("tic-a-long", 3, **options)
    game.hands = [cards(*hand), cards(444, 445), cards(434, 435)]
    game.pile, game.stock = cards(111), cards(*stock)
    return game


def give(card, to):
    return Give(Card(card), to)


def test_the_card_after_the_hands_starts_the_pile_and_has_no_effect():
    game = dealt("tic-a-long", 2, (*DECK[:12], 553), hand_size=6, gift_on="yellow", skip_on="5")
    assert (game.centre(), game.hand_sizes(), len(game.stock)) == ((553,), (6, 6), 112)
    assert (game.mover, game.may_give) == (0, False)


def test_a_seat_that_can_play_a_single_or_a_tic_must():
    game = table([112, 122, 222])
    assert game.legal(0) == [play(112, 111), play(122, 111)]
    refused(game, 0, DRAW, "must play")
    refused(game, 0, WAIT, "must play")
    refused(game, 0, play(222, 111), "Single or a Tic")
    refused(game, 0, play(112, 122), "top of the pile is 1-circle-violet")
    refused(game, 0, play(113, 111), "not in the seat's hand")


@pytest.mark.parametrize(("card", "mover"), [(112, 0), (122, 1)])
def test_a_tic_earns_another_go_and_a_single_ends_the_turn(card, mover):
    game = table([112, 122, 222])
    game.apply(0, play(card, 111))
    assert (game.mover, game.centre()) == (mover, (card,))


def test_a_seat_that_cannot_play_draws_one_card_and_may_not_play_it():
    game = table([222, 333])
    assert game.legal(0) == [DRAW]
    game.apply(0, DRAW)
    assert (game.hands[0], game.mover) == ([222, 333, 511], 1)


def test_a_seat_that_cannot_follow_its_own_tic_draws():
    game = table([112, 333])
    game.apply(0, play(112, 111))
    assert (game.mover, game.legal(0)) == (0, [DRAW])


def test_a_last_card_may_not_be_a_single_on_its_own():
    game = table([122])
    assert game.legal(0) == [DRAW]
    refused(game, 0, play(122, 111), "last card")


@pytest.mark.parametrize("hand", [[112], [112, 133]])
def test_a_seat_goes_out_on_a_tic_or_on_a_single_after_one(hand):
    game = table(hand)
    for card in hand:
        game.apply(0, play(card, game.pile[-1]))
    assert (game.reason(), game.scores()) == ("out", [0, 2, 2])


def test_a_last_card_has_no_effects():
    game = table([112, 352])
    game.apply(0, play(112, 111))
    game.apply(0, play(352, 112))
    assert game.scores() == [0, 2, 2]


def test_stars_on_a_single_make_the_next_seat_draw_and_then_take_its_turn():
    game = table([351, 222])
    game.apply(0, play(351, 111))
    assert (game.hands[1], game.mover) == ([444, 445, 511, 512, 513], 1)


def test_a_tic_has_no_effects():
    game = table([151, 222, 333], gift_on="1", skip_on="1")
    game.apply(0, play(151, 111))
    assert (game.hand_sizes(), game.mover, game.legal(0)) == ((2, 2, 2), 0, [DRAW])


def test_the_gift_comes_first_then_the_stars_then_the_skip():
    game = table([251, 222, 333], gift_on="violet", skip_on="2")
    game.apply(0, play(251, 111))
    assert game.legal(0) == [give(222, 1), give(222, 2), give(333, 1), give(333, 2), WAIT]
    assert game.hands[1] == [444, 445]
    game.apply(0, give(333, 1))
    assert (game.hands[:2], game.mover) == ([[222], [444, 445, 333, 511, 512]], 2)


def test_a_gift_may_be_declined_but_not_made_to_oneself():
    game = table([122, 222, 333], gift_on="cyan")
    game.apply(0, play(122, 111))
    refused(game, 0, give(222, 0), "not an opponent")
    refused(game, 0, give(222, 3), "not an opponent")
    refused(game, 0, give(444, 1), "not in the seat's hand")
    refused(game, 0, play(222, 122), "only give a card")
    game.apply(0, WAIT)
    assert (game.hand_sizes(), game.mover) == ((2, 2, 2), 1)


def test_a_seat_may_not_give_its_last_card():
    game = table([122, 222], gift_on="cyan")
    game.apply(0, play(122, 111))
    assert game.mover == 1


def test_only_the_two_seats_of_a_gift_see_its_card():
    game = table([])
    assert game.shown_to(1, 0, give(222, 1)) == give(222, 1)
    assert game.shown_to(2, 0, give(222, 1)) == Give(HIDDEN, 1)


def test_an_empty_stock_is_renewed_from_under_the_top_card_even_amid_stars():
    game = table([112, 552, 222], stock=[511])
    game.apply(0, play(112, 111))
    game.apply(0, play(552, 112))
    assert (game.hands[1], game.pile, game.stock) == ([444, 445, 511, 112, 111], [552], [])


def test_more_empty_draws_in_a_row_than_seats_is_a_stalemate():
    game = table([222], stock=[])
    for _ in range(4):
        assert game.reason() is None
        game.apply(game.mover, DRAW)
    assert (game.reason(), game.scores()) == ("stalemate", [1, 2, 2])
