from referee.kit import Simulation
from tests.games.classics import begun, hands, play


def rigged(*cards, players=2):
    game = begun("memory", players)
    game.table = dict(enumerate(*hands(cards)))
    return game


def turn(game, first, second):
    play(game, first)
    play(game, second)


def test_a_tic_is_taken_and_the_mover_goes_again():
    game = rigged(111, 333, 112, 334)
    play(game, 0)
    assert game.legal(0) == ["1", "2", "3"]
    assert game.view(1)["face_up"] == {"place": 0, "card": 111}
    play(game, 2)
    assert game.view(1) == {"places": [1, 3], "face_up": None, "pairs": [1, 0], "idle_turns": 0}
    assert game.movers() == [0]


def test_other_cards_are_turned_back_and_the_next_seat_moves():
    game = rigged(111, 123, 112, players=3)
    before = game.view(2)
    for seat in (1, 2, 0):
        turn(game, 0, 1)
        assert game.movers() == [seat]
    assert game.view(2) == {**before, "idle_turns": 2}


def test_it_ends_when_no_tic_is_left_even_before_the_first_move():
    game = rigged(111, 112, 333, 444)
    turn(game, 1, 0)
    assert (game.movers(), game.reason(), game.scores()) == ([], "no_tics", [1, 0])
    assert rigged(111, 222, 333).movers() == []


def test_it_ends_after_ten_idle_turns_a_seat_and_a_new_card_starts_the_count_again():
    game = rigged(111, 222, 333, 112)
    for _ in range(20):
        turn(game, 0, 1)
    turn(game, 2, 0)
    for _ in range(20):
        assert game.movers()
        turn(game, 0, 2)
    assert (game.movers(), game.reason()) == ([], "stalemate")


def test_every_seat_is_told_of_each_turned_card_once():
    match = Simulation.deal("memory", seed=1)
    table, turned = dict(match.game.table), []
    for _ in range(30):
        ((seat, asked),) = match.turns.items()
        turned.append(int(str(asked.random.choice(asked.legal))))
        told = [event.tell for event in asked.history if event.action is None]
        assert told == [{"place": place, "card": table[place]} for place in turned[:-1]]
        match.step({seat: str(turned[-1])})
