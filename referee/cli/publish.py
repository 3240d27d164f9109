"""`referee report` and `export`: files for others to read, and training data."""

import sys
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Annotated

import msgspec
import typer

from referee.api import results
from referee.bots.manifest import ENGINE_GAMES
from referee.cli.command import Flags, Invocation, command
from referee.cli.options import OneTournament, Sandboxed, WithLogs, WithSecrets
from referee.cli.output import note, print_csv
from referee.cli.replay import open_replay
from referee.errors import InputError, require_extra
from referee.files import written_whole
from referee.games.chess.game import Chess
from referee.games.registry import GAMES
from referee.match.actions import encode_action
from referee.match.record import Record, Step
from referee.match.replay_file import read_record
from referee.match.verify import Landed, Replay
from referee.match.wire.json_lines import encode_response
from referee.results.store import Store, matches
from referee.results.store.disclosure import Disclosure
from referee.results.store.matches import MatchSummary
from referee.results.store.tournaments import Tournament, get_tournament, list_entrants
from referee.results.viewer.source import Source
from referee.text import counted

_NUMBERS_FILE = "numbers.csv"
_PGN_FILE = "matches.pgn"
_TURNS_FILE = "turns.jsonl"
_read_message = msgspec.json.Decoder(dict[str, dict[str, msgspec.Raw]]).decode
_encode = msgspec.json.Encoder(enc_hook=int).encode  # the hook is for cards


@command("report")
def report(
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the site.")],
    tournament: OneTournament = None,
    logs: WithLogs = False,
    secrets: WithSecrets = False,
    replays: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=100_000_000,
            help="The most replays of a tournament. Default: up to 300 at two seats.",
        ),
    ] = None,
) -> None:
    """Example: referee report site --tournament friday"""
    written = results.report(
        folder, tournament, logs=logs, secrets=secrets, replays=replays, db=cli.db
    )
    tournaments = counted(written.tournaments, "tournament")
    contents = f"{tournaments}, with {written.replays:,} of {counted(written.matches, 'replay')}"
    cli.show(written, f"Wrote {written.index}: {contents}. Open it in a browser.")


@command("export")
def export(
    cli: Invocation,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="The folder to write to. It is made if it is missing."),
    ] = None,
    tournament: OneTournament = None,
    turns: Annotated[
        bool, typer.Option("--turns", help="Write training data: a line for each decision.")
    ] = False,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --turns, only this bot's decisions.")
    ] = None,
    pgn: Annotated[
        bool, typer.Option("--pgn", help="Write the matches of chess as DIR/matches.pgn.")
    ] = False,
    sgf: Annotated[
        bool, typer.Option("--sgf", help="Write each match of openspiel:go as DIR/ID.sgf.")
    ] = False,
    logs: WithLogs = False,
    secrets: WithSecrets = False,
    sandbox: Sandboxed = None,
) -> None:
    """For an outside referee it writes that referee's own logs as DIR/ID.log, and the numbers that
    it reported as DIR/numbers.csv. With --turns it writes DIR/turns.jsonl instead, or with no DIR,
    prints those lines. It leaves out what a report does.

    Example: referee export replays --tournament friday
    """
    if bot is not None and not turns:
        raise InputError("--bot goes with --turns. Add that, or leave it out.")
    if turns + pgn + sgf > 1:
        raise InputError("--turns, --pgn and --sgf each choose what to write. Keep one.")
    if folder is None and (cli.as_json or not turns):
        raise InputError("name a folder to write to, as in: referee export DIR")
    with Store(cli.db) as store, store.snapshot():
        only = None if tournament is None else get_tournament(store, tournament)
        matches.require_known_bot(store, bot)
        chosen = _Export(store, only, Disclosure(store, logs=logs, secrets=secrets))
        if folder is None:
            chosen.write_turns(bot, sys.stdout.buffer, {"sandbox": sandbox})
            return
        if pgn or sgf:
            chosen.keep_only(ENGINE_GAMES["uci" if pgn else "gtp"], "--pgn" if pgn else "--sgf")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot make it: {error.strerror}. Name a folder."
            ) from None
        if turns:
            path = folder / _TURNS_FILE
            with written_whole(path) as partial, partial.open("wb") as out:
                written = chosen.write_turns(bot, out, {"sandbox": sandbox})
            summary = f"{counted(written, 'turn')} to {path}"
        elif pgn:
            written = chosen.write_pgn(path := folder / _PGN_FILE)
            summary = f"{counted(written, 'match', 'matches')} to {path}"
        elif sgf:
            written = chosen.write_sgf(folder)
            summary = f"{counted(written, 'SGF file')} to {folder}"
        else:
            written = chosen.write_replays(folder)
            has_numbers = chosen.write_numbers(folder)
            numbers = f" and {_NUMBERS_FILE}" if has_numbers else ""
            summary = f"{counted(written, 'replay')}{numbers} to {folder}"
    cli.show({"folder": str(folder), "turns" if turns else "matches": written}, f"Wrote {summary}.")


class _Export:
    """Of one tournament or all, as far as they may be published."""

    def __init__(self, store: Store, only: Tournament | None, disclosure: Disclosure) -> None:
        self._store, self._only, self._disclosure = store, only, disclosure
        self._tournaments = disclosure.tournaments(only)
        self._matches: dict[int, Tournament] = {}  # by id
        for tournament in self._tournaments:
            played = matches.match_ids(store, tournament)
            shown = list(filter(disclosure.permit(tournament).shows_deal, played))
            self._matches |= dict.fromkeys(shown, tournament)
            if gone := matches.count_matches(store, tournament) - len(played):
                note(
                    f"{tournament.name} no longer keeps the replays of its {gone:,} oldest matches."
                )
            if held := len(played) - len(shown):
                note(
                    f"Holding back {counted(held, 'match', 'matches')} of {tournament.name}: bots "
                    "still have those deals to play. For a copy of your own, add --secrets."
                )

    def write_replays(self, folder: Path) -> int:
        """Returns how many."""
        written = 0
        for match, tournament in self._matches.items():
            if tournament.setting.rules.is_outside:
                name, content = f"{match}.log", matches.outside_log(self._store, match)
            else:
                name, content = f"{match}.jsonl", self._disclosure.replay(match).encode()
            if content:
                with written_whole(folder / name) as partial:
                    partial.write_bytes(content)
                written += 1
        return written

    def keep_only(self, game: str, flag: str) -> None:
        named = (one for one in self._tournaments if one.setting.game == game)
        self._tournaments = [one for one in named if not one.setting.rules.archive]  # not a user's
        if not self._tournaments:
            where = self._only.name if self._only else self._store.path
            raise InputError(f"{flag} is for {game}, and {where} has no matches of that.")

    def write_pgn(self, path: Path) -> int:
        Chess.require_library()
        from referee.games.chess.notation import write_pgn

        written = 0
        with written_whole(path) as partial, partial.open("wb") as out:
            for _, record, tags in self._records():
                out.write(f"{write_pgn(record, tags)}\n\n".encode())
                written += 1
        return written

    def write_sgf(self, folder: Path) -> int:
        require_extra("openspiel", "sgfmill", "--sgf")
        from referee.games.openspiel.sgf import write_sgf

        written = 0
        for match, record, tags in self._records():
            with written_whole(folder / f"{match}.sgf") as partial:
                partial.write_bytes(write_sgf(record, tags))
            written += 1
        return written

    def _records(self) -> Iterator[tuple[int, Record, dict[str, str]]]:
        """Each match that counts, since a rating program would count all that it is given."""
        for tournament in self._tournaments:
            event = tournament.config.title or tournament.name
            for match, series, number, played_at in matches.places(self._store, tournament):
                if match in self._matches:
                    record = read_record(self._disclosure.replay(match), f"match {match}", GAMES)
                    tags = {"Event": event, "Round": f"{series}.{number}"}
                    yield match, record, tags | {"Date": played_at[:10].replace("-", ".")}

    def write_turns(self, bot: str | None, out: IO[bytes], flags: Flags) -> int:
        """A match at a time. Returns how many lines."""
        store, written = self._store, 0
        for tournament in self._tournaments:
            if tournament.setting.rules.is_outside:
                why = f"{tournament.name} had an outside referee, so its turns are not recorded."
                if self._only:
                    raise InputError(f"{why} Without --turns you get that referee's logs.")
                note(why)
                continue
            entrants = list_entrants(store, tournament)
            labels = {one.label for one in entrants if bot in (None, one.name, one.label)}
            for match in matches.list_matches(store, tournament, bot=bot):
                if match.id not in self._matches:
                    continue
                seats = [seat for seat, label in enumerate(match.bots) if label in labels]
                source = Source(f"match {match.id}", self._disclosure.replay(match.id), {})
                with open_replay(source, store.path, None, flags) as replay:
                    for line in _decision_lines(match, replay, seats):
                        out.write(line)
                        written += 1
        return written

    def write_numbers(self, folder: Path) -> bool:
        """Returns whether there were any."""
        numbers = (matches.match_numbers(self._store, one) for one in self._tournaments)
        stored = chain.from_iterable(numbers)
        rows = (dict(row) for row in stored if row["match_id"] in self._matches)
        if (first := next(rows, None)) is None:
            return False
        with (
            written_whole(folder / _NUMBERS_FILE) as partial,
            partial.open("w", encoding="utf-8", newline="") as out,
        ):
            print_csv(list(first), chain([first], rows), file=out)
        return True


def _decision_lines(match: MatchSummary, replay: Replay, seats: Collection[int]) -> Iterator[bytes]:
    """Each has the turn as a JSON bot gets it. Forced steps and faults are not decisions."""
    about = {seat: _about_seat(match, replay, seat) for seat in seats}
    for moment in replay.play():
        if not isinstance(moment, Landed) or not moment.answers:
            continue
        if isinstance(step := moment.entry, Step) and step.seat in seats:
            turn = _read_message(encode_response(moment.answers.turn))["turn"]
            choice = {"action": encode_action(step.action), "outcome": step.outcome}
            yield _encode(about[step.seat] | {"turn": turn.pop("id")} | turn | choice) + b"\n"


def _about_seat(match: MatchSummary, replay: Replay, seat: int) -> dict[str, object]:
    start, rank = replay.table.start(seat), match.ranks[seat]
    faults = [any(fault.seat == each for fault in match.faults) for each in range(start.players)]
    result = matches.seat_outcomes(match.reason, match.ranks, faults)[seat]
    return {
        "match": match.id,
        "game": start.game,
        "players": start.players,
        "options": start.options,
        "seat": seat,
        "bot": match.bots[seat],
        "version": match.versions[seat],
        "params": start.params,
        "result": result,
        "rank": rank,
        "score": match.scores[seat],
        "reason": match.reason,
    }
