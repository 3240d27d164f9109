"""War: win this pot with the cheapest card that will do, and keep a good one for the next."""

from referee.kit import DECK, Action, Card, Move, Turn

HAND = 5
NUMBER_WORTH = 0.05  # in cards taken: a high number wins ties in later rounds


def play(turn: Turn) -> Action:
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
