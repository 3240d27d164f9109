"""The tables of War, Memory and Old Maid as rows of cards, for the replay players to draw.

The rows come from what seats were shown and told, so they betray nothing that those seats did
not know.
"""

from collections.abc import Callable, Mapping, Sequence
from math import ceil, sqrt
from typing import Any

import msgspec

from referee.games.tic.cards import HIDDEN
from referee.rules.options import OptionValue

StatesBySeat = Mapping[int, Any]  # by seat, for each whose eyes the spectator has
SettledOptions = Mapping[str, OptionValue]


class CardRow(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str
    cards: Sequence[int | None]  # 0 is face down, and None an empty place
    seat: int | None = None  # whose they are; None in the middle of the table
    columns: int = 0  # if above 0, the cards are numbered places in a grid this wide
    stacked: bool = False  # a pile: only its last card and its size matter
    marked: Sequence[int] = ()  # positions in `cards` to highlight


def war(states: StatesBySeat, told: Sequence[Any], options: SettledOptions) -> list[CardRow]:
    state = next(iter(states.values()))
    rows = [
        CardRow("prize", [state["prize"]]),
        CardRow("next prize", [state["next_prize"]]),
        CardRow("pot", state["pot"], stacked=True),
        CardRow("stock", [HIDDEN] * state["stock"], stacked=True),
    ]
    last = state["last_round"]
    rows.append(CardRow("last prize", [last and last["prize"]]))
    for seat in range(len(state["taken"])):
        hand = states[seat]["hand"] if seat in states else [HIDDEN] * len(state["hand"])
        won = [0] if last and last["winner"] == seat else []
        rows.append(CardRow("hand", hand, seat))
        rows.append(CardRow("played", [last and last["cards"][seat]], seat, marked=won))
    return rows


def memory(states: StatesBySeat, told: Sequence[Any], options: SettledOptions) -> list[CardRow]:
    state = next(iter(states.values()))
    count = int(options["cards"])
    cards: list[int | None] = [HIDDEN if n in state["places"] else None for n in range(count)]
    turned = told[-1:] if state["face_up"] else told[-2:]
    for each in turned:
        cards[each["place"]] = each["card"]
    taken = [each["place"] for each in turned if each["place"] not in state["places"]]
    return [CardRow("table", cards, columns=ceil(sqrt(3 * count)), marked=taken)]


def old_maid(states: StatesBySeat, told: Sequence[Any], options: SettledOptions) -> list[CardRow]:
    state = next(iter(states.values()))
    passed = told[-1] if told else None
    rows = []
    for seat, size in enumerate(state["hand_sizes"]):
        hand = states[seat]["hand"] if seat in states else [HIDDEN] * size
        new = [n for n, card in enumerate(hand) if passed and card and card == passed["card"]]
        rows.append(CardRow("hand", hand, seat, marked=new))
        rows.append(CardRow("laid", [card for pair in state["laid"][seat] for card in pair], seat))
    return rows


# By game. `told` is all that one of the seats in `states` has been told so far, in order.
CARD_ROWS: dict[str, Callable[[StatesBySeat, Sequence[Any], SettledOptions], list[CardRow]]] = {
    "war": war,
    "memory": memory,
    "old-maid": old_maid,
}
