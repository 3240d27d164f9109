from referee.kit import Play, Turn, run


def play(turn: Turn):
    plays = [action for action in turn.legal if isinstance(action, Play)]
    if not plays:
        return turn.random.choice(turn.legal)
    return min(plays, key=lambda play: sum(map(play.card.is_tic, turn.view.hand)))


run(play, on_end=lambda end: print(end.ranks, end.scores, end.reason))
