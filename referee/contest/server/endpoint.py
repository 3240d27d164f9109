"""`HOST:PORT`: where the server listens, and with what protection."""

import ipaddress
import re
import ssl
from pathlib import Path
from typing import NamedTuple

import grpc

from referee.contest.server.messages import PIECE_BYTES
from referee.errors import InputError

_ADDRESS = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]+)):(?P<port>\d{1,5})", re.A)

_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    "grpc.max_receive_message_length": 4 * PIECE_BYTES,
    "grpc.max_concurrent_streams": 128,
    # So that the calls of a laptop that has gone to sleep end, and its connection is closed.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.max_connection_idle_ms": 300_000,
    "grpc.http2.min_ping_interval_without_data_ms": 10_000,
}


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str, flag: str) -> "Address":
        found = _ADDRESS.fullmatch(text.strip())
        if not found or int(found["port"]) > 65535:
            raise InputError(
                f"{flag} {text!r:.100}: write it as HOST:PORT, such as localhost:7125, "
                "0.0.0.0:7125 or [::1]:7125."
            )
        return cls(found["v6"] or found["host"].lower(), int(found["port"]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class ServerEndpoint(NamedTuple):
    address: Address
    credentials: grpc.ServerCredentials | None

    @classmethod
    def checked(
        cls,
        listen: str,
        cert: Path | None,
        key: Path | None,
        insecure: bool,
        flag: str = "--listen",
    ) -> "ServerEndpoint":
        address = Address.parse(listen, flag)
        if cert and key:
            return cls(address, _credentials(cert, key))
        if cert or key:
            raise InputError("--tls-cert and --tls-key go together. Give both.")
        if not address.is_loopback and not insecure:
            raise InputError(
                f"{address} can be reached from other machines, and without TLS tokens and source "
                "code would travel in the clear. Give --tls-cert and --tls-key, or --insecure."
            )
        return cls(address, None)

    def bind(self) -> tuple[grpc.aio.Server, Address]:
        """A server that is not yet started, and its address with the port that it got."""
        server = grpc.aio.server(options=list(_OPTIONS.items()))
        try:
            if self.credentials:
                port = server.add_secure_port(str(self.address), self.credentials)
            else:
                port = server.add_insecure_port(str(self.address))
        except RuntimeError:
            raise cannot_listen(self.address, "--listen") from None
        return server, self.address._replace(port=port)


def cannot_listen(address: Address, flag: str) -> InputError:
    return InputError(
        f"cannot listen on {address}: the port is in use or not yours to take, or the host is not "
        f"this machine. Change {flag}."
    )


def _credentials(cert: Path, key: Path) -> grpc.ServerCredentials:
    try:
        pair = key.read_bytes(), cert.read_bytes()
        # gRPC would only say that it cannot bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise InputError(
            f"{cert} and {key} are not a certificate and its private key. Both must be PEM, and "
            "the key must have no password."
        ) from None
    except OSError as error:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}.") from None
    return grpc.ssl_server_credentials([pair])
