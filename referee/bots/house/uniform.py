"""The house bot `random`: any legal action but `wait`, each as likely as the next.

Gridsy's `call` is not a listed action, so there it tries its luck at a grid on one turn in three.
"""

from referee.kit import Action, Call, Card, Turn, Wait, run


def lucky_grid(turn: Turn) -> tuple[Card, ...] | None:
    """Lay any card that fits, row by row, and give up at the first cell that none fits."""
    size = int(turn.start.options["size"])
    cards = turn.random.sample(turn.view.hand, len(turn.view.hand))
    grid: list[Card] = []
    for cell in range(size * size):
        beside = grid[-1:] if cell % size else []
        beside += [grid[-size]] if cell >= size else []
        card = next((card for card in cards if not any(map(card.is_nic, beside))), None)
        if card is None:
            return None
        cards.remove(card)
        grid.append(card)
    return tuple(grid)


def play(turn: Turn) -> Action:
    if turn.start.game == "gridsy" and turn.random.random() < 1 / 3 and (grid := lucky_grid(turn)):
        return Call(grid)
    actions = [action for action in turn.legal if not isinstance(action, Wait)]
    return turn.random.choice(actions) if actions else Wait()


if __name__ == "__main__":
    run(play)
