"""Who is signed in, and whether a form came from our own pages."""

import asyncio
import secrets
import time
from concurrent import futures
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response

from referee.contest.server.callers import StorePool
from referee.results.store.roster import change_sessions, hashed, read_sessions

SESSION_SECONDS = 14 * 86_400
SESSIONS_A_TOKEN = 20

_SAVE_SECONDS = 2  # that a visitor waits for a locked database


class Sessions:
    """A cookie holds a random key. Its hash is stored with the token's, and so outlasts a restart.

    They are read from memory, so that one can sign in while another program has the database.
    """

    def __init__(self, pool: StorePool, port: int, has_tls: bool, origin: str | None) -> None:
        # Browsers share a host's cookies among its ports. With the prefix no other host can set it.
        self._cookie = f"{'__Host-' * has_tls}referee-{port}"
        self._pool, self._has_tls, self._public_origin = pool, has_tls, origin
        self._by_key: dict[str, tuple[str, float]] = {}

    async def load(self) -> None:
        self._by_key = await self._pool.run(read_sessions)

    def has_cookie(self, request: Request) -> bool:
        return self._cookie in request.cookies

    def token_of(self, request: Request) -> str:
        """Its hash, or empty. Whether it is still good is the authenticator's to say."""
        token, ends_at = self._by_key.get(self._key_of(request), ("", 0))
        return token if time.time() < ends_at else ""

    async def begin(self, token: str, request: Request, response: Response) -> None:
        key, now = secrets.token_urlsafe(32), time.time()
        ended = [old for old, (_, ends_at) in self._by_key.items() if ends_at < now]
        same_token = [old for old, (own, _) in self._by_key.items() if own == token]
        ended += same_token[: 1 - SESSIONS_A_TOKEN]
        await self._change({**dict.fromkeys(ended), hashed(key): (token, now + SESSION_SECONDS)})
        # The browser knows of a proxy's TLS even if we were not told.
        secure = self._has_tls or request.headers.get("origin", "").startswith("https:")
        # The cookie outlasts the session, so that its visitor can be told why they must sign in.
        response.set_cookie(self._cookie, key, 2 * SESSION_SECONDS, secure=secure, httponly=True)

    async def end(self, request: Request, response: Response) -> None:
        if (key := self._key_of(request)) in self._by_key:
            await self._change({key: None})
        response.delete_cookie(self._cookie, secure=self._has_tls, httponly=True)

    def _key_of(self, request: Request) -> str:
        return hashed(request.cookies.get(self._cookie, ""))

    async def _change(self, changes: dict[str, tuple[str, float] | None]) -> None:
        self._by_key = {key: one for key, one in {**self._by_key, **changes}.items() if one}
        saving = self._pool.submit(change_sessions, changes)
        await asyncio.to_thread(futures.wait, [saving], _SAVE_SECONDS)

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
