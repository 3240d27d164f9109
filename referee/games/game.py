"""The interface of a game. The class is its declaration; an instance is one match's cards."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Protocol, Self

import msgspec

from referee.errors import InputError, suggest
from referee.games.actions import Action, Give, Outcome
from referee.games.cards import HIDDEN, Card
from referee.games.trail import Trail
from referee.text import fold_key

Options = dict[str, int | str]
Shuffle = Callable[[list[Card]], list[Card]]


class IllegalAction(Exception):
    """The rules neither allow the action nor give it an outcome. The message is the rule."""


class View(msgspec.Struct, frozen=True):
    """The table as one seat sees it. What a game does not use is empty."""

    hand: tuple[Card, ...]
    centre: tuple[Card, ...]
    hand_sizes: tuple[int, ...]
    stock: int = 0
    frozen: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()
    open_hands: tuple[tuple[Card, ...], ...] = ()


class SeenStep(Protocol):
    @property
    def tick(self) -> int: ...
    @property
    def seat(self) -> int: ...
    @property
    def action(self) -> Action: ...
    @property
    def outcome(self) -> Outcome: ...


class Seen(msgspec.Struct, frozen=True):
    """All that a seat knows when it must act."""

    seat: int
    view: View
    steps: Sequence[SeenStep]
    lockstep: bool


class Option(msgspec.Struct, frozen=True):
    name: str
    default: int | str
    choices: range | tuple[str, ...]
    meaning: str

    @property
    def allowed(self) -> str:
        if isinstance(self.choices, range):
            return f"{self.choices[0]} to {self.choices[-1]}"
        return ", ".join(choice or '""' for choice in self.choices)

    def read(self, value: object) -> int | str:
        """The choice that `value` spells, whether it was typed as text or as a number."""
        spelled = fold_key(str(value))
        for choice in self.choices:
            if fold_key(str(choice)) == spelled:
                return choice
        hint = suggest(spelled, self.choices) if isinstance(self.choices, tuple) else ""
        if not hint.startswith("Did"):
            hint = f"It takes {self.allowed}."
        raise InputError(f"option {self.name} cannot be {value!r}. {hint}")


class Game(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    seats: ClassVar[range]
    declared_options: ClassVar[tuple[Option, ...]]
    simultaneous: ClassVar[bool]
    tick_ms: ClassVar[int] = 1
    draw_probability: ClassVar[float]  # of two seats sharing a place, for the ratings

    def __init__(
        self, players: int, options: Options, deck: Sequence[Card], shuffle: Shuffle
    ) -> None:
        self.players = players
        self.options = options
        self.shuffle = shuffle
        self.hands: list[list[Card]] = []
        self.stock = list(deck[: int(options.get("deck_size", len(deck)))])
        self.mover = 0  # in a game of turns, the seat that must act
        self.deal()

    @classmethod
    def settle_options(cls, players: int, given: Mapping[str, object]) -> Options:
        """Every option of this game, checked, with defaults for those not given."""
        if players not in cls.seats:
            raise InputError(
                f"{cls.name} seats {cls.seats[0]} to {cls.seats[-1]} players, not {players}."
            )
        declared = {option.name: option for option in cls.declared_options}
        options = {name: option.default for name, option in declared.items()}
        for key, value in given.items():
            if (option := declared.get(fold_key(key))) is None:
                raise InputError(f"{cls.name} has no option {key!r}. {suggest(key, declared)}")
            options[option.name] = option.read(value)
        least = cls.smallest_deck(players)
        if int(options.get("deck_size", least)) < least:
            raise InputError(f"option deck_size must be at least {least} for {players} players.")
        return options

    @classmethod
    def smallest_deck(cls, players: int) -> int:
        return 0

    @classmethod
    def score_name(cls, players: int) -> str:
        return "cards left"

    @abstractmethod
    def deal(self) -> None:
        """Take the hands and the centre from the stock."""

    @abstractmethod
    def centre(self) -> tuple[Card, ...]: ...

    @abstractmethod
    def legal(self, seat: int) -> list[Action]:
        """The actions to list for a seat that must act, in a fixed order, `wait` last."""

    @abstractmethod
    def apply(self, seat: int, action: Action) -> Outcome:
        """Carry out the action, or raise `IllegalAction` and change nothing."""

    @abstractmethod
    def ending(self) -> str | None:
        """Why the match is over, if it is."""

    @abstractmethod
    def retrace(self, seen: Seen, trail: Trail) -> None:
        """Bring a game that was dealt face down to where `seen` stands, for a bot's search.

        Tell `trail` of every card that moved. Hands that hold a hidden card, and the stock, are
        filled in from it afterwards.
        """

    def has_unlisted_actions(self) -> bool:
        """Whether a bluff, a challenge or a call is open beside what `legal` lists."""
        return False

    def scores(self) -> list[int]:
        return [len(hand) for hand in self.hands]

    def place_keys(self) -> list[int]:
        """By seat, lower being better."""
        return self.scores()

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
