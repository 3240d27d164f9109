"""What both ends of the `Play` stream share. It does no I/O.

grpcio passes every message between threads. That would cost more than the rest of a turn, and the
referee could not tell those delays from the bot's own. So the h2 library speaks HTTP/2, in the
caller's thread, and this adds gRPC's framing (doc/PROTOCOL-HTTP2.md in gRPC's repository).
"""

from h2 import events
from h2.connection import H2Connection

METHOD = "/referee.v1.TableService/Play"
CONTENT_TYPE = ("content-type", "application/grpc")

_PREFIX_BYTES = 5  # before each message: whether it is compressed, and its length
_ACKNOWLEDGED_AT_ONCE = 4096  # bytes; h2 tells the other end only when half a window is used


class GrpcStream:
    def __init__(self, http: H2Connection) -> None:
        self.ended = False
        """Whether the stream can bring no more messages."""
        self.held_back = bytearray()
        """What was sent, but must wait until the other end has read more."""
        self._http = http
        self._stream = 0  # its id, once it is open
        self._received = bytearray()
        self._unacknowledged = 0
        http.initiate_connection()

    def send(self, message: bytes) -> None:
        self.held_back += len(message).to_bytes(_PREFIX_BYTES) + message
        self._send_what_fits()

    def take_output(self) -> bytes:
        """The bytes to write to the socket."""
        return self._http.data_to_send()

    def _take(self, data: bytes) -> None:
        """Raises `H2Error`."""
        for event in self._http.receive_data(data):
            if not isinstance(event, events.DataReceived):
                self._handle(event)
            elif event.stream_id == self._stream:
                self._received += event.data
                self._unacknowledged += event.flow_controlled_length
            else:
                self._http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        if self._unacknowledged >= _ACKNOWLEDGED_AT_ONCE:
            self._http.acknowledge_received_data(self._unacknowledged, self._stream)
            self._unacknowledged = 0

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.StreamEnded | events.StreamReset):
            self.ended |= event.stream_id == self._stream
        elif isinstance(event, events.ConnectionTerminated):
            self.ended = True

    def _next_length(self) -> int:
        """Of the message that comes next, as soon as that is known."""
        received = self._received
        return int.from_bytes(received[1:_PREFIX_BYTES]) if len(received) >= _PREFIX_BYTES else 0

    def _next_message(self) -> tuple[bytes, bool] | None:
        """With whether it is compressed; None until it has all come."""
        received = self._received
        if not received or len(received) < (end := _PREFIX_BYTES + self._next_length()):
            return None
        message = bytes(received[_PREFIX_BYTES:end]), bool(received[0])
        del received[:end]
        return message

    def _send_what_fits(self) -> None:
        held, http = self.held_back, self._http
        while held and self._stream and not self.ended:
            room = min(http.local_flow_control_window(self._stream), http.max_outbound_frame_size)
            if room <= 0:
                return
            http.send_data(self._stream, bytes(held[:room]))
            del held[:room]
