"""The house bot `expert`."""

from contextlib import suppress

from referee.kit import Action, Call, OutOfBudget, Play, Turn, solve_grid


def play(turn: Turn) -> Action:
    hand = turn.view.hand
    if turn.start.game == "gridsy":
        with suppress(OutOfBudget):
            if grid := solve_grid(hand, int(turn.start.options["size"]), 1000):
                return Call(grid)
    if plays := [action for action in turn.legal if isinstance(action, Play)]:
        return min(plays, key=lambda play: sum(map(play.card.is_tic, hand)))
    return turn.random.choice(turn.legal[:-1] or turn.legal)
