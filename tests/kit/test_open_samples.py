"""`turn.samples` in games that have the class method `sample`."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.games.tic.cards import has_tic
from referee.kit import Simulation
from tests.kit.live import told
from tests.match.open_games import Nim

CLASSICS = ("war", "memory", "old-maid")
tables = given(st.integers(2, 4), st.integers(0, 9999))


def at_random(turn):
    return turn.random.choice(turn.legal)


def moments(name, players, seed, most=4):
    """Some turns of a random match, each with the true game and all of that seat's states."""
    match, found, states = Simulation.deal(name, players, seed=seed), [], {}
    while match.turns:
        for seat, turn in match.turns.items():
            states[seat] = [*states.get(seat, ()), turn.state]
            found.append((turn, match.game.copy(), states[seat]))
        match.step({}, others=at_random)
    return [*random.Random(seed).sample(found, min(most, len(found))), *found[-1:]]


@pytest.mark.parametrize("name", CLASSICS)
@settings(max_examples=8)
@tables
def test_a_sample_stands_at_the_seats_turn_and_plays_to_an_end(name, players, seed):
    for turn, _, _ in moments(name, players, seed):
        (sample,) = turn.samples(1)
        again = sample.turns[turn.start.seat]
        assert (told(again), again.state) == (told(turn), turn.state)
        assert sample.playout(turn.random).reason != "limit"
        assert sample.finish(at_random).reason != "limit"


@settings(max_examples=8)
@tables
def test_in_war_no_card_that_the_seat_has_seen_comes_again(players, seed):
    for turn, true, states in moments("war", players, seed):
        game = next(turn.samples(1)).game
        others = [hand for seat, hand in enumerate(game.hands) if seat != turn.start.seat]
        hidden = [*game.stock, *(card for hand in others for card in hand)]
        seen = {card for each in states for card in (*each["hand"], each["prize"])}
        seen |= {turn.state["next_prize"], *(int(str(event.action)) for event in turn.history)}
        assert len(set(hidden) - seen) == len(hidden) == len(true.stock) + 5 * (players - 1)


@settings(max_examples=8)
@tables
def test_in_memory_each_card_that_was_turned_lies_where_it_did(players, seed):
    for turn, true, _ in moments("memory", players, seed):
        game = next(turn.samples(1)).game
        known = {true.face_up, *true.seen} & set(true.table)
        assert {at: game.table[at] for at in known} == {at: true.table[at] for at in known}
        assert (game.seen, len(set(game.table.values()))) == (true.seen, len(true.table))


@settings(max_examples=12)
@tables
def test_in_old_maid_a_hand_that_laid_nothing_has_no_tic(players, seed):
    for turn, true, _ in moments("old-maid", players, seed):
        game, me = next(turn.samples(1)).game, turn.start.seat
        passes = [event.tell for event in turn.history if event.action is None]
        for seat in set(range(players)) - {me}:
            if sum(each["to"] == seat for each in passes) > len(true.laid[seat]):
                assert not has_tic(game.hands[seat])
        if players == 2:
            given_away = {each["card"] for each in passes} & set(true.hands[1 - me])
            assert given_away <= set(game.hands[1 - me])


@pytest.mark.parametrize("name", CLASSICS)
def test_samples_differ_and_repeat_from_the_bots_seed(name):
    def guesses():
        turn = Simulation.deal(name).turns[0]
        games = [sample.game for sample in turn.samples(3)]
        return [repr(getattr(game, "hands", None) or game.table) for game in games]

    assert guesses() == guesses()
    assert len(set(guesses())) == 3


def test_a_game_that_cannot_be_sampled_says_what_it_lacks():
    class Unsampled(Nim):
        name = "unsampled"

    class Over(Nim):
        name = "over"

        @classmethod
        def sample(cls, turn, random):
            return cls(2, {"stones": 0}, random)

    for rules, words in ((Unsampled, "no class method sample"), (Over, "among the movers")):
        with pytest.raises(ValueError, match=words):
            next(Simulation.deal(rules).turns[0].samples(1))
