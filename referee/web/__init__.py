"""`referee serve --web`: the contest in a browser, on the calls that gRPC's callers make."""

from pathlib import Path
from typing import TYPE_CHECKING

from referee.extras import require_extra
from referee.service.endpoint import ServerEndpoint

if TYPE_CHECKING:
    from referee.web.front import WebFront


def open_web_front(
    listen: str, cert: Path | None, key: Path | None, insecure: bool, starters: str | None
) -> "WebFront":
    """It holds its port from now on, and answers once it is started."""
    address = ServerEndpoint.checked(listen, cert, key, insecure, "--web").address
    for module in ("starlette", "uvicorn", "python_multipart"):
        require_extra("web", module, "--web")
    from referee.web.connections import Listener
    from referee.web.front import WebFront
    from referee.web.starters import offered_kits

    kits = offered_kits(starters)
    return WebFront(Listener(address, cert, key), kits)
