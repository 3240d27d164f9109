"""The contest server and its client. The client runs on any system."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from referee.contest.server.client import Client

# Before gRPC loads: its own messages would break the log's format, and double a client's errors.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")


class Server(NamedTuple):
    """How to reach a contest server."""

    address: str  # HOST:PORT
    token: str | None = None
    ca: Path | None = None  # a certificate to trust
    insecure: bool = False  # no TLS

    def connect(self) -> "Client":
        from referee.contest.server.client import Client  # it loads gRPC

        return Client(self.address, self.token, self.ca and Path(self.ca), self.insecure)
