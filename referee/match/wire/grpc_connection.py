"""The referee's end of one gRPC connection, with no I/O: bytes in, messages out, and back.

Pings, settings and other frames that carry no message cost the referee time, and h2 buffers a
frame of up to 16 MiB before it refuses it. One allowance bounds all of these: each byte received
is taken from it, and it is refilled by whole messages, in either direction, and slowly by time.
"""

import contextlib
import time
import zlib
from collections.abc import Iterator
from enum import IntEnum
from typing import Any
from urllib.parse import quote

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import H2Error
from h2.settings import SettingCodes

from referee.match.messages import MESSAGE_LIMIT, ProtocolError
from referee.match.wire.grpc_stream import CONTENT_TYPE, METHOD, GrpcStream

ALLOWANCE = 2 * MESSAGE_LIMIT
_REFILL_A_SECOND = 4096  # 240 pings
_REFILL_A_MESSAGE = 1024  # for the window updates and pings that a message sent may bring
_SENT_A_REFILLED_BYTE = 64  # a long message brings more of them
_COST_OF_A_STREAM = 512  # opening one takes far longer than its few bytes suggest
_SLICE = 2048  # given to h2 at a time, so that a flood is stopped early

_ZLIB_FORMATS = {b"gzip": 16 + zlib.MAX_WBITS, b"deflate": zlib.MAX_WBITS}
_HEADERS = [(":status", "200"), CONTENT_TYPE, ("grpc-accept-encoding", "identity,gzip,deflate")]


class GrpcStatus(IntEnum):
    OK = 0
    INVALID_ARGUMENT = 3
    UNIMPLEMENTED = 12
    UNAUTHENTICATED = 16


class _GracefulH2Connection(H2Connection):
    """h2 closes at any GOAWAY, and takes whatever frame follows for a breach of the protocol.

    But one with no error leaves open streams alone (RFC 9113, 6.8), and a client that hangs up may
    still reset its stream. h2 has no public way to say so, so pyproject.toml bounds its version.
    """

    def _receive_goaway_frame(self, frame: Any) -> tuple[list[Any], list[events.Event]]:
        return [], [events.ConnectionTerminated()] if frame.error_code else []


class GrpcConnection(GrpcStream):
    """Serves one `Play` stream, and refuses every other."""

    def __init__(self) -> None:
        config = H2Configuration(client_side=False, validate_inbound_headers=False)
        super().__init__(_GracefulH2Connection(config))
        self.has_pinged = False
        self._encoding = b""
        self._allowance: float = ALLOWANCE
        self._refilled_at = time.monotonic()

    def receive(self, data: bytes) -> Iterator[bytes]:
        """The messages that these bytes complete. Raises `ProtocolError`."""
        for start in range(0, len(data), _SLICE):
            if self.ended:
                return
            self._take(data[start : start + _SLICE])
            while self._received and (message := self._next_request()) is not None:
                yield message
        self._send_what_fits()

    def send(self, message: bytes) -> None:
        self._allowance += _REFILL_A_MESSAGE + len(message) // _SENT_A_REFILLED_BYTE
        super().send(message)

    def finish(self, status: GrpcStatus = GrpcStatus.OK, reason: str = "") -> None:
        if self._stream:
            self._send_status(self._stream, status, reason)
        self.ended = True
        self._received.clear()

    def _take(self, data: bytes) -> None:
        now = time.monotonic()
        refill = (now - self._refilled_at) * _REFILL_A_SECOND
        self._allowance = min(self._allowance + refill, ALLOWANCE) - len(data)
        self._refilled_at = now
        if self._allowance < 0:
            self.ended = True
            raise ProtocolError(
                "it flooded its connection with HTTP/2 frames that carry no message: send fewer "
                "pings, settings and streams"
            )
        try:
            super()._take(data)
        except H2Error as error:
            self.ended = True
            raise ProtocolError(
                f"its connection is not gRPC ({type(error).__name__}): use a gRPC client with no "
                "TLS, or JSON lines on standard output"
            ) from None

    def _handle(self, event: events.Event) -> None:
        super()._handle(event)
        if isinstance(event, events.RequestReceived):
            self._open(event.stream_id, dict(event.headers))
        elif isinstance(event, events.PingReceived):
            self.has_pinged = True
        elif isinstance(event, events.RemoteSettingsChanged):
            # h2 would keep the unknown ones, and go through them all at each later change.
            for code in self._http.remote_settings.keys() - set(SettingCodes):
                del self._http.remote_settings[code]

    def _open(self, stream: int, headers: dict[bytes, bytes]) -> None:
        self._allowance -= _COST_OF_A_STREAM
        try:
            self._http.send_headers(stream, _HEADERS)
        except H2Error:
            return  # the bot has cancelled it already
        if headers.get(b":path") != METHOD.encode():
            self._send_status(stream, GrpcStatus.UNIMPLEMENTED, f"the only method here is {METHOD}")
        elif self._stream:
            self._send_status(stream, GrpcStatus.UNAUTHENTICATED, "a token opens one stream only")
        else:
            self._stream, self._encoding = stream, headers.get(b"grpc-encoding", b"identity")

    def _next_request(self) -> bytes | None:
        if (length := self._next_length()) > MESSAGE_LIMIT:
            raise ProtocolError(f"a message of {length:,} bytes is over the limit of 64 KiB")
        if not (found := self._next_message()):
            return None
        self._allowance += length
        message, is_compressed = found
        return _decompress(message, self._encoding) if is_compressed else message

    def _send_what_fits(self) -> None:
        if held := len(self.held_back):
            super()._send_what_fits()
            self._allowance += (held - len(self.held_back)) / 8  # a small window takes many updates

    def _send_status(self, stream: int, status: GrpcStatus, reason: str) -> None:
        trailers = [("grpc-status", str(status.value)), ("grpc-message", quote(reason))]
        with contextlib.suppress(H2Error):  # the bot closed it first
            self._http.send_headers(stream, trailers, end_stream=True)
            self._http.reset_stream(stream)  # with no error: the bot need send no more


def _decompress(data: bytes, encoding: bytes) -> bytes:
    """Never unpacks more than one byte past the limit."""
    name = encoding[:20].decode(errors="replace")
    if encoding not in _ZLIB_FORMATS:
        raise ProtocolError(f"a message is compressed as {name!r}: use gzip, deflate or neither")
    message = b""
    while data:  # gzip may come in several members
        member = zlib.decompressobj(_ZLIB_FORMATS[encoding])
        with contextlib.suppress(zlib.error):
            message += member.decompress(data, MESSAGE_LIMIT + 1 - len(message))
        if len(message) > MESSAGE_LIMIT:
            raise ProtocolError("a message is over the limit of 64 KiB once it is decompressed")
        if not member.eof:
            raise ProtocolError(f"a compressed message is not valid {name}")
        data = member.unused_data
    return message
