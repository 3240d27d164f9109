"""A second way in to a contest, beside gRPC."""

from typing import NamedTuple, Protocol

from referee.arena.job import Hosting
from referee.service.callers import Authenticator
from referee.service.game_offer import GameOffer
from referee.service.uploads import Uploads
from referee.store.tournaments import Tournament


class ServiceParts(NamedTuple):
    """The very ones that answer gRPC, so that a caller's limits count both ways in."""

    authenticator: Authenticator
    uploads: Uploads
    contest: Tournament
    game: GameOffer
    hosting: Hosting


class Front(Protocol):
    def start(self, parts: ServiceParts) -> None:
        """On the server's event loop."""

    async def stop(self) -> None:
        """Even if it never started."""
