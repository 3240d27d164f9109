"""Tic-a-Long: shed cards in turn on one pile. A Tic earns another go."""

from collections.abc import Iterable
from functools import cache

from referee.games.tic.actions import DRAW, Draw, Give, Outcome, Play
from referee.games.tic.cards import DECK, HIDDEN, TRAITS, Card
from referee.games.tic.game import TicGame, house_strategies
from referee.games.tic.guess import FACE_UP, STOCK, CardHistory
from referee.match.actions import WAIT, Action, Wait
from referee.match.messages import Event, Turn
from referee.rules import IllegalAction, Option


@cache  # since listing plays is most of what a match costs the rules
def _sharing(top: Card, traits: int) -> frozenset[Card]:
    return frozenset(card for card in DECK if card.shared(top) >= traits)


class TicALong(TicGame):
    name = "tic-a-long"
    title = "Tic-a-Long"
    summary = "Take turns to shed Singles and chains of Tics on one pile."
    seats = range(2, 9)
    declared_options = (
        Option("hand_size", 10, range(6, 15), "cards dealt to each seat"),
        Option("gift_on", "", ("", *TRAITS), "a Single with this trait may give a card away"),
        Option("skip_on", "", ("", *TRAITS), "a Single with this trait skips the next seat"),
    )
    draw_probability = 0.01
    bots = house_strategies("tic_a_long")
    scene_class = "referee.games.tic.drawing:TicALongScene"
    encoding_class = "referee.games.tic.encodings:TicALongEncoding"

    def setup(self) -> None:
        super().setup()
        self.hands = [self.take(int(self.options["hand_size"])) for _ in range(self.players)]
        self.pile = self.take(1)
        self.after_tic = False
        self.may_give = False
        self.empty_draws = 0

    def centre(self) -> tuple[Card, ...]:
        return (self.pile[-1],)

    def playable(self, seat: int, cards: Iterable[Card]) -> list[Card]:
        needed = 2 if len(self.hands[seat]) == 1 and not self.after_tic else 1
        fitting = _sharing(self.pile[-1], needed)
        return [card for card in cards if card in fitting]

    def legal(self, seat: int) -> list[Action]:
        hand = self.hands[seat]
        if self.may_give:
            others = [other for other in range(self.players) if other != seat]
            return [*(Give(card, to) for card in hand for to in others), WAIT]
        return [Play(card, self.pile[-1]) for card in self.playable(seat, hand)] or [DRAW]

    def apply(self, seat: int, action: Action) -> Outcome:
        match action:
            case Give(card, to) if self.may_give:
                self._give(seat, card, to)
            case Wait() if self.may_give:
                self._finish_single()
            case _ if self.may_give:
                raise IllegalAction("the seat may now only give a card, or decline with wait")
            case Play(card, on):
                self._play(seat, card, on)
            case Draw():
                self._draw(seat)
            case _:
                raise IllegalAction("the seat must play a card, or draw if it has none to play")
        return "ok"

    def _play(self, seat: int, card: Card, on: Card) -> None:
        self.require_held(seat, card)
        if on != self.pile[-1]:
            raise IllegalAction(f"the top of the pile is {self.pile[-1]}")
        if not self.playable(seat, [card]):
            if card.is_nic(on):
                raise IllegalAction("a card must make a Single or a Tic with the top of the pile")
            raise IllegalAction("a last card must be a Tic, or a Single that follows a Tic")
        hand = self.hands[seat]
        hand.remove(card)
        self.pile.append(card)
        self.empty_draws = 0
        self.after_tic = card.is_tic(on)
        if self.after_tic or not hand:
            return
        if self.options["gift_on"] in card.traits and len(hand) >= 2:
            self.may_give = True
        else:
            self._finish_single()

    def _give(self, seat: int, card: Card, to: int) -> None:
        self.require_held(seat, card)
        self.require_opponent(seat, to)
        self.hands[seat].remove(card)
        self.hands[to].append(card)
        self._finish_single()

    def _finish_single(self) -> None:
        single = self.pile[-1]
        self.may_give = False
        self._pass_turn()
        if single.shape == "star":
            for _ in range(single.number):
                self._pick_up(self.mover)
        if self.options["skip_on"] in single.traits:
            self._pass_turn()

    def _draw(self, seat: int) -> None:
        if self.playable(seat, self.hands[seat]):
            raise IllegalAction("a seat that can play must play")
        self.empty_draws = 0 if self._pick_up(seat) else self.empty_draws + 1
        self._pass_turn()

    def _pick_up(self, seat: int) -> bool:
        if not self.stock and len(self.pile) > 1:
            self.stock = self.random.sample(self.pile[:-1], len(self.pile) - 1)
            del self.pile[:-1]
        drawn = self.take(1)
        self.hands[seat] += drawn
        return bool(drawn)

    def _pass_turn(self) -> None:
        self.after_tic = False
        self.mover = (self.mover + 1) % self.players

    def reason(self) -> str | None:
        if not all(self.hands):
            return "out"
        return "stalemate" if self.empty_draws > self.players else None

    def retrace(self, turn: Turn, history: CardHistory) -> None:
        covered = (step.action.on for step in turn.history if isinstance(step.action, Play))
        self.pile = [next(covered, turn.view.centre[0])]
        for seat, hand in enumerate(self.hands):
            history.draw(seat, len(hand))
        history.move(STOCK, FACE_UP, *self.pile)
        for step in turn.history:
            self._retrace_step(step, history)

    def _retrace_step(self, step: Event, history: CardHistory) -> None:
        seat, action = step.seat, step.action
        assert action, "a TIC game tells nothing but steps"
        pile, stock, sizes = self.pile.copy(), len(self.stock), list(self.hand_sizes())
        match action:
            case Play(card):
                self.hands[seat][0] = card
                pile.append(card)
                history.move(seat, FACE_UP, card)
            case Give(card, to):
                action = Give(HIDDEN, to)
                sizes[to] += 1
                history.move(seat, to, *(DECK if card == HIDDEN else [card]))
            case Draw():
                history.lacks(seat, self.playable(seat, DECK))
        self.apply(seat, action)
        for drawer, hand in enumerate(self.hands):
            if (drawn := len(hand) - sizes[drawer]) > 0:
                history.draw(drawer, min(drawn, stock))
                for card in pile[: -len(self.pile)]:
                    history.move(FACE_UP, STOCK, card)
                history.draw(drawer, drawn - stock)
