"""Lay the card that keeps our own cards playable and strands the others'."""

from referee.kit import Action, Card, Challenge, Play, Turn, Wait

from .counting import ALL, BIT, TICS, mask, tics_of


def play(turn: Turn) -> Action:
    view, me = turn.view, turn.start.seat
    table = _Table(turn)
    plays = [action for action in turn.legal if isinstance(action, Play)]
    if plays and len(view.hand) == 1:
        return max(plays, key=table.worth)
    if bluff := next((top for top in view.centre if top in table.bluffs), None):
        return Challenge(bluff)
    others = [seat for seat in range(turn.start.players) if seat != me]
    ahead = all(len(view.hand) < view.hand_sizes[seat] for seat in others)
    stuck = all(view.frozen[seat] for seat in others) or not table.unseen & tics_of(table.centre)
    if view.frozen[me] or (ahead and stuck):
        return Wait()  # a stalemate now is a win
    may_bluff = turn.start.options["catch"] == "players" and len(view.hand) > 1
    if may_bluff and not plays and (stuck or not table.watched):
        loneliest = min(view.hand, key=lambda card: (TICS[card] & table.hand).bit_count())
        plays = [Play(loneliest, top) for top in view.centre]
    turn.random.shuffle(plays)  # or two experts would keep going for the same pile
    return max(plays, key=table.worth, default=Wait())


class _Table:
    def __init__(self, turn: Turn) -> None:
        view, me = turn.view, turn.start.seat
        self.hand, self.centre = mask(view.hand), mask(view.centre)
        self.unseen = ALL & ~self.hand & ~self.centre
        self.bluffs: set[Card] = set()  # of opponents
        self.watched = False  # whether any of them challenges
        for event in turn.history:
            action = event.action
            if isinstance(action, Play) and event.outcome == "ok":
                self.unseen &= ~BIT[action.on]
                if event.seat != me and not TICS[action.on] & BIT[action.card]:
                    self.bluffs.add(action.card)
            elif isinstance(action, Challenge):
                self.watched |= event.seat != me
                if event.outcome == "ok":
                    self.bluffs.discard(action.card)
        self.beside = {top: tics_of(self.centre ^ BIT[top]) for top in view.centre}
        held = sum(view.hand_sizes)
        self.held_share = (held - len(view.hand)) / max(1, self.unseen.bit_count())
        self.late = 1 - held / 120

    def worth(self, play: Play) -> float:
        hand, unseen, share = self.hand ^ BIT[play.card], self.unseen, self.held_share
        opened, covered, beside = TICS[play.card], TICS[play.on], self.beside[play.on]
        ours_opened, theirs_opened = (opened & hand).bit_count(), (opened & unseen).bit_count()
        theirs_covered = (covered & unseen).bit_count()
        terms = (  # each with its weight at the start of a match and at the end
            (ours_opened, -0.72, -0.39),
            (not ours_opened, 1.85, -0.01),
            (theirs_opened * share, -0.14, -0.57),
            ((1 - share) ** theirs_opened, 1.35, 1.29),
            ((covered & hand).bit_count(), -0.97, -0.34),
            (theirs_covered * share, -0.11, 1.29),
            ((1 - share) ** theirs_covered, -1.61, -3.14),
            (1 / (1 + ((beside | opened) & hand).bit_count()), -0.64, -3.61),
            (1 / (1 + ((beside | opened) & unseen).bit_count() * share), 1.36, 3.88),
            (bool(beside & BIT[play.card]), -1.48, -1.07),
        )
        return sum(term * (first + (last - first) * self.late) for term, first, last in terms)
