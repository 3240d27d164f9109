"""Time's a Ticking: everyone races to lay Tics on five centre piles."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress, groupby
from typing import Any, NamedTuple

from referee.games.tic.actions import Challenge, Outcome, Play, View
from referee.games.tic.cards import HIDDEN, TICS, Card
from referee.games.tic.game import TicGame, house_strategies
from referee.games.tic.guess import FACE_UP, STOCK, CardHistory
from referee.match.actions import WAIT, Action, Wait
from referee.match.messages import Event, Turn
from referee.rules import IllegalAction, Option

PILES = 5
TICS_TO_THAW = 5


@cache  # since listing plays is most of what a match costs the rules
def _plays_on(top: Card) -> tuple[Play, ...]:
    return tuple(Play(card, top) for card in TICS[top])


class Layer(NamedTuple):
    """A card on a pile."""

    card: Card
    bluffer: int | None = None  # the seat that laid it, if it was no Tic
    beneath: "Layer | None" = None


class TimesATicking(TicGame):
    name = "times-a-ticking"
    title = "Time's a Ticking"
    summary = "Race to lay every card as a Tic on five centre piles."
    seats = range(2, 6)
    declared_options = (
        Option("deck_size", 125, range(7, 126), "cards in play; at least 5 + seats"),
        Option("catch", "referee", ("referee", "players"), "who catches a card that is no Tic"),
    )
    race = simultaneous = True
    tick_ms = 5
    draw_probability = 0.15
    bots = house_strategies("times_a_ticking")
    scene_class = "referee.games.tic.drawing:HandsScene"
    encoding_class = "referee.games.tic.encodings:TimesATickingEncoding"

    @classmethod
    def smallest_deck(cls, players: int) -> int:
        return PILES + players

    def setup(self) -> None:
        super().setup()
        hand_size = (len(self.stock) - PILES) // self.players
        self.hands = [self.take(hand_size) for _ in range(self.players)]
        self.piles = [Layer(card) for card in self.take(PILES)]
        self.stock.clear()
        self.frozen = [0] * self.players
        self.been_in_centre = set(self.centre())

    def centre(self) -> tuple[Card, ...]:
        return tuple([pile.card for pile in self.piles])

    def legal(self, seat: int) -> list[Action]:
        if self.frozen[seat]:
            return [WAIT]
        is_held = set(self.hands[seat]).__contains__
        plays: list[Action] = []
        for pile in self.piles:
            plays += compress(_plays_on(pile.card), map(is_held, TICS[pile.card]))
        return [*plays, WAIT]

    @classmethod
    def skips_forced_turns(cls, options: Mapping[str, Any]) -> bool:
        return bool(options["catch"] == "referee")

    def apply(self, seat: int, action: Action) -> Outcome:
        match action:
            case Play(card, on):
                return self._play(seat, card, on)
            case Challenge(card):
                return self._challenge(seat, card)
            case Wait():
                return "ok"
        raise IllegalAction("this game has only play, challenge and wait")

    def _play(self, seat: int, card: Card, on: Card) -> Outcome:
        self.require_held(seat, card)
        pile = self._pile_topped_by(on)
        if self.frozen[seat]:
            return "frozen"
        if pile is None:
            return "too_slow"
        is_tic = card.is_tic(on)
        if not is_tic and (self.options["catch"] == "referee" or len(self.hands[seat]) == 1):
            self.frozen[seat] = TICS_TO_THAW
            return "caught"
        self.hands[seat].remove(card)
        self.piles[pile] = Layer(card, None if is_tic else seat, self.piles[pile])
        self.been_in_centre.add(card)
        if is_tic and any(self.frozen):
            self.frozen = [max(0, tics - 1) for tics in self.frozen]
        return "ok"

    def _challenge(self, seat: int, card: Card) -> Outcome:
        if self.options["catch"] != "players":
            raise IllegalAction("a challenge needs the option catch = players")
        pile = self._pile_topped_by(card)
        if pile is None:
            return "too_slow"
        _, bluffer, beneath = self.piles[pile]
        if beneath is None or bluffer is None or bluffer == seat:
            return "wrong"
        self.piles[pile] = beneath
        self.hands[bluffer].append(card)
        self.frozen[bluffer] = TICS_TO_THAW
        return "ok"

    def _pile_topped_by(self, card: Card) -> int | None:
        for index, pile in enumerate(self.piles):
            if pile.card == card:
                return index
        if card not in self.been_in_centre:
            raise IllegalAction(f"{card} is not a centre card")
        return None

    def reason(self) -> str | None:
        return None if all(self.hands) else "out"

    def view(self, seat: int) -> View:
        hand = tuple(self.hands[seat])
        return View(hand, self.centre(), self.hand_sizes(), frozen=tuple(self.frozen))

    def retrace(self, turn: Turn, history: CardHistory) -> None:
        plays = [step.action for step in turn.history if isinstance(step.action, Play)]
        tops = {*turn.view.centre, *(play.on for play in plays)}
        self.been_in_centre = tops - {play.card for play in plays}
        self.piles = [Layer(card) for card in sorted(self.been_in_centre)]
        for seat, hand in enumerate(self.hands):
            history.draw(seat, len(hand))
        for card in self.centre():
            history.move(STOCK, FACE_UP, card)
        asleep: dict[int, View] = {}
        for tick, group in groupby(turn.history, lambda step: step.tick):
            steps = list(group)
            if turn.start.clock == "lockstep" and self.skips_forced_turns(self.options):
                self._read_silences(turn, history, tick, steps, asleep)
            for step in steps:
                self._retrace_step(step, history)
        self.piles.sort(key=lambda pile: turn.view.centre.index(pile.card))

    def _read_silences(
        self,
        turn: Turn,
        history: CardHistory,
        tick: int,
        steps: Sequence[Event],
        asleep: dict[int, View],
    ) -> None:
        """A seat that is awake has a turn just if it holds a Tic, or else it has had a fault."""
        playable = [card for top in self.centre() for card in TICS[top]]
        actions = {step.seat: step.action for step in steps}
        for seat in range(self.players):
            action = actions.get(seat)
            if action == WAIT:
                asleep[seat] = self.view(seat)
            if action is not None:
                if not isinstance(action, Play) or action.card not in playable:
                    history.move(seat, seat, *playable)
            elif self.frozen[seat] or asleep.get(seat) == self.view(seat):
                continue
            elif self.players == 2 or any(s.seat == seat and s.tick > tick for s in turn.history):
                history.lacks(seat, playable)

    def _retrace_step(self, step: Event, history: CardHistory) -> None:
        seat, action, hand = step.seat, step.action, self.hands[step.seat]
        if isinstance(action, Play):
            hand[0] = action.card
            laid = self.apply(seat, action) == "ok"
            history.move(seat, FACE_UP if laid else seat, action.card)
        elif isinstance(action, Challenge) and step.outcome == "ok":
            (bluffer,) = (pile.bluffer for pile in self.piles if pile.card == action.card)
            assert bluffer is not None
            self.apply(seat, action)
            history.move(FACE_UP, bluffer, action.card)
        self.hands = [[HIDDEN] * len(hand) for hand in self.hands]
