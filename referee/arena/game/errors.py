"""Why a game cannot be made ready to play."""

from referee.errors import RefereeError


class GameBuildError(RefereeError):
    """Its build failed, so none of its matches can be played."""
