"""The bounds on connections, on a listener of the test's own."""

import asyncio
import contextlib

import pytest
from starlette.responses import Response

from referee.contest.server.endpoint import Address
from referee.contest.web import connections
from tests.contest.server.certificates import certificate

REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


@contextlib.asynccontextmanager
async def listening(body=b"hello", cert=None, key=None):
    """Gives a function that connects and sends something."""
    listener, writers = connections.Listener(Address("127.0.0.1", 0), cert, key), []

    async def connect(data):
        reader, writer = await asyncio.open_connection(*listener.address)
        writers.append(writer)
        writer.write(data)
        return reader, writer

    listener.start(Response(body))
    try:
        async with asyncio.timeout(120):
            yield connect
    finally:
        for writer in writers:
            writer.close()
        await listener.stop()


async def until_closed(reader):
    with contextlib.suppress(ConnectionError):
        return await reader.read()
    return b""


@pytest.mark.parametrize("limit", ["CONNECTIONS", "CONNECTIONS_AN_ADDRESS"])
def test_a_connection_past_the_limit_is_closed_until_a_place_is_free(monkeypatch, limit):
    monkeypatch.setattr(connections, limit, 2)
    monkeypatch.setattr(connections, "HEADER_SECONDS", 600)

    async def crowd():
        async with listening() as connect:
            silent = [await connect(b"") for _ in range(2)]
            assert await until_closed((await connect(REQUEST))[0]) == b""
            silent[0][1].close()
            closing = REQUEST.replace(b"Host", b"Connection: close\r\nHost")
            while b"hello" not in await until_closed((await connect(closing))[0]):
                await asyncio.sleep(0.01)

    asyncio.run(crowd())


@pytest.mark.parametrize("has_tls", [False, True])
def test_a_client_that_never_finishes_its_request_is_dropped(monkeypatch, tmp_path, has_tls):
    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.1)

    async def dawdle():
        async with listening(b"", *(certificate(tmp_path) if has_tls else ())) as connect:
            reader, _ = await connect(b"" if has_tls else REQUEST[:-2])
            assert await until_closed(reader) == b""

    asyncio.run(dawdle())


def test_a_client_that_never_reads_loses_its_place(monkeypatch):
    monkeypatch.setattr(connections, "RESPONSE_SECONDS", 0.1)
    monkeypatch.setattr(connections, "HEADER_SECONDS", 600)
    monkeypatch.setattr(connections, "CONNECTIONS", 1)

    async def stall():
        async with listening(bytes(30_000_000)) as connect:
            stalled, _ = await connect(REQUEST)
            assert await stalled.read(1)
            while True:
                await asyncio.sleep(0.2)
                with contextlib.suppress(ConnectionError):
                    if await (await connect(REQUEST))[0].read(1):
                        break
            assert len(await until_closed(stalled)) < 30_000_000

    asyncio.run(stall())
