"""What a contestant sees of their own bots."""

from contextlib import aclosing

from starlette.responses import RedirectResponse, Response

from referee.bots.archive import MAX_BYTES, MAX_FILES
from referee.store.order import leaderboard_figure
from referee.web.form_upload import form_pieces
from referee.web.public_pages import leaderboard
from referee.web.visit import Visit

_SUBMISSIONS_SHOWN = 100
_LOGS_SHOWN = 10


async def own_bots(visit: Visit) -> Response:
    sent = await visit.read(lambda seen: seen.submissions(0, None))
    records = await visit.site.summaries.own_records(visit.caller)
    board = await leaderboard(visit)
    # The last to be accepted is in play, and need not have the highest number.
    in_play = {one.name: one.version for one in sent if one.version}
    return await visit.page(
        "own_bots.html",
        submissions=sent[::-1][:_SUBMISSIONS_SHOWN],
        in_play=in_play,
        records=records,
        ranks={(row.bot, row.version): row for row in board},
        ranked=len(board),
        figure=leaderboard_figure(visit.site.service.contest.setting).among(board),
        most_bytes=MAX_BYTES,
        most_files=MAX_FILES,
    )


async def upload(visit: Visit) -> Response:
    async with aclosing(form_pieces(visit.request, visit.site.starters)) as pieces:
        verdict = await visit.site.service.uploads.take_in(visit.caller, pieces)
    return RedirectResponse(f"/submissions/{verdict.id}", 303)


async def submission(visit: Visit) -> Response:
    verdict = await visit.read(lambda seen: seen.submission(visit.request.path_params["id"]))
    return await visit.page("submission.html", verdict=verdict)


async def logs(visit: Visit) -> Response:
    bot, match = visit.request.query_params.get("bot", ""), visit.number("match")
    found = await visit.read(lambda seen: seen.logs(bot, match, _LOGS_SHOWN))
    return await visit.page("logs.html", bot=bot, logs=found[::-1])
