"""Where a command reads results: the local database, or with --server a contest server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol

import typer

from referee.cli.output import note

if TYPE_CHECKING:
    from referee.store import Store
    from referee.store.bot_history import SeatLog
    from referee.store.matches import MatchSummary
    from referee.store.ratings import Ranked
    from referee.viewer.source import Source


def _unless_db_is_given(context: typer.Context, server: str | None) -> str | None:
    """A contestant who has set REFEREE_SERVER still reads local matches, with --db."""
    sources = {name: context.get_parameter_source(name) for name in ("server", "db")}
    typed = {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
    if not server or "server" in typed:
        return server
    if "db" in typed:
        return None
    if Path(os.environ.get("REFEREE_DB") or "referee.db").exists():
        note(f"REFEREE_SERVER is set, so results come from {server}. For local ones, add --db.")
    return server


Server = Annotated[
    str | None,
    typer.Option(
        "--server",
        envvar="REFEREE_SERVER",
        metavar="HOST:PORT",
        help="Ask this contest server, not the database.",
        callback=_unless_db_is_given,
    ),
]
Token = Annotated[
    str | None,
    typer.Option("--token", envvar="REFEREE_API_TOKEN", metavar="T", help="Yours, for the server."),
]
Ca = Annotated[
    Path | None,
    typer.Option(
        "--ca", envvar="REFEREE_CA", metavar="FILE", help="Trust this certificate for the server."
    ),
]
Insecure = Annotated[
    bool,
    typer.Option(
        "--insecure", envvar="REFEREE_INSECURE", help="Reach another machine's server without TLS."
    ),
]


class Records(Protocol):
    def leaderboard(
        self, game: str | None, all_versions: bool, system: str | None
    ) -> "list[Ranked]": ...

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool
    ) -> "Iterator[MatchSummary]": ...

    def replay(self, match_id: int) -> "Source": ...

    def logs(self, bot: str, match_id: int | None, last: int) -> "list[SeatLog]": ...


@contextmanager
def open_records(
    db: Path, server: str | None, token: str | None, ca: Path | None, insecure: bool
) -> Iterator[Records]:
    if server:
        from referee.service.client import Client

        with Client(server, token, ca, insecure) as client:
            yield client
    else:
        from referee.store import Store

        with Store(db) as store, store.snapshot():
            yield _Local(store)


def fetch_replay(
    what: str, db: Path, server: str | None, token: str | None, ca: Path | None, insecure: bool
) -> "Source":
    """A stored match if `what` is a number, and otherwise a file."""
    from referee.match.replay_file import read_replay_file
    from referee.viewer.source import Source, match_id

    if (number := match_id(what)) is not None:
        with open_records(db, server, token, ca, insecure) as records:
            return records.replay(number)
    return Source(what, read_replay_file(Path(what)), {})


class _Local:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def leaderboard(
        self, game: str | None, all_versions: bool, system: str | None
    ) -> "list[Ranked]":
        from referee.store.ratings import leaderboard

        return leaderboard(self._store, game, all_versions=all_versions, system=system)

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool
    ) -> "Iterator[MatchSummary]":
        from referee.store.matches import list_matches, require_known_bot
        from referee.store.tournaments import get_tournament

        only = None if tournament is None else get_tournament(self._store, tournament)
        require_known_bot(self._store, bot)
        return list_matches(self._store, only, bot=bot, faults_only=faults_only)

    def replay(self, match_id: int) -> "Source":
        from referee.viewer.source import stored

        return stored(self._store, match_id)

    def logs(self, bot: str, match_id: int | None, last: int) -> "list[SeatLog]":
        from referee.store.bot_history import bot_logs
        from referee.workshop.stored import stored_name

        return bot_logs(self._store, stored_name(self._store, bot), match_id, last)
