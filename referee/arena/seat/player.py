"""Whatever can take a seat: a bot's process, or a guest such as a person."""

from typing import NamedTuple, Protocol

from referee.games.actions import Action
from referee.match.live import Failure
from referee.match.messages import End, Start, TurnMessage


class TimedAction(NamedTuple):
    action: Action
    think_us: int = 0


class Player(Protocol):
    """A match is one `start`, an `ask` and an `answer` for each turn, and one `end`."""

    def start(self, start: Start) -> None: ...

    def ask(self, turn: TurnMessage) -> None:
        """Returns at once, so that all free seats think at the same time."""

    def answer(self) -> TimedAction | Failure:
        """Waits for the answer to the last turn. After a failure, only `end` is called."""

    def end(self, end: End) -> None: ...
