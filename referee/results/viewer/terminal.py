"""The player for a terminal."""

import os
import re
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from referee.games.drawing import scene_class
from referee.match.actions import Action
from referee.results.viewer import words
from referee.results.viewer.frames import Frame, Playback
from referee.text import counted, one_line, printable, think_time_text

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)
_SECONDS_A_STEP = 0.8
_IDLE_SECONDS = 0.25  # between looks at the window's size
_KEYS = "←→ step  space play  +− speed  g start  G end  PgUp/PgDn 10 steps  q quit"
_JUMPS = {"right": 1, "l": 1, "n": 1, "left": -1, "h": -1, "p": -1, "page down": 10, "page up": -10}
_LOG_LINES = 6
_LONGEST_MOVE = 60  # in the headline, or among others
_KEY_PRESS = re.compile(r"\x1b[\[O][0-9;]*[A-Za-z~]|.", re.DOTALL)
_KEY_NAMES = {
    **{"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"},
    **{"1~": "home", "7~": "home", "4~": "end", "8~": "end", "5~": "page up", "6~": "page down"},
}


class TerminalPlayer:
    """What the keys do and what the screen then shows."""

    def __init__(self, playback: Playback) -> None:
        self.playback = playback
        self.step = 0
        self.playing = False
        self._speed = SPEEDS.index(1)
        self._last = len(playback.frames) - 1
        self._names = words.seat_names(playback.header)
        self._scene_class = scene_class(playback.header.setting)

    @property
    def speed(self) -> float:
        return SPEEDS[self._speed]

    def press(self, key: str) -> None:
        if key in _JUMPS:
            self._go_to(self.step + _JUMPS[key])
        elif key in ("home", "g", "0"):
            self._go_to(0)
        elif key in ("end", "G", "$"):
            self._go_to(self._last)
        elif key in ("+", "=", "up"):
            self._speed = min(self._speed + 1, len(SPEEDS) - 1)
        elif key in ("-", "down"):
            self._speed = max(self._speed - 1, 0)
        elif key == " ":
            self.step = 0 if self.step == self._last else self.step
            self.playing = not self.playing

    def play_on(self) -> None:
        self._go_to(self.step + 1)
        while self.playback.frames[self.step].sealed:
            self.step += 1
        self.playing = self.step < self._last

    def _go_to(self, step: int) -> None:
        self.step, self.playing = min(max(step, 0), self._last), False

    def page(self, width: int) -> list[Text]:
        """This step: its move, the table, and what lay behind the move."""
        frame = self.playback.frames[self.step]
        move = frame.move
        table = frame.scene.draw(self._names, width, move.seat if move else None)
        # The move comes before the table, so that a short window loses cards and not the news.
        top = [self._title(), self._headline(frame), self._verdict()]
        return [*top, *table, Text(), *self._details(frame, width)]

    def screen(self, width: int, height: int) -> Text:
        frame, body = self.playback.frames[self.step], self.page(width)
        key = [Text(frame.scene.legend, "dim")] if frame.scene.legend else []
        foot = [self._progress(frame, width), *key, Text(_KEYS, "dim")]
        room = max(height - len(foot), 1)
        if len(body) > room:
            body[room - 1 :] = [
                Text(f"… {len(body) - room + 1} more lines in a taller window", "dim")
            ]
        lines = body + [Text()] * (room - len(body)) + foot
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return Text("\n").join(lines[:height])

    def _title(self) -> Text:
        watcher = self.playback.watcher
        seen = "" if watcher is None else f", as seat {watcher} saw it"
        title = words.game_title(self.playback.header)
        return Text.assemble((title, "bold"), f"{seen}: {' vs '.join(self._names)}")

    def _headline(self, frame: Frame) -> Text:
        if not self.step:
            return Text(f"{self._scene_class.start}.")
        if (move := frame.move) is None:
            news = [words.told_text(told, self.playback.header) for told in frame.told[:1]]
            return Text(one_line(news[0], 200) if news else f"{words.UNHEARD}.")
        line = Text.assemble((self._names[move.seat], "bold"), ": ")
        if move.fault:
            line.append(f"{move.fault.kind}: {one_line(move.fault.detail, 200)}", "bold red")
        if move.action:
            line.append(words.caption_text(move) or move.notation or self._brief(move.action))
            line.append(f"  {move.evaluation or move.comment.remark}")
        if move.outcome and move.outcome != "ok":
            line.append(f"  {one_line(move.outcome, 200)}", "bold red")
        if move.comment.effects:
            line.append(f"  {words.effects_text(move, self._names)}", "yellow")
        if move.is_opening:
            line.append("  the referee's opening", "dim")
        elif move.auto or move.think_us is not None:
            line.append(
                "  auto" if move.auto else f"  {think_time_text(move.think_us or 0)}", "dim"
            )
        return line

    def _brief(self, action: Action) -> Text:
        drawn = self._scene_class.draw_action(action)
        drawn.truncate(_LONGEST_MOVE, overflow="ellipsis")
        return drawn

    def _verdict(self) -> Text:
        if self.step < self._last:
            return Text()
        return Text(words.verdict(self.playback.header, self.playback.result), "bold green")

    def _details(self, frame: Frame, width: int) -> Iterator[Text]:
        move, header = frame.move, self.playback.header
        if move and move.fault:
            yield from (Text(line, "red") for line in _wrapped(move.fault.detail, width))
        for told in frame.told:
            yield from map(Text, _wrapped(words.told_text(told, header), width))
        for seat, text in frame.logs:
            for line in _wrapped(text, width - 7)[-_LOG_LINES:]:
                yield Text.assemble((f"log {seat}  ", "dim"), line)
        if move and move.action:
            if len(move.caption) > _LONGEST_MOVE:  # the headline may have no room for it
                yield from map(Text, _wrapped(words.caption_text(move), width))
            whole = self._scene_class.draw_action(move.action)
            if move.caption or whole.cell_len > _LONGEST_MOVE:
                whole = Text.assemble(("Its move: ", "dim"), whole)
                yield from whole.divide(range(width, len(whole), max(width, 1)))
        if move and move.legal:
            yield Text(f"It had {counted(len(move.legal), words.listed_noun(header))}:", "dim")
            yield from _in_columns(list(map(self._brief, move.legal)), width)

    def _progress(self, frame: Frame, width: int) -> Text:
        state = "playing" if self.playing else "paused"
        label = f" step {self.step}/{self._last}  tick {frame.tick}  {state} {self.speed}×"
        length = max(width - 44, 0)
        done = length * self.step // max(self._last, 1)
        return Text.assemble(("━" * done, "green"), ("─" * (length - done), "dim"), label)


def _in_columns(cells: list[Text], width: int) -> Iterator[Text]:
    cell_width = max(cell.cell_len for cell in cells) + 3
    across = max((width + 3) // cell_width, 1)
    for cell in cells:
        cell.align("left", cell_width)
    for at in range(0, len(cells), across):
        line = Text().join(cells[at : at + across])
        line.rstrip()
        yield line


def _wrapped(text: str, width: int) -> list[str]:
    lines, width = printable(text).expandtabs(4).splitlines(), max(width, 1)
    return [line[at : at + width] for line in lines for at in range(0, len(line), width)]


def print_step(playback: Playback, step: int) -> None:
    """What the player shows at that step, however long, and without its controls."""
    player, console = TerminalPlayer(playback), Console()
    player.step = step
    where = f"Step {step} of {len(playback.frames) - 1}, tick {playback.frames[step].tick}"
    for line in (Text(where, "dim"), *player.page(console.width)):
        line.rstrip()
        console.print(line, soft_wrap=True)


def watch(playback: Playback) -> None:
    """Take over the terminal until the user quits."""
    player, console = TerminalPlayer(playback), Console()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the terminal is restored
    shown = None
    with _unbuffered(), console.screen() as screen:
        while True:
            state = (player.step, player.playing, player.speed, console.size)
            if state != shown:
                screen.update(player.screen(*console.size))
                shown = state
            keys = _read_keys(_SECONDS_A_STEP / player.speed if player.playing else _IDLE_SECONDS)
            if {"q", "Q", "\x1b", "\x04"} & set(keys):
                return
            for key in keys:
                player.press(key)
            if player.playing and not keys:
                player.play_on()


def is_interactive() -> bool:
    is_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    can_draw = os.environ.get("TERM") != "dumb" and sys.stdout.encoding.lower().startswith("utf")
    return is_terminal and can_draw and os.name == "posix"


@contextmanager
def _unbuffered() -> Iterator[None]:
    """Keys arrive without Enter and without an echo. Ctrl-C still interrupts."""
    import termios
    import tty

    saved = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)


def _read_keys(seconds: float) -> list[str]:
    """The keys pressed, if any are within that time. A closed terminal presses `q`."""
    if not select.select([sys.stdin], [], [], seconds)[0]:
        return []
    typed = os.read(sys.stdin.fileno(), 4096).decode(errors="replace") or "q"
    return [_KEY_NAMES.get(key[2:], key) for key in _KEY_PRESS.findall(typed)]
