"""Either end of one gRPC stream, with no I/O: bytes in, messages out, and back.

At each end grpcio would pass every message between threads. That costs more than a quick bot's
move, and the referee could not tell those delays from the bot's own.

The h2 library keeps the HTTP/2 connection, but for the two kinds of frame that every turn brings:
DATA and WINDOW_UPDATE (RFC 9113, 6.1 and 6.9). Through h2 those took longer than the rules do.
Messages are framed as in doc/PROTOCOL-HTTP2.md in gRPC's repository.
"""

import struct
from collections.abc import Iterator

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import FrameDataMissingError, FrameTooLargeError, H2Error
from h2.settings import SettingCodes

from referee.wire.messages import ProtocolError

CONTENT_TYPE = ("content-type", "application/grpc")

_PREFACE_BYTES = 24  # what a client sends before its first frame
_FRAME = struct.Struct(">IBI")  # 24 bits of length with 8 of kind; flags; the stream
_DATA, _WINDOW_UPDATE = 0, 8
_END_STREAM, _PADDED = 1, 8
_31_BITS = 2**31 - 1
_LARGEST_FRAME, _WINDOW = 16_384, 65_535  # HTTP/2's defaults, which this end never changes
_PREFIX_BYTES = 5  # before each message: whether it is compressed, and its length


class GrpcStream:
    not_grpc_advice: str

    def __init__(self, client_side: bool) -> None:
        self.ended = False
        """Whether the stream can bring no more messages."""
        self.held_back = bytearray()
        """What was sent, but must wait until the other end has read more."""
        self._stream = 0
        self._preface_due = 0 if client_side else _PREFACE_BYTES
        self._unparsed = self._received = self._output = b""
        self._unacknowledged = 0
        self._connection_room = self._stream_room = _WINDOW
        self._http = H2Connection(H2Configuration(client_side, validate_inbound_headers=False))
        self._http.initiate_connection()

    def receive(self, data: bytes) -> Iterator[bytes]:
        """The messages that these bytes complete. Raises `ProtocolError`."""
        if self.ended:
            return
        try:
            self._take_frames(data)
        except H2Error as error:
            self.ended = True
            raise ProtocolError(
                f"its connection is not gRPC ({type(error).__name__}): {self.not_grpc_advice}"
            ) from None
        self._release()
        while (message := self._next_message()) is not None:
            yield message

    def send(self, message: bytes) -> None:
        self.held_back += len(message).to_bytes(_PREFIX_BYTES) + message
        self._release()

    def take_output(self) -> bytes:
        """The bytes to write to the socket."""
        output, self._output = self._output + self._http.data_to_send(), b""
        return output

    def _take_frames(self, data: bytes) -> None:
        data, start = self._unparsed + data, 0
        if self._preface_due:
            start = min(len(data), self._preface_due)
            self._preface_due -= start
            self._http.receive_data(data[:start])
        while (body_start := start + _FRAME.size) <= len(data):
            length_and_kind, flags, stream = _FRAME.unpack_from(data, start)
            length, kind = divmod(length_and_kind, 256)
            if length > _LARGEST_FRAME:
                raise FrameTooLargeError
            if (end := body_start + length) > len(data):
                break
            if kind == _DATA:
                self._take_data(stream & _31_BITS, flags, data[body_start:end])
            elif kind == _WINDOW_UPDATE:
                self._take_room(stream & _31_BITS, data[body_start:end])
            else:
                for event in self._http.receive_data(data[start:end]):
                    self._handle(event)
            start = end
        self._unparsed = data[start:]

    def _take_data(self, stream: int, flags: int, body: bytes) -> None:
        self._unacknowledged += len(body)
        if stream and stream == self._stream and not self.ended:
            if flags & _PADDED:
                if not body or body[0] >= len(body):
                    raise FrameDataMissingError
                body = body[1 : len(body) - body[0]]
            self._received += body
            self.ended = bool(flags & _END_STREAM)
        if self._unacknowledged > _WINDOW // 4:
            for each in {0, self._stream}:
                self._write(_WINDOW_UPDATE, each, self._unacknowledged.to_bytes(4))
            self._unacknowledged = 0

    def _take_room(self, stream: int, body: bytes) -> None:
        if len(body) != 4:
            raise FrameDataMissingError
        if not stream:
            self._connection_room += int.from_bytes(body) & _31_BITS
        elif stream == self._stream:
            self._stream_room += int.from_bytes(body) & _31_BITS

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.RemoteSettingsChanged):
            if window := event.changed_settings.get(SettingCodes.INITIAL_WINDOW_SIZE):
                self._stream_room += window.new_value - (window.original_value or 0)
        elif isinstance(event, events.StreamEnded | events.StreamReset):
            self.ended |= event.stream_id == self._stream
        elif isinstance(event, events.ConnectionTerminated):
            self.ended = True

    def _check_length(self, length: int) -> None:
        """Of a message that has begun to arrive."""

    def _next_message(self) -> bytes | None:
        received = self._received
        if len(received) < _PREFIX_BYTES:
            return None
        if received[0]:
            raise ProtocolError("a message is compressed: turn the client's compression off")
        length = int.from_bytes(received[1:_PREFIX_BYTES])
        self._check_length(length)
        end = _PREFIX_BYTES + length
        if len(received) < end:
            return None
        self._received = received[end:]
        return received[_PREFIX_BYTES:end]

    def _release(self) -> None:
        held = self.held_back
        while held and self._stream and not self.ended:
            size = min(len(held), self._connection_room, self._stream_room, _LARGEST_FRAME)
            if size <= 0:
                return
            self._connection_room -= size
            self._stream_room -= size
            self._write(_DATA, self._stream, held[:size])
            del held[:size]

    def _write(self, kind: int, stream: int, body: bytes | bytearray) -> None:
        self._output = self.take_output() + _FRAME.pack(len(body) << 8 | kind, 0, stream) + body
