"""A record as JSON Lines. docs/reference.md describes the format."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from referee.errors import InputError, RefereeError
from referee.match.actions import (
    SHORT_MOVE,
    MalformedAction,
    Move,
    Resign,
    action_from_json,
    encode_action,
    plain_number,
)
from referee.match.adjudication import Evaluation
from referee.match.conditions import Clock, GameRegistry, Opening
from referee.match.record import (
    KEPT_LIMIT,
    REPLAY_LIMIT,
    Entry,
    Fault,
    Header,
    Record,
    Result,
    Shuffle,
    Step,
)
from referee.match.tick_update import TickUpdate, check_value_count
from referee.match.time_control import TimeControl
from referee.rules import spec
from referee.text import MIB, printable, read_text

LATEST_FORMAT = 5

ReplayLine = Header | Entry | Result
T = TypeVar("T")

LINE_KEYS = {kind: kind.__name__.lower() for kind in get_args(ReplayLine)} | {
    TickUpdate: "position"
}
_STORED_LIMIT = 2 * REPLAY_LIMIT  # the moves alone can pass the limit of a file
_FILLED_LINE = re.compile(r"\S[^\n]*")
_MEND = "Correct the line, or export the match again."
_NonNegative = Annotated[int, msgspec.Meta(ge=0)]


class BadReplay(RefereeError):
    """A replay that is damaged, or that the rules contradict."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}, line {line}: {printable(problem[:2000])}")
        self.line = line
        self.problem = problem


class _HeaderLine(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]
    game: str
    bots: tuple[str, ...]
    deck: tuple[int, ...] | UnsetType = UNSET
    clock: Clock = "race"
    options: Annotated[dict[str, spec.OptionValue], msgspec.Meta(max_length=spec.MOST_OPTIONS)] = {}
    move_ms: _NonNegative = 0
    tick_ms: Annotated[int, msgspec.Meta(ge=1)] | None = None
    versions: tuple[int, ...] = ()
    seeds: tuple[int, ...] = ()
    params: tuple[dict[str, str], ...] = ()
    bank_ms: _NonNegative | UnsetType = UNSET
    game_seed: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\Z")] | UnsetType = UNSET
    moves_only: bool | UnsetType = UNSET
    declaration: Any = UNSET
    scoring: spec.Scoring | UnsetType = UNSET
    score_range: spec.ScoreRange | UnsetType = UNSET
    opening_moves: spec.OpeningMoves | UnsetType = UNSET
    openings: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{12}\Z")] | UnsetType = UNSET
    opening: Opening | UnsetType = UNSET
    tc: str | UnsetType = UNSET
    time_controls: tuple[str | None, ...] | UnsetType = UNSET
    resign_at: str | UnsetType = UNSET
    draw_at: str | UnsetType = UNSET


class _StepLine(msgspec.Struct, omit_defaults=True):
    tick: int
    seat: int
    action: Any
    outcome: str
    auto: bool | None = None
    think_us: _NonNegative | None = None
    evaluation: Evaluation | None = None


def write_replay(record: Record) -> bytes:
    lines = list(map(_write_line, (*record.entries, record.result)))
    if sum(map(len, lines)) > REPLAY_LIMIT and record.header.keeps_positions:
        return write_replay(_moves_alone(record))
    header = _header_line(record.header)
    header.format = max(header.format, *map(_first_format, record.entries), 1)
    return b"".join([_encode({"header": header}), b"\n", *lines])


def compress(record: Record) -> bytes:
    """The replay as the database keeps it."""
    kept = zlib.compress(write_replay(record))
    if len(kept) > KEPT_LIMIT and record.header.keeps_positions:
        return compress(_moves_alone(record))
    return kept


def _moves_alone(record: Record) -> Record:
    moves = [entry for entry in record.entries if not isinstance(entry, TickUpdate)]
    return Record(replace(record.header, moves_only=True), [*moves], record.result)


def _first_format(entry: Entry) -> int:
    """The earliest that can hold it, so that a replay opens wherever it can."""
    moves: list[object] = []
    if isinstance(entry, TickUpdate):
        if entry.pictures or entry.captions:
            return 5
        moves = [move for turn in entry.turns for move in turn.legal]
        moves += [shown.move for shown in entry.shown if shown.move is not None]
    elif isinstance(entry, Step):
        if isinstance(entry.action, Resign):
            return 4
        moves = [entry.action.value] if isinstance(entry.action, Move) else []
    return 5 if any(type(move) is not str or len(move) > SHORT_MOVE for move in moves) else 1


def decompress(stored: bytes) -> str:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(stored, _STORED_LIMIT)
        if inflater.eof:
            return data.decode()
    except (zlib.error, UnicodeError):
        pass
    raise RefereeError(
        f"a stored replay is damaged, or is over {_STORED_LIMIT // MIB} MiB. "
        "Restore the database from a backup."
    )


_encode = msgspec.json.Encoder(enc_hook=int).encode  # the hook is for cards


def _write_line(line: Entry | Result) -> bytes:
    value: object = line
    if isinstance(line, Step):
        thought = None if line.auto else line.think_us, line.evaluation
        action = encode_action(line.action)
        value = _StepLine(line.tick, line.seat, action, line.outcome, line.auto or None, *thought)
    return _encode({LINE_KEYS[type(line)]: value}) + b"\n"


def _header_line(header: Header) -> _HeaderLine:
    setting = header.setting
    line = _HeaderLine(
        format=1 if header.deck and not setting.bank_ms else 2,
        game=setting.game,
        bots=header.bots,
        clock=setting.clock,
        options=setting.options,
        move_ms=setting.move_ms,
        tick_ms=setting.tick_ms,
        versions=header.versions,
        seeds=header.seeds,
        params=header.params,
        bank_ms=setting.bank_ms or UNSET,
        moves_only=header.moves_only or UNSET,
    )
    if setting.by_payoff:
        score_range = setting.score_range or UNSET
        line = replace(line, format=3, scoring="payoff", score_range=score_range)
    if setting.book:
        line = replace(line, format=3, openings=setting.book[:12], opening=setting.opening)
    elif setting.opening_moves:
        line = replace(line, format=3, opening_moves=setting.opening_moves, opening=setting.opening)
    if header.time_controls:
        by_seat = tuple(str(tc) if tc else None for tc in header.time_controls)
        line = replace(line, format=4, tc=setting.tc or UNSET, time_controls=by_seat)
    if setting.resign_at or setting.draw_at:
        line = replace(line, format=4, resign_at=setting.resign_at, draw_at=setting.draw_at)
    if header.deck:
        return replace(line, deck=header.deck)
    # The house bots of a built-in game are the referee's, and no part of its rules.
    declaration = setting.declaration or replace(setting.rules, bots=())
    return replace(line, game_seed=header.game_seed, declaration=declaration)


def read_replay_file(path: Path) -> str:
    return read_text(path, REPLAY_LIMIT // MIB)


def read_lines(text: str, source: str, games: GameRegistry) -> Iterator[tuple[int, ReplayLine]]:
    """Each line's number and content, one at a time, so that the first problem is met first."""
    number, counted_to, header = 1, 0, None
    for found in _FILLED_LINE.finditer(text):
        number += text.count("\n", counted_to, found.start())
        counted_to = found.end()
        try:
            content = _read_line(found[0].strip().encode(errors="replace"), header, games)
        except (msgspec.ValidationError, MalformedAction) as error:
            problem = str(error).replace("enum ", "").replace(" - at `$.", " for `")
            raise BadReplay(source, number, f"{problem}. {_MEND}") from None
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"not a whole line of JSON ({error}). Is the file cut short, or no replay?"
            raise BadReplay(source, number, problem) from None
        except (InputError, ValueError) as error:
            raise BadReplay(source, number, str(error)) from None
        if isinstance(content, Header):
            header = content
        if content is not None:
            yield number, content


def read_record(text: str, source: str, games: GameRegistry) -> Record:
    """Of a replay that the referee wrote itself, and so need not check. Its positions are plain."""
    header, *entries, result = (line for _, line in read_lines(text, source, games))
    assert isinstance(header, Header) and isinstance(result, Result)
    return Record(header, [one for one in entries if isinstance(one, Entry)], result)


_decode = msgspec.json.Decoder(float_hook=plain_number).decode


def _convert(fields: dict[str, Any], kind: type[T], word: str | None) -> T:
    """`word` names a field that is read in any letter case."""
    if word and isinstance(fields.get(word), str):
        fields[word] = fields[word].strip().lower()
    return msgspec.convert(fields, kind)


def _read_line(line: bytes, header: Header | None, games: GameRegistry) -> ReplayLine | None:
    """A game's own values are decoded afresh, since to a game 3.0 need not be 3."""
    check_value_count(line)
    typed = header and header.setting.hooks.typed_messages
    match _decode(line):
        case {"step": dict(fields)}:
            step = _convert(fields, _StepLine, "outcome" if typed else None)
            if typed and step.outcome not in typed.outcomes:
                raise ValueError(f"Invalid value {step.outcome!r} for `outcome`. {_MEND}")
            action = action_from_json(step.action, games.typed_messages.actions)
            thought = step.think_us, step.evaluation
            return Step(step.tick, step.seat, action, step.outcome, step.auto, *thought)
        case {"header": dict(fields)}:
            if "declaration" in fields:
                fields["declaration"] = msgspec.json.decode(line)["header"]["declaration"]
            return _read_header(fields, games)
        case {"position": dict()} if header and not header.deck:
            return msgspec.convert(msgspec.json.decode(line)["position"], TickUpdate, strict=False)
        case {"shuffle": dict(fields)}:
            numbers = msgspec.convert(fields.get("cards"), list[int])
            return Shuffle(_cards(numbers, header.deck if header else ()))
        case {"fault": dict(fields)}:
            return _convert(fields, Fault, "kind")
        case {"result": dict(fields)}:
            return _convert(fields, Result, "reason" if typed else None)
        case dict(other) if other and not ({*LINE_KEYS.values()} - {"position"}) & other.keys():
            return None  # a kind of line that a later writer added
    raise InputError("expected a header, step, shuffle, fault or result object")


def _cards(numbers: Sequence[int], deck: Sequence[int]) -> tuple[int, ...]:
    """As the game's own kind of card."""
    cards = {card: card for card in deck}
    return tuple(cards.get(number, number) for number in numbers)


def _read_header(fields: dict[str, Any], games: GameRegistry) -> Header:
    if isinstance(version := fields.get("format"), int) and version > LATEST_FORMAT:
        raise InputError(
            f"the format is {version} and this referee reads up to {LATEST_FORMAT}. "
            "Upgrade referee."
        )
    line = _convert(fields, _HeaderLine, "clock")
    players = len(line.bots)
    is_declared = line.format > 1 and line.declaration
    game = _read_declaration(line, games) if is_declared else line.game[:200]
    bank_ms = line.bank_ms or 0 if line.format > 1 else 0
    spec.check_score_range(score_range := line.score_range or None)
    times = line.clock, line.tick_ms, line.move_ms, bank_ms
    setting = games.conditions(
        game, players, line.options, *times, line.scoring or "places", score_range
    ).with_openings(line.opening_moves or 0, line.openings or None, 0, line.opening or ())
    setting = setting.with_time_control(line.tc or None)
    setting = setting.with_adjudication(line.resign_at or None, line.draw_at or None)
    if not (line.tick_ms or setting.rules.tick_ms):
        setting = replace(setting, tick_ms=1)  # the format's default, and not that of new races
    if setting.opening and bool(setting.opening_moves) == bool(setting.book):
        raise InputError("a header with an opening must have either opening_moves or openings")
    for name in ("versions", "seeds", "params", "time_controls"):
        if len(getattr(line, name) or ()) not in (0, players):
            raise InputError(f"{name} must have one item for each of the {players} bots")
    by_seat = line.time_controls or ([setting.tc] * players if setting.tc else ())
    clocks = tuple(TimeControl.parse(tc) if tc else None for tc in by_seat)
    header = Header(
        setting, line.bots, (), line.versions, line.seeds, line.params, time_controls=clocks
    )
    if not (deck := setting.hooks.recorded_deck):
        if not line.game_seed:
            raise InputError(f"the header of a match of {setting.game} must have a game_seed")
        return replace(header, game_seed=line.game_seed, moves_only=bool(line.moves_only))
    if sorted(line.deck or ()) != sorted(deck):
        raise InputError(f"the deck must hold each of the {len(deck)} cards once")
    return replace(header, deck=_cards(line.deck or (), deck))


def _read_declaration(line: _HeaderLine, games: GameRegistry) -> spec.GameSpec:
    declared = msgspec.convert(line.declaration, spec.GameSpec, strict=False)
    if declared.name != line.game:
        raise InputError(f"the declaration is that of {declared.name}, not of the header's game")
    if declared.source is None and declared.name in games:
        return games[declared.name].declaration()  # whose wording may have changed since
    return declared
