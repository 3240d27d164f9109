"""What the four TIC games share: a deck, hands, typed actions and one form of view.

Cards move from place to place, one at a time and some of them face down, and now and then a hand
is shown to lack certain cards. `referee.games.tic.guess` finds deals that fit.
"""

import copy
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import msgspec

from referee.games.tic.actions import Action, Give, Outcome
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.rules import Game, IllegalAction
from referee.rules.options import OptionValue

# The places other than a seat's hand. Every card starts in the stock.
STOCK = -1
FACE_UP = -2

_ANY = frozenset(DECK)


class Transfer(NamedTuple):
    source: int
    target: int
    cards: frozenset[Card]  # it was one of these
    unpaired: Collection[Card]  # if it was one of these, it made no Tic with the hand it came to


class Lack(NamedTuple):
    seat: int
    cards: frozenset[Card]


class CardHistory:
    def __init__(self, seat: int) -> None:
        self.seat = seat
        self.clues: list[Transfer | Lack] = []

    def move(self, source: int, target: int, *cards: Card, unpaired: Collection[Card] = ()) -> None:
        """One of `cards` moved, or with none given, any card."""
        news = () if target == self.seat else unpaired
        self.clues.append(Transfer(source, target, frozenset(cards) or _ANY, news))

    def draw(self, seat: int, count: int) -> None:
        self.clues += [Transfer(STOCK, seat, _ANY, ())] * count

    def lacks(self, seat: int, cards: Collection[Card]) -> None:
        if seat != self.seat:
            self.clues.append(Lack(seat, frozenset(cards)))


Reshuffler = Callable[[list[Card]], list[Card]]


class View(msgspec.Struct, frozen=True):
    """The table as one seat sees it. What a game does not use is empty."""

    hand: tuple[Card, ...]
    centre: tuple[Card, ...]
    hand_sizes: tuple[int, ...]
    stock: int = 0
    frozen: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()
    open_hands: tuple[tuple[Card, ...], ...] = ()


class KnownStep(Protocol):
    @property
    def tick(self) -> int: ...
    @property
    def seat(self) -> int: ...
    @property
    def action(self) -> Action: ...
    @property
    def outcome(self) -> str: ...


class SeatKnowledge(msgspec.Struct, frozen=True):
    """All that a seat knows when it must act."""

    seat: int
    view: View
    steps: Sequence[KnownStep]
    lockstep: bool


class TicGame(Game):
    """Its chance is a deck and its reshuffles, which a replay can hold card by card."""

    seats: ClassVar[range]
    step_limit = 1000
    lower_wins = True
    score_name = "cards left"

    def __init__(
        self,
        players: int,
        options: Mapping[str, OptionValue],
        deck: Sequence[Card],
        shuffle: Reshuffler,
    ) -> None:
        self.shuffle = shuffle
        self.hands: list[list[Card]] = []
        self.stock = list(deck[: int(options.get("deck_size", len(deck)))])
        self.mover = 0  # in a game of turns, the seat that must act
        super().__init__(players, options)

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
    def retrace(self, seen: SeatKnowledge, history: CardHistory) -> None:
        """Bring a game that was dealt face down to where `seen` stands, for a bot's search.

        Tell `history` of every card that moved. Hands that hold a hidden card, and the stock, are
        filled in from it afterwards.
        """

    def has_unlisted_actions(self) -> bool:
        """Whether a bluff, a challenge or a call is open beside what `legal` lists."""
        return False

    def scores(self) -> list[int]:
        return [len(hand) for hand in self.hands]

    def view(self, seat: int) -> View:
        return View(tuple(self.hands[seat]), self.centre(), self.hand_sizes(), len(self.stock))

    def shown_to(self, watcher: int, seat: int, action: Action) -> Action | None:
        """What `watcher` learns of another seat's action; None if not even that it happened."""
        if isinstance(action, Give) and action.to != watcher:
            return Give(HIDDEN, action.to)
        return action

    def par(self) -> tuple[int, bool] | None:
        """Of a fresh solo deal: the best score there is, and whether exact or a lower bound."""
        return None

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.hands = [hand.copy() for hand in self.hands]
        twin.stock = self.stock.copy()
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
