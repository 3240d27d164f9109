"""Single key presses from a Unix terminal."""

import os
import re
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_KEY = re.compile(r"\x1b[\[O][0-9;]*[A-Za-z~]|.", re.DOTALL)
_NAMES = {
    **{"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"},
    **{"1~": "home", "7~": "home", "4~": "end", "8~": "end", "5~": "page up", "6~": "page down"},
}


def is_interactive() -> bool:
    is_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    can_draw = os.environ.get("TERM") != "dumb" and sys.stdout.encoding.lower().startswith("utf")
    return is_terminal and can_draw and os.name == "posix"


@contextmanager
def unbuffered() -> Iterator[None]:
    """Keys arrive without Enter and without an echo. Ctrl-C still interrupts."""
    import termios
    import tty

    saved = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)


def read_keys(seconds: float) -> list[str]:
    """The keys pressed, if any are within that time. A closed terminal presses `q`."""
    if not select.select([sys.stdin], [], [], seconds)[0]:
        return []
    typed = os.read(sys.stdin.fileno(), 4096).decode(errors="replace") or "q"
    return [_NAMES.get(key[2:], key) for key in _KEY.findall(typed)]
