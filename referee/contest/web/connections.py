"""Accepting connections, and bounding their number and their time.

uvicorn speaks HTTP on each. But its own server takes any number of connections and TLS handshakes,
and waits for ever on a client that sends half a request or never reads the answer.
"""

import asyncio
import contextlib
import logging
import socket
import ssl
import time
from collections import Counter
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from referee.contest.server.endpoint import Address, cannot_listen
from referee.contest.server.log import NoteHandler
from referee.contest.server.uploads import UPLOAD_SECONDS

CONNECTIONS = 256  # well within the usual limit of 1,024 open files, which the ladder shares
CONNECTIONS_AN_ADDRESS = 100  # a whole classroom may have one address
HEADER_SECONDS = 20  # and as long for a TLS handshake
RESPONSE_SECONDS = 600

_KEEP_ALIVE_SECONDS = 2
_HEADER_BYTES = 32 * 1024
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"same-origin")]


class _HttpConnection(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.closed = self.loop.create_future()
        super().connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.closed.set_result(None)

    async def wait_until_closed_or_overdue(self) -> None:
        stage, since = self._stage(), time.monotonic()
        while not self.closed.done():
            if (now := self._stage()) != stage:
                stage, since = now, time.monotonic()
            elif time.monotonic() - since > stage[1]:
                return
            await asyncio.wait([self.closed], timeout=1)

    def _stage(self) -> tuple[object, float]:
        """The latest request, and how long what now happens may take."""
        if self.cycle and not self.cycle.response_started:
            return self.cycle, UPLOAD_SECONDS + RESPONSE_SECONDS  # each handler has its own limit
        if self.cycle and (not self.cycle.response_complete or self.flow.write_paused):
            return self.cycle, RESPONSE_SECONDS
        return self.cycle, HEADER_SECONDS


class Listener:
    def __init__(self, address: Address, cert: Path | None, key: Path | None) -> None:
        self._tls = None
        if cert:
            self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self._tls.load_cert_chain(cert, key)
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        both = address.host == "::" and socket.has_dualstack_ipv6()
        try:
            self._socket = socket.create_server(address, family=family, dualstack_ipv6=both)
        except OSError:
            raise cannot_listen(address, "--web") from None
        self._socket.setblocking(False)
        self.address = address._replace(port=self._socket.getsockname()[1])
        self.url = f"{'https' if cert else 'http'}://{self.address}"
        self._state = ServerState()
        self._state.default_headers = _HEADERS
        self._open = Counter[str]()  # by address
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, application: ASGIApp) -> None:
        config = uvicorn.Config(
            application,
            http="h11",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            h11_max_incomplete_event_size=_HEADER_BYTES,
        )
        logging.getLogger("uvicorn.error").addHandler(NoteHandler())
        self._tasks.add(asyncio.create_task(self._accept(config)))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._socket.close()
        logging.getLogger("uvicorn.error").disabled = True  # it takes a cancellation for a failure
        for task in self._state.tasks:
            task.cancel()
        await asyncio.gather(*self._state.tasks, return_exceptions=True)

    async def _accept(self, config: uvicorn.Config) -> None:
        while True:
            try:
                client, (host, *_) = await asyncio.get_running_loop().sock_accept(self._socket)
            except OSError:  # the client has gone, or no descriptor is free
                await asyncio.sleep(0.1)
                continue
            if self._open.total() >= CONNECTIONS or self._open[host] >= CONNECTIONS_AN_ADDRESS:
                client.close()
            else:
                self._open[host] += 1
                task = asyncio.create_task(self._serve(client, host, config))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
            await asyncio.sleep(0)  # accepting does not yield while clients are queued

    async def _serve(self, client: socket.socket, host: str, config: uvicorn.Config) -> None:
        try:
            with contextlib.suppress(OSError):  # such as a failed handshake
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _, connection = await asyncio.get_running_loop().connect_accepted_socket(
                    lambda: _HttpConnection(config, self._state, {}),
                    client,
                    ssl=self._tls,
                    ssl_handshake_timeout=HEADER_SECONDS if self._tls else None,
                )
                try:
                    await connection.wait_until_closed_or_overdue()
                finally:
                    if not connection.closed.done():
                        connection.transport.abort()
        finally:
            self._open -= Counter([host])
