"""What may leave the database. The report, `export`, `replay --html` and the server all ask here.

The commands that print to the organiser's own terminal, such as `matches` and `bot logs`, do not.
"""

import re
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.errors import InputError, RefereeError
from referee.match.record import LogChunk
from referee.results.store import matches, roster
from referee.results.store.database import Store
from referee.results.store.matches import SeatedBot, with_todays_names
from referee.results.store.tournaments import Tournament, get_tournament, list_tournaments
from referee.text import summary_of

HELD_BACK = "Held back: bots still have this deal to play."
_OWN_COPY = "For a copy that you keep to yourself, add --secrets."

# A fault's own words can quote a command, a file's name or a move, and so a student's name.
_KINDS = {
    "illegal": "It gave an answer that is not allowed.",
    "timeout": "It did not answer in time.",
    "crash": "It could not start, or stopped running.",
}
_IS_SECRET = "format = 'grade' AND released_at IS NULL"
_FAULT_LINE = re.compile(r'\{"fault":(?<![^\n]\{"fault":)[^\n]*')
_BITE = 1024  # compressed bytes, which cannot swell to much over 1 MiB
_PIECE_BYTES = 256 * 1024
_Telling = Literal["whole", "with its log", "summary", "kind"]  # how much of a fault is told
# A folder's name may have spaces in it, and may be a student's.
_FOLDERS = r"(?:[^/\\\n:\"'<>]{1,255}+[/\\]++)"
_ABSOLUTE = re.compile(rf"(?<![\w./\\:)\]])(?:~?/|[A-Za-z]:\\)(?=\S){_FOLDERS}++")
_FORFEITED_AT = re.compile(rf"(?<=^forfeited: )(?=[^\s/\\]*+[/\\]){_FOLDERS}++")


class WithheldError(InputError):
    pass


class Permit(NamedTuple):
    """What may be shown of one tournament."""

    results: bool
    seed: bool
    deals: bool  # replays, faults and logs, each of which can give a deal away
    open_matches: Container[int] = ()  # exceptions: some bot has their deals still to play

    def shows_deal(self, match_id: int) -> bool:
        return self.deals and match_id not in self.open_matches


class KeptReplay(NamedTuple):
    """A replay that may leave, still compressed, so that a server need never hold all its text."""

    kept: bytes
    renamed: Sequence[SeatedBot]
    tellings: Sequence[_Telling]  # by seat

    def pieces(self) -> Iterator[str]:
        """Its text, some whole lines at a time."""
        for number, lines in enumerate(_inflated(self.kept)):
            text = lines.decode(errors="replace")
            text = text if number else with_todays_names(text, self.renamed)
            yield _with_faults_told(text, self.tellings.__getitem__)

    def text(self, most_bytes: int) -> str | None:
        """None if it is longer."""
        size = 0
        for piece in _bites(self.kept):
            if (size := size + len(piece)) > most_bytes:
                return None
        return "".join(self.pieces())


def _bites(kept: bytes) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    with suppress(zlib.error):
        yield from (inflater.decompress(kept[at : at + _BITE]) for at in range(0, len(kept), _BITE))
    if not inflater.eof:
        raise RefereeError("a stored replay is damaged. Restore the database from a backup.")


def _inflated(kept: bytes) -> Iterator[bytearray]:
    lines = bytearray()
    for piece in _bites(kept):
        lines += piece
        if len(lines) > _PIECE_BYTES and b"\n" in piece:
            whole, newline, lines = lines.rpartition(b"\n")
            yield whole + newline
    yield lines


class Disclosure:
    """For one reader at one moment, so use it inside a snapshot.

    `logs` adds what bots printed, and `secrets` all that would otherwise wait. `caller` is the
    owner who asks a server, or "" for one with no token.
    """

    def __init__(
        self, store: Store, *, logs: bool = False, secrets: bool = False, caller: str | None = None
    ) -> None:
        self.logs, self._secrets, self._caller = logs, secrets, caller
        self._store = store
        self._permits: dict[str, Permit] = {}

    def permit(self, tournament: Tournament) -> Permit:
        if tournament.name not in self._permits:
            self._permits[tournament.name] = self._decide(tournament)
        return self._permits[tournament.name]

    def _decide(self, tournament: Tournament) -> Permit:
        if self._secrets:
            return Permit(results=True, seed=True, deals=True)
        if tournament.id in self.secret_ids:  # a bot can put what it saw even into its scores
            return Permit(results=False, seed=False, deals=False)
        if tournament.kind == "contest":  # it stores a deal only when that is over, and never ends
            return Permit(results=True, seed=False, deals=True)
        sql = f"""SELECT id, format FROM tournaments
            WHERE seed = ? AND (finished_at IS NULL OR {_IS_SECRET})"""
        using_its_seed = self._store.rows(sql, tournament.seed).fetchall()
        # From one seed, all gradings draw the same deals, and so do all others but ladders.
        is_grading = tournament.kind == "grade"
        shares_deals = any(
            id_ != tournament.id and kind != "contest" and (kind == "grade") == is_grading
            for id_, kind in using_its_seed
        )
        if book := tournament.setting.book:  # its replays would show a secret grading's openings
            sql = f"""SELECT 1 FROM tournaments JOIN settings ON settings.id = setting_id
                WHERE book = ? AND {_IS_SECRET}"""
            shares_deals |= bool(self._store.row(sql, book))
        if shares_deals or tournament.finished_at or tournament.released_at:
            return Permit(results=True, seed=not using_its_seed, deals=not shares_deals)
        if self._caller is not None:  # who reads logs, and one process plays many deals
            return Permit(results=True, seed=False, deals=False)
        return Permit(True, seed=False, deals=True, open_matches=self._open_matches(tournament))

    @cached_property
    def secret_ids(self) -> list[int]:
        """Of the tournaments of which nothing is shown, for queries that span them all."""
        sql = f"SELECT id FROM tournaments WHERE {_IS_SECRET}"
        return [] if self._secrets else [row[0] for row in self._store.rows(sql)]

    def tournaments(self, only: Tournament | None) -> list[Tournament]:
        """To publish: that one, or all but the secret ones. If that leaves none, it says why."""
        store = self._store
        asked = [get_tournament(store, only.name)] if only else list_tournaments(store)
        shown = [one for one in asked if self.permit(one).results]
        if asked and not shown:
            raise InputError(
                f"the grading {asked[0].name!r} is secret until you release it with `referee grade "
                f"--resume NAME --release`. {_OWN_COPY}"
            )
        if self.logs and not self._secrets and any(roster.has_students(store, t.id) for t in shown):
            raise InputError(
                "--logs could publish a student's name, if their bot prints it. Leave it out; or "
                "for a copy that you keep to yourself, add --secrets."
            )
        return shown

    def shows_deal(self, match_id: int) -> bool:
        name = matches.tournament_of(self._store, match_id)
        permit = self._permits.get(name) or self.permit(get_tournament(self._store, name))
        return permit.shows_deal(match_id)

    def require_deal(self, match_id: int) -> None:
        if not self.shows_deal(match_id):
            advice = f" {_OWN_COPY}" if self._caller is None else ""
            raise WithheldError(
                f"the deal of match {match_id} may be played again. It is secret until every "
                "tournament with that deal has finished, and a grading until it is "
                f"released.{advice}"
            )

    def fault_detail(self, match_id: int, seat: int, kind: str, detail: str) -> str:
        if not self.shows_deal(match_id):
            return HELD_BACK
        return _told(self._telling(match_id, seat), kind, detail)

    def _telling(self, match_id: int, seat: int) -> _Telling:
        owner = matches.seated_bots(self._store, match_id)[seat].owner
        if self._caller and owner == self._caller:
            return "whole"
        if self.logs:
            return "with its log"
        return "kind" if owner and roster.alias_of(self._store, owner) else "summary"

    def replay(self, match_id: int) -> str:
        self.require_deal(match_id)
        text = matches.replay_text(self._store, match_id)
        return _with_faults_told(text, partial(self._telling, match_id))

    def kept_replay(self, match_id: int, most_bytes: int) -> KeptReplay | None:
        """None if more than that is kept of it."""
        self.require_deal(match_id)
        matches.require_kept(store := self._store, match_id)
        sql = "SELECT jsonl_zlib FROM replays WHERE match_id = ? AND length(jsonl_zlib) <= ?"
        if not (row := store.row(sql, match_id, most_bytes)):
            return None
        seated = matches.seated_bots(store, match_id)
        has_header = not matches.setting_of_match(store, match_id).rules.is_outside
        tellings = [self._telling(match_id, seat) for seat in range(len(seated))]
        return KeptReplay(row[0], seated if has_header else (), tellings)

    def printed(self, match_id: int) -> dict[int, list[LogChunk]]:
        """Bots' logs, by seat."""
        if not (self.logs and self.shows_deal(match_id)):
            return {}
        return {
            seat: [replace(chunk, text=without_folders(chunk.text)) for chunk in chunks]
            for seat, chunks in matches.match_logs(self._store, match_id).items()
        }

    def _open_matches(self, tournament: Tournament) -> set[int]:
        """Those whose deal has tries to come: in its series, or in solo play in the others."""
        sql = "SELECT count(*) FROM entrants WHERE tournament_id = ?"
        entrants, players = self._store.value(sql, tournament.id), tournament.setting.players
        tries = entrants if players == 1 else players
        if players > 1 and tournament.kind in ("compare", "tune") and entrants > 2:
            tries *= 2  # the opponents meet the deal with each of the two
        rows = self._store.rows(
            """SELECT id FROM (
                SELECT id, series, count(*) OVER (PARTITION BY deal) AS tries FROM matches
                WHERE tournament_id = ?1
            ) WHERE tries < ?2 AND (?3 OR series NOT IN (
                SELECT number FROM series WHERE tournament_id = ?1 AND finished
            ))""",
            *(tournament.id, tries, players == 1),
        )
        return {row[0] for row in rows}


def _told(telling: _Telling, kind: str, detail: str) -> str:
    if telling in ("whole", "with its log"):
        return detail if telling == "whole" else without_folders(detail)
    return _KINDS[kind] if telling == "kind" else summary(detail)


def _with_faults_told(lines: str, telling_of: Callable[[int], _Telling]) -> str:
    def told(line: re.Match[str]) -> str:
        fault = msgspec.json.decode(line[0])["fault"]
        fault["detail"] = _told(telling_of(fault["seat"]), fault["kind"], fault["detail"])
        return msgspec.json.encode({"fault": fault}).decode()

    return _FAULT_LINE.sub(told, lines)


def summary(detail: str) -> str:
    return without_folders(summary_of(detail))


def without_folders(text: str) -> str:
    """Each absolute path is cut down to its last part, and so is the path of a broken bot."""
    return _FORFEITED_AT.sub("…/", _ABSOLUTE.sub("…/", text))
