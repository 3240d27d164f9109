"""Lay the card that keeps our own cards playable and strands the others'."""

from operator import mul

from referee.kit import Action, Card, Challenge, Play, Turn, Wait

from .counting import ALL, BIT, TICS, cards_of, mask, tics_of

# The weights of the terms in `worth`, with full hands and with empty ones.
_OPEN_DUEL = (
    (-0.72, 1.85, -0.14, 1.35, -0.97, -0.11, -1.61, -0.64, 1.36, -1.48),
    (-0.39, -0.01, -0.57, 1.29, -0.34, 1.29, -3.14, -3.61, 3.88, -1.07),
)
_ANY_TABLE = (
    (-1.20, 1.60, -0.03, 2.35, -0.64, -0.67, -1.21, -1.64, 7.27, -1.52),
    (-1.00, -0.44, -0.26, 2.30, -0.78, 0.18, -3.57, -0.75, 8.45, -0.97),
)


def play(turn: Turn) -> Action:
    view, me = turn.view, turn.start.seat
    table = _TimesATickingPosition(turn)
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
    if turn.start.options["catch"] == "players" and len(view.hand) > 1:
        if not table.watched and _has_tic(table.hand) and len(view.hand) > 2:
            # A last card must be honest, so keep two that make a Tic, and bluff the rest.
            plays = [each for each in plays if _has_tic(table.hand ^ BIT[each.card])]
        if not plays and (stuck or not table.watched):
            loneliest = min(view.hand, key=lambda card: (TICS[card] & table.hand).bit_count())
            plays = [Play(loneliest, top) for top in view.centre]
    turn.random.shuffle(plays)  # or two experts would keep going for the same pile
    return max(plays, key=table.worth, default=Wait())


def _has_tic(hand: int) -> bool:
    return any(TICS[card] & hand for card in cards_of(hand))


class _TimesATickingPosition:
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
        late = 1 - held / 120
        knows_all = turn.start.players == 2 and self.held_share == 1
        first, last = _OPEN_DUEL if knows_all else _ANY_TABLE
        self.weights = [a + (b - a) * late for a, b in zip(first, last, strict=True)]

    def worth(self, play: Play) -> float:
        hand, unseen, share = self.hand ^ BIT[play.card], self.unseen, self.held_share
        opened, covered, beside = TICS[play.card], TICS[play.on], self.beside[play.on]
        ours_opened, theirs_opened = (opened & hand).bit_count(), (opened & unseen).bit_count()
        theirs_covered = (covered & unseen).bit_count()
        terms = (
            ours_opened,
            not ours_opened,
            theirs_opened * share,
            (1 - share) ** theirs_opened,  # the chance that they hold none
            (covered & hand).bit_count(),
            theirs_covered * share,
            (1 - share) ** theirs_covered,
            1 / (1 + ((beside | opened) & hand).bit_count()),  # few plays left for us
            1 / (1 + ((beside | opened) & unseen).bit_count() * share),  # and for them
            bool(beside & BIT[play.card]),  # it could go on another pile
        )
        return float(sum(map(mul, terms, self.weights)))
