"""Go Ticking: ask opponents for traits, and lay the Tics that the new cards make."""

from functools import cache

from referee.games.tic.actions import Ask, Give, Outcome, Play, View
from referee.games.tic.cards import DECK, HIDDEN, TRAITS, WITH_TRAIT, Card
from referee.games.tic.game import TicGame, house_strategies
from referee.games.tic.guess import FACE_UP, STOCK, CardHistory
from referee.match.actions import WAIT, Action, Wait
from referee.match.messages import Turn
from referee.rules import IllegalAction, Option

HAND_SIZE = 8


@cache  # since listing them is most of what a match costs the rules
def _asks(seat: int, players: int) -> tuple[Ask, ...]:
    return tuple(Ask(other, trait) for other in range(players) if other != seat for trait in TRAITS)


class GoTicking(TicGame):
    name = "go-ticking"
    title = "Go Ticking"
    summary = "Ask opponents for a trait, and lay the most Tics as pairs."
    seats = range(2, 7)
    declared_options = (
        Option("deck_size", 125, range(17, 126), "cards in play; more than 8 × seats"),
        Option("ending", "first-out", ("first-out", "deck-out"), "whether an empty hand ends it"),
    )
    draw_probability = 0.08
    lower_wins = False
    score_name = "pairs"
    bots = house_strategies("go_ticking")
    scene_class = "referee.games.tic.drawing:GoTickingScene"
    encoding_class = "referee.games.tic.encodings:GoTickingEncoding"

    @classmethod
    def smallest_deck(cls, players: int) -> int:
        return HAND_SIZE * players + 1

    def setup(self) -> None:
        super().setup()
        self.hands = [self.take(HAND_SIZE) for _ in range(self.players)]
        self.pairs = [0] * self.players
        self.asker = 0
        self.wanted = ""  # set while an ask is being dealt with
        self.new_card: Card | None = None  # set while the asker has a pair to lay

    def centre(self) -> tuple[Card, ...]:
        return ()

    def legal(self, seat: int) -> list[Action]:
        hand = self.hands[seat]
        if not self.wanted:
            return list(_asks(seat, self.players))
        if (new := self.new_card) is None:
            return [Give(card, self.asker) for card in hand if self.wanted in card.traits]
        pairs: list[Action] = [Play(card, new) for card in hand if card.is_tic(new)]
        return pairs if self.wanted in new.traits else [*pairs, WAIT]

    def apply(self, seat: int, action: Action) -> Outcome:
        if not self.wanted:
            self._ask(seat, action)
        elif self.new_card is None:
            self._give(seat, action)
        else:
            self._lay(seat, action, self.new_card)
        return "ok"

    def _ask(self, seat: int, action: Action) -> None:
        if not isinstance(action, Ask):
            raise IllegalAction("the seat must ask an opponent for a trait")
        self.require_opponent(seat, action.seat)
        if action.wanted not in TRAITS:
            raise IllegalAction(f"the traits are {', '.join(TRAITS)}")
        self.wanted = action.wanted
        if any(self.wanted in card.traits for card in self.hands[action.seat]):
            self.mover = action.seat
        else:
            self._receive(self.stock.pop(0))

    def _give(self, seat: int, action: Action) -> None:
        rule = f"the seat must give seat {self.asker} a card with the trait {self.wanted}"
        if not isinstance(action, Give) or action.to != self.asker:
            raise IllegalAction(rule)
        self.require_held(seat, action.card)
        if self.wanted not in action.card.traits:
            raise IllegalAction(rule)
        self.hands[seat].remove(action.card)
        self._receive(action.card)

    def _receive(self, new: Card) -> None:
        hand = self.hands[self.asker]
        hand.append(new)
        if any(card.is_tic(new) for card in hand):
            self.new_card = new
            self.mover = self.asker
        else:
            self._finish_ask(again=False)

    def _lay(self, seat: int, action: Action, new: Card) -> None:
        was_wanted = self.wanted in new.traits
        if isinstance(action, Wait) and not was_wanted:
            return self._finish_ask(again=False)
        if not isinstance(action, Play) or action.on != new:
            must = "must" if was_wanted else "may wait, or"
            raise IllegalAction(f"the seat {must} play a Tic on its new card, {new}")
        self.require_held(seat, action.card)
        if not action.card.is_tic(new):
            raise IllegalAction("a pair must be a Tic")
        self.hands[seat].remove(action.card)
        self.hands[seat].remove(new)
        self.pairs[seat] += 1
        return self._finish_ask(again=was_wanted)

    def _finish_ask(self, *, again: bool) -> None:
        if self.options["ending"] == "deck-out":
            for hand in self.hands[self.asker :] + self.hands[: self.asker]:
                if not hand:
                    hand += self.take(HAND_SIZE)
        self.wanted, self.new_card = "", None
        self.mover = self.asker = self.asker if again else (self.asker + 1) % self.players

    def reason(self) -> str | None:
        if self.wanted:
            return None
        if self.options["ending"] == "first-out" and not all(self.hands):
            return "out"
        return None if self.stock else "deck_out"

    def scores(self) -> list[int]:
        return self.pairs.copy()

    def view(self, seat: int) -> View:
        hand = tuple(self.hands[seat])
        return View(hand, (), self.hand_sizes(), len(self.stock), pairs=tuple(self.pairs))

    def shown_to(self, watcher: int, seat: int, action: Action) -> Action | None:
        # A declined pair would betray that the drawn card made a Tic.
        return None if isinstance(action, Wait) else super().shown_to(watcher, seat, action)

    def retrace(self, turn: Turn, history: CardHistory) -> None:
        for seat in range(self.players):
            history.draw(seat, HAND_SIZE)
        asks: list[tuple[int, Ask, list[Action]]] = []
        for step in turn.history:
            if isinstance(step.action, Ask):
                asks.append((step.seat, step.action, []))
            elif step.action:
                asks[-1][2].append(step.action)
        for asker, ask, sequel in asks:
            self.asker = asker
            is_last = sequel is asks[-1][2]
            holds = any(ask.wanted in card.traits for card in turn.view.hand)
            if is_last and ask.seat == turn.start.seat and holds and not sequel:
                self.wanted = ask.wanted
            elif is_last and asker == turn.start.seat and all(type(a) is Give for a in sequel):
                self._retrace_answer(ask, sequel, history)
                self.wanted, self.new_card = ask.wanted, turn.view.hand[-1]
            else:
                self._retrace_answer(ask, sequel, history)
                self._retrace_refills(history)
        self.mover = turn.start.seat
        if not self.wanted:
            self.asker = turn.start.seat

    def _retrace_answer(self, ask: Ask, sequel: list[Action], history: CardHistory) -> None:
        wanted = WITH_TRAIT[ask.wanted]
        pair = next((action for action in sequel if isinstance(action, Play)), None)
        if sequel and isinstance(give := sequel[0], Give):
            source, new = ask.seat, wanted if give.card == HIDDEN else (give.card,)
            self.hands[self.asker].append(self.hands[source].pop())
        else:
            history.lacks(ask.seat, wanted)
            source, new = STOCK, DECK
            self.hands[self.asker] += self.take(1)
        if pair is None:
            history.move(source, self.asker, *new, unpaired=wanted)
            return
        history.move(source, self.asker, pair.on)
        history.move(self.asker, FACE_UP, pair.on)
        history.move(self.asker, FACE_UP, pair.card)
        del self.hands[self.asker][-2:]
        self.pairs[self.asker] += 1

    def _retrace_refills(self, history: CardHistory) -> None:
        asker, sizes = self.asker, self.hand_sizes()
        self._finish_ask(again=False)
        for seat in (*range(asker, self.players), *range(asker)):
            history.draw(seat, len(self.hands[seat]) - sizes[seat])
