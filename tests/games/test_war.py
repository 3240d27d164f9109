import pytest

from referee.errors import InputError
from tests.games.classics import begun, hands, play


def rigged(*held, prizes=(354, 111), stock=(521, 522, 523, 524, 525, 531, 532, 533)):
    game = begun("war", len(held))
    game.hands = hands(*held)
    game.prizes, game.stock = hands(prizes, stock)
    return game


@pytest.mark.parametrize(
    ("bids", "winner"),
    [
        ((154, 514), 0),  # two traits beat one, whatever the numbers
        ((311, 451), 1),  # one trait each, so the higher number wins
        ((211, 122), 0),  # no trait each
        ((351, 314), None),
        ((351, 314, 554), 2),
        ((351, 314, 511), None),  # a tie for first is war, though a third card is alone
        ((211, 222, 411), 2),  # a tie for second is not
    ],
)
def test_who_takes_the_pot(bids, winner):
    game = rigged(*([bid] for bid in bids))
    play(game, *bids)
    assert game.scores() == [(len(bids) + 1) * (seat == winner) for seat in range(len(bids))]
    assert game.view(0)["last_round"] == {"prize": 354, "cards": list(bids), "winner": winner}


def test_after_war_the_pot_stays_and_the_next_prize_moves_up():
    game = rigged([351, 112], [314, 222])
    play(game, 351, 314)
    assert game.view(1) == {
        "hand": [222, 522],
        "prize": 111,
        "next_prize": 523,
        "pot": [354, 351, 314],
        "stock": 5,
        "taken": [0, 0],
        "last_round": {"prize": 354, "cards": [351, 314], "winner": None},
    }
    play(game, 112, 222)
    assert (game.scores(), game.pot) == ([6, 0], [])


@pytest.mark.parametrize(("stock", "over"), [((521, 522), True), ((521, 522, 523), False)])
def test_it_ends_when_the_stock_cannot_refill_and_nobody_gets_the_pot(stock, over):
    game = rigged([351], [314], stock=stock)
    play(game, 351, 314)
    assert (not game.movers(), game.scores()) == (over, [0, 0])


def test_the_smallest_deck_gives_one_round():
    game = begun("war", 3, deck_size=17)
    assert [len(hand) for hand in game.hands] == [5, 5, 5]
    play(game, *(game.legal(seat)[0] for seat in range(3)))
    assert not game.movers()
    with pytest.raises(InputError, match="deck_size of at least 17"):
        begun("war", 3, deck_size=16)
