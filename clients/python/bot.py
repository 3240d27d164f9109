"""A bot for the TIC card games. Name any packages that it needs in a requirements.txt."""

from contextlib import suppress

from referee.kit import Action, Call, OutOfBudget, Turn, Wait, run, solve_grid


def play(turn: Turn) -> Action:
    """CHANGE THIS FUNCTION. It chooses the bot's action, in the four TIC games.

    `turn.view` is the table as this seat sees it, `turn.legal` the actions that it may take, and
    `turn.start` the game and its options. What it prints goes to `referee bot logs`.
    """
    if turn.start.game == "gridsy":
        with suppress(OutOfBudget):
            if grid := solve_grid(turn.view.hand, int(turn.start.options["size"]), budget=2000):
                return Call(grid)
    moves = [action for action in turn.legal if not isinstance(action, Wait)]
    return turn.random.choice(moves) if moves else Wait()


if __name__ == "__main__":
    # `run` also takes the hooks setup=, on_start= and on_end=.
    run(play)
