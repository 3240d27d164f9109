"""Calling a contest server. Nothing here needs Linux."""

import contextlib
import os
import ssl
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Self, cast

import grpc

from referee.bots.archive import MAX_BYTES, SIZE_LIMIT
from referee.bots.snapshot import take_snapshot
from referee.contest.server.endpoint import Address
from referee.contest.server.messages import PIECE_BYTES, from_message, summary_from
from referee.errors import InputError, RefereeError
from referee.results.store.matches import MatchSummary
from referee.results.store.overview import SeatLog
from referee.results.store.ratings import Ranked
from referee.results.viewer.source import Source
from referee.text import MIB
from referee.v1 import contest_pb2 as pb
from referee.v1.contest_pb2_grpc import ContestServiceStub

_CALL_SECONDS = 300
_RECONNECT_SECONDS = 120
_PAGE = 500
_BAD_INPUT = (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.INVALID_ARGUMENT)
_PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


class Client:
    """TLS is used with `ca`, and for any host but loopback unless it is told `insecure`."""

    def __init__(
        self, server: str, token: str | None = None, ca: Path | None = None, insecure: bool = False
    ) -> None:
        self.address = Address.parse(server, "--server")
        token = (token or "").strip().lstrip("\ufeff")
        if token and not (token.isascii() and token.isprintable()):
            raise InputError("--token has characters that no token has. Copy it again.")
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._uses_tls = bool(ca) or not (insecure or self.address.is_loopback)
        # A web proxy seldom lets gRPC through, so only one that was named for gRPC is used.
        proxied = bool(os.environ.get("grpc_proxy")) and not self.address.is_loopback  # noqa: SIM112
        options = [
            ("grpc.enable_http_proxy", int(proxied)),
            ("grpc.max_receive_message_length", 128 * MIB),
            ("grpc.max_reconnect_backoff_ms", 2000),
            ("grpc.keepalive_time_ms", 30_000),
            ("grpc.http2.max_pings_without_data", 0),
        ]
        target = f"dns:///{self.address}"
        if self._uses_tls:
            credentials = grpc.ssl_channel_credentials(_certificates(ca) if ca else None)
            self._channel = grpc.secure_channel(target, credentials, options)
        else:
            self._channel = grpc.insecure_channel(target, options)
        self._stub: Any = ContestServiceStub(self._channel)  # type: ignore[no-untyped-call]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    def contest(self) -> pb.GetContestResponse:
        return cast(pb.GetContestResponse, self._call("GetContest", pb.GetContestRequest()))

    def download_game(self, target: Path) -> None:
        with target.open("wb") as file, self._explaining():
            for piece in self._stub.GetGame(pb.GetGameRequest(), metadata=self._metadata):
                if file.tell() > MAX_BYTES:
                    raise RefereeError(f"{self.address}: its game is larger than {SIZE_LIMIT}.")
                file.write(piece.chunk)

    def submissions(self) -> Iterator[pb.Submission]:
        for page in self._pages("ListSubmissions", pb.ListSubmissionsRequest()):
            yield from page.submissions

    def submit(self, name: str, archive: Path) -> pb.Submission:
        with archive.open("rb") as file, self._explaining():
            chunks = iter(lambda: file.read(PIECE_BYTES), b"")
            pieces = (pb.SubmitBotRequest(chunk=chunk) for chunk in chunks)
            first = pb.SubmitBotRequest(name=name)
            response = self._stub.SubmitBot(chain([first], pieces), metadata=self._metadata)
        submission: pb.Submission = response.submission
        return submission

    def follow(self, submission: pb.Submission, progress: Callable[[str], None]) -> pb.Submission:
        """Until its verdict or until it is on hold, also across a restart of the server."""
        request, shown, heard_at = pb.WatchSubmissionRequest(id=submission.id), 0, time.monotonic()
        with self._explaining():
            while submission.status == "pending" and not submission.on_hold:
                text, connected = "", False
                try:
                    for news in self._stub.WatchSubmission(request, metadata=self._metadata):
                        place = news.submission.queue_place
                        if place and place != submission.queue_place:
                            progress(f"It is number {place} in the queue for a check.")
                        text, submission, connected = text + news.progress, news.submission, True
                        if len(text) > shown:
                            progress(text[shown:].removesuffix("\n"))
                            shown = len(text)
                        if submission.on_hold:
                            break
                except grpc.RpcError as error:
                    if connected:
                        heard_at = time.monotonic()
                        progress("The connection was lost. The submission is safe; reconnecting.")
                    waited = time.monotonic() - heard_at
                    if error.code() not in _PASSING or waited > _RECONNECT_SECONDS:
                        raise
                    time.sleep(0.5)
        return submission

    def cancel(self, submission_id: int) -> pb.Submission:
        request = pb.CancelSubmissionRequest(id=submission_id)
        return cast(pb.Submission, self._call("CancelSubmission", request).submission)

    def leaderboard(self, game: str | None, all_versions: bool, system: str | None) -> list[Ranked]:
        request = pb.GetLeaderboardRequest(game=game, all_versions=all_versions, rating=system)
        return [from_message(Ranked, row) for row in self._call("GetLeaderboard", request).rows]

    def matches(
        self, tournament: str | None, bot: str | None, faults_only: bool
    ) -> Iterator[MatchSummary]:
        request = pb.ListMatchesRequest(
            page_size=_PAGE, tournament=tournament, bot=bot, faults_only=faults_only
        )
        for page in self._pages("ListMatches", request):
            yield from map(summary_from, page.matches)

    def replay(self, match_id: int) -> Source:
        response = self._call("GetReplay", pb.GetReplayRequest(match_id=_in_range(match_id)))
        logs = {log.seat: from_message(SeatLog, log).log for log in response.logs}
        return Source(f"match {match_id}", response.jsonl, logs)

    def logs(self, bot: str, match_id: int | None, last: int) -> list[SeatLog]:
        """`bot` may be the path of the bot's folder, as in `./my-bot`."""
        if os.path.lexists(bot) and (alias := self.contest().alias):
            bot = alias
        elif os.path.lexists(bot) and (bot != Path(bot).name or Path(bot).is_file()):
            bot = take_snapshot(Path(bot)).name
        request = pb.GetLogsRequest(bot=bot, match_id=match_id and _in_range(match_id), last=last)
        with self._explaining():
            return [from_message(SeatLog, one.log) for one in self._call("GetLogs", request)]

    def _pages(self, method: str, request: Any) -> Iterator[Any]:
        while True:
            yield (page := self._call(method, request))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _call(self, method: str, request: object) -> Any:
        with self._explaining():
            return getattr(self._stub, method)(request, _CALL_SECONDS, self._metadata)

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            code, details = error.code(), error.details() or ""
            if code == grpc.StatusCode.UNIMPLEMENTED:
                details = "this is not a referee server. Check --server."
            elif code in _PASSING and not details.startswith("the server"):
                details = f"cannot reach it. {self._advice(details)} ({details})"
            kind = InputError if code in _BAD_INPUT else RefereeError
            raise kind(f"{self.address}: {details}") from None

    def _advice(self, details: str) -> str:
        details = details.lower()
        if any(sign in details for sign in ("certificate", "verif", "peer name")):
            return "Its certificate is not trusted for this name: give the organiser's with --ca."
        if any(sign in details for sign in ("refused", "resol", "timed out", "unreachable")):
            return "Check --server, and that the server is running."
        if self._uses_tls:
            return "If the server runs without TLS, leave out --ca and add --insecure."
        return "If the server uses TLS, give its certificate with --ca."


def _certificates(ca: Path) -> bytes:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(ca)
        return ca.read_bytes()
    except ssl.SSLError:
        raise InputError(f"--ca {ca}: not a PEM certificate. Ask the organiser for it.") from None
    except OSError as error:
        raise InputError(f"--ca {ca}: cannot read it: {error.strerror}.") from None


def _in_range(match_id: int) -> int:
    if not 0 < match_id < 2**63:
        raise InputError(f"there is no match {match_id}. `referee matches` lists them.")
    return match_id
