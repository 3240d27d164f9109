"""Cards as numbers, and the encodings of the four TIC games.

A "set" is 125 flags, one for each card of `DECK`, and a card's number is its place there. "Traits"
are 15 flags for one card, in the order of `TRAITS`. Lists by seat begin with the seat's own entry,
rivals count from 0 for the next seat, and counts are scaled to at most 1.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from referee.games.encoding import Encoding, Numbers
from referee.games.tic.actions import Ask, Call, Challenge, Draw, Give, Play, Swap
from referee.games.tic.cards import DECK, TRAITS
from referee.games.tic.grid_solver import OutOfBudget, solve_grid
from referee.games.tic.times_a_ticking import PILES
from referee.match.actions import WAIT, Action
from referee.match.messages import Turn

_SOLVER_BUDGET = 1000

CARDS = len(DECK)
PLACES: dict[int, int] = {card: place for place, card in enumerate(DECK)}
# The last row is for no card.
_TRAIT_ROWS = np.array(
    [*([trait in card.traits for trait in TRAITS] for card in DECK), [0] * len(TRAITS)], np.float32
)


def card_set(cards: Iterable[int]) -> Numbers:
    flags = np.zeros(CARDS, np.float32)
    flags[[PLACES[card] for card in cards]] = 1
    return flags


def trait_flags(cards: Sequence[int | None], length: int = 0) -> Numbers:
    """Fifteen flags for each card, with room for `length` cards."""
    places = [PLACES.get(card or 0, -1) for card in cards] + [-1] * (length - len(cards))
    return _TRAIT_ROWS[places].ravel()


def by_seat(turn: Turn, values: Sequence[int], most: int) -> list[float]:
    """The seat's own value comes first, so that one policy can play from any seat."""
    seat = turn.start.seat
    return [value / most for value in (*values[seat:], *values[:seat])]


def joined(*parts: Sequence[float] | Numbers) -> Numbers:
    return np.concatenate(parts, dtype=np.float32)


def _rival(turn: Turn, seat: int) -> int:
    """0 for the next seat, 1 for the one after that."""
    return (seat - turn.start.seat - 1) % turn.start.players


def _plays(turn: Turn) -> list[Play]:
    return [event.action for event in turn.history if isinstance(event.action, Play)]


class TimesATickingEncoding(Encoding):
    """Observed: the hand as a set, the piles' traits, hand sizes, Tics until each seat thaws.

    Actions: 5 * card + pile; a challenge for each pile; wait. Bluffs and challenges need
    catch=players.
    """

    @property
    def action_count(self) -> int:
        return CARDS * PILES + PILES + 1

    def actions(self, turn: Turn) -> dict[int, Action]:
        centre, can_bluff = turn.view.centre, self.options["catch"] == "players"
        plays = [action for action in turn.legal if isinstance(action, Play)]
        if can_bluff and not turn.view.frozen[turn.start.seat]:
            plays = [Play(card, top) for card in turn.view.hand for top in centre]
        actions: dict[int, Action] = {self.action_count - 1: WAIT}
        actions |= {PLACES[play.card] * PILES + centre.index(play.on): play for play in plays}
        if can_bluff:
            actions |= {CARDS * PILES + pile: Challenge(top) for pile, top in enumerate(centre)}
        return actions

    def features(self, turn: Turn) -> Numbers:
        view = turn.view
        sizes, frozen = by_seat(turn, view.hand_sizes, CARDS), by_seat(turn, view.frozen, 5)
        return joined(card_set(view.hand), trait_flags(view.centre), sizes, frozen)


class GridsyEncoding(Encoding):
    """Observed: the traits of each hand and of the row; in solo play, the hand as a set.

    Actions: 0 calls, 1 draws, 2 waits; a swap is 3 + size * place in the hand + place in the row.
    There are too many grids to number, so a call lays the one that the solver finds.
    """

    @property
    def action_count(self) -> int:
        return 3 + (int(self.options["size"] ** 3) if self.players > 1 else 0)

    def actions(self, turn: Turn) -> dict[int, Action]:
        hand, row = turn.view.hand, turn.view.centre
        actions: dict[int, Action] = {}
        with suppress(OutOfBudget):
            if grid := solve_grid(hand, self.options["size"], _SOLVER_BUDGET):
                actions[0] = Call(grid)
        for action in turn.legal:
            if isinstance(action, Draw):
                actions[1] = action
            elif isinstance(action, Swap):
                actions[3 + hand.index(action.give) * len(row) + row.index(action.take)] = action
        if self.players > 1 or not actions:  # alone, to wait is to give up
            actions[2] = WAIT
        return actions

    def features(self, turn: Turn) -> Numbers:
        view, seat = turn.view, turn.start.seat
        if self.players == 1:
            return card_set(view.hand)
        hands = (*view.open_hands[seat:], *view.open_hands[:seat])
        return joined(*map(trait_flags, hands), trait_flags(view.centre))


class TicALongEncoding(Encoding):
    """Observed: the hand and the cards played as sets, the pile's traits, hand sizes, stock.

    Actions: the card to play; with gift_on, 125 gifts for each rival; draw; wait.
    """

    @property
    def action_count(self) -> int:
        return 2 + CARDS * (self.players if self.options["gift_on"] else 1)

    def actions(self, turn: Turn) -> dict[int, Action]:
        def number(action: Action) -> int:
            if isinstance(action, Play):
                return PLACES[action.card]
            if isinstance(action, Give):
                return CARDS * (1 + _rival(turn, action.to)) + PLACES[action.card]
            return self.action_count - (2 if isinstance(action, Draw) else 1)

        return {number(action): action for action in turn.legal}

    def features(self, turn: Turn) -> Numbers:
        view = turn.view
        played = card_set(play.card for play in _plays(turn))
        counts = [*by_seat(turn, view.hand_sizes, CARDS), view.stock / CARDS]
        return joined(card_set(view.hand), played, trait_flags(view.centre), counts)


class GoTickingEncoding(Encoding):
    """Observed: the hand and the cards laid as sets, the new card's traits, whether to ask, give or
    lay, hand sizes, pairs, stock.

    Actions: the card to give or lay; 15 asks for each rival; wait.
    """

    @property
    def action_count(self) -> int:
        return CARDS + len(TRAITS) * (self.players - 1) + 1

    def actions(self, turn: Turn) -> dict[int, Action]:
        def number(action: Action) -> int:
            if isinstance(action, Play | Give):
                return PLACES[action.card]
            if isinstance(action, Ask):
                trait = TRAITS.index(action.wanted)
                return CARDS + len(TRAITS) * _rival(turn, action.seat) + trait
            return self.action_count - 1

        return {number(action): action for action in turn.legal}

    def features(self, turn: Turn) -> Numbers:
        view, first = turn.view, next(iter(turn.legal), None)
        laid = card_set(card for play in _plays(turn) for card in (play.card, play.on))
        new_card = trait_flags([first.on if isinstance(first, Play) else None])
        task = [isinstance(first, kind) for kind in (Ask, Give, Play)]
        counts = [*by_seat(turn, view.hand_sizes, CARDS), *by_seat(turn, view.pairs, CARDS)]
        return joined(card_set(view.hand), laid, new_card, task, counts, [view.stock / CARDS])
