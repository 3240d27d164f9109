"""`ContestService`, as protos/referee/v1/contest.proto describes it."""

import asyncio
from collections.abc import AsyncIterator

from referee.errors import InputError
from referee.service.callers import Callers, Context
from referee.service.messages import optional, to_message
from referee.service.refusal import Refusal
from referee.service.uploads import Uploads
from referee.store.submissions import find_submission
from referee.v1 import contest_pb2 as pb

_USUAL_PAGE, _LARGEST_PAGE = 100, 500
_USUAL_LOGS, _MOST_LOGS = 20, 1000
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0  # seconds between two looks for a watcher


class ContestService:
    def __init__(self, callers: Callers, uploads: Uploads) -> None:
        self._answering, self._uploads = callers.answering, uploads

    async def SubmitBot(
        self, pieces: AsyncIterator[pb.SubmitBotRequest], context: Context
    ) -> pb.SubmitBotResponse:
        async with self._answering(context, needs_token=True) as caller:
            submission = await self._uploads.take_in(caller, pieces)
        return pb.SubmitBotResponse(submission=to_message(pb.Submission, submission))

    async def WatchSubmission(
        self, request: pb.WatchSubmissionRequest, context: Context
    ) -> AsyncIterator[pb.WatchSubmissionResponse]:
        async with self._answering(context, needs_token=True) as caller:
            told, pause = None, _SHORTEST_PAUSE
            while not told or told.status == "pending":
                await asyncio.sleep(pause if told else 0)
                found = await caller.run(lambda db: find_submission(db, caller.owner, request.id))
                if not found:
                    raise InputError(f"you have no submission {request.id}.")
                pause = min(1.2 * pause, _LONGEST_PAUSE)
                if found != told:
                    yield pb.WatchSubmissionResponse(
                        progress=found.progress.removeprefix(told.progress if told else ""),
                        submission=to_message(pb.Submission, found),
                    )
                    told, pause = found, _SHORTEST_PAUSE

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
            found = await caller.read(lambda visible: visible.matches(*only, after, size + 1))
        return pb.ListMatchesResponse(
            matches=[to_message(pb.MatchSummary, match) for match in found[:size]],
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
                found, through = await caller.read(
                    lambda visible: visible.matches_since(after, bot, _LARGEST_PAGE)  # noqa: B023
                )
                for match in found:
                    yield pb.WatchMatchesResponse(match=to_message(pb.MatchSummary, match))
                await asyncio.sleep(0 if through - after == _LARGEST_PAGE else _LONGEST_PAUSE)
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
            text, logs = await caller.read(lambda visible: visible.replay(request.match_id))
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


def _page(request: pb.ListBotsRequest | pb.ListMatchesRequest) -> tuple[int, int]:
    """The id of the last item of the page before, and the size of this one."""
    token = request.page_token or "0"
    if not (token.isascii() and token.isdigit() and len(token) < 19):
        raise Refusal("INVALID_ARGUMENT", "page_token must be empty, or come from the last page.")
    if request.page_size < 0:
        raise Refusal("INVALID_ARGUMENT", "page_size cannot be negative.")
    return int(token), min(request.page_size or _USUAL_PAGE, _LARGEST_PAGE)
