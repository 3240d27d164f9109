"""A Python bot's end of its gRPC stream, on a blocking socket in the bot's own thread."""

import contextlib
import socket
from collections.abc import Iterator
from typing import NoReturn

from h2 import events

from referee.wire.grpc_stream import CONTENT_TYPE, GrpcStream
from referee.wire.messages import MESSAGE_LIMIT, ProtocolError
from referee.wire.protobuf import METHOD

_HEADERS = [
    (":method", "POST"),
    (":scheme", "http"),
    (":path", METHOD),
    (":authority", "localhost"),
    ("te", "trailers"),
    CONTENT_TYPE,
]


class GrpcCall(GrpcStream):
    """Ends the program with a message if the stream fails."""

    not_grpc_advice = "check REFEREE_ADDRESS"

    def __init__(self, address: str) -> None:
        super().__init__(client_side=True)
        self._address = address
        self._headers: dict[bytes, bytes] = {}
        self._stream = self._http.get_next_available_stream_id()
        self._http.send_headers(self._stream, _HEADERS)
        try:
            self._socket = _connect(address)
        except (OSError, ValueError) as error:
            self._give_up(error)
        self._socket.settimeout(None)  # whatever default the bot has set

    def say(self, message: bytes) -> None:
        self.send(message)
        self._flush()

    def messages(self) -> Iterator[bytes]:
        try:
            while not self.ended and (data := self._socket.recv(MESSAGE_LIMIT)):
                yield from self.receive(data)
                self._flush()
        except (OSError, ProtocolError) as error:
            self._give_up(error)
        if self._headers.get(b"grpc-status") != b"0":
            from urllib.parse import unquote

            self._give_up(unquote(self._headers.get(b"grpc-message", b"it hung up")))

    def close(self) -> None:
        self._socket.close()

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.ResponseReceived | events.TrailersReceived):
            self._headers.update(event.headers)
        else:
            super()._handle(event)

    def _flush(self) -> None:
        if output := self.take_output():
            with contextlib.suppress(ConnectionError):  # what is still to be read will say why
                self._socket.sendall(output)

    def _give_up(self, reason: object) -> NoReturn:
        raise SystemExit(f"No connection to the referee at {self._address}: {reason}") from None


def _connect(address: str) -> socket.socket:
    if address.startswith("unix:"):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(address.removeprefix("unix:"))
        return connection
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise ValueError("REFEREE_ADDRESS must be HOST:PORT or unix:PATH")
    connection = socket.create_connection((host.strip("[]"), int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return connection
