"""What UCI and GTP share: the referee writes commands, and reads lines until it has its answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping
from typing import TypeVar

from referee.match import time_control
from referee.match.messages import Answer, ProtocolError, Start, TurnMessage
from referee.text import printable

T = TypeVar("T")
Exchange = Generator[None, str, T]  # is sent each line that the engine writes, until it returns


class OptionError(ProtocolError):
    """An engine was given a parameter that it does not take."""


class Dialogue(ABC):
    """With one engine, match after match. An exchange may raise `ProtocolError`."""

    def __init__(self, write: Callable[[str], None], log: Callable[[str], None]) -> None:
        """`log` gets those of the engine's lines that are worth keeping with a match."""
        self._write, self._log = write, log
        self._params: dict[str, str] = {}
        self.threads = 1  # that the user has given it

    @abstractmethod
    def greet(self, params: Mapping[str, str]) -> Exchange[None]:
        """Once, at start-up."""

    @abstractmethod
    def start(self, start: Start) -> Exchange[None]: ...

    @abstractmethod
    def ask(self, turn: TurnMessage) -> Exchange[Answer]:
        """All its commands go in one write, so that the engine never waits for the referee."""

    def _changed(self, params: Mapping[str, str]) -> dict[str, str]:
        """Those that the engine has yet to be given. A tuning changes them between matches."""
        changed = {name: value for name, value in params.items() if self._params.get(name) != value}
        changed.pop(time_control.PARAMETER, None)
        self._params = dict(params)
        for name, value in changed.items():
            if not value.isprintable():
                raise OptionError(printable(f"the value of {name} must be one line of text"))
        return changed
