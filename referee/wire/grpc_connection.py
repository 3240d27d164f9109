"""The referee's end of one gRPC connection."""

from enum import IntEnum
from urllib.parse import quote

from h2 import events
from h2.exceptions import H2Error

from referee.wire.grpc_stream import CONTENT_TYPE, GrpcStream
from referee.wire.messages import MESSAGE_LIMIT, ProtocolError
from referee.wire.protobuf import METHOD

_HEADERS = [(":status", "200"), CONTENT_TYPE, ("grpc-accept-encoding", "identity")]


class Status(IntEnum):
    OK = 0
    INVALID_ARGUMENT = 3
    UNIMPLEMENTED = 12
    UNAUTHENTICATED = 16


class GrpcConnection(GrpcStream):
    """Serves one `Play` stream, and refuses every other."""

    not_grpc_advice = "use a gRPC client with no TLS, or JSON lines on standard output"

    def __init__(self) -> None:
        super().__init__(client_side=False)

    def finish(self, status: Status = Status.OK, reason: str = "") -> None:
        self._send_status(self._stream, status, reason)
        self.ended = True
        self._received = b""

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.RequestReceived):
            self._open(event.stream_id, dict(event.headers).get(b":path"))
        else:
            super()._handle(event)

    def _check_length(self, length: int) -> None:
        if length > MESSAGE_LIMIT:
            raise ProtocolError(f"a message of {length:,} bytes is over the limit of 64 KiB")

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
