"""The bare transports: a real match's turns go out, a real answer comes back, and nothing else.

One process asks and one or two answer, with one message open to each, as at a table. Run as a
module, this is any one of them.
"""

import asyncio
import itertools
import json
import pickle
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

import grpc

_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0), ("grpc.http2.bdp_probe", 0)]
_WARM_ROUND_TRIPS = 200


class Echo(NamedTuple):
    turns: list[bytes]
    answer: bytes
    seconds: float
    answerers: int
    style: str  # "pipe", or grpcio's "threads" or "asyncio"
    address: str = ""

    def rate(self) -> float:
        """Round trips a second."""
        asker = _start("ask", self)
        return float(asker.communicate()[0])


class Count:
    """Times the round trips that follow the first few."""

    def __init__(self, echo: Echo) -> None:
        self._trips, self._seconds = -_WARM_ROUND_TRIPS, echo.seconds
        self._began = self._now = 0.0

    def wants_more(self) -> bool:
        self._trips += 1
        self._now = time.perf_counter()
        if self._trips <= 0:
            self._began = self._now
        return self._now - self._began < self._seconds

    def rate(self) -> float:
        return self._trips / (self._now - self._began)


def _start(role: str, echo: Echo) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "benchmarks.speed.echo", role]
    root = Path(__file__).parents[2]
    process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin
    pickle.dump(tuple(echo), process.stdin)
    process.stdin.flush()
    return process


def _ask_over_pipes(echo: Echo, count: Count) -> None:
    answerers = [_start("answer", echo) for _ in range(echo.answerers)]
    pipes = [(one.stdin, one.stdout) for one in answerers if one.stdin and one.stdout]
    turns = itertools.cycle(map(json.loads, echo.turns))
    going = True
    while going:
        for requests, _ in pipes:
            requests.write(json.dumps(next(turns), separators=(",", ":")).encode() + b"\n")
            requests.flush()
        for _, replies in pipes:
            json.loads(replies.readline())
            going = count.wants_more()
    for one in answerers:
        one.communicate()


def _answer_over_pipes(echo: Echo) -> None:
    answer, output = json.loads(echo.answer), sys.stdout.buffer
    for line in sys.stdin.buffer:
        json.loads(line)
        output.write(json.dumps(answer).encode() + b"\n")
        output.flush()


def _handlers(play: Any) -> list[Any]:
    methods: Any = {"Play": grpc.stream_stream_rpc_method_handler(play)}
    return [grpc.method_handlers_generic_handler("Echo", methods)]


def _await_answerers(echo: Echo, port: int) -> None:
    address = echo.address.replace("127.0.0.1:0", f"127.0.0.1:{port}")
    for one in [_start("answer", echo._replace(address=address)) for _ in range(echo.answerers)]:
        one.communicate()


def _ask_with_threads(echo: Echo, count: Count) -> None:
    def play(answers: Iterator[bytes], _context: object) -> Iterator[bytes]:
        for _, turn in zip(answers, itertools.cycle(echo.turns)):
            if not count.wants_more():
                return
            yield turn

    server = grpc.server(ThreadPoolExecutor(echo.answerers), _handlers(play), options=_OPTIONS)
    port = server.add_insecure_port(echo.address)
    server.start()
    _await_answerers(echo, port)
    server.stop(None).wait()


async def _ask_with_asyncio(echo: Echo, count: Count) -> None:
    async def play(_answers: AsyncIterator[bytes], stream: Any) -> None:
        for turn in itertools.cycle(echo.turns):
            await stream.read()
            if not count.wants_more():
                return
            await stream.write(turn)

    server = grpc.aio.server(handlers=_handlers(play), options=_OPTIONS)
    port = server.add_insecure_port(echo.address)
    await server.start()
    await asyncio.to_thread(_await_answerers, echo, port)
    await server.stop(None)


def _answer_with_threads(echo: Echo) -> None:
    outbox: SimpleQueue[bytes | None] = SimpleQueue()
    with grpc.insecure_channel(echo.address, _OPTIONS) as channel:
        play: Any = channel.stream_stream("/Echo/Play")
        outbox.put(echo.answer)
        for _ in play(iter(outbox.get, None)):
            outbox.put(echo.answer)
        outbox.put(None)


async def _answer_with_asyncio(echo: Echo) -> None:
    async with grpc.aio.insecure_channel(echo.address, _OPTIONS) as channel:
        stream: Any = channel.stream_stream("/Echo/Play")()
        await stream.write(echo.answer)
        while isinstance(await stream.read(), bytes):
            await stream.write(echo.answer)


def main(role: str) -> None:
    echo = Echo(*pickle.load(sys.stdin.buffer))
    count = Count(echo)
    match role, echo.style:
        case "ask", "pipe":
            _ask_over_pipes(echo, count)
        case "ask", "threads":
            _ask_with_threads(echo, count)
        case "ask", _:
            asyncio.run(_ask_with_asyncio(echo, count))
        case _, "pipe":
            _answer_over_pipes(echo)
        case _, "threads":
            _answer_with_threads(echo)
        case _:
            asyncio.run(_answer_with_asyncio(echo))
    if role == "ask":
        print(count.rate())


if __name__ == "__main__":
    main(sys.argv[1])
