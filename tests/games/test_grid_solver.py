import random

import pytest

from referee.games.tic.cards import DECK
from referee.games.tic.grid_solver import OutOfBudget, solve_grid
from referee.games.tic.gridsy import nics


def brute_force(cards, size, grid=()):
    """Whether any order of any of the cards is a grid, dropping an order at its first Nic."""
    if len(grid) == size * size:
        return True
    beside = [*grid[-1:] * bool(len(grid) % size), *grid[-size:][:1] * (len(grid) >= size)]
    return any(
        brute_force(cards, size, (*grid, card))
        for card in cards
        if card not in grid and not any(map(card.is_nic, beside))
    )


def hands(count, cards):
    chance = random.Random(cards)
    return [chance.sample(DECK, cards) for _ in range(count)]


def solved(hand, size):
    if grid := solve_grid(hand, size):
        assert len(set(grid)) == size * size
        assert set(grid) <= set(hand)
        assert not nics(grid)
    return bool(grid)


@pytest.mark.slow
@pytest.mark.parametrize("cards", [9, 10, 11])
def test_the_solver_agrees_with_brute_force_on_3x3_with_and_without_spare_cards(cards):
    answers = [(solved(hand, 3), brute_force(hand, 3)) for hand in hands(1000, cards)]
    assert set(answers) == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("size", "count", "least", "most"),
    [(3, 1500, 0.23, 0.29), (4, 300, 0.95, 1), (5, 200, 0.99, 1)],
)
def test_the_share_of_hands_with_a_grid_as_dealt_is_the_known_one(size, count, least, most):
    assert least <= sum(solved(hand, size) for hand in hands(count, size * size)) / count <= most


@pytest.mark.parametrize("size", [4, 5])
def test_a_grid_is_found_among_spare_cards_that_fit_nothing(size):
    fitting = [card for card in DECK if max(map(int, f"{card:d}")) < 5]
    chance = random.Random(size)
    for _ in range(20):
        if solved(hand := chance.sample(fitting, size * size), size):
            assert solved([555, *hand], size)
        assert not solved([555, *hand[1:]], size)


def test_the_whole_deck_holds_a_grid_and_too_few_cards_hold_none():
    assert solved(DECK, 5)
    assert not solved(DECK[:8], 3)
    assert not solved([DECK[0]] * 9, 3)


def test_the_answer_does_not_depend_on_the_order_or_type_of_the_cards():
    (hand,) = hands(1, 18)
    assert solve_grid(hand, 4) == solve_grid(map(int, reversed(hand)), 4) is not None


def test_a_spent_budget_is_no_proof():
    with pytest.raises(OutOfBudget):
        solve_grid(DECK[:25], 5, budget=10)


@pytest.mark.parametrize(("cards", "size", "complaint"), [(DECK, 6, "3 to 5"), ([111, 0], 3, "0")])
def test_a_wrong_size_or_card_is_named(cards, size, complaint):
    with pytest.raises(ValueError, match=complaint):
        solve_grid(cards, size)
