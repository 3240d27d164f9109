"""A scripted match of an open game, and what the echo probes answer in it.

A probe's first move is all that it has heard, as a JSON value. Then it makes the text "3" in a turn
of text, makes an empty list, and resigns. After that it takes each legal action in turn.
"""

import json

from referee.match.actions import Move
from referee.text import MIB

GRPC_NAMES = {
    "options_json": "options",
    "state_json": "state",
    "tell_json": "tell",
    "real_scores": "scores",
    "move_json": "move",
}

ODD_TEXT = 'é "♞" \\ 😀\n\0\u2028\ufeff</'
TEXTS = [ODD_TEXT, "", "😀" * 1000 + "x" * 52_000, "3", "[]", "null", '"a"', "\x1e3", "\x1e"]
ORDERS = [{"ship": ship, "go": "n"} for ship in range(2400)]  # 60 KB with spaces
NESTED = json.loads("[" * 30 + "]" * 30)  # in what a probe has heard, as deep as a move may be
VALUES = [*TEXTS, 3, 0, -0.1, False, True, [], {}, {ODD_TEXT: [None, {"a": None}]}, NESTED, ORDERS]
# JavaScript and Go's `any` round these as they read them, but must return them whole.
LARGE = [2**53 + 1, [2**64 - 1, -(2**63)], 1e20]
WAIT = {"wait": {}}
LEGAL = [*({"move": value} for value in VALUES + LARGE), WAIT]
# Some have the name of a TIC game's option, and another type.
OPTIONS = {"size": "large", "catch": True, "deck_size": 0.1, "big_pot": 2**40, "Ünï": -1}
STATE = {
    "some_keys": [None, False, 1e-7, 0.1 + 0.2, -(2**53) + 1, {}, [], ODD_TEXT],
    "padding": "é" * (MIB // 2 - 140_000),
}
TOLD = [{"card": 354}, None, 0, ""]
EVENTS = [
    *({"tick": 1, "seat": 0, "action": {"move": move}, "outcome": "a hit"} for move in VALUES),
    *({"tick": 2, "seat": 1, "tell": value} for value in TOLD),
]
START = {
    "game": "nim",
    "seat": 1,
    "players": 3,
    "seed": 7,
    "move_ms": 900,
    "bank_ms": 5000,
    "clock": "race",
    "tick_ms": 5,
    "params": {},
    "options": OPTIONS,
}
CLOCKS = {"time_left_ms": [9000, 970, 80], "increment_ms": [100, 0, 20]}
RESIGN = {"resign": {}}
TURN = {"tick": 3, "last_think_us": 250, "bank_ms": 4321, "events": [], "legal": LEGAL} | CLOCKS
TURNS = [
    {"state": STATE, "events": EVENTS, "legal": [*LEGAL[: len(VALUES)], WAIT]},
    {"state": None, "legal": LEGAL[:1]},
    {"state": 0},
    {"state": ""},
    *[{"state": []}] * len(LEGAL),
]
END = {
    "ranks": [2, 3, 1],
    "scores": [0.1, -2, 1e300],
    "reason": "Sold Out",
    "events": EVENTS,
    "state": {"Left": 4},
}
MATCH = [
    {"start": START},
    *({"turn": {"id": id, **TURN, **turn}} for id, turn in enumerate(TURNS, 1)),
    {"end": END},
]


def answers(first_match):
    last_end = None if first_match else [END["scores"], END["state"]]
    news = [*VALUES, *([value] for value in TOLD)]
    times = [START["bank_ms"], TURN["bank_ms"], *CLOCKS.values()]
    heard = [OPTIONS, *times, STATE, news, last_end, ODD_TEXT, [*VALUES, None]]
    actions = [{"move": heard}, {"move": "3"}, {"move": []}, RESIGN, *LEGAL]
    return [readable({"id": id, "action": action}) for id, action in enumerate(actions, 1)]


def readable(answer):
    """With a move as the referee takes it: 3.0 is 3, but 0 is not false."""
    match answer["action"]:
        case {"move": value}:
            return {**answer, "action": Move(value)}
        case {"moveJson": text}:
            return {**answer, "action": Move(json.loads(text))}
    return answer


def for_grpc(message):
    fields = {key: field for field, key in GRPC_NAMES.items()}
    converted = {}
    for key, value in message.items():
        field = key if key == "move" and isinstance(value, str) else fields.get(key, key)
        if field.endswith("_json"):
            value = json.dumps(value, ensure_ascii=False)
        elif key in ("events", "legal"):
            value = [for_grpc(each) for each in value]
        elif key in ("start", "turn", "end", "action"):
            value = for_grpc(value)
        converted[field] = value
    return converted
