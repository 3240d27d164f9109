"""The Universal Chess Interface, for seats in the game chess."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from referee.errors import suggest
from referee.match.actions import Move
from referee.match.adjudication import Evaluation
from referee.match.messages import Answer, ProtocolError, Start, TurnMessage, read_json
from referee.match.wire.dialogue import Dialogue, Exchange, OptionError

CHESS960_OPTION = "UCI_Chess960"

_USUAL_START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_LIMITS = ("nodes", "depth")  # parameters that go with `go`
_MARGIN_MS = 20  # for an engine to notice that its `movetime` is over, and say so
_OPTION = re.compile(r"option name (.{1,200}?) type (\w+)(.*)")
_WHOLE = re.compile(r"[-+]?[0-9]{1,18}")
_SCORE = re.compile(r"\sscore\s+(cp|mate)\s+([-+]?[0-9]{1,9})\b")
_DEPTH = re.compile(r"\sdepth\s+([0-9]{1,9})\b")
_SIDE_LINE = re.compile(r"\smultipv\s+(?!1\b)")


class _Option(NamedTuple):
    name: str
    kind: str
    rest: str  # its default, and its bounds or choices

    def command(self, value: str) -> str:
        """Raises `OptionError`, since an engine ignores a wrong value without a word."""
        takes, choices = "", ["true", "false"] if self.kind in ("check", "button") else []
        if self.kind == "spin":
            low, high = self._bound("min", -(10**18)), self._bound("max", 10**18)
            if not (_WHOLE.fullmatch(value) and low <= int(value) <= high):
                takes = f"a whole number from {low} to {high}"
        elif self.kind == "combo":
            choices = self.rest.split(" var ")[1:]
        if choices:
            spelled = {choice.lower(): choice for choice in choices}
            value = spelled.get(value.lower(), value)
            takes = "" if value in choices else " or ".join(choices)
        if takes:
            raise OptionError(f"its option {self.name} takes {takes}, not {value!r:.80}")
        if self.kind == "button":
            return f"setoption name {self.name}\n" if value == "true" else ""
        return f"setoption name {self.name} value {value or '<empty>'}\n"

    def _bound(self, word: str, otherwise: int) -> int:
        found = re.search(rf" {word} ({_WHOLE.pattern})", self.rest)
        return int(found[1]) if found else otherwise


class Uci(Dialogue):
    def __init__(self, write: Callable[[str], None], log: Callable[[str], None]) -> None:
        super().__init__(write, log)
        self._options: dict[str, _Option] = {}  # by name, in lower case
        self._moves: list[str] = []
        self._position = ""

    def greet(self, params: Mapping[str, str]) -> Exchange[None]:
        self._write("uci\n")
        while (line := " ".join((yield).split())) != "uciok":
            if option := _OPTION.fullmatch(line):
                self._options[option[1].lower()] = _Option(*option.groups())
            elif line.startswith("id name"):
                self._log(line)
        yield from self._when_ready(self._settings(params))

    def start(self, start: Start) -> Exchange[None]:
        self._start, self._moves, self._position = start, [], ""
        params = {k: v for k, v in start.params.items() if k.lower() != CHESS960_OPTION.lower()}
        is_960 = bool(start.options.get("chess960"))
        if is_960 or CHESS960_OPTION.lower() in self._options:
            params[CHESS960_OPTION] = str(is_960)
        yield from self._when_ready(self._settings(params) + "ucinewgame\n")

    def ask(self, turn: TurnMessage) -> Exchange[Answer]:
        if not self._position:
            self._position = f"position {_first_position(read_json(turn.state_json))}"
        self._moves += [
            event.action.text for event in turn.events if isinstance(event.action, Move)
        ]
        moves = f" moves {' '.join(self._moves)}" if self._moves else ""
        self._write(f"{self._position}{moves}\ngo {self._limits(turn)}\n")
        scored = ""
        while (words := (line := (yield)).split(None, 2))[:1] != ["bestmove"]:
            if words[:1] != ["info"] or words[1:2] == ["string"]:
                self._log(line)
            elif "score" in line and not (_SIDE_LINE.search(line) or (scored and "bound" in line)):
                scored = line
        self._log(scored)
        return Answer(turn.id, Move("".join(words[1:2])), _evaluation(scored))

    def _when_ready(self, commands: str) -> Exchange[None]:
        self._write(f"{commands}isready\n")
        while (line := (yield)).strip() != "readyok":
            self._log(line)

    def _settings(self, params: Mapping[str, str]) -> str:
        commands, changed = "", self._changed(params)
        # Threads first, since an engine shares out its memory among them.
        for name, value in sorted(changed.items(), key=lambda item: item[0].lower() != "threads"):
            if name in _LIMITS:
                if not (_WHOLE.fullmatch(value) and int(value) > 0):
                    raise OptionError(f"{name} must be a whole number from 1, not {value!r:.80}")
            elif option := self._options.get(name.lower()):
                commands += option.command(value)
                if (option.name.lower(), option.kind) == ("threads", "spin"):
                    self.threads = max(1, int(value))
            elif name == CHESS960_OPTION:
                raise OptionError(f"it has no option {name}, so it cannot play Chess960")
            else:
                hint = suggest(name, [*(one.name for one in self._options.values()), *_LIMITS])
                raise OptionError(f"it has no option {name!r:.80}. {hint}")
        return commands

    def _limits(self, turn: TurnMessage) -> str:
        limits = [f"{name} {int(self._params[name])}" for name in _LIMITS if name in self._params]
        if turn.has_clock:
            limits.append("wtime {} btime {}".format(*turn.time_left_ms))
            if any(turn.increment_ms):
                limits.append("winc {} binc {}".format(*turn.increment_ms))
        elif not limits:
            move_ms = self._start.move_ms
            limits.append(
                f"movetime {max(1, move_ms // 2, move_ms - max(_MARGIN_MS, move_ms // 10))}"
            )
        return " ".join(limits)


def _first_position(state: object) -> str:
    match state:
        case {"start": str(fen)}:
            return "startpos" if fen == _USUAL_START else f"fen {fen}"
    raise ProtocolError("a UCI engine plays only the built-in chess, and this is another")


def _evaluation(info: str) -> Evaluation | None:
    if not (score := _SCORE.search(info)):
        return None
    depth = _DEPTH.search(info)
    return Evaluation(**{score[1]: int(score[2])}, depth=int(depth[1]) if depth else 0)
