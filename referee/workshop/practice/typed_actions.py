"""From what a person types to an action. What is not one raises `MalformedAction`."""

import re
from collections.abc import Sequence

from referee.games.actions import (
    KINDS,
    LONGEST_MOVE,
    Action,
    MalformedAction,
    Move,
    action_from_json,
)
from referee.games.cards import DECK, Card

_CARDS = {spelling: card for card in DECK for spelling in (str(card), str(int(card)))}


def number_mark(legal: Sequence[Action], free_moves: bool) -> str | None:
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


def read_move(typed: str, legal: Sequence[Action], free_moves: bool) -> Action:
    """A move of an open game, as it is listed or by its number."""
    mark = number_mark(legal, free_moves)
    by_spelling = {f"#{number}": action for number, action in enumerate(legal, 1)}
    if mark == "":
        by_spelling |= {str(number): action for number, action in enumerate(legal, 1)}
    by_spelling |= {str(action).strip(): action for action in legal}
    if typed in by_spelling:
        return by_spelling[typed]
    if free_moves and typed:
        if len(typed) > LONGEST_MOVE:
            raise MalformedAction(f"a move has at most {LONGEST_MOVE:,} characters")
        return Move(typed)
    alike = [action for action in legal if str(action).casefold() == typed.casefold()]
    if len(alike) == 1:
        return alike[0]
    numbers = "" if mark is None else f", or a number from {mark}1 to {mark}{len(legal)}"
    raise MalformedAction(f"type one of the moves{numbers}")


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
