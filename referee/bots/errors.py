"""The failure that is a bot's own, before it has played."""

from referee.errors import RefereeError

_SHOWN_LINES, _SHOWN_LINE_LENGTH = 30, 400


class BuildError(RefereeError):
    """A bot could not be built, or plainly cannot be started. The message gives the fix."""

    def __init__(self, message: str, missing_tool: str | None = None) -> None:
        super().__init__(message)
        self.missing_tool = missing_tool
        """The program that this machine lacks, when that is the reason."""


def with_output(message: str, output: str) -> str:
    lines = output.strip().splitlines()[-_SHOWN_LINES:]
    shown = "".join(f"\n  {line[:_SHOWN_LINE_LENGTH]}" for line in lines)
    return f"{message} Its output ended:{shown}" if lines else message
