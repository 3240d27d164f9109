"""The four flags that say how to reach a contest server, given to a command as one argument."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from referee.cli.options import DEFAULT_DB, expand_parameter
from referee.cli.output import note
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.contest.server.client import Client


class ServerAccess(NamedTuple):
    address: str
    token: str | None
    ca: Path | None
    insecure: bool

    def connect(self) -> "Client":
        from referee.contest.server.client import Client

        return Client(*self)

    def flag(self) -> list[str]:
        """For a command that we suggest, unless the environment names this server."""
        return (
            [] if os.environ.get("REFEREE_SERVER") == self.address else ["--server", self.address]
        )

    def require_token(self) -> None:
        if not self.token:
            raise InputError("give the organiser's token with --token, or set REFEREE_API_TOKEN.")


def _unless_db_is_given(context: typer.Context, server: str | None) -> str | None:
    """A contestant who has set REFEREE_SERVER still reads local matches, with --db."""
    sources = {name: context.get_parameter_source(name) for name in ("server", "db")}
    typed = {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
    if not server or "server" in typed:
        return server
    if "db" in typed:
        return None
    if Path(os.environ.get("REFEREE_DB") or DEFAULT_DB).exists():
        note(f"REFEREE_SERVER is set, so results come from {server}. For local ones, add --db.")
    return server


def _flag(name: str, kind: Any, default: Any, **option: Any) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(f"--{name}", **option)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


_address = functools.partial(_flag, "server", envvar="REFEREE_SERVER", metavar="HOST:PORT")
_REQUIRED = _address(str, inspect.Parameter.empty, help="The contest's server.")
_OPTIONAL = _address(
    str | None, None, help="Ask this server instead of the database.", callback=_unless_db_is_given
)
_CREDENTIALS = [
    _flag(
        "token",
        str | None,
        None,
        envvar="REFEREE_API_TOKEN",
        metavar="T",
        help="Your token for the server.",
    ),
    _flag(
        "ca",
        Path | None,
        None,
        envvar="REFEREE_CA",
        metavar="FILE",
        help="Trust this certificate for the server.",
    ),
    _flag("insecure", bool, False, envvar="REFEREE_INSECURE", help="Connect without TLS."),
]


def with_server(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags in place of its parameter `server`.

    --server is required if that is a `ServerAccess`, and optional if it is `ServerAccess | None`.
    """

    @functools.wraps(command)
    def call(*, server: str | None, **arguments: Any) -> None:
        access = ServerAccess(server or "", *(arguments.pop(flag.name) for flag in _CREDENTIALS))
        command(server=access if server or required else None, **arguments)

    required = command.__annotations__["server"] is ServerAccess
    return expand_parameter(call, "server", [_REQUIRED if required else _OPTIONAL, *_CREDENTIALS])
