from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PlayRequest(_message.Message):
    __slots__ = ("hello", "id", "action")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    hello: Hello
    id: int
    action: Action
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., id: _Optional[int] = ..., action: _Optional[_Union[Action, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("token",)
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    token: str
    def __init__(self, token: _Optional[str] = ...) -> None: ...

class PlayResponse(_message.Message):
    __slots__ = ("start", "turn", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: Start
    turn: Turn
    end: End
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., turn: _Optional[_Union[Turn, _Mapping]] = ..., end: _Optional[_Union[End, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("game", "seat", "players", "seed", "move_ms", "clock", "options", "params", "tick_ms", "bank_ms", "options_json")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GAME_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    MOVE_MS_FIELD_NUMBER: _ClassVar[int]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    TICK_MS_FIELD_NUMBER: _ClassVar[int]
    BANK_MS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    game: str
    seat: int
    players: int
    seed: int
    move_ms: int
    clock: str
    options: Options
    params: _containers.ScalarMap[str, str]
    tick_ms: int
    bank_ms: int
    options_json: str
    def __init__(self, game: _Optional[str] = ..., seat: _Optional[int] = ..., players: _Optional[int] = ..., seed: _Optional[int] = ..., move_ms: _Optional[int] = ..., clock: _Optional[str] = ..., options: _Optional[_Union[Options, _Mapping]] = ..., params: _Optional[_Mapping[str, str]] = ..., tick_ms: _Optional[int] = ..., bank_ms: _Optional[int] = ..., options_json: _Optional[str] = ...) -> None: ...

class Options(_message.Message):
    __slots__ = ("deck_size", "catch", "size", "hand_size", "gift_on", "skip_on", "ending")
    DECK_SIZE_FIELD_NUMBER: _ClassVar[int]
    CATCH_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    HAND_SIZE_FIELD_NUMBER: _ClassVar[int]
    GIFT_ON_FIELD_NUMBER: _ClassVar[int]
    SKIP_ON_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    deck_size: int
    catch: str
    size: int
    hand_size: int
    gift_on: str
    skip_on: str
    ending: str
    def __init__(self, deck_size: _Optional[int] = ..., catch: _Optional[str] = ..., size: _Optional[int] = ..., hand_size: _Optional[int] = ..., gift_on: _Optional[str] = ..., skip_on: _Optional[str] = ..., ending: _Optional[str] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("id", "tick", "view", "events", "legal", "last_think_us", "bank_ms", "state_json", "time_left_ms", "increment_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    LEGAL_FIELD_NUMBER: _ClassVar[int]
    LAST_THINK_US_FIELD_NUMBER: _ClassVar[int]
    BANK_MS_FIELD_NUMBER: _ClassVar[int]
    STATE_JSON_FIELD_NUMBER: _ClassVar[int]
    TIME_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    INCREMENT_MS_FIELD_NUMBER: _ClassVar[int]
    id: int
    tick: int
    view: View
    events: _containers.RepeatedCompositeFieldContainer[Event]
    legal: _containers.RepeatedCompositeFieldContainer[Action]
    last_think_us: int
    bank_ms: int
    state_json: str
    time_left_ms: _containers.RepeatedScalarFieldContainer[int]
    increment_ms: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, id: _Optional[int] = ..., tick: _Optional[int] = ..., view: _Optional[_Union[View, _Mapping]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., legal: _Optional[_Iterable[_Union[Action, _Mapping]]] = ..., last_think_us: _Optional[int] = ..., bank_ms: _Optional[int] = ..., state_json: _Optional[str] = ..., time_left_ms: _Optional[_Iterable[int]] = ..., increment_ms: _Optional[_Iterable[int]] = ...) -> None: ...

class View(_message.Message):
    __slots__ = ("hand", "centre", "hand_sizes", "stock", "frozen", "pairs", "open_hands")
    HAND_FIELD_NUMBER: _ClassVar[int]
    CENTRE_FIELD_NUMBER: _ClassVar[int]
    HAND_SIZES_FIELD_NUMBER: _ClassVar[int]
    STOCK_FIELD_NUMBER: _ClassVar[int]
    FROZEN_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    OPEN_HANDS_FIELD_NUMBER: _ClassVar[int]
    hand: _containers.RepeatedScalarFieldContainer[int]
    centre: _containers.RepeatedScalarFieldContainer[int]
    hand_sizes: _containers.RepeatedScalarFieldContainer[int]
    stock: int
    frozen: _containers.RepeatedScalarFieldContainer[int]
    pairs: _containers.RepeatedScalarFieldContainer[int]
    open_hands: _containers.RepeatedCompositeFieldContainer[Hand]
    def __init__(self, hand: _Optional[_Iterable[int]] = ..., centre: _Optional[_Iterable[int]] = ..., hand_sizes: _Optional[_Iterable[int]] = ..., stock: _Optional[int] = ..., frozen: _Optional[_Iterable[int]] = ..., pairs: _Optional[_Iterable[int]] = ..., open_hands: _Optional[_Iterable[_Union[Hand, _Mapping]]] = ...) -> None: ...

class Hand(_message.Message):
    __slots__ = ("cards",)
    CARDS_FIELD_NUMBER: _ClassVar[int]
    cards: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, cards: _Optional[_Iterable[int]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("tick", "seat", "action", "outcome", "tell_json")
    TICK_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    TELL_JSON_FIELD_NUMBER: _ClassVar[int]
    tick: int
    seat: int
    action: Action
    outcome: str
    tell_json: str
    def __init__(self, tick: _Optional[int] = ..., seat: _Optional[int] = ..., action: _Optional[_Union[Action, _Mapping]] = ..., outcome: _Optional[str] = ..., tell_json: _Optional[str] = ...) -> None: ...

class End(_message.Message):
    __slots__ = ("ranks", "scores", "reason", "events", "real_scores", "state_json")
    RANKS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    REAL_SCORES_FIELD_NUMBER: _ClassVar[int]
    STATE_JSON_FIELD_NUMBER: _ClassVar[int]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    scores: _containers.RepeatedScalarFieldContainer[int]
    reason: str
    events: _containers.RepeatedCompositeFieldContainer[Event]
    real_scores: _containers.RepeatedScalarFieldContainer[float]
    state_json: str
    def __init__(self, ranks: _Optional[_Iterable[int]] = ..., scores: _Optional[_Iterable[int]] = ..., reason: _Optional[str] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., real_scores: _Optional[_Iterable[float]] = ..., state_json: _Optional[str] = ...) -> None: ...

class Action(_message.Message):
    __slots__ = ("play", "challenge", "swap", "call", "draw", "give", "ask", "wait", "move", "resign", "move_json")
    PLAY_FIELD_NUMBER: _ClassVar[int]
    CHALLENGE_FIELD_NUMBER: _ClassVar[int]
    SWAP_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    DRAW_FIELD_NUMBER: _ClassVar[int]
    GIVE_FIELD_NUMBER: _ClassVar[int]
    ASK_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    RESIGN_FIELD_NUMBER: _ClassVar[int]
    MOVE_JSON_FIELD_NUMBER: _ClassVar[int]
    play: Play
    challenge: Challenge
    swap: Swap
    call: Call
    draw: Draw
    give: Give
    ask: Ask
    wait: Wait
    move: str
    resign: Resign
    move_json: str
    def __init__(self, play: _Optional[_Union[Play, _Mapping]] = ..., challenge: _Optional[_Union[Challenge, _Mapping]] = ..., swap: _Optional[_Union[Swap, _Mapping]] = ..., call: _Optional[_Union[Call, _Mapping]] = ..., draw: _Optional[_Union[Draw, _Mapping]] = ..., give: _Optional[_Union[Give, _Mapping]] = ..., ask: _Optional[_Union[Ask, _Mapping]] = ..., wait: _Optional[_Union[Wait, _Mapping]] = ..., move: _Optional[str] = ..., resign: _Optional[_Union[Resign, _Mapping]] = ..., move_json: _Optional[str] = ...) -> None: ...

class Play(_message.Message):
    __slots__ = ("card", "on")
    CARD_FIELD_NUMBER: _ClassVar[int]
    ON_FIELD_NUMBER: _ClassVar[int]
    card: int
    on: int
    def __init__(self, card: _Optional[int] = ..., on: _Optional[int] = ...) -> None: ...

class Challenge(_message.Message):
    __slots__ = ("card",)
    CARD_FIELD_NUMBER: _ClassVar[int]
    card: int
    def __init__(self, card: _Optional[int] = ...) -> None: ...

class Swap(_message.Message):
    __slots__ = ("give", "take")
    GIVE_FIELD_NUMBER: _ClassVar[int]
    TAKE_FIELD_NUMBER: _ClassVar[int]
    give: int
    take: int
    def __init__(self, give: _Optional[int] = ..., take: _Optional[int] = ...) -> None: ...

class Call(_message.Message):
    __slots__ = ("grid",)
    GRID_FIELD_NUMBER: _ClassVar[int]
    grid: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, grid: _Optional[_Iterable[int]] = ...) -> None: ...

class Draw(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Give(_message.Message):
    __slots__ = ("card", "to")
    CARD_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    card: int
    to: int
    def __init__(self, card: _Optional[int] = ..., to: _Optional[int] = ...) -> None: ...

class Ask(_message.Message):
    __slots__ = ("seat", "wanted")
    SEAT_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    seat: int
    wanted: str
    def __init__(self, seat: _Optional[int] = ..., wanted: _Optional[str] = ...) -> None: ...

class Wait(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Resign(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
