"""The house bot `random`: any legal action but `wait`, each as likely as the next."""

from referee.kit import Action, Turn, Wait, run


def play(turn: Turn) -> Action:
    actions = [action for action in turn.legal if not isinstance(action, Wait)]
    return turn.random.choice(actions) if actions else Wait()


if __name__ == "__main__":
    run(play)
