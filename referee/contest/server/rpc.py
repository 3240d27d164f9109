"""`ContestService`, as protos/referee/v1/contest.proto describes it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import grpc

from referee.contest.admission import Refusal
from referee.contest.server.callers import (
    LARGEST_UNPACKED,
    SMALL_REPLAY,
    TOO_LARGE,
    Authenticator,
    Caller,
    ReplayPlaces,
)
from referee.contest.server.game_offer import GameOffer
from referee.contest.server.messages import optional, summary_message, to_message
from referee.contest.server.uploads import Uploads
from referee.contest.server.visible import VisibleResults
from referee.results.store.matches import MatchSummary
from referee.results.store.roster import hashed
from referee.results.store.tournaments import Tournament
from referee.v1 import contest_pb2 as pb

Context = grpc.aio.ServicerContext[Any, Any]

_USUAL_PAGE, _LARGEST_PAGE = 100, 500
_USUAL_LOGS, _MOST_LOGS = 20, 1000
_LARGE_REPLAYS, _LARGE_REPLAYS_A_CALLER = 4, 2
_PAUSE = 1  # seconds between two looks for a watcher


class ContestService:
    def __init__(
        self, authenticator: Authenticator, uploads: Uploads, contest: Tournament, game: GameOffer
    ) -> None:
        self._authenticator, self._uploads = authenticator, uploads
        self._contest, self._game = contest, game
        self._large_replays = ReplayPlaces(_LARGE_REPLAYS, _LARGE_REPLAYS_A_CALLER)

    @contextlib.asynccontextmanager
    async def _answering(
        self, context: Context, needs_token: bool = False
    ) -> AsyncIterator[Caller]:
        metadata = context.invocation_metadata() or ()
        given = next((str(value) for key, value in metadata if key == "authorization"), "")
        token = given.strip().rpartition(" ")[2]
        token = token and hashed(token)
        try:
            async with self._authenticator.calling(token, context.peer(), needs_token) as caller:
                yield caller
        except Refusal as failure:
            await context.abort(grpc.StatusCode[failure.code], str(failure))

    async def GetContest(
        self, request: pb.GetContestRequest, context: Context
    ) -> pb.GetContestResponse:
        async with self._answering(context) as caller:
            offered = self._game.is_offered
            facts = await caller.read(lambda visible: visible.contest(self._contest, offered))
        return to_message(pb.GetContestResponse, facts)

    async def GetGame(
        self, request: pb.GetGameRequest, context: Context
    ) -> AsyncIterator[pb.GetGameResponse]:
        async with self._answering(context) as caller:
            async for chunk in self._game.pieces(caller):
                yield pb.GetGameResponse(chunk=chunk)

    async def SubmitBot(
        self, pieces: AsyncIterator[pb.SubmitBotRequest], context: Context
    ) -> pb.SubmitBotResponse:
        async with self._answering(context, needs_token=True) as caller:
            verdict = await self._uploads.submit(caller, pieces)
        return pb.SubmitBotResponse(submission=to_message(pb.Submission, verdict))

    async def WatchSubmission(
        self, request: pb.WatchSubmissionRequest, context: Context
    ) -> AsyncIterator[pb.WatchSubmissionResponse]:
        async with self._answering(context, needs_token=True) as caller:
            async for progress, verdict in self._uploads.follow(caller, request.id):
                submission = to_message(pb.Submission, verdict)
                yield pb.WatchSubmissionResponse(progress=progress, submission=submission)

    async def CancelSubmission(
        self, request: pb.CancelSubmissionRequest, context: Context
    ) -> pb.CancelSubmissionResponse:
        async with self._answering(context, needs_token=True) as caller:
            verdict = await self._uploads.cancel(caller, request.id)
        return pb.CancelSubmissionResponse(submission=to_message(pb.Submission, verdict))

    async def ListSubmissions(
        self, request: pb.ListSubmissionsRequest, context: Context
    ) -> pb.ListSubmissionsResponse:
        async with self._answering(context, needs_token=True) as caller:
            after, size = _page(request)
            found = await self._uploads.listed(caller, after, size + 1)
        return pb.ListSubmissionsResponse(
            submissions=[to_message(pb.Submission, one) for one in found[:size]],
            next_page_token=str(found[size - 1].id) if len(found) > size else "",
        )

    async def ListBots(self, request: pb.ListBotsRequest, context: Context) -> pb.ListBotsResponse:
        async with self._answering(context) as caller:
            after, size = _page(request)
            found = await caller.read(lambda visible: visible.bots(after, size + 1))
        return pb.ListBotsResponse(
            bots=[to_message(pb.BotVersion, bot) for bot in found[:size]],
            next_page_token=str(found[size - 1].id) if len(found) > size else "",
        )

    async def ListMatches(
        self, request: pb.ListMatchesRequest, context: Context
    ) -> pb.ListMatchesResponse:
        async with self._answering(context) as caller:
            after, size = _page(request)
            only = optional(request, "tournament"), optional(request, "bot"), request.faults_only
            found = await caller.read(
                lambda visible: _summaries(visible, visible.matches(*only, after, size + 1))
            )
        return pb.ListMatchesResponse(
            matches=found[:size],
            next_page_token=str(found[size - 1].id) if len(found) > size else "",
        )

    async def WatchMatches(
        self, request: pb.WatchMatchesRequest, context: Context
    ) -> AsyncIterator[pb.WatchMatchesResponse]:
        async with self._answering(context) as caller:
            after: int = request.after_id
            if not request.HasField("after_id"):
                after = await caller.read(lambda visible: visible.latest_match_id())
            after, bot = max(0, after), optional(request, "bot")
            await context.send_initial_metadata(())  # says that from now on none is missed
            while True:
                found, through = await caller.read(partial(_summaries_since, after, bot))
                for match in found:
                    yield pb.WatchMatchesResponse(match=match)
                await asyncio.sleep(0 if through - after == _LARGEST_PAGE else _PAUSE)
                after = through

    async def GetLeaderboard(
        self, request: pb.GetLeaderboardRequest, context: Context
    ) -> pb.GetLeaderboardResponse:
        async with self._answering(context) as caller:
            options = request.game, request.all_versions, request.rating or None
            rows = await caller.read(lambda visible: visible.leaderboard(*options))
        return pb.GetLeaderboardResponse(rows=[to_message(pb.RankedBot, row) for row in rows])

    async def GetReplay(
        self, request: pb.GetReplayRequest, context: Context
    ) -> pb.GetReplayResponse:
        async with self._answering(context) as caller:
            kept, logs = await caller.read(lambda visible: visible.replay(request.match_id))
            text = kept.text(SMALL_REPLAY) if kept else None
            if kept and text is None:
                place = contextlib.ExitStack()
                visitor = caller.owner or context.peer().rpartition(":")[0]
                place.enter_context(self._large_replays.place_for(visitor))
                context.add_done_callback(lambda _: place.close())  # type: ignore[arg-type]
                context.set_compression(grpc.Compression.Gzip)
                text = await caller.run(lambda _: kept.text(LARGEST_UNPACKED))
            if text is None:
                raise Refusal("FAILED_PRECONDITION", TOO_LARGE)
        return pb.GetReplayResponse(jsonl=text, logs=[to_message(pb.SeatLog, log) for log in logs])

    async def GetLogs(
        self, request: pb.GetLogsRequest, context: Context
    ) -> AsyncIterator[pb.GetLogsResponse]:
        async with self._answering(context, needs_token=True) as caller:
            if not 0 <= request.last <= _MOST_LOGS:
                raise Refusal("INVALID_ARGUMENT", f"a server gives at most {_MOST_LOGS:,} logs.")
            which = request.bot, optional(request, "match_id"), request.last or _USUAL_LOGS
            for log in await caller.read(lambda visible: visible.logs(*which)):
                yield pb.GetLogsResponse(log=to_message(pb.SeatLog, log))


def _summaries(visible: VisibleResults, found: list[MatchSummary]) -> list[pb.MatchSummary]:
    return [summary_message(match, visible.setting_of(match)) for match in found]


def _summaries_since(
    after: int, bot: str | None, visible: VisibleResults
) -> tuple[list[pb.MatchSummary], int]:
    found, through = visible.matches_since(after, bot, _LARGEST_PAGE)
    return _summaries(visible, found), through


def _page(
    request: pb.ListBotsRequest | pb.ListSubmissionsRequest | pb.ListMatchesRequest,
) -> tuple[int, int]:
    """The id of the last item of the page before, and the size of this one."""
    token = request.page_token or "0"
    if not (token.isascii() and token.isdigit() and len(token) < 19):
        raise Refusal("INVALID_ARGUMENT", "page_token must be empty, or come from the last page.")
    if request.page_size < 0:
        raise Refusal("INVALID_ARGUMENT", "page_size cannot be negative.")
    return int(token), min(request.page_size or _USUAL_PAGE, _LARGEST_PAGE)
