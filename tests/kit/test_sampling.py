from collections import Counter, deque
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from referee.games.registry import GAMES, TIC_GAMES
from referee.games.tic.guess import STOCK, first_guess
from referee.kit import DECK, Ask, Challenge, Event, Give, Simulation, Wait
from referee.match.record import Shuffle
from referee.rules.game import Shuffler
from tests.games.rigging import settings_of
from tests.kit.live import erratic, play_erratically, told

CLOCKS = ("lockstep", "race")
ADD_ONS = {"hand_size": 14, "gift_on": "yellow", "skip_on": "circle"}
WITH_HIDDEN_HANDS = [name for name in TIC_GAMES if name != "gridsy"]
seeds = st.integers(0, 9999)


def some(turns):
    return turns[:: -(len(turns) // 2 + 1)]


@pytest.mark.parametrize("name", TIC_GAMES)
@settings(max_examples=10)
@given(st.data(), seeds)
def test_a_sample_stands_at_the_seats_turn_and_plays_to_an_end(name, data, seed):
    setting = data.draw(settings_of(name, CLOCKS))
    for turn in some(play_erratically(setting, seed)[1]):
        (match,) = turn.samples(1)
        assert told(match.turns[turn.start.seat]) == told(turn)
        hands = [match.view(seat).hand for seat in range(setting.players)]
        held = [card for hand in hands for card in hand]
        assert tuple(map(len, hands)) == turn.view.hand_sizes
        assert len(set(held) & set(DECK) - set(turn.view.centre)) == len(held)
        match.finish(erratic)


def game_of(guess, record, seat):
    """A fresh game whose cards come off the stock as the guess has them."""
    shuffled = [card for e in record.entries if isinstance(e, Shuffle) for card in e.cards]
    draws = [(at, move) for at, move in guess.moves.items() if move.source == STOCK]
    # A guess does not trouble over the order of the seat's own draws.
    order = deque(
        true if move.target == seat else guess.riders[at][0]
        for (at, move), true in zip(draws, [*record.header.deck, *shuffled], strict=False)
    )

    def arranged(cards):
        first = [order.popleft() for _ in cards if order]
        assert set(first) <= set(cards)
        return first + [card for card in cards if card not in first]

    setting = record.header.setting
    return TIC_GAMES[setting.game](setting.players, setting.options, Shuffler(arranged))


def check_against_the_rules(record, turn):
    """Deal the guessed deck and play the seat's history on it, with no help from the sampler."""
    setting, me = record.header.setting, turn.start.seat
    guess = first_guess(TIC_GAMES[setting.game].outline_at(turn)[1], turn.random)
    for _ in range(3):
        guess.vary(turn.random)
    game, gifts, have_waited = game_of(guess, record, me), iter(guess.passed()), set()
    silence_tells = setting.options.get("catch") == "referee" and setting.clock == "lockstep"
    for _, group in groupby(turn.history, lambda event: event.tick):
        events = list(group)
        if silence_tells:
            able = {seat for seat in range(game.players) if len(game.legal(seat)) > 1}
            assert able >= (acting := {event.seat for event in events})
            assert able <= acting | have_waited or game.players > 2
            have_waited |= {event.seat for event in events if event.action == Wait()}
        for event in events:
            action = event.action
            if not game.simultaneous and game.mover != event.seat:
                game.apply(game.mover, Wait())  # a pair declined unseen
            if isinstance(action, Give):
                action = Give(next(gifts), action.to)
                assert event.action.card in (0, action.card)
            assert game.apply(event.seat, action) == event.outcome
    if not game.simultaneous and game.mover != me:
        game.apply(game.mover, Wait())
    assert set(game.legal(me)) == set(turn.legal)
    for seat, hand in enumerate(game.hands):
        assert set(hand) == set(turn.view.hand if seat == me else guess.cards_in(seat))


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_HIDDEN_HANDS)
def test_the_rules_replay_all_that_a_seat_saw_on_a_guessed_deal(name):
    @settings(max_examples=50)
    @given(settings_of(name, CLOCKS), seeds)
    def check(setting, seed):
        record, turns = play_erratically(setting, seed)
        for turn in some(turns):
            check_against_the_rules(record, turn)

    check()


def test_a_guess_holds_through_reshuffles_and_unseen_gifts():
    record, turns = play_erratically(GAMES.conditions("tic-a-long", 8, ADD_ONS), 1)
    assert any(isinstance(entry, Shuffle) for entry in record.entries)
    assert any(getattr(event.action, "card", None) == 0 for event in turns[-1].history)
    check_against_the_rules(record, turns[-1])


def test_unseen_cards_are_equally_likely_unless_an_ask_ruled_them_out():
    def after_a_failed_ask(seed):
        match = Simulation.deal("go-ticking", 3, seed=seed)
        match.step({0: Ask(2, "red")})
        return match.turns.get(1)

    turn = next(filter(None, map(after_a_failed_ask, range(100))))
    counts = Counter(card for match in turn.samples(400) for card in match.view(2).hand)
    assert set(counts) == {c for c in DECK if c.colour != "red" and c not in turn.view.hand}
    expected = counts.total() / len(counts)
    chi_square = sum((count - expected) ** 2 / expected for count in counts.values())
    assert chi_square < 1.6 * len(counts)


def test_samples_follow_from_the_bots_seed():
    def hands():
        (turn,) = Simulation.deal("go-ticking").turns.values()
        return [match.view(1).hand for match in turn.samples(3)]

    assert hands() == hands()
    assert len(set(hands())) == 3


def test_a_seat_that_waited_sleeps_in_a_sample_too():
    match = Simulation.deal("times-a-ticking", options={"catch": "players"})
    centre = match.turns[0].view.centre
    match.step({0: Challenge(centre[0]), 1: Wait()})
    (sample,) = match.turns[0].samples(1)
    assert list(sample.turns) == list(match.turns) == [0]


def test_a_history_that_no_deal_fits_is_refused():
    (turn,) = Simulation.deal("go-ticking").turns.values()
    card = turn.view.hand[0]
    given_away = [Ask(0, card.colour), Give(card, 1), Ask(0, card.colour), Give(card, 1)]
    story = [
        Event(0, seat, action, "ok") for seat, action in zip((1, 0, 1, 0), given_away, strict=True)
    ]
    with pytest.raises(ValueError, match="no deal fits"):
        next(replace(turn, history=story).samples(1))
