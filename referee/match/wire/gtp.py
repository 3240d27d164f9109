"""The Go Text Protocol, version 2, for seats in OpenSpiel's go, whose moves read `B d4`."""

from collections.abc import Callable, Mapping

from referee.errors import suggest
from referee.match.actions import RESIGN, Move
from referee.match.messages import Answer, ProtocolError, Start, TurnMessage
from referee.match.wire.dialogue import Dialogue, Exchange, OptionError

# The game counts every stone on the board as alive. After a plain `genmove` an engine passes with
# dead ones still there, and would lose matches that it has won.
_GENMOVE_TO_THE_END = "kgs-genmove_cleanup"
_NO_OPTIONS = {
    *("protocol_version", "name", "version", "known_command", "list_commands", "quit", "play"),
    *("boardsize", "clear_board", "komi", "genmove", "time_settings", "time_left"),
}


class Gtp(Dialogue):
    """A parameter is a command with its argument: level=1 sends `level 1`."""

    def __init__(self, write: Callable[[str], None], log: Callable[[str], None]) -> None:
        super().__init__(write, log)
        self._known: list[str] = []
        self._moves: list[str] = []  # of the match
        self._on_its_board: list[str] = []

    def greet(self, params: Mapping[str, str]) -> Exchange[None]:
        self._known = (yield from self._send(["list_commands"])).split()
        yield from self._set(params)

    def start(self, start: Start) -> Exchange[None]:
        self._start, self._moves, self._on_its_board = start, [], []
        commands = self._new_board()
        if "set_random_seed" in self._known:  # GNU Go would take the time, and so not repeat
            commands.append(f"set_random_seed {start.seed}")
        yield from self._send(commands)
        yield from self._set(start.params)

    def ask(self, turn: TurnMessage) -> Exchange[Answer]:
        colour, seat = str(turn.legal[0])[0], self._start.seat
        self._moves += [str(event.action) for event in turn.events if event.action]
        commands, known = [], len(self._on_its_board)
        if self._moves[:known] != self._on_its_board:  # a rerun did not take its last move
            commands, known = self._new_board(), 0
        commands += [f"play {move}" for move in self._moves[known:]]
        if turn.has_clock and "time_left" in self._known:
            seconds = max(1, turn.time_left_ms[seat] // 1000)  # GTP has no fractions
            if turn.id == 1 and "time_settings" in self._known:
                commands.append(f"time_settings {seconds} 0 0")
            commands.append(f"time_left {colour} {seconds} 0")
        genmove = _GENMOVE_TO_THE_END if _GENMOVE_TO_THE_END in self._known else "genmove"
        vertex = (yield from self._send([*commands, f"{genmove} {colour}"])).lower()
        move = f"{colour} {'PASS' if vertex == 'pass' else vertex}"
        self._on_its_board = [*self._moves, move]
        return Answer(turn.id, RESIGN if vertex == "resign" else Move(move))

    def _new_board(self) -> list[str]:
        options = self._start.options
        commands = [f"boardsize {options['board_size']}", "clear_board", f"komi {options['komi']}"]
        if 2 <= int(options["handicap"]) <= 9:  # or else the game places no stones
            commands.append(f"fixed_handicap {options['handicap']}")
        return commands

    def _set(self, params: Mapping[str, str]) -> Exchange[None]:
        changed, offered = self._changed(params), [c for c in self._known if c not in _NO_OPTIONS]
        for name in changed:
            if name.split()[0] not in offered:
                hint = suggest(name, offered)
                raise OptionError(f"it has no command {name!r:.80} to set that with. {hint}")
        yield from self._send([f"{name} {value}" for name, value in changed.items()], OptionError)

    def _send(
        self, commands: list[str], error: type[ProtocolError] = ProtocolError
    ) -> Exchange[str]:
        """Returns the response to the last."""
        self._write("".join(f"{command}\n" for command in commands))
        response = ""
        for command in commands:
            while not (first := (yield).strip()).startswith(("=", "?")):
                self._log(first)
            lines = [first[1:]]
            while line := (yield).strip():
                lines.append(line)
            response = " ".join(lines).strip()
            if first[0] == "?":
                raise error(f"it refused `{command}`, saying {response!r:.200}")
        return response
