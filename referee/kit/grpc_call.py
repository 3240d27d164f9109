"""A Python bot's end of its gRPC stream."""

from collections.abc import Iterator
from queue import SimpleQueue
from typing import Any

import grpc

from referee.match.wire.protobuf import METHOD

_OPTIONS = [
    ("grpc.enable_http_proxy", 0),  # or even loopback goes to `http_proxy`
    ("grpc.max_receive_message_length", -1),
    # Each of these would add work to a turn, and the bot is charged for it.
    ("grpc.enable_retries", 0),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.enable_channelz", 0),
]


class GrpcCall:
    """Ends the program with a message if the stream fails."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._channel = grpc.insecure_channel(address, _OPTIONS)
        play: Any = self._channel.stream_stream(METHOD)
        self._inbox: Iterator[bytes] = play(iter(self._outbox.get, None))

    def send(self, message: bytes) -> None:
        self._outbox.put(message)

    def messages(self) -> Iterator[bytes]:
        try:
            yield from self._inbox
        except grpc.RpcError as error:
            raise SystemExit(
                f"No connection to the referee at {self._address}: {error.details()}"
            ) from None

    def close(self) -> None:
        self._outbox.put(None)
        self._channel.close()
