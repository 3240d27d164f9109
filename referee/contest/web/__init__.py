"""`referee serve --web`: the contest in a browser, on the calls that gRPC's callers make."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from referee.contest.server.endpoint import Address, ServerEndpoint
from referee.errors import InputError, require_extra

if TYPE_CHECKING:
    from referee.contest.web.front import WebFront


def open_web_front(
    listen: str,
    public_url: str | None,
    cert: Path | None,
    key: Path | None,
    insecure: bool,
    starters: str | None,
) -> "WebFront":
    """It holds its port from now on, and answers once it is started."""
    address = ServerEndpoint.checked(listen, cert, key, insecure, "--web").address
    origin = None if public_url is None else _origin(public_url, insecure)
    for module in ("starlette", "uvicorn", "python_multipart"):
        require_extra("web", module, "--web")
    from referee.contest.web.connections import Listener
    from referee.contest.web.front import WebFront
    from referee.contest.web.starters import offered_kits

    kits = offered_kits(starters)
    return WebFront(Listener(address, cert, key), origin, kits)


def _origin(url: str, insecure: bool) -> str:
    """As a browser writes it in a request."""
    found = re.fullmatch(
        r"(https?)://([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?/?", url.strip().lower(), re.A
    )
    if not found:
        raise InputError(
            f"--public-url {url!r:.100}: write it as https://HOST or https://HOST:PORT, with no "
            "path. The contest needs a host name or a port of its own."
        )
    scheme, host, usual_port = found[1], found[2], 443 if found[1] == "https" else 80
    address = Address.parse(f"{host}:{found[3] or usual_port}", "--public-url")
    if scheme == "http" and not (address.is_loopback or insecure):
        raise InputError(
            f"--public-url {url}: without TLS, tokens and source code would travel in the clear. "
            "Use https, or give --insecure."
        )
    return f"{scheme}://{host if address.port == usual_port else address}"
