"""`HOST:PORT`."""

import ipaddress
import re
from typing import NamedTuple

from referee.errors import InputError

_ADDRESS = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]+)):(?P<port>\d{1,5})", re.A)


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
