"""Where one bot connects over gRPC: an address and a token of its own, good for one stream."""

import hmac
import re
import secrets
import shutil
import socket
import tempfile
from pathlib import Path

from referee.arena import linux
from referee.arena.links import GrpcLink, Listener
from referee.arena.watch import Interests

# A socket's path ends at about 100 bytes, and clients read the address as a URL.
_USABLE_FOLDER = re.compile(r"[\w/.-]{1,70}", re.ASCII)
_WAITING_CALLERS = 8


class Door:
    """A unix socket in a private folder or, if `loopback`, a TCP port."""

    def __init__(self, interests: Interests, listener: Listener, loopback: bool) -> None:
        self.token = secrets.token_hex(16)
        self.folder: Path | None = None
        self.supervisor: int | None = None
        """Once set, only the processes beneath it can use the token, where the system can tell."""
        self._interests = interests
        self._listener = listener
        self._callers: list[GrpcLink] = []
        self._socket = socket.socket(socket.AF_INET if loopback else socket.AF_UNIX)
        try:
            self.address = self._bind_port() if loopback else self._bind_path()
            self._socket.listen()
            self._socket.setblocking(False)
            interests.add(self._socket.fileno(), self._accept)
        except BaseException:
            self.shut()
            raise

    def shut(self) -> None:
        """Take no more connections."""
        self._interests.remove(self._socket.fileno())
        self._socket.close()
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder = None

    def close(self) -> None:
        self.shut()
        self.disconnect_all()

    def disconnect_all(self) -> None:
        while self._callers:
            self._callers.pop().disconnect()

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
            return  # shut by a hello that came at the same moment
        try:
            connection, _ = self._socket.accept()
        except (BlockingIOError, ConnectionError):
            return
        is_own = self._is_own(connection)

        def admits(token: str) -> bool:
            return is_own and hmac.compare_digest(token.encode(), self.token.encode())

        if len(self._callers) >= _WAITING_CALLERS:
            self._callers.remove(oldest := next(each for each in self._callers if not each.greeted))
            oldest.disconnect()
        self._callers.append(GrpcLink(connection, self._interests, self._listener, admits))

    def _is_own(self, connection: socket.socket) -> bool:
        if self.supervisor and self.folder and linux.has_counters():
            return linux.connects_from_beneath(connection, self.supervisor)
        return True
