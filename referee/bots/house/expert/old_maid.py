"""Old Maid: keep as many pairs as possible, and offer cards that the taker cannot use."""

from referee.kit import Action, Card, Turn

# What it costs to part with a card, in pairs.
FEEDS_TAKER = 0.6
CAME_FROM_TAKER = -0.2
OWN_TIC = 0.05
PAIRS_WITH_PASSED = 0.1


def play(turn: Turn) -> Action:
    hand = frozenset(map(Card, turn.state["hand"]))
    passed, received = exchanges(turn)
    passed -= hand.union(card for pairs in turn.state["laid"] for pair in pairs for card in pair)
    laying = turn.state["phase"] == "lay"

    def cost(card: Card) -> float:
        own = OWN_TIC * len(hand.intersection(card.tics))
        pairs_with_passed = not passed.isdisjoint(card.tics)
        if laying:  # a card that was passed on may come round again
            return own + PAIRS_WITH_PASSED * pairs_with_passed
        returned = turn.start.players == 2 and card in received
        risk = FEEDS_TAKER * pairs_with_passed + CAME_FROM_TAKER * returned
        return own + risk - pair_count(hand - {card})

    costs = {card: cost(card) for card in hand}

    def total(move: Action) -> float:
        cards = [Card(card) for card in str(move).split("+")]
        pairs_left = pair_count(hand.difference(cards)) if laying else 0
        return sum(costs[card] for card in cards) - pairs_left

    return min(turn.legal, key=total)


def exchanges(turn: Turn) -> tuple[set[Card], set[Card]]:
    """The cards that this seat has passed on, and those that it has been given."""
    told = [event.tell for event in turn.history if event.action is None]
    passed = {Card(each["card"]) for each in told if each["from"] == turn.start.seat}
    return passed, {Card(each["card"]) for each in told if each["to"] == turn.start.seat}


def pair_count(cards: frozenset[Card]) -> int:
    """How many Tics the cards make at once, if those with fewest partners are paired first."""
    partners = {card: set(cards.intersection(card.tics)) for card in sorted(cards)}
    count = 0
    while partners := {card: others for card, others in partners.items() if others}:
        one = min(partners, key=lambda card: len(partners[card]))
        pair = {one, min(sorted(partners[one]), key=lambda card: len(partners[card]))}
        partners = {card: others - pair for card, others in partners.items() if card not in pair}
        count += 1
    return count
