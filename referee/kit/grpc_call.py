"""A Python bot's end of its gRPC stream."""

import logging
import selectors
import socket
from collections.abc import Iterator
from typing import NoReturn

from h2 import events
from h2.connection import H2Connection
from h2.exceptions import H2Error
from h2.settings import SettingCodes

from referee.match.wire.grpc_stream import CONTENT_TYPE, METHOD, GrpcStream

_HEADERS = [
    *((":method", "POST"), (":scheme", "http"), (":path", METHOD), (":authority", "localhost")),
    *(CONTENT_TYPE, ("te", "trailers")),
]
_WINDOW = 2**30  # so that a long turn comes at once, and no time goes on asking for more
_READ_SIZE = 65536

logging.getLogger("hpack").setLevel(logging.INFO)  # or a bot's debug log would list each header


class GrpcCall(GrpcStream):
    """Ends the program with a message if the stream fails."""

    def __init__(self, address: str) -> None:
        super().__init__(http := H2Connection())
        self._address = address
        self._status: dict[bytes, bytes] = {}
        http.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: _WINDOW})
        http.increment_flow_control_window(_WINDOW)
        self._stream = http.get_next_available_stream_id()
        http.send_headers(self._stream, _HEADERS)
        try:
            self._socket = _connect(address)
            self._socket.settimeout(None)  # whatever default the bot has set
        except (OSError, ValueError) as error:
            self._give_up(error)
        # Linux wakes a process that waits in `recv` whenever its own bytes are read, for nothing.
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._socket, selectors.EVENT_READ)

    def send(self, message: bytes) -> None:
        super().send(message)
        self._flush()

    def messages(self) -> Iterator[bytes]:
        while not self.ended:
            self._selector.select()
            try:
                if not (data := self._socket.recv(_READ_SIZE)):
                    self._give_up("it closed the connection")
                self._take(data)
            except (OSError, H2Error) as error:
                self._give_up(error)
            self._send_what_fits()
            self._flush()
            while message := self._next_message():
                yield message[0]
        if self._status.get(b"grpc-status") != b"0":
            from urllib.parse import unquote

            self._give_up(unquote(self._status.get(b"grpc-message", b"it cut the stream short")))

    def close(self) -> None:
        self._selector.close()
        self._socket.close()

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.ResponseReceived | events.TrailersReceived):
            self._status = dict(event.headers)
        super()._handle(event)

    def _flush(self) -> None:
        try:
            if output := self.take_output():
                self._socket.sendall(output)
        except ConnectionError:
            pass  # what the referee sent last says whether all is well

    def _give_up(self, why: object) -> NoReturn:
        raise SystemExit(f"No connection to the referee at {self._address}: {why}") from None


def _connect(address: str) -> socket.socket:
    if address.startswith("unix:"):
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(address.removeprefix("unix:"))
        except OSError:
            connection.close()
            raise
        return connection
    host, _, port = address.rpartition(":")
    connection = socket.create_connection((host.strip("[]"), int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return connection
