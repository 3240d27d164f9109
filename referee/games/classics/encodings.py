"""The encodings of War, Memory and Old Maid. `tic/encodings.py` explains sets and traits."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from referee.games.classics.strategies import cards_seen
from referee.games.encoding import Encoding, Numbers
from referee.games.tic.encodings import CARDS, PLACES, by_seat, card_set, joined, trait_flags
from referee.match.actions import Action
from referee.match.messages import Turn


class WarEncoding(Encoding):
    """Observed: the hand and the cards bid as sets, both prizes' traits, pot, stock, cards taken.

    Actions: the card to bid.
    """

    @property
    def action_count(self) -> int:
        return CARDS

    def actions(self, turn: Turn) -> dict[int, Action]:
        return {PLACES[int(str(move))]: move for move in turn.legal}

    def features(self, turn: Turn) -> Numbers:
        state = turn.state
        bid = card_set(int(str(event.action)) for event in turn.history if event.action)
        prizes = trait_flags([state["prize"], state["next_prize"]])
        counts = [len(state["pot"]) / CARDS, state["stock"] / CARDS]
        taken = by_seat(turn, state["taken"], CARDS)
        return joined(card_set(state["hand"]), bid, prizes, counts, taken)


class MemoryEncoding(Encoding):
    """Observed: the traits seen at each place, the places left, the face-up card's traits, pairs.

    Actions: the place to turn.
    """

    @property
    def action_count(self) -> int:
        return int(self.options["cards"])

    def actions(self, turn: Turn) -> dict[int, Action]:
        return {int(str(move)): move for move in turn.legal}

    def features(self, turn: Turn) -> Numbers:
        state, places = turn.state, range(self.action_count)
        seen, left = cards_seen(turn), set(state["places"])
        return joined(
            trait_flags([seen.get(place) if place in left else None for place in places]),
            [place in left for place in places],
            trait_flags([state["face_up"] and state["face_up"]["card"]]),
            by_seat(turn, state["pairs"], self.action_count),
        )


class OldMaidEncoding(Encoding):
    """Observed: the sorted hand's traits, the cards laid as a set, whether to lay, hand sizes.

    Actions: 0 for an only card; then each pair of places: (0, 1), (0, 2) and so on. A move names
    places in the sorted hand, since there are 7,750 pairs of cards.
    """

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        super().__init__(players, options)
        self._most_held: int = options["hand_size"] + 1
        moves = [(0,), *combinations(range(self._most_held), 2)]
        self._numbers = {places: number for number, places in enumerate(moves)}

    @property
    def action_count(self) -> int:
        return len(self._numbers)

    def actions(self, turn: Turn) -> dict[int, Action]:
        places = {str(card): place for place, card in enumerate(turn.state["hand"])}
        return {
            self._numbers[tuple(places[card] for card in str(move).split("+"))]: move
            for move in turn.legal
        }

    def features(self, turn: Turn) -> Numbers:
        state = turn.state
        laid = card_set(card for pairs in state["laid"] for pair in pairs for card in pair)
        sizes = by_seat(turn, state["hand_sizes"], self._most_held)
        hand = trait_flags(state["hand"], self._most_held)
        return joined(hand, laid, [state["phase"] == "lay"], sizes)
