from referee.kit import Action, Move, Turn, run


def play(turn: Turn) -> Action:
    """CHANGE THIS FUNCTION. Return one of `turn.legal`, or Move("text").

    `turn.state` is all that this seat may know, and `turn.start` has its seat and the options.
    What it prints goes to `referee bot logs`.
    """
    moves = [action for action in turn.legal if isinstance(action, Move)]
    return turn.random.choice(moves)


if __name__ == "__main__":
    # `run` also takes the hooks setup=, on_start= and on_end=.
    run(play)
