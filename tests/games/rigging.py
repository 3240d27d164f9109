"""Games with chosen cards, and every kind of table for property tests."""

import pytest
from hypothesis import strategies as st

from referee.games.registry import GAMES, TIC_GAMES
from referee.games.tic.actions import Call, Challenge, Play
from referee.games.tic.cards import DECK, Card
from referee.games.tic.grid_solver import solve_grid
from referee.match.actions import WAIT
from referee.rules import IllegalAction
from referee.rules.game import Shuffler

CARD_GAMES = [name for name in GAMES if name != "chess"]
CLASSICS = [name for name in CARD_GAMES if name not in TIC_GAMES]


def cards(*numbers):
    return [Card(number) for number in numbers]


def dealt(name, players=2, first=(), **options):
    """A game whose deck starts with `first`. A reshuffle turns the pile over."""
    deck = cards(*first) + [card for card in DECK if card not in first]
    rules = TIC_GAMES[name]
    game = rules(players, rules.complete_options(players, options), Shuffler(lambda _: deck))
    game.random = Shuffler(lambda pile: pile[::-1])
    return game


def play(card, on):
    return Play(Card(card), Card(on))


def refused(game, seat, action, rule):
    """The action is illegal for the rule given, and changes nothing."""
    before = vars(game.copy())
    with pytest.raises(IllegalAction, match=rule):
        game.apply(seat, action)
    assert vars(game) == before


@st.composite
def settings_of(draw, name, clocks=("lockstep",)):
    rules = TIC_GAMES[name]
    players = draw(st.sampled_from(rules.seats))
    options = {
        option.name: draw(st.just(option.default) | st.sampled_from([*option.choices]))
        for option in rules.declared_options
    }
    if "deck_size" in options:
        options["deck_size"] = max(options["deck_size"], rules.smallest_deck(players))
    return GAMES.conditions(name, players, options, draw(st.sampled_from(clocks)))


def any_action(turn, options, chance):
    """Mostly a listed action; now and then a wait, a bluff, a challenge or a call."""
    view, luck = turn.view, chance.random()
    if luck < 0.2 and "catch" in options:
        if luck < 0.12 and options["catch"] == "players":
            return Challenge(chance.choice(view.centre))
        if luck > 0.1:
            return Play(chance.choice(view.hand), chance.choice(view.centre))
    if luck < 0.1 and (size := options.get("size")):
        return Call((luck < 0.05 and solve_grid(view.hand, size)) or view.hand[: size * size])
    if luck > 0.9:
        return turn.legal[-1]
    return chance.choice([action for action in turn.legal if action != WAIT] or [WAIT])
