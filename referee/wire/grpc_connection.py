"""The referee's end of one gRPC connection, with no I/O: bytes in, messages out, and back.

grpcio's server would put three threads between a bot's answer and the clock, and their delays
cannot be told from the bot's. The framing here follows doc/PROTOCOL-HTTP2.md in gRPC's repository.
"""

from collections.abc import Iterator
from enum import IntEnum
from urllib.parse import quote

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import H2Error

from referee.wire.messages import MESSAGE_LIMIT, ProtocolError
from referee.wire.protobuf import METHOD

_PREFIX_BYTES = 5  # before each message: whether it is compressed, and its length
_HEADERS = [
    (":status", "200"),
    ("content-type", "application/grpc"),
    ("grpc-accept-encoding", "identity"),
]


class Status(IntEnum):
    OK = 0
    INVALID_ARGUMENT = 3
    UNIMPLEMENTED = 12
    UNAUTHENTICATED = 16


class GrpcConnection:
    """Serves one `Play` stream, and refuses every other."""

    def __init__(self) -> None:
        self.ended = False
        """Whether the stream can bring no more messages."""
        self.held_back = bytearray()
        """What was sent, but must wait until the bot has read more."""
        self._stream = 0
        self._received = b""
        self._http = H2Connection(
            H2Configuration(client_side=False, validate_inbound_headers=False)
        )
        self._http.initiate_connection()

    def receive(self, data: bytes) -> Iterator[bytes]:
        """The messages that these bytes complete. Raises `ProtocolError`."""
        if self.ended:
            return
        try:
            for event in self._http.receive_data(data):
                self._handle(event)
        except H2Error as error:
            self.ended = True
            raise ProtocolError(
                f"its connection is not gRPC ({type(error).__name__}): use a gRPC client with no "
                "TLS, or JSON lines on standard output"
            ) from None
        while (message := self._next_message()) is not None:
            yield message

    def send(self, message: bytes) -> None:
        self.held_back += len(message).to_bytes(_PREFIX_BYTES) + message
        self._release()

    def finish(self, status: Status = Status.OK, reason: str = "") -> None:
        self._send_status(self._stream, status, reason)
        self.ended = True
        self._received = b""

    def take_output(self) -> bytes:
        """The bytes to write to the socket."""
        return self._http.data_to_send()

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.DataReceived):
            self._http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            if event.stream_id == self._stream and not self.ended:
                self._received += event.data
        elif isinstance(event, events.WindowUpdated | events.RemoteSettingsChanged):
            self._release()
        elif isinstance(event, events.RequestReceived):
            self._open(event.stream_id, dict(event.headers).get(b":path"))
        elif isinstance(event, events.StreamEnded | events.StreamReset):
            self.ended |= event.stream_id == self._stream
        elif isinstance(event, events.ConnectionTerminated):
            self.ended = True

    def _open(self, stream: int, path: bytes | None) -> None:
        try:
            self._http.send_headers(stream, _HEADERS)
        except H2Error:
            return  # it was cancelled in the same breath
        if path != METHOD.encode():
            self._send_status(stream, Status.UNIMPLEMENTED, f"the only method here is {METHOD}")
        elif self._stream:
            self._send_status(stream, Status.UNAUTHENTICATED, "a token opens one stream only")
        else:
            self._stream = stream

    def _send_status(self, stream: int, status: Status, reason: str) -> None:
        trailers = [("grpc-status", str(status.value)), ("grpc-message", quote(reason))]
        try:
            self._http.send_headers(stream, trailers, end_stream=True)
            self._http.reset_stream(stream)  # with no error: the bot need send no more
        except H2Error:
            return  # the bot closed it first

    def _next_message(self) -> bytes | None:
        received = self._received
        if len(received) < _PREFIX_BYTES:
            return None
        if received[0]:
            raise ProtocolError("a message is compressed: turn the client's compression off")
        length = int.from_bytes(received[1:_PREFIX_BYTES])
        if length > MESSAGE_LIMIT:
            raise ProtocolError(f"a message of {length:,} bytes is over the limit of 64 KiB")
        end = _PREFIX_BYTES + length
        if len(received) < end:
            return None
        self._received = received[end:]
        return received[_PREFIX_BYTES:end]

    def _release(self) -> None:
        http, held = self._http, self.held_back
        try:
            while held and (window := http.local_flow_control_window(self._stream)) > 0:
                size = min(window, http.max_outbound_frame_size)
                http.send_data(self._stream, bytes(held[:size]))
                del held[:size]
        except H2Error:
            self.ended = True
