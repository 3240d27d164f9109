"""The house bot `greedy`: one rule of thumb a game, with no look ahead."""

from collections import Counter
from collections.abc import Iterable

from referee.kit import Action, Ask, Call, Card, Give, Move, Play, Turn, Wait, run

LUCK = 8
PATIENCE = 2000  # cards laid in one look for a grid


def tics(card: Card, cards: Iterable[Card]) -> int:
    return sum(map(card.is_tic, cards))


def times_a_ticking(turn: Turn) -> Action:
    """Play the card with the fewest Tics in the hand: the others are easier to play later."""
    plays = [action for action in turn.legal if isinstance(action, Play)]
    hand = set(turn.view.hand)
    return min(
        plays, key=lambda play: len(hand.intersection(play.card.tics)), default=turn.legal[-1]
    )


def tic_a_long(turn: Turn) -> Action:
    """Play a Tic to go again, or else the most stars. Get rid of cards that have no Tics."""
    hand = turn.view.hand

    def worth(action: Action) -> tuple[int, ...]:
        match action:
            case Play(card, on) if card.is_tic(on):
                return (2, tics(card, hand))
            case Play(card):
                return (1, card.number if card.shape == "star" else 0, -tics(card, hand))
            case Give(card, to):
                return (1, -tics(card, hand), -turn.view.hand_sizes[to])
        return (0,)

    return max(turn.legal, key=worth)


def go_ticking(turn: Turn) -> Action:
    """Ask for the trait with the most cards that would pair. Lay every pair."""
    if not isinstance(turn.legal[0], Ask):
        return turn.random.choice([action for action in turn.legal if action != Wait()])
    hand = turn.view.hand
    useful = {tic for card in hand for tic in card.tics}.difference(hand)
    traits = Counter(trait for card in useful for trait in card.traits)
    asks = [action for action in turn.legal if isinstance(action, Ask)]
    # With no luck in it, two seats would often pass one card to and fro for ever.
    return max(asks, key=lambda ask: traits[ask.wanted] + LUCK * turn.random.random())


def gridsy(turn: Turn) -> Action:
    """Call a grid if one turns up. If not, draw or swap any card, and look again."""
    hand = turn.view.hand
    if grid := first_grid(turn.random.sample(hand, len(hand)), int(turn.start.options["size"])):
        return Call(grid)
    return turn.random.choice(turn.legal[:-1] or turn.legal)


def first_grid(cards: list[Card], size: int) -> tuple[Card, ...] | None:
    """Lay cards row by row, and back up when none fits."""
    fits = {card: {other for other in cards if not card.is_nic(other)} for card in cards}
    begun: list[tuple[Card, ...]] = [(card,) for card in cards]
    for _ in range(PATIENCE):
        if not begun:
            break
        grid = begun.pop()
        if len(grid) == size * size:
            return grid
        left = fits[grid[-1]] if len(grid) % size else fits[grid[-size]]
        above = fits[grid[-size]] if len(grid) >= size else left
        begun += [(*grid, card) for card in sorted((left & above).difference(grid))]
    return None


def war(turn: Turn) -> Action:
    """Lay the strongest card."""
    prize = turn.state["prize"]
    hand = map(Card, turn.state["hand"])
    return Move(f"{max(hand, key=lambda card: (card.shared(prize), card.number)):d}")


def memory(turn: Turn) -> Action:
    """Remember every card. Take a pair if one is known, and otherwise turn new cards."""
    told = (event.tell for event in turn.history if event.action is None)
    seen = {each["place"]: Card(each["card"]) for each in told}
    places = [int(str(move)) for move in turn.legal]
    face_up = turn.state["face_up"]
    partners = {face_up["card"]} if face_up else {seen.get(place) for place in places}
    pairing = [p for p in places if p in seen and not partners.isdisjoint(seen[p].tics)]
    new = [place for place in places if place not in seen]
    return Move(str((pairing or new or places)[0]))


def old_maid(turn: Turn) -> Action:
    """Offer, and lay, the cards with the fewest Tics in the hand."""
    hand = turn.state["hand"]
    counts = {str(card): tics(Card(card), hand) for card in hand}
    return min(turn.legal, key=lambda move: sum(counts[card] for card in str(move).split("+")))


RULES = {
    "times-a-ticking": times_a_ticking,
    "tic-a-long": tic_a_long,
    "go-ticking": go_ticking,
    "gridsy": gridsy,
    "war": war,
    "memory": memory,
    "old-maid": old_maid,
}


def play(turn: Turn) -> Action:
    return RULES[turn.start.game](turn)


if __name__ == "__main__":
    run(play)
