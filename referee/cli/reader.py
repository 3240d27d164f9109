"""Where a command reads results: the local database, or with --server a contest server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from referee.cli.server_options import ServerAccess

if TYPE_CHECKING:
    from referee.results.store import Store
    from referee.results.store.matches import MatchSummary
    from referee.results.store.overview import SeatLog
    from referee.results.store.ratings import Ranked
    from referee.results.viewer.source import Source


class ResultsReader(Protocol):
    def leaderboard(
        self, game: str | None, all_versions: bool, system: str | None
    ) -> "list[Ranked]": ...

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool
    ) -> "Iterator[MatchSummary]": ...

    def replay(self, match_id: int) -> "Source": ...

    def logs(self, bot: str, match_id: int | None, last: int) -> "list[SeatLog]": ...


@contextmanager
def open_reader(db: Path, server: ServerAccess | None) -> Iterator[ResultsReader]:
    if server:
        with server.connect() as client:
            yield client
    else:
        from referee.results.store import Store

        with Store(db) as store, store.snapshot():
            yield _DatabaseReader(store)


def fetch_replay(what: str, db: Path, server: ServerAccess | None) -> "Source":
    """A stored match if `what` is a number, and otherwise a file."""
    from referee.match.replay_file import read_replay_file
    from referee.results.viewer.source import Source, match_id

    if (number := match_id(what)) is not None:
        with open_reader(db, server) as reader:
            return reader.replay(number)
    return Source(what, read_replay_file(Path(what)), {})


def fetch_replay_to_publish(
    what: str, db: Path, server: ServerAccess | None, *, logs: bool, secrets: bool
) -> "Source":
    from referee.results.store import Store
    from referee.results.store.disclosure import Disclosure
    from referee.results.viewer.source import match_id, stored

    if server or (number := match_id(what)) is None:  # it has left its database already
        return fetch_replay(what, db, server)
    with Store(db) as store, store.snapshot():
        return stored(store, number, Disclosure(store, logs=logs, secrets=secrets))


class _DatabaseReader:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def leaderboard(
        self, game: str | None, all_versions: bool, system: str | None
    ) -> "list[Ranked]":
        from referee.results.store.ratings import leaderboard

        return leaderboard(self._store, game, all_versions=all_versions, system=system)

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool
    ) -> "Iterator[MatchSummary]":
        from referee.results.store.matches import list_matches, require_known_bot
        from referee.results.store.tournaments import get_tournament

        only = None if tournament is None else get_tournament(self._store, tournament)
        require_known_bot(self._store, bot)
        return list_matches(self._store, only, bot=bot, faults_only=faults_only)

    def replay(self, match_id: int) -> "Source":
        from referee.results.viewer.source import stored

        return stored(self._store, match_id)

    def logs(self, bot: str, match_id: int | None, last: int) -> "list[SeatLog]":
        from referee.cli.authoring.versions import stored_name
        from referee.results.store.overview import bot_logs

        return bot_logs(self._store, stored_name(self._store, bot), match_id, last)
