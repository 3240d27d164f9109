"""How `greedy` and `expert` play War, Memory and Old Maid."""

from referee.games.tic.cards import DECK, Card
from referee.match.actions import Action, Move
from referee.match.messages import Turn

HAND = 5  # in War
NUMBER_WORTH = 0.05  # in cards taken: a high number wins ties in later rounds

# What it costs to part with a card in Old Maid, in pairs.
FEEDS_TAKER = 0.6
CAME_FROM_TAKER = -0.2
OWN_TIC = 0.05
PAIRS_WITH_PASSED = 0.1


def greedy_war(turn: Turn) -> Action:
    """Lay the strongest card."""
    prize = turn.state["prize"]
    hand = map(Card, turn.state["hand"])
    return Move(f"{max(hand, key=lambda card: (card.shared(prize), card.number)):d}")


def expert_war(turn: Turn) -> Action:
    """Win this pot with the cheapest card that will do, and keep a good one for the next."""
    state, players = turn.state, turn.start.players
    hand = [Card(card) for card in state["hand"]]
    played = [Card(str(event.action)) for event in turn.history]
    unseen = set(DECK).difference(hand, played, (state["prize"], state["next_prize"]))
    rival_cards = HAND * (players - 1)
    now = chances(hand, state["prize"], unseen, rival_cards)
    later = chances(hand, state["next_prize"], unseen, rival_cards)
    stake = players + 1
    next_stake = stake if state["stock"] > players else 0

    def worth(card: Card) -> float:
        kept = max(later[other] for other in hand if other != card)
        pot = len(state["pot"]) + stake
        return now[card] * pot + kept * next_stake - NUMBER_WORTH * card.number

    return Move(f"{max(hand, key=worth):d}")


def chances(hand: list[Card], prize: int, unseen: set[Card], rival_cards: int) -> dict[Card, float]:
    """For each card, how likely it is to beat all that the others hold. A tie counts as half."""
    rivals = [(card.shared(prize), card.number) for card in unseen]
    found = {}
    for card in hand:
        strength = (card.shared(prize), card.number)
        weaker = sum(rival < strength for rival in rivals) / len(rivals)
        no_stronger = weaker + rivals.count(strength) / len(rivals)
        found[card] = (weaker**rival_cards + no_stronger**rival_cards) / 2
    return found


def greedy_memory(turn: Turn) -> Action:
    """Remember every card. Take a pair if one is known, and otherwise turn new cards."""
    seen, places = cards_seen(turn), [int(str(move)) for move in turn.legal]
    face_up = turn.state["face_up"]
    partners = {face_up["card"]} if face_up else {seen.get(place) for place in places}
    pairing = [p for p in places if p in seen and not partners.isdisjoint(seen[p].tics)]
    new = [place for place in places if place not in seen]
    return Move(str((pairing or new or places)[0]))


def expert_memory(turn: Turn) -> Action:
    """Remember every card, and show no new one that is likelier to help the next seat."""
    seen, places = cards_seen(turn), [int(str(move)) for move in turn.legal]
    known = {seen[place]: place for place in places if place in seen}
    new = [place for place in places if place not in seen]

    def partners(card: Card) -> int:
        return sum(tic in known for tic in card.tics)

    face_up = turn.state["face_up"]
    first = Card(face_up["card"]) if face_up else None
    pairing = [card for card in known if (card.is_tic(first) if first else partners(card))]
    if pairing:  # the card with fewest partners leaves most pairs for the turns that follow
        return Move(str(known[min(pairing, key=partners)]))
    if first and known:
        hits = set(first.tics).difference(seen.values())
        gifts = {tic for card in known for tic in card.tics}.difference(seen.values(), hits)
        if len(gifts) > len(hits):
            new = []
    return Move(str((new or list(known.values()))[0]))


def cards_seen(turn: Turn) -> dict[int, Card]:
    told = (event.tell for event in turn.history if event.action is None)
    return {each["place"]: Card(each["card"]) for each in told}


def greedy_old_maid(turn: Turn) -> Action:
    """Offer, and lay, the cards with the fewest Tics in the hand."""
    hand = turn.state["hand"]
    counts = {str(card): sum(map(Card(card).is_tic, hand)) for card in hand}
    return min(turn.legal, key=lambda move: sum(counts[card] for card in str(move).split("+")))


def expert_old_maid(turn: Turn) -> Action:
    """Keep as many pairs as possible, and offer cards that the taker cannot use."""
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
