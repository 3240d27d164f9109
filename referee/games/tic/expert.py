"""How `expert` plays the TIC games: what they share, and then one game after another.

A set of cards is a bit mask. The weights were fitted by an evolution strategy, in two-seat matches
against the house bots.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, takewhile
from math import prod, sqrt
from operator import mul
from random import Random
from weakref import WeakKeyDictionary

from referee.games.tic.actions import Ask, Call, Challenge, Draw, Give, Play, Swap
from referee.games.tic.cards import DECK, TRAITS, Card
from referee.games.tic.grid_solver import OutOfBudget, solve_grid
from referee.match.actions import Action, Wait
from referee.match.messages import Event, Start, Turn

_SHARE_OF_DEADLINE = 0.15  # the rest is for a machine several times slower than ours
_WITHOUT_DEADLINE_MS = 1000
_RACE_MS = 3  # a hard search is worth a few short ticks, and is free within a long one

BIT = {card: 1 << index for index, card in enumerate(DECK)}
ALL = (1 << len(DECK)) - 1


def mask(cards: Iterable[Card]) -> int:
    return sum(map(BIT.__getitem__, cards))


WITH = {trait: mask(card for card in DECK if trait in card.traits) for trait in TRAITS}
TICS = {card: mask(card.tics) for card in DECK}
FITS = {  # its Tics and Singles
    card: (WITH[card.traits[0]] | WITH[card.shape] | WITH[card.colour]) ^ BIT[card] for card in DECK
}


def cards_of(cards: int) -> Iterator[Card]:
    while cards:
        lowest = cards & -cards
        yield DECK[lowest.bit_length() - 1]
        cards ^= lowest


def tics_of(cards: int) -> int:
    tics = 0
    for card in cards_of(cards):
        tics |= TICS[card]
    return tics


def chance(wanted: int, among: int) -> float:
    return (wanted & among).bit_count() / (among.bit_count() or 1)


class CardCount:
    """What is known of the other hands. Each card is a slot: the set of cards that it may be.

    This is quicker than `turn.samples`, and may be wrong about which slot a card left.
    """

    def __init__(self, players: int, hand_size: int) -> None:
        self.slots = [[ALL] * hand_size for _ in range(players)]
        self.gone = 0  # laid face up
        self.read = 0  # events of the history

    def lacks(self, seat: int, cards: int) -> None:
        self.slots[seat] = [slot & ~cards for slot in self.slots[seat]]

    def remove(self, seat: int, cards: int) -> int:
        """One of `cards` left the hand. Drop the likeliest slot, and return what it may be."""
        slots = self.slots[seat]
        slot = max(slots, key=lambda slot: chance(cards, slot), default=None)
        if slot is None:
            return cards
        slots.remove(slot)
        return slot & cards or cards

    def hand(self, seat: int, size: int, unseen: int) -> list[int]:
        """A seat's slots, held to its true size and to the cards that are still unseen."""
        self.slots[seat] = slots = (self.slots[seat] + [ALL] * size)[:size]
        return [slot & unseen or unseen for slot in slots]


# A seat's source of chance lasts exactly as long as its match.
_COUNTS: WeakKeyDictionary[Random, CardCount] = WeakKeyDictionary()


def count(
    turn: Turn, hand_size: int, note: Callable[[CardCount, Turn, int, Event], None]
) -> CardCount:
    """The match's count, after `note` has seen each new event and its index in the history."""
    found = _COUNTS.get(turn.random)
    if found is None or found.read > len(turn.history):
        found = _COUNTS[turn.random] = CardCount(turn.start.players, hand_size)
    for index in range(found.read, len(turn.history)):
        note(found, turn, index, turn.history[index])
    found.read = len(turn.history)
    return found


def microseconds(start: Start) -> int:
    """How long to think. Searches count their nodes and never read a clock, so matches repeat."""
    allowed = (start.move_ms or _WITHOUT_DEADLINE_MS) * _SHARE_OF_DEADLINE
    if start.clock == "race":
        allowed = min(allowed, max(_RACE_MS, start.tick_ms / 2))
    return int(allowed * 1000)


# The weights of the terms in `worth`, with full hands and with empty ones.
_OPEN_DUEL = (
    (-0.72, 1.85, -0.14, 1.35, -0.97, -0.11, -1.61, -0.64, 1.36, -1.48),
    (-0.39, -0.01, -0.57, 1.29, -0.34, 1.29, -3.14, -3.61, 3.88, -1.07),
)
_ANY_TABLE = (
    (-1.20, 1.60, -0.03, 2.35, -0.64, -0.67, -1.21, -1.64, 7.27, -1.52),
    (-1.00, -0.44, -0.26, 2.30, -0.78, 0.18, -3.57, -0.75, 8.45, -0.97),
)


def times_a_ticking(turn: Turn) -> Action:
    """Lay the card that keeps our own cards playable and strands the others'."""
    view, me = turn.view, turn.start.seat
    table = _TimesATickingPosition(turn)
    plays = [action for action in turn.legal if isinstance(action, Play)]
    if plays and len(view.hand) == 1:
        return max(plays, key=table.worth)
    if bluff := next((top for top in view.centre if top in table.bluffs), None):
        return Challenge(bluff)
    others = [seat for seat in range(turn.start.players) if seat != me]
    ahead = all(len(view.hand) < view.hand_sizes[seat] for seat in others)
    stuck = all(view.frozen[seat] for seat in others) or not table.unseen & tics_of(table.centre)
    if view.frozen[me] or (ahead and stuck):
        return Wait()  # a stalemate now is a win
    if turn.start.options["catch"] == "players" and len(view.hand) > 1:
        if not table.watched and _has_tic(table.hand) and len(view.hand) > 2:
            # A last card must be honest, so keep two that make a Tic, and bluff the rest.
            plays = [each for each in plays if _has_tic(table.hand ^ BIT[each.card])]
        if not plays and (stuck or not table.watched):
            loneliest = min(view.hand, key=lambda card: (TICS[card] & table.hand).bit_count())
            plays = [Play(loneliest, top) for top in view.centre]
    turn.random.shuffle(plays)  # or two experts would keep going for the same pile
    return max(plays, key=table.worth, default=Wait())


def _has_tic(hand: int) -> bool:
    return any(TICS[card] & hand for card in cards_of(hand))


class _TimesATickingPosition:
    def __init__(self, turn: Turn) -> None:
        view, me = turn.view, turn.start.seat
        self.hand, self.centre = mask(view.hand), mask(view.centre)
        self.unseen = ALL & ~self.hand & ~self.centre
        self.bluffs: set[Card] = set()  # of opponents
        self.watched = False  # whether any of them challenges
        for event in turn.history:
            action = event.action
            if isinstance(action, Play) and event.outcome == "ok":
                self.unseen &= ~BIT[action.on]
                if event.seat != me and not TICS[action.on] & BIT[action.card]:
                    self.bluffs.add(action.card)
            elif isinstance(action, Challenge):
                self.watched |= event.seat != me
                if event.outcome == "ok":
                    self.bluffs.discard(action.card)
        self.beside = {top: tics_of(self.centre ^ BIT[top]) for top in view.centre}
        held = sum(view.hand_sizes)
        self.held_share = (held - len(view.hand)) / max(1, self.unseen.bit_count())
        late = 1 - held / 120
        knows_all = turn.start.players == 2 and self.held_share == 1
        first, last = _OPEN_DUEL if knows_all else _ANY_TABLE
        self.weights = [a + (b - a) * late for a, b in zip(first, last, strict=True)]

    def worth(self, play: Play) -> float:
        hand, unseen, share = self.hand ^ BIT[play.card], self.unseen, self.held_share
        opened, covered, beside = TICS[play.card], TICS[play.on], self.beside[play.on]
        ours_opened, theirs_opened = (opened & hand).bit_count(), (opened & unseen).bit_count()
        theirs_covered = (covered & unseen).bit_count()
        terms = (
            ours_opened,
            not ours_opened,
            theirs_opened * share,
            (1 - share) ** theirs_opened,  # the chance that they hold none
            (covered & hand).bit_count(),
            theirs_covered * share,
            (1 - share) ** theirs_covered,
            1 / (1 + ((beside | opened) & hand).bit_count()),  # few plays left for us
            1 / (1 + ((beside | opened) & unseen).bit_count() * share),  # and for them
            bool(beside & BIT[play.card]),  # it could go on another pile
        )
        return float(sum(map(mul, terms, self.weights)))


def gridsy(turn: Turn) -> Action:
    """Call a grid if there is one. If not, go for the one that is fewest swaps away."""
    view, solver = turn.view, _GridSearch(turn)
    if grid := solver.grid(view.hand):
        return Call(grid)
    if not view.centre:
        return Draw() if view.stock else Wait()
    hand = mask(view.hand)
    hurried = microseconds(turn.start) < 1000 or (solver.unsure and turn.start.clock == "race")
    if not hurried and (action := _towards_a_grid(turn, solver)):
        return action
    best = max(
        (Swap(give, take) for give in _worst_first(hand)[:2] for take in view.centre),
        key=lambda swap: _ease(hand ^ BIT[swap.give] ^ BIT[swap.take]),
    )
    if _ease(hand ^ BIT[best.give] ^ BIT[best.take]) > _ease(hand):
        return best
    # With proof that these cards make no grid, only another seat's swap can help.
    return turn.random.choice(turn.legal[:-1]) if hurried or solver.unsure else Wait()


class _GridSearch:
    """A look that runs out of nodes halves those of the next.

    Solo play takes only one look, and so does a race when that one runs out.
    """

    def __init__(self, turn: Turn) -> None:
        self.size = int(turn.start.options["size"])
        node_us = 3 * len(turn.view.hand) // 4
        nodes = microseconds(turn.start) // node_us
        looks_again = turn.view.centre and turn.start.clock != "race"
        self.nodes = max(nodes // 2 if looks_again else nodes, 2 * self.size**2)
        self.unsure = False

    def grid(self, cards: Sequence[Card]) -> tuple[Card, ...] | None:
        if self.nodes >= self.size**2:
            try:
                return solve_grid(cards, self.size, self.nodes)
            except OutOfBudget:
                self.nodes //= 2
        self.unsure = True
        return None


def _towards_a_grid(turn: Turn, solver: _GridSearch) -> Action | None:
    hand = turn.view.hand
    # In a random order, or two experts would keep reaching for the same card.
    centre = turn.random.sample(turn.view.centre, len(turn.view.centre))
    for taken in (*combinations(centre, 1), *combinations(centre, 2), centre):
        if grid := solver.grid([*hand, *taken]):
            if spare := [card for card in hand if card not in grid]:
                give = next(card for card in _worst_first(mask(hand)) if card in spare)
                return Swap(give, next(card for card in taken if card in grid))
            return Call(grid)
    return None


def _worst_first(hand: int) -> list[Card]:
    return sorted(cards_of(hand), key=lambda card: (FITS[card] & hand).bit_count())


def _ease(hand: int) -> float:
    """Cards with few possible neighbours are what make a hand hard."""
    return -sum(0.5 ** (FITS[card] & hand).bit_count() for card in cards_of(hand))


_STARS = {card: card.number if card.shape == "star" else 0 for card in BIT}
_MOST_NODES = 600  # more finds nothing better
_OUT = 1000.0


def tic_a_long(turn: Turn) -> Action:
    """Search the chains of Tics for the turn that leaves the best hand and hardest top card."""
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


def _note_tic_a_long(known: CardCount, turn: Turn, index: int, event: Event) -> None:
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
        known = count(turn, int(start.options["hand_size"]), _note_tic_a_long)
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


_GO_TICKING_HAND = 8


def go_ticking(turn: Turn) -> Action:
    """Ask where a pair is likeliest, give what least likely makes one, and go out when ahead."""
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


def _note_go_ticking(known: CardCount, turn: Turn, index: int, event: Event) -> None:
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
        known = count(turn, _GO_TICKING_HAND, _note_go_ticking)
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
