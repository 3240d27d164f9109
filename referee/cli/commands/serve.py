"""`referee serve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say

if TYPE_CHECKING:
    from referee.service.address import Address
    from referee.store.tournaments import Tournament

app = typer.Typer()


@app.command()
@with_flags(without=("format", "rounds", "max_matches", "sandbox", "cluster"))
def serve(
    *,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file: the game and opponents."),
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Port 0 takes any that is free.")
    ] = "127.0.0.1:7125",
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The server's certificate chain, as PEM.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Listen beyond loopback without TLS.")
    ] = False,
    private: Annotated[
        bool, typer.Option("--private", help="Show results only to holders of a token.")
    ] = False,
    submissions_per_hour: Annotated[
        int, typer.Option(metavar="N", min=1, help="The limit for each owner.")
    ] = 30,
    storage_mb: Annotated[
        int, typer.Option(metavar="MB", min=1, help="The limit on an owner's archives and builds.")
    ] = 2048,
    rest: Annotated[
        int,
        typer.Option(metavar="SECONDS", min=0, help="Between series, once every bot is placed."),
    ] = 10,
    flags: Flags,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Run a contest: take contestants' bots, and play them on a ladder until it is stopped.

    With no file, the game is Time's a Ticking and the opponents are the house bots. Every bot runs
    in the sandbox. The log goes to standard error.

    Example: referee serve contest.toml --listen 0.0.0.0:7125 --tls-cert cert.pem --tls-key key.pem
    """
    from referee.service import server
    from referee.service.admission import Limits
    from referee.service.events import log
    from referee.service.listener import Listener
    from referee.tournament.read_settings import read_settings

    def announce(address: "Address", contest: "Tournament") -> None:
        setting, tls = contest.setting, bool(tls_cert)
        facts = {"address": str(address), "tls": tls, "contest": contest.name, "game": setting.game}
        log("listening", **facts, setting=setting.label())
        if as_json:
            print_json(facts)
        else:
            say(f"Listening on {address}{' with TLS' * tls}. Ctrl-C stops the contest.")
        sys.stdout.flush()

    options = server.Options(
        listener=Listener.checked(listen, tls_cert, tls_key, insecure),
        limits=Limits(submissions_per_hour, storage_mb),
        private=private,
        rest_seconds=rest,
        secrets=(tls_key,) if tls_key else (),
    )
    server.serve(db, read_settings(file, flags), options, announce)
