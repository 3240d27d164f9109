"""Ask where a pair is likeliest, give what is least likely to make one, and go out when ahead."""

from collections import Counter
from itertools import takewhile
from math import prod

from referee.kit import Action, Ask, Card, Event, Give, Play, Turn

from .counting import ALL, BIT, TICS, WITH, CardCount, chance, count, mask, tics_of

_HAND_SIZE = 8


def play(turn: Turn) -> Action:
    table = _GoTickingPosition(turn)
    # Two seats could pass the same cards to and fro for ever, so an ask wears out.
    recent = takewhile(lambda event: not isinstance(event.action, Play), turn.history[:-200:-1])
    fruitless = Counter(event.action for event in recent if event.seat == turn.start.seat)

    def worth(action: Action) -> float:
        match action:
            case Ask(seat, wanted):
                return table.ask_worth(seat, WITH[wanted]) - 0.2 * fruitless[action]
            case Give(card, to):
                return table.give_worth(card, to)
            case Play(card, on):
                return 1 + table.hand_worth(table.hand ^ BIT[card] ^ BIT[on])
        # Decline a pair only if it would end the match as a loss.
        return 99 if len(turn.view.hand) == 2 and table.first_out and table.lead < -1 else 0

    return max(turn.legal, key=lambda action: worth(action) + turn.random.random() / 50)


def _note(known: CardCount, turn: Turn, index: int, event: Event) -> None:
    """Note an event, and what the one after it says of how it went."""
    later = turn.history[index + 1 : index + 2]
    sequel = later[0].action if later else turn.legal[0]
    match event.action:
        case Ask(seat, wanted) if not isinstance(sequel, Give):
            known.lacks(seat, WITH[wanted])
            known.slots[event.seat].append(ALL)
        case Give(card, to) if isinstance(ask := turn.history[index - 1].action, Ask):
            given = known.remove(event.seat, BIT.get(card, WITH[ask.wanted]))
            if not isinstance(sequel, Play):
                known.lacks(to, TICS.get(card, 0))  # or it would have laid the pair
            known.slots[to].append(given)
        case Play(card, on):
            del known.slots[event.seat][-1:]
            known.remove(event.seat, BIT[card])
            known.gone |= BIT[card] | BIT[on]


class _GoTickingPosition:
    def __init__(self, turn: Turn) -> None:
        start, view = turn.start, turn.view
        known = count(turn, _HAND_SIZE, _note)
        others = [seat for seat in range(start.players) if seat != start.seat]
        self.hand = mask(view.hand)
        self.pairing = tics_of(self.hand)
        self.sizes = view.hand_sizes
        self.first_out = start.options["ending"] == "first-out"
        self.lead = view.pairs[start.seat] - max(view.pairs[seat] for seat in others)
        unseen = ALL & ~self.hand & ~known.gone
        slots = {seat: known.hand(seat, self.sizes[seat], unseen) for seat in others}
        self.located = sum({s for each in slots.values() for s in each if s.bit_count() == 1})
        self.unlocated = unseen & ~self.located
        self.slots = {
            seat: Counter(slot & self.unlocated or slot for slot in each)
            for seat, each in slots.items()
        }

    def ask_worth(self, seat: int, wanted: int) -> float:
        none = no_bad = 1.0  # the chances that it holds no such card, and none that fails to pair
        good = held = 0.0  # how many it can be expected to hold that pair, and in all
        for slot, copies in self.slots[seat].items():
            if slot & wanted:
                has, pairs = chance(wanted, slot), chance(wanted & self.pairing, slot)
                none *= (1 - has) ** copies
                no_bad *= (1 - has + pairs) ** copies
                good += pairs * copies
                held += has * copies
        pair = (1 - none) * good / held if held else 0
        drawn = 0.84 * chance(self.pairing, self.unlocated)
        drawn += 0.43 * chance(self.pairing & wanted, self.unlocated)
        worth = pair + 0.35 * (no_bad - none) + 0.24 * (1 - none) + none * drawn
        if self.first_out and (self.sizes[seat] == 1 or self.hand.bit_count() == 1):
            worth += pair * _ending_worth(self.lead + 1)
            worth += (self.sizes[seat] == 1) * (1 - none - pair) * _ending_worth(self.lead)
        return worth

    def give_worth(self, card: Card, to: int) -> float:
        hand, tics = self.hand ^ BIT[card], TICS[card]
        no_pair = prod((1 - chance(tics, slot)) ** n for slot, n in self.slots[to].items())
        return (
            no_pair
            + bool(tics & hand) * (0.23 - 0.12 * no_pair)  # we could ask for it back, and pair it
            - 0.013 * (tics & self.unlocated).bit_count()
            + self.hand_worth(hand)
        )

    def hand_worth(self, hand: int) -> float:
        tics = tics_of(hand)
        return (
            0.06 * (tics & (self.located | hand)).bit_count()
            + 0.012 * (tics & self.unlocated).bit_count()
        )


def _ending_worth(lead: int) -> float:
    return 1.1 if lead > 0 else -2.9 if lead < 0 else -1.5
