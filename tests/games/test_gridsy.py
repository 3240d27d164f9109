import pytest

from referee.games.tic import gridsy
from referee.games.tic.actions import DRAW, Call, Swap
from referee.games.tic.cards import DECK
from referee.match.actions import WAIT
from tests.games.rigging import cards, dealt, play, refused

# Legal as it stands, though its diagonal neighbours 111 and 222 are a Nic.
GRID = (111, 121, 131, 211, 222, 232, 311, 322, 332)
STRANGER = 555  # a Nic with all of GRID


def call(*grid):
    return Call(tuple(cards(*grid)))


def swap(give, take):
    return Swap(*cards(give, take))


@pytest.mark.parametrize("size", [3, 4, 5])
def test_every_seat_gets_a_square_of_open_cards_and_the_centre_a_row(size):
    view = dealt("gridsy", 4, size=size).view(1)
    square = size * size
    assert view.open_hands == tuple(DECK[n * square : (n + 1) * square] for n in range(4))
    assert (view.centre, view.stock) == (DECK[4 * square :][:size], 0)


def test_a_grid_with_no_nic_across_an_edge_wins():
    game = dealt("gridsy", 2, GRID, size=3)
    assert game.apply(0, call(*GRID)) == "ok"
    assert (game.reason(), game.scores()) == ("gridsy", [1, 0])


@pytest.mark.parametrize("cell", range(9))
def test_a_grid_with_a_nic_is_wrong_and_play_goes_on(cell):
    grid = (*GRID[:cell], STRANGER, *GRID[cell + 1 :])
    game = dealt("gridsy", 2, grid, size=3)
    assert game.apply(0, call(*grid)) == "wrong"
    assert game.reason() is None


def test_the_end_of_a_row_does_not_touch_the_start_of_the_next():
    assert gridsy.edges(2) == [(0, 1), (2, 3), (0, 2), (1, 3)]


def test_a_swap_trades_places_with_a_centre_card_and_the_later_seat_is_too_slow():
    game = dealt("gridsy", 2, GRID, size=3)
    taken, theirs = game.centre()[1], game.hands[1][0]
    assert game.apply(0, swap(121, taken)) == "ok"
    assert (game.hands[0][1], game.centre()[1]) == (taken, 121)
    assert game.apply(1, swap(theirs, taken)) == "too_slow"
    assert game.apply(1, swap(theirs, 121)) == "ok"


def test_every_swap_is_listed_and_calls_are_not():
    legal = dealt("gridsy", 2, size=3).legal(0)
    assert (len(set(legal)), legal[-1]) == (9 * 3 + 1, WAIT)
    assert all(isinstance(action, Swap) for action in legal[:-1])


@pytest.mark.parametrize(
    ("players", "action", "rule"),
    [
        (2, call(*GRID[:8]), "9 different cards"),
        (2, call(*GRID[:8], 111), "9 different cards"),
        (2, call(*GRID[:8], STRANGER), "not in the seat's hand"),
        (2, swap(111, STRANGER), "not a centre card"),
        (2, swap(STRANGER, 111), "not in the seat's hand"),
        (2, DRAW, "only swap, call and wait"),
        (1, swap(111, 112), "only draw, call and wait"),
        (1, play(111, 112), "only draw, call and wait"),
    ],
)
def test_other_actions_are_illegal(players, action, rule):
    refused(dealt("gridsy", players, GRID, size=3), 0, action, rule)


def test_solo_draws_add_cards_to_choose_from_and_are_the_score():
    game = dealt("gridsy", 1, (STRANGER, *GRID), size=3)
    assert (game.centre(), game.legal(0), game.view(0).stock) == ((), [DRAW, WAIT], 116)
    game.apply(0, DRAW)
    assert game.apply(0, call(*GRID)) == "ok"
    assert (game.reason(), game.scores()) == ("gridsy", [1])


def test_an_empty_stock_cannot_be_drawn_from():
    game = dealt("gridsy", 1, size=5)
    for _ in range(100):
        game.apply(0, DRAW)
    assert game.legal(0) == [WAIT]
    refused(game, 0, DRAW, "empty")


@pytest.mark.parametrize(
    ("first", "par"), [(GRID, 0), ((STRANGER, *GRID), 1), ((STRANGER, 554, 545, *GRID), 3)]
)
def test_par_is_the_fewest_draws_with_which_a_grid_exists(first, par):
    assert dealt("gridsy", 1, first, size=3).solo_par() == (par, True)


def test_par_is_a_lower_bound_where_the_budget_ran_out(monkeypatch):
    monkeypatch.setattr(gridsy, "PAR_BUDGET", 3)
    assert dealt("gridsy", 1, (STRANGER, *GRID), size=3).solo_par() == (1, False)


def test_only_a_solo_game_has_a_par():
    assert dealt("gridsy", 2).solo_par() is None
    assert dealt("go-ticking", 2).solo_par() is None
