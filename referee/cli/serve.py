"""`referee serve`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.command import Flags, Invocation, command
from referee.contest.admission import OwnerLimits
from referee.contest.server import server
from referee.contest.server.endpoint import Address, ServerEndpoint
from referee.contest.server.log import NoteHandler, log
from referee.errors import InputError
from referee.results.store.tournaments import Tournament
from referee.tournament.read_config import read_config


@command(
    "serve",
    without=("format", "rounds", "max_matches", "sandbox", "cluster"),
    usual="--game --bot --deadline --title --listen --web --report",
    groups={
        "Other machines": "--tls-cert --tls-key --insecure --public-url",
        "What contestants get": "--private --secret-game --starters",
        "Limits": "--submissions-per-hour --storage-mb --keep-mb --rest",
    },
    texts={
        "--bot": "An opponent that is on the ladder from the start, such as greedy or ./mine. "
        "Repeat for each. [default: the house bots]",
        "--name": "Store the ladder under this name. [default: contest]",
        "--seed": "A secret of at least 96 bits, in hex. Each start still gets new deals. "
        "[default: random]",
        "--keep-going": "Start even if one of the opponents cannot be read or built.",
    },
)
def serve(
    cli: Invocation,
    *,
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file: the game and opponents."),
    ] = None,
    listen: Annotated[
        str,
        typer.Option(metavar="HOST:PORT", help="Where to listen. Port 0 takes any that is free."),
    ] = "127.0.0.1:7125",
    web: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Also serve the contest to browsers, here."),
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Where browsers find --web if it is behind a proxy, such as https://example.org.",
        ),
    ] = None,
    starters: Annotated[
        str | None,
        typer.Option(
            metavar="LANGUAGES",
            help="The starters that --web offers, such as python,java. [default: all installed]",
        ),
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The server's certificate chain, as PEM.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Let other machines connect without TLS.")
    ] = False,
    private: Annotated[
        bool, typer.Option("--private", help="Show results only to holders of a token.")
    ] = False,
    secret_game: Annotated[
        bool, typer.Option("--secret-game", help="Do not let contestants download the game.")
    ] = False,
    submissions_per_hour: Annotated[
        int, typer.Option(metavar="N", min=1, help="How often each owner may submit.")
    ] = 30,
    storage_mb: Annotated[
        int, typer.Option(metavar="MB", min=1, help="The room for each owner's bots and builds.")
    ] = 2048,
    rest: Annotated[
        int,
        typer.Option(metavar="SECONDS", min=0, help="The pause between series when no bot is new."),
    ] = 10,
    keep_mb: Annotated[
        int,
        typer.Option(
            metavar="MB", min=1, help="The room for the ladder's latest replays and logs."
        ),
    ] = 2048,
    flags: Flags,
) -> None:
    """With no file, the game is Time's a Ticking and the opponents are the house bots. Every bot
    runs in the sandbox. The log goes to standard error.

    Example: referee serve contest.toml --listen 0.0.0.0:7125 --tls-cert cert.pem --tls-key key.pem
    """
    from referee.contest.web import open_web_front

    logger, handler = logging.getLogger("referee"), NoteHandler()
    logger.addHandler(handler)
    context.call_on_close(lambda: logger.removeHandler(handler))
    endpoint = ServerEndpoint.checked(listen, tls_cert, tls_key, insecure)
    if starters is not None and web is None:
        raise InputError("--starters says what the web pages offer. Give --web too.")
    if public_url is not None and web is None:
        raise InputError("--public-url says where the web pages are. Give --web too.")
    front = None
    if web is not None:
        front = open_web_front(web, public_url, tls_cert, tls_key, insecure, starters)

    def announce(address: Address, contest: Tournament) -> None:
        setting, tls = contest.setting, bool(tls_cert)
        facts = {"address": str(address), "tls": tls, "contest": contest.name, "game": setting.game}
        url = front.url if front else None
        log("listening", **facts, setting=setting.label(), web=url)
        in_words = f"Listening on {address}{' with TLS' * tls}. Ctrl-C stops the contest."
        if url:
            cli.show(facts | {"web": url}, f"{in_words}\nIts pages are at {url}")
        else:
            cli.show(facts, in_words)
        sys.stdout.flush()

    options = server.ServerOptions(
        endpoint=endpoint,
        limits=OwnerLimits(submissions_per_hour, storage_mb),
        private=private,
        secret_game=secret_game,
        rest_seconds=rest,
        keep_mb=keep_mb,
        secrets=(tls_key,) if tls_key else (),
        front=front,
    )
    server.serve(cli.db, read_config(file, flags, cli.db, is_contest=True), options, announce)
