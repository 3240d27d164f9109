"""Why a bot or a game cannot be made ready to play."""

from referee.bots.cache import without_cache
from referee.errors import MachineError, RefereeError

_QUOTED_WIDTH = 400


class BuildError(RefereeError):
    """A bot could not be built, or plainly cannot be started. The message gives the fix."""

    def __init__(self, message: str, missing_tool: str | None = None) -> None:
        super().__init__(message)
        self.missing_tool = missing_tool
        """The program that this machine lacks, when that is the reason."""


class GameBuildError(RefereeError):
    """A game's build failed, so none of its matches can be played."""


class ArchiveLostError(MachineError):
    """An archive has gone from the cache. Whoever has the database can put it back."""

    def __init__(self, digest: str) -> None:
        super().__init__(digest)  # the arguments are what pickle carries out of a worker
        self.digest = digest

    def __str__(self) -> str:
        return (
            f"The cache has lost or damaged the archive of the bot or game {self.digest[:12]}. "
            "Run the command again to put it back."
        )


def with_output(summary: str, output: str, subject: str = "Its output", lines: int = 30) -> str:
    """A fault's text: the referee's own words, and below them the end of what a program printed.

    The first line is public, and `summary_of` reads it. The rest is for the program's owner alone.
    """
    last = without_cache(output).strip().splitlines()[-lines:]
    quoted = "".join(f"\n  {line[:_QUOTED_WIDTH]}" for line in last)
    return f"{summary}\n{subject} ended:{quoted}" if last else summary
