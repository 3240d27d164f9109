"""How `greedy` plays the TIC games: one rule of thumb a game, with no look ahead."""

from collections import Counter
from collections.abc import Iterable

from referee.games.tic.actions import Ask, Call, Give, Play
from referee.games.tic.cards import Card
from referee.match.actions import Action, Wait
from referee.match.messages import Turn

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
