"""A record as JSON Lines. docs/replay-format.md describes the format."""

import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from referee.errors import InputError, RefereeError
from referee.games.actions import Action, MalformedAction, Outcome, action_from_json, action_to_json
from referee.games.cards import DECK, Card
from referee.match.record import Entry, Fault, Header, Record, Result, Shuffle, Step
from referee.match.setting import Clock, Setting
from referee.text import printable, read_text

FORMAT = 1
LIMIT_MIB = 32

Line = Header | Entry | Result
Fields = TypeVar("Fields")

_WORDS = ("clock", "outcome", "kind", "reason")  # read in any letter case
_MEND = "Correct the line, or export the match again."


class BadReplay(RefereeError):
    """A replay that is damaged, or that the rules contradict."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}, line {line}: {printable(problem)}")
        self.line = line
        self.problem = problem


class _HeaderLine(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]
    game: str
    bots: tuple[str, ...]
    deck: tuple[int, ...]
    clock: Clock = "race"
    options: dict[str, int | str] = {}
    move_ms: Annotated[int, msgspec.Meta(ge=0)] = 0
    tick_ms: Annotated[int, msgspec.Meta(ge=1)] | None = None
    versions: tuple[int, ...] = ()
    seeds: tuple[int, ...] = ()
    params: tuple[dict[str, str], ...] = ()


class _StepLine(msgspec.Struct):
    tick: int
    seat: int
    outcome: Outcome
    auto: bool | None = None
    think_us: Annotated[int, msgspec.Meta(ge=0)] | None = None


def write_replay(record: Record) -> bytes:
    header, setting = record.header, record.header.setting
    first = _HeaderLine(
        FORMAT,
        setting.game,
        header.bots,
        header.deck,
        setting.clock,
        setting.options,
        setting.move_ms,
        setting.tick_ms,
        header.versions,
        header.seeds,
        header.params,
    )
    lines = [_write_line("header", first)]
    lines += [
        _write_step(entry) if isinstance(entry, Step) else _write_entry(entry)
        for entry in record.entries
    ]
    lines.append(_write_entry(record.result))
    return b"".join(lines)


def compress(record: Record) -> bytes:
    """The replay as the database keeps it."""
    return zlib.compress(write_replay(record))


def decompress(stored: bytes) -> str:
    return zlib.decompress(stored).decode()


def _write_line(kind: str, value: object) -> bytes:
    return msgspec.json.encode({kind: value}, enc_hook=int) + b"\n"


def _write_entry(entry: Shuffle | Fault | Result) -> bytes:
    return _write_line(type(entry).__name__.lower(), entry)


def _write_step(step: Step) -> bytes:
    # By hand, since steps are nearly all of every replay.
    tail = b',"auto":true' if step.auto else b""
    if step.think_us is not None and not step.auto:
        tail = b',"think_us":%d' % step.think_us
    action = _write_action(step.action)
    return b'{"step":{"tick":%d,"seat":%d,"action":%b,"outcome":"%b"%b}}\n' % (
        (step.tick, step.seat, action, step.outcome.encode(), tail)
    )


@lru_cache(maxsize=20_000)
def _write_action(action: Action) -> bytes:
    return msgspec.json.encode(action_to_json(action))


def read_replay_file(path: Path) -> str:
    return read_text(path, LIMIT_MIB)


def read_lines(text: str, source: str) -> Iterator[tuple[int, Line]]:
    """Each line's number and content, one at a time, so that the first problem is met first."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            content = _read_line(_decode(line.strip()))
        except InputError as error:
            raise BadReplay(source, number, str(error)) from None
        except (msgspec.ValidationError, MalformedAction) as error:
            problem = str(error).replace("enum ", "").replace(" - at `$.", " for `")
            raise BadReplay(source, number, f"{problem}. {_MEND}") from None
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"not a whole line of JSON ({error}). Is the file cut short, or no replay?"
            raise BadReplay(source, number, problem) from None
        if content is not None:
            yield number, content


def _number(text: str) -> int | float:
    """Data tools write 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


_decode = msgspec.json.Decoder(float_hook=_number).decode


def _convert(fields: dict[str, Any], kind: type[Fields]) -> Fields:
    for key in _WORDS:
        if isinstance(word := fields.get(key), str):
            fields[key] = word.strip().lower()
    return msgspec.convert(fields, kind)


def _read_line(value: Any) -> Line | None:
    match value:
        case {"step": dict(fields)}:
            step = _convert(fields, _StepLine)
            action = action_from_json(fields.get("action"))
            return Step(step.tick, step.seat, action, step.outcome, step.auto, step.think_us)
        case {"header": dict(fields)}:
            return _read_header(fields)
        case {"shuffle": dict(fields)}:
            return Shuffle(tuple(map(Card, msgspec.convert(fields.get("cards"), list[int]))))
        case {"fault": dict(fields)}:
            return _convert(fields, Fault)
        case {"result": dict(fields)}:
            return _convert(fields, Result)
        case dict() if value and not {"step", "header", "shuffle", "fault", "result"} & set(value):
            return None  # a kind of line that a later writer added
    raise InputError("expected a header, step, shuffle, fault or result object")


def _read_header(fields: dict[str, Any]) -> Header:
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(
            f"the format is {version} and this referee reads {FORMAT}. Upgrade referee."
        )
    line = _convert(fields, _HeaderLine)
    players = len(line.bots)
    setting = Setting.settle(
        line.game, players, line.options, line.clock, line.tick_ms, line.move_ms
    )
    if sorted(line.deck) != list(DECK):
        raise InputError("the deck must hold each of the 125 cards once")
    for name in ("versions", "seeds", "params"):
        if len(getattr(line, name)) not in (0, players):
            raise InputError(f"{name} must have one item for each of the {players} bots")
    deck = tuple(map(Card, line.deck))
    return Header(setting, line.bots, deck, line.versions, line.seeds, line.params)
