"""Who has signed in. A cookie holds a random key, and the token stays in the server's memory."""

import secrets
import time
from collections import defaultdict, deque
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

SESSION_SECONDS = 14 * 86_400
SESSIONS_A_TOKEN = 20


class _Session(NamedTuple):
    token: str
    ends_at: float


class SessionStore:
    def __init__(self, port: int, has_tls: bool, public_origin: str | None) -> None:
        # Browsers share a host's cookies among its ports. With the prefix no other host can set it.
        self._cookie = f"{'__Host-' * has_tls}referee-{port}"
        self._has_tls, self._public_origin = has_tls, public_origin
        self._by_key: dict[str, _Session] = {}
        self._keys: dict[str, deque[str]] = defaultdict(deque)  # by token, oldest first

    def token_of(self, request: Request) -> str:
        """Empty if nobody is signed in. Whether it is still good is the authenticator's to say."""
        session = self._by_key.get(request.cookies.get(self._cookie, ""))
        return session.token if session and time.time() < session.ends_at else ""

    def begin(self, token: str, request: Request, response: Response) -> None:
        key, keys = secrets.token_urlsafe(32), self._keys[token]
        self._by_key[key] = _Session(token, time.time() + SESSION_SECONDS)
        keys.append(key)
        if len(keys) > SESSIONS_A_TOKEN:
            self._by_key.pop(keys.popleft(), None)
        # The browser knows of a proxy's TLS even if we were not told.
        secure = self._has_tls or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie, key, SESSION_SECONDS, secure=secure, httponly=True)

    def end(self, request: Request, response: Response) -> None:
        self._by_key.pop(request.cookies.get(self._cookie, ""), None)
        response.delete_cookie(self._cookie, secure=self._has_tls, httponly=True)

    def is_cross_site(self, request: Request) -> bool:
        """Whether a form may have come from a page that is not ours. No page sets these headers.

        The cookie's SameSite would not do alone: to it, a student's page on another host of the
        same university is the same site.
        """
        if request.method != "POST":
            return False
        if source := request.headers.get("sec-fetch-site"):  # sent only with TLS or on loopback
            return source != "same-origin"
        if self._public_origin:
            return request.headers.get("origin") != self._public_origin
        try:
            origin = urlsplit(request.headers.get("origin", "")).netloc
        except ValueError:
            return True
        return not origin or origin != request.headers.get("host")
