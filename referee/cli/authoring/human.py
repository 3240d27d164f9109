"""A seat for a person at the terminal."""

import re
import sys
from collections.abc import Sequence

import msgspec
from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from referee.arena.session import TimedAction
from referee.errors import RefereeError
from referee.games.drawing import scene_class
from referee.games.tic.actions import read_action
from referee.games.tic.drawing import draw_card
from referee.kit.seat import SeatMemory
from referee.kit.simulation import samples
from referee.match.actions import LONGEST_MOVE, RESIGN, Action, MalformedAction, move_from_text
from referee.match.conditions import MatchConditions
from referee.match.messages import End, Event, Start, TurnMessage
from referee.results.viewer.words import LONGEST_NAME, paragraphs_of
from referee.rules import IllegalAction
from referee.text import one_line, printable

_HOW_TO_CALL = "call and the cards of your grid, row by row"
_HOW_TO_BLUFF = "play CARD on CARD (a bluff) or challenge CARD"
_HOW_TO_PLAY = "Type a move's number in the list, or the move in words, such as play 354 on 352."
_HOW_TO_MOVE = "Type a move as it is listed, or its place in the list, such as #1."
_FREE_MOVES = "The list has only examples. Type any move, but one that the game refuses is a fault."
_COMMANDS = "help shows this, show draws the table again, resign gives up the match, and q quits."
_MOST_LISTED = 300


class Quit(Exception):
    """The person has stopped playing."""


class Human:
    """A `Player` for one match. A mistyped or illegal action is asked for again.

    Only the game can judge a free move, so one that it refuses is a fault, as it is for a bot.
    """

    def __init__(self, console: Console, names: Sequence[str], setting: MatchConditions) -> None:
        self._console, self._setting = console, setting
        self._is_typed = bool(setting.hooks.typed_messages)
        self._names = [one_line(name, LONGEST_NAME) for name in names]
        self._scene = scene_class(setting)
        self._told: list[msgspec.Raw] = []

    def start(self, start: Start) -> None:
        self._start, self._memory = start, SeatMemory(start, samples)
        self._say(f"You are in seat {start.seat}. Type help for the rules.")
        if self._setting.opening_moves or self._setting.book:
            self._say("The referee plays the opening, for your seat too.")
        self._show_legend()

    def ask(self, turn: TurnMessage) -> None:
        self._turn, self._state = self._memory.take(turn), turn.state_json

    def answer(self) -> TimedAction:
        self._show_events(self._turn.events)
        self._show_turn()
        while True:
            typed = self._read()
            is_move = any(typed == str(action) for action in self._turn.legal)
            match "" if is_move else typed.lower():
                case "q" | "quit":
                    raise Quit
                case "resign":
                    return TimedAction(RESIGN)
                case "help" | "?":
                    self._show_help()
                case "show":
                    self._show_turn()
                case _:
                    try:
                        return TimedAction(self._understand(typed))
                    except (MalformedAction, IllegalAction) as problem:
                        self._say(f"Try again: {problem}.", "red")

    def end(self, end: End) -> None:
        self._show_events(end.events)
        if end.state_json is not None:
            self._show_state(end.state_json)

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def _read(self) -> str:
        what = f"action (1 to {len(self._turn.legal)}, " if self._is_typed else "move ("
        self._console.print(Text(f"Your {what}help, or q to quit): ", "bold"), end="")
        line = sys.stdin.buffer.readline() if sys.stdin else b""
        if not (line and sys.stdin.isatty()):
            self._console.print()  # no terminal has echoed the newline
        if not line:
            raise RefereeError("standard input ended during the match. Finished ones are stored.")
        return line.decode("utf-8-sig", errors="replace").strip()

    def _understand(self, typed: str) -> Action:
        legal: Sequence[Action] = self._turn.legal
        written = {self._shown.notation(one).rstrip("+#"): one for one in legal}
        if (bare := typed.rstrip("+#")) and bare in written:
            return written[bare]
        if not self._is_typed:
            return read_move(typed, self._turn.legal, self._setting.rules.free_moves)
        action = read_action(typed.lower(), self._turn.legal)
        if action not in self._turn.legal:
            # Tried on a match that this seat cannot tell from the real one.
            trial = next(self._turn.samples(1))
            trial.step({self._start.seat: action}, others=lambda turn: turn.legal[-1])
        return action

    def _show_legend(self) -> None:
        if self._scene.legend:
            self._say(f"A card shows number, shape and colour:\n{self._scene.legend}")

    def _show_help(self) -> None:
        rules = self._setting.rules
        self._say(f"\n{rules.title}", "bold")
        for paragraph in paragraphs_of(rules.rules_text or rules.summary):
            self._say(f"{paragraph}\n")
        self._show_legend()
        self._say(_HOW_TO_PLAY if self._is_typed else _HOW_TO_MOVE)
        self._say(f"{_COMMANDS}\n")

    def _show_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.action is None:
                assert event.tell_json is not None
                self._told.append(event.tell_json)
                self._say(f"  You are told: {self._scene.tell_words(event.tell)}")
                continue
            who = "you" if event.seat == self._start.seat else self._names[event.seat]
            outcome = one_line(event.outcome.replace("_", " "), 200)
            action = self._scene.draw_action(event.action)
            self._console.print(
                Text.assemble(f"  {who}: ", action, "" if outcome == "ok" else f" ({outcome})")
            )

    def _show_state(self, state: object) -> None:
        seat = self._start.seat
        self._shown = scene = self._scene(self._setting, {seat: state}, self._told)
        self._console.print()
        for line in scene.draw(self._names, self._console.width, seat):
            self._console.print(line, soft_wrap=True)

    def _show_turn(self) -> None:
        turn, start, console = self._turn, self._start, self._console
        if self._state is not None:
            self._show_state(self._state)
            self._show_choices(_number_mark(turn.legal, self._setting.rules.free_moves))
            if self._setting.rules.free_moves:
                self._say(_FREE_MOVES)
            return
        self._show_state(turn.view)
        self._show_choices("")
        if not self._setting.hooks.skips_forced_turns(start.options):
            how = _HOW_TO_CALL if turn.view.open_hands else _HOW_TO_BLUFF
            self._say(f"Or type {how}. The cards to type:")
            cards = (*turn.view.hand, *turn.view.centre)
            console.print(Columns([Text.assemble(draw_card(card), f" {card:d}") for card in cards]))

    def _show_choices(self, mark: str | None) -> None:
        legal = self._turn.legal
        most = len(legal) if self._is_typed else _MOST_LISTED
        choices = [
            Text(self._shown.notation(action)) or self._scene.draw_action(action)
            for action in legal[:most]
        ]
        self._console.print()
        if mark is None:
            self._console.print(Text.assemble("Moves: ", Text("  ").join(choices)))
        else:
            numbered = [
                Text.assemble(f"{mark}{number}) ".rjust(5), choice)
                for number, choice in enumerate(choices, 1)
            ]
            self._console.print(Columns(numbered, padding=(0, 2), column_first=True))
        if len(legal) > most:
            self._say(f"… and {len(legal) - most:,} more.")


def read_move(typed: str, legal: Sequence[Action], free_moves: bool) -> Action:
    """A move of an open game, as it is listed or by its number."""
    mark = _number_mark(legal, free_moves)
    by_spelling = {f"#{number}": action for number, action in enumerate(legal, 1)}
    if mark == "":
        by_spelling |= {str(number): action for number, action in enumerate(legal, 1)}
    by_spelling |= {str(action).strip(): action for action in legal}
    if typed in by_spelling:
        return by_spelling[typed]
    move = move_from_text(typed, legal)
    if move in legal or (free_moves and typed):
        if len(typed) > LONGEST_MOVE:
            raise MalformedAction(f"a move has at most {LONGEST_MOVE:,} characters")
        return move
    alike = [action for action in legal if str(action).casefold() == typed.casefold()]
    if len(alike) == 1:
        return alike[0]
    numbers = "" if mark is None else f", or a number from {mark}1 to {mark}{len(legal)}"
    raise MalformedAction(f"type one of the moves{numbers}")


def _number_mark(legal: Sequence[Action], free_moves: bool) -> str | None:
    """What goes before a move's number in the list, so that it cannot be taken for a move.

    None if the moves are small numbers themselves, which a second number would only confuse.
    """
    if free_moves:
        return "#"
    small = [bool(re.fullmatch(r"\d\d?", str(action))) for action in legal]
    if any(small):
        return None if all(str(action).isdigit() for action in legal) else "#"
    numbers = {str(number) for number in range(1, len(legal) + 1)}
    return "#" if any(str(action) in numbers for action in legal) else ""
