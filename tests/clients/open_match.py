"""A scripted match of an open game, and what the echo probes answer in it.

A probe takes each legal action in turn. At the turn after those, its move is all that it has heard,
as JSON. At the next, it resigns.
"""

import json

from referee.text import MIB

GRPC_NAMES = {
    "options_json": "options",
    "state_json": "state",
    "tell_json": "tell",
    "real_scores": "scores",
}

ODD_TEXT = 'é "♞" \\ 😀\n\0\u2028\ufeff</'
LEGAL = [{"move": ODD_TEXT}, {"move": ""}, {"move": "😀" * 1000}, {"wait": {}}]
# Some have the name of a TIC game's option, and another type.
OPTIONS = {"size": "large", "catch": True, "deck_size": 0.1, "big_pot": 2**40, "Ünï": -1}
STATE = {
    "some_keys": [None, False, 1e-7, 0.1 + 0.2, -(2**53) + 1, {}, [], ODD_TEXT],
    "padding": "é" * (MIB // 2 - 4000),
}
EVENTS = [
    {"tick": 1, "seat": 0, "action": LEGAL[0], "outcome": "a hit"},
    *({"tick": 2, "seat": 1, "tell": value} for value in ({"card": 354}, None, 0, "")),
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
TURN = {"tick": 3, "last_think_us": 250, "bank_ms": 4321, "events": EVENTS, "legal": LEGAL} | CLOCKS
END = {
    "ranks": [2, 3, 1],
    "scores": [0.1, -2, 1e300],
    "reason": "Sold Out",
    "events": EVENTS,
    "state": {"Left": 4},
}
MATCH = [
    {"start": START},
    *(
        {"turn": {"id": id, **TURN, "state": state}}
        for id, state in enumerate([None, 0, "", [], STATE, 1], 1)
    ),
    {"end": END},
]


def answers(first_match):
    last_end = None if first_match else [END["scores"], END["state"]]
    news = [ODD_TEXT, *([event["tell"]] for event in EVENTS[1:])]
    heard = [OPTIONS, START["bank_ms"], TURN["bank_ms"], *CLOCKS.values(), STATE, news, last_end]
    return [{"id": id, "action": action} for id, action in enumerate([*LEGAL, heard, RESIGN], 1)]


def readable(answer):
    """With a move that is JSON decoded, since each language spells it in its own way."""
    move = answer["action"].get("move", "")
    return {**answer, "action": json.loads(move)} if move.startswith("[") else answer


def for_grpc(message):
    fields = {key: field for field, key in GRPC_NAMES.items()}
    converted = {}
    for key, value in message.items():
        field = fields.get(key, key)
        if field.endswith("_json"):
            value = json.dumps(value, ensure_ascii=False)
        elif key == "events":
            value = [for_grpc(event) for event in value]
        elif key in ("start", "turn", "end"):
            value = for_grpc(value)
        converted[field] = value
    return converted
