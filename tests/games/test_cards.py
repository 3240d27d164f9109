from collections import Counter

from referee.games.tic.cards import DECK, HIDDEN, TRAITS, WITH_TRAIT, Card


def test_the_deck_has_one_card_for_each_number_shape_and_colour():
    assert len({card.traits for card in DECK}) == len(DECK) == 125
    assert [len(WITH_TRAIT[trait]) for trait in TRAITS] == [25] * 15


def test_a_cards_digits_are_its_number_shape_and_colour():
    card = Card(354)
    assert (card.number, card.shape, card.colour) == (3, "star", "orange")
    assert str(card) == "3-star-orange"


def test_every_card_has_12_tics_48_singles_and_64_nics():
    for card in DECK:
        kinds = Counter((card.is_tic(o), card.is_single(o), card.is_nic(o)) for o in DECK)
        assert kinds == {(1, 0, 0): 12, (0, 1, 0): 48, (0, 0, 1): 64, (0, 0, 0): 1}
        assert list(card.tics) == [o for o in DECK if len({*o.traits} & {*card.traits}) == 2]


def test_a_hidden_card_makes_no_tic_and_says_what_it_is():
    assert not any(HIDDEN.is_tic(card) or card.is_tic(HIDDEN) for card in DECK)
    assert str(HIDDEN) == "a hidden card"
