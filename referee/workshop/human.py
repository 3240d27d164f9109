"""A seat for a person at the terminal."""

import re
import sys
from collections.abc import Sequence

from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from referee.arena.player import Reply
from referee.errors import RefereeError
from referee.games import GAMES
from referee.games.actions import KINDS, Action, MalformedAction, action_from_json
from referee.games.cards import DECK, Card
from referee.games.game import IllegalAction
from referee.kit.turn import Seat
from referee.match.messages import End, Event, Start, Turn
from referee.viewer.drawing import draw_action, draw_card, draw_view, legend

_CARDS = {spelling: card for card in DECK for spelling in (str(card), str(int(card)))}
_HOW_TO_CALL = "call and the cards of your grid, row by row"
_HOW_TO_BLUFF = "play CARD on CARD (a bluff) or challenge CARD"


class Left(Exception):
    """The person has stopped playing."""


class Human:
    """A `Player` for one match. A mistyped or illegal action is asked for again, never a fault."""

    def __init__(self, console: Console, names: Sequence[str]) -> None:
        self._console, self._names = console, names

    def start(self, start: Start) -> None:
        self._start, self._memory = start, Seat(start)
        self._console.print(
            Text(
                f"You are in seat {start.seat}. A card shows number, shape and colour:\n{legend()}"
            )
        )

    def ask(self, turn: Turn) -> None:
        self._turn = self._memory.take(turn)

    def answer(self) -> Reply:
        self._show_turn()
        while True:
            typed = self._read(f"Your action (1 to {len(self._turn.legal)}, or q to quit): ")
            try:
                return Reply(self._allowed(read_action(typed, self._turn.legal)))
            except (MalformedAction, IllegalAction) as problem:
                self._console.print(Text(f"Try again: {problem}.", "red"))

    def end(self, end: End) -> None:
        self._show_events(end.events)

    def _read(self, prompt: str) -> str:
        self._console.print(Text(prompt, "bold"), end="")
        line = sys.stdin.buffer.readline() if sys.stdin else b""
        if not (line and sys.stdin.isatty()):
            self._console.print()  # no terminal has echoed the newline
        if not line:
            raise RefereeError("standard input ended during the match. Finished ones are stored.")
        typed = line.decode("utf-8-sig", errors="replace").strip().lower()
        if typed in ("q", "quit"):
            raise Left
        return typed

    def _allowed(self, action: Action) -> Action:
        if action not in self._turn.legal:
            # Tried on a match that this seat cannot tell from the real one.
            trial = next(self._turn.samples(1))
            trial.step({self._start.seat: action}, others=lambda turn: turn.legal[-1])
        return action

    def _show_events(self, events: Sequence[Event]) -> None:
        for event in events:
            who = "you" if event.seat == self._start.seat else self._names[event.seat]
            outcome = "" if event.outcome == "ok" else f" ({event.outcome.replace('_', ' ')})"
            self._console.print(Text.assemble(f"  {who}: ", draw_action(event.action), outcome))

    def _show_turn(self) -> None:
        turn, start, console = self._turn, self._start, self._console
        self._show_events(turn.events)
        console.print()
        console.print(draw_view(turn.view, start.seat, self._names, console.width))
        console.print()
        listed = enumerate(turn.legal, 1)
        choices = [Text.assemble(f"{number:>3}) ", draw_action(each)) for number, each in listed]
        console.print(Columns(choices, padding=(0, 2), column_first=True))
        if GAMES[start.game](start.players, start.options, DECK, list).has_unlisted_actions():
            how = _HOW_TO_CALL if turn.view.open_hands else _HOW_TO_BLUFF
            console.print(Text(f"Or type {how}. The cards to type:"))
            cards = (*turn.view.hand, *turn.view.centre)
            console.print(Columns([Text.assemble(draw_card(card), f" {card:d}") for card in cards]))


def read_action(typed: str, legal: Sequence[Action]) -> Action:
    """From its number in the list, or from words such as `play 354 on 3-star-cyan`."""
    if typed in (numbers := [str(number) for number in range(1, len(legal) + 1)]):
        return legal[numbers.index(typed)]
    if spoken := [action for action in legal if str(action) == typed]:
        return spoken[0]
    name, *words = re.split(r"[\s,]+", typed)
    if name not in KINDS:
        raise MalformedAction(f"type a number from 1 to {len(legal)}")
    cards = [_card(word) for word in words if word not in ("on", "for")]
    fields = KINDS[name].__struct_fields__
    if fields == ("grid",):
        return action_from_json({name: {"grid": cards}})
    if len(cards) != len(fields):
        raise MalformedAction(f"type a number from 1 to {len(legal)}, or {name} with its cards")
    return action_from_json({name: dict(zip(fields, cards, strict=True))})


def _card(word: str) -> int:
    if word not in _CARDS:
        raise MalformedAction(f"{word[:20]!r} is not a card, such as 354 or {Card(354)}")
    return int(_CARDS[word])
