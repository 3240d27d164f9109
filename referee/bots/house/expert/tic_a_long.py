"""Search the chains of Tics for the turn that leaves the best hand and the hardest top card."""

from math import prod, sqrt

from referee.kit import Action, Card, Draw, Event, Give, Play, Turn

from .counting import ALL, BIT, FITS, TICS, CardCount, cards_of, chance, count, mask
from .effort import microseconds

_STARS = {card: card.number if card.shape == "star" else 0 for card in BIT}
_MOST_NODES = 600  # more finds nothing better
_OUT = 1000.0


def play(turn: Turn) -> Action:
    search = _TicALongSearch(turn)
    hand, sizes = mask(turn.view.hand), turn.view.hand_sizes
    if gifts := [action for action in turn.legal if isinstance(action, Give)]:
        card = search.least_useful(hand)
        return min((gift for gift in gifts if gift.card == card), key=lambda gift: sizes[gift.to])
    plays = [action for action in turn.legal if isinstance(action, Play)]
    node_us = 10 + 2 * len(turn.view.hand)
    nodes = min(_MOST_NODES, microseconds(turn.start) // node_us) // len(plays)

    def worth(play: Play) -> float:
        search.nodes = nodes
        return search.after(hand, play.card, play.on)

    return max(plays, key=worth)


def _note(known: CardCount, turn: Turn, index: int, event: Event) -> None:
    seat, history = event.seat, turn.history
    match event.action:
        case Play(card, on):
            known.remove(seat, BIT[card])
            known.gone |= BIT[on]
            if not card.is_tic(on):
                known.slots[(seat + 1) % turn.start.players] += [ALL] * _STARS[card]
        case Give(card, to):
            known.slots[to].append(known.remove(seat, BIT.get(card, ALL)))
        case Draw():
            covering = (history[later].action for later in range(index, len(history)))
            top = next((a.on for a in covering if isinstance(a, Play)), turn.view.centre[0])
            known.lacks(seat, FITS[top] if len(known.slots[seat]) > 1 else TICS[top])
            known.slots[seat].append(ALL)


class _TicALongSearch:
    def __init__(self, turn: Turn) -> None:
        start, view = turn.start, turn.view
        known = count(turn, int(start.options["hand_size"]), _note)
        seen = mask(view.hand + view.centre)
        if (ALL & ~seen & ~known.gone).bit_count() < view.stock + sum(view.hand_sizes) - len(
            view.hand
        ):
            known.gone = 0  # the pile has been shuffled into the stock
        self.unseen = ALL & ~seen & ~known.gone
        rival = (start.seat + 1) % start.players
        self.rival = known.hand(rival, view.hand_sizes[rival], self.unseen)
        self.gift_on, self.skip_on = start.options["gift_on"], start.options["skip_on"]
        self.duel = start.players == 2
        self.nodes = 0
        self._odds: dict[tuple[Card, int], tuple[float, float]] = {}

    def after(self, hand: int, card: Card, on: Card) -> float:
        """The worth of the best end of the turn that goes on from this play."""
        self.nodes -= 1
        if not (hand := hand ^ BIT[card]):
            return _OUT
        if not TICS[on] & BIT[card]:
            return self._after_single(hand, card)
        if not (playable := FITS[card] & hand):
            return self._hand_worth(hand) + self._top_worth(hand, card, 0) - 0.21
        best = -_OUT
        for following in (*cards_of(playable & TICS[card]), *cards_of(playable & ~TICS[card])):
            best = max(best, self.after(hand, following, card))
            if self.nodes <= 0 or best == _OUT:
                break
        return best

    def least_useful(self, hand: int) -> Card:
        return min(cards_of(hand), key=lambda c: 2 * (TICS[c] & hand).bit_count() + _STARS[c])

    def _after_single(self, hand: int, single: Card) -> float:
        bonus = 0.0
        if self.gift_on in single.traits and hand.bit_count() > 1:
            hand ^= BIT[self.least_useful(hand)]
            bonus += 0.7
        if self.skip_on in single.traits and self.duel:
            bonus += 2.0 if FITS[single] & hand else 0.5
        return bonus + self._hand_worth(hand) + self._top_worth(hand, single, _STARS[single])

    def _hand_worth(self, hand: int) -> float:
        size = hand.bit_count()
        tics = fits = stars = links = strays = 0
        for card in cards_of(hand):
            tics |= TICS[card]
            fits |= FITS[card]
            stars += _STARS[card]
            links += (TICS[card] & hand).bit_count() > 1
            strays += not FITS[card] & hand
        lone = (hand & ~tics).bit_count()
        return (
            0.87 * sqrt(size) - size
            - 0.82 * lone + 1.05 * sqrt(lone) - 1.11 * (lone == size)
            - 2.36 * (size == 1) - (size == 2) * (0.69 if lone else 1.09)
            + 1.33 * links - 1.84 * strays
            + stars * (0.56 - 0.22 / len(self.rival))
            - 3.71 * chance(fits, self.unseen) - 2.18 * chance(tics, self.unseen)
        )  # fmt: skip

    def _top_worth(self, hand: int, top: Card, stars: int) -> float:
        """Of leaving `top` to the next seat, which draws `stars` cards first."""
        size = len(self.rival) + stars
        if (top, stars) not in self._odds:
            slots = self.rival + [self.unseen] * stars
            playable = TICS[top] if size == 1 else FITS[top]
            self._odds[top, stars] = (
                prod(1 - chance(playable, slot) for slot in slots),
                1 - prod(1 - chance(TICS[top], slot) for slot in slots),
            )
        stuck, tic = self._odds[top, stars]
        return (
            0.68 * stars + 3.07 * (sqrt(size) - sqrt(len(self.rival))) + 0.45 * bool(_STARS[top])
            + stuck * (2.99 - 0.87 / size)
            + stuck * (2.11 * bool(TICS[top] & hand) - 1.76 * (not FITS[top] & hand))
            - tic * (2.95 + 2.20 / size)
            - 2.03 * chance(FITS[top], hand)
        )  # fmt: skip
