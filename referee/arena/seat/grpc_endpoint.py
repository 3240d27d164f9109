"""Where one bot connects over gRPC: an address and a token of its own, good for one stream."""

import hmac
import re
import secrets
import shutil
import socket
import tempfile
from pathlib import Path

from referee.arena.clock import linux
from referee.arena.clock.event_loop import DescriptorSet
from referee.arena.seat.transports import GrpcTransport, TransportEvents

# A socket's path ends at about 100 bytes, and clients read the address as a URL.
_USABLE_FOLDER = re.compile(r"[\w/.-]{1,70}", re.ASCII)
_MOST_CONNECTIONS = 8


class GrpcEndpoint:
    """A unix socket in a private folder or, if `loopback`, a TCP port."""

    def __init__(self, descriptors: DescriptorSet, events: TransportEvents, loopback: bool) -> None:
        self.token = secrets.token_hex(16)
        self.folder: Path | None = None
        self.supervisor: int | None = None
        """Once set, only the processes beneath it can use the token, where the system can tell."""
        self._descriptors = descriptors
        self._events = events
        self._connections: list[GrpcTransport] = []
        self._socket = socket.socket(socket.AF_INET if loopback else socket.AF_UNIX)
        try:
            self.address = self._bind_port() if loopback else self._bind_path()
            self._socket.listen()
            self._socket.setblocking(False)
            descriptors.add(self._socket.fileno(), self._accept)
        except BaseException:
            self.stop_listening()
            raise

    def stop_listening(self) -> None:
        """Take no more connections."""
        self._descriptors.remove(self._socket.fileno())
        self._socket.close()
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder = None

    def close(self) -> None:
        self.stop_listening()
        self.disconnect_all()

    def disconnect_all(self) -> None:
        while self._connections:
            self._connections.pop().disconnect()

    def _bind_port(self) -> str:
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._socket.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{self._socket.getsockname()[1]}"

    def _bind_path(self) -> str:
        usual = tempfile.gettempdir()
        parent = usual if _USABLE_FOLDER.fullmatch(usual) else "/tmp"
        self.folder = Path(tempfile.mkdtemp(prefix="referee-", dir=parent))
        self._socket.bind(str(self.folder / "table"))
        return f"unix:{self.folder / 'table'}"

    def _accept(self) -> None:
        if self._socket.fileno() < 0:
            return  # closed by a hello that came at the same moment
        try:
            connection, _ = self._socket.accept()
        except (BlockingIOError, ConnectionError):
            return
        is_own = self._is_own(connection)

        def admits(token: str) -> bool:
            return is_own and hmac.compare_digest(token.encode(), self.token.encode())

        if len(self._connections) >= _MOST_CONNECTIONS:
            self._connections.remove(
                oldest := next(each for each in self._connections if not each.said_hello)
            )
            oldest.disconnect()
        self._connections.append(GrpcTransport(connection, self._descriptors, self._events, admits))

    def _is_own(self, connection: socket.socket) -> bool:
        if self.supervisor and self.folder and linux.has_counters():
            return linux.connects_from_beneath(connection, self.supervisor)
        return True
