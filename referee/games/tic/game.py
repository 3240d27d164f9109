"""What the four TIC games share: a deck, hands, typed actions and one form of view."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

from msgspec.structs import replace

from referee.games.tic.actions import TIC_MESSAGES, Give, Outcome, View
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.games.tic.guess import FACE_UP, STOCK, CardHistory, Guess, first_guess
from referee.match.actions import Action, Wait
from referee.match.messages import Event, Turn
from referee.rules.game import Game, IllegalAction, Sample, Shuffler, Strategy


class TicGame(Game):
    seats: ClassVar[range]
    step_limit = 1000
    lower_wins = True
    score_name = "cards left"
    typed_messages = TIC_MESSAGES
    applies_on_landing = True
    recorded_deck = DECK

    def setup(self) -> None:
        self.stock = self.random.sample(DECK, self.options.get("deck_size", len(DECK)))
        self.hands: list[list[Card]] = []
        self.mover = 0  # in a game of turns, the seat that must act

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any]) -> None:
        least = cls.smallest_deck(players)
        if options.get("deck_size", least) < least:
            raise ValueError(f"option deck_size must be at least {least} for {players} players.")

    @classmethod
    def smallest_deck(cls, players: int) -> int:
        return 0

    def movers(self) -> Sequence[int]:
        if self.reason():
            return ()
        return range(self.players) if self.race else (self.mover,)

    @abstractmethod
    def centre(self) -> tuple[Card, ...]: ...

    @abstractmethod
    def legal(self, seat: int) -> list[Action]:
        """The actions to list for a seat that must act, in a fixed order, `wait` last."""

    @abstractmethod
    def apply(self, seat: int, action: Action) -> Outcome:
        """Carry out the action, or raise `IllegalAction` and change nothing."""

    @abstractmethod
    def reason(self) -> str | None:
        """Why the match is over, if it is."""

    @abstractmethod
    def retrace(self, turn: Turn, history: CardHistory) -> None:
        """Bring a game that was dealt face down to where `turn` stands, for a bot's search.

        Tell `history` of every card that moved. Hands that hold a hidden card, and the stock, are
        filled in from it afterwards.
        """

    @classmethod
    def skips_forced_turns(cls, options: Mapping[str, Any]) -> bool:
        """Not where a bluff, a challenge or a call is open beside what `legal` lists."""
        return True

    def scores(self) -> list[int]:
        return list(map(len, self.hands))

    def view(self, seat: int) -> View:
        return View(tuple(self.hands[seat]), self.centre(), self.hand_sizes(), len(self.stock))

    def shown_to(self, watcher: int, seat: int, action: Action) -> Action | None:
        """What `watcher` learns of another seat's action; None if not even that it happened."""
        if isinstance(action, Give) and action.to != watcher:
            return Give(HIDDEN, action.to)
        return action

    def copy(self) -> Self:
        """A game's state is flat lists and sets, but for `hands`."""
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, (list, set)):
                setattr(twin, name, value.copy())
        twin.hands = [hand.copy() for hand in self.hands]
        return twin

    def hand_sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.hands))

    def take(self, count: int) -> list[Card]:
        cards = self.stock[:count]
        del self.stock[:count]
        return cards

    def require_held(self, seat: int, card: Card) -> None:
        if card not in self.hands[seat]:
            raise IllegalAction(f"{card} is not in the seat's hand")

    def require_opponent(self, seat: int, other: int) -> None:
        if other == seat or not 0 <= other < self.players:
            raise IllegalAction(f"seat {other} is not an opponent")

    @classmethod
    def samples_at(cls, turn: Turn) -> Iterator[Sample]:
        outline, history = cls.outline_at(turn)
        guess, asleep = first_guess(history, turn.random), _asleep(turn) if cls.race else []
        while True:
            guess.vary(turn.random)
            yield Sample(outline._filled_in(guess, turn), _all_steps(turn, guess), asleep)

    @classmethod
    def outline_at(cls, turn: Turn) -> tuple[Self, CardHistory]:
        """The game as it stands, with face-down cards for those unseen, and how the cards moved."""
        start = turn.start
        outline = cls(start.players, start.options, Shuffler(lambda cards: [HIDDEN] * len(cards)))
        history = CardHistory(start.seat)
        outline.retrace(turn, history)
        for card in turn.view.hand:
            history.move(start.seat, FACE_UP, card)
        return outline, history

    def _filled_in(self, guess: Guess, turn: Turn) -> Self:
        game = self.copy()
        game.hands[turn.start.seat] = list(turn.view.hand)
        for seat, hand in enumerate(game.hands):
            if HIDDEN in hand:
                hand[:] = guess.cards_in(seat)
        game.stock = turn.random.sample(guess.cards_in(STOCK), len(game.stock))
        return game


def house_strategies(function: str) -> dict[str, Strategy]:
    """For a game's `bots`: the function of this name in greedy.py and in expert.py."""
    return {bot: Strategy(f"referee.games.tic.{bot}", function) for bot in ("greedy", "expert")}


def _all_steps(turn: Turn, guess: Guess) -> list[Event]:
    passed = iter(guess.passed())
    return [
        replace(step, action=Give(next(passed), step.action.to))
        if isinstance(step.action, Give)
        else step
        for step in turn.history
    ]


def _asleep(turn: Turn) -> list[int]:
    """The other seats that have waited since the table last changed."""
    changed, waited = -1, {}
    for step in turn.history:
        if isinstance(step.action, Wait):
            waited[step.seat] = step.tick
        elif step.outcome in ("ok", "caught"):
            changed = step.tick
    return [seat for seat, tick in waited.items() if tick > changed and seat != turn.start.seat]
