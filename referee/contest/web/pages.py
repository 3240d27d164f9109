"""The pages: what anyone may see, what a contestant sees of their own bots, and signing in."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import cache

from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, RedirectResponse, Response, StreamingResponse

from referee.bots.archive import MAX_BYTES, MAX_FILES
from referee.bots.selection import FOLDER_SIGNS, NEVER_WANTED
from referee.contest.admission import Refusal
from referee.contest.server.callers import SMALL_REPLAY, TOO_LARGE
from referee.contest.web import responses
from referee.contest.web.connections import HEADER_SECONDS
from referee.contest.web.replays import LARGEST_REPLAY, LargeResponse
from referee.contest.web.upload import form_pieces
from referee.contest.web.visit import CROSS_SITE, Visit, site_of, visiting
from referee.errors import InputError
from referee.files import shipped
from referee.games.chess.game import Chess
from referee.results.store.order import leaderboard_figure, order_sentence
from referee.results.store.ratings import Ranked
from referee.results.store.roster import hashed
from referee.results.viewer.html import markdown
from referee.rules.spec import GameSpec

_LATEST_MATCHES, _MATCHES_A_PAGE = 8, 50
_STARTER_WAIT_SECONDS = 10

_SUBMISSIONS_SHOWN = 100
_LOGS_SHOWN = 10

_OWN_PATH = re.compile(r"/(?:\w[!-~]*)?", re.ASCII)  # and never another site, as //host is
_WHY = {
    "revoked": "Your token has been revoked, so you were signed out. Ask for another.",
    "expired": "Your sign-in has expired. Sign in again to go on.",
    "lost": "You were signed out, so nothing was submitted. Sign in, and upload it again.",
}


async def leaderboard(visit: Visit) -> list[Ranked]:
    """In the contest's own setting."""
    setting = visit.site.service.contest.setting
    rows = await visit.read(lambda seen: seen.leaderboard(None, False, None))
    return [row for row in rows if (row.game, row.setting) == (setting.game, setting.label())]


async def home(visit: Visit) -> Response:
    contest = visit.site.service.contest
    latest, own = await visit.read(
        lambda seen: (
            seen.latest_matches(None, None, _LATEST_MATCHES)[0],
            seen.entrants(contest) if visit.caller.owner else [],
        )
    )
    board = await leaderboard(visit)
    figure = leaderboard_figure(contest.setting).among(board)
    return await visit.page(
        "home.html",
        setting=contest.setting,
        board=board,
        figure=figure,
        order=order_sentence([figure]),
        own={entrant.name for entrant in own if entrant.owner},
        matches=latest,
        has_manual=bool(_manual(contest.setting.rules)),
        kits=visit.site.starters.kits.values(),
    )


async def rules(visit: Visit) -> Response:
    game = visit.site.service.contest.setting.rules
    if not (sections := _manual(game)):
        raise InputError("this game's rules are on the contest's first page.")
    return await visit.page("rules.html", game=game.title, sections=sections)


def _manual(game: GameSpec) -> list[Markup]:
    return [] if game.archive else manual_sections(game.name)


async def matches(visit: Visit) -> Response:
    bot, before = visit.request.query_params.get("bot") or None, visit.number("before")
    found, reached = await visit.read(
        lambda seen: seen.latest_matches(bot, before, _MATCHES_A_PAGE)
    )
    return await visit.page("matches.html", bot=bot, matches=found, reached=reached)


async def replay(visit: Visit) -> Response:
    match, renderer = visit.request.path_params["match"], visit.site.replays
    with renderer.queue.place_for(visit.visitor):
        kept, logs = await visit.read(lambda seen: seen.replay(match, LARGEST_REPLAY))
        html = await renderer.render(match, kept, logs)
    if not html:
        return await visit.page("large_replay.html", match=match)
    page = responses.player(html)
    if len(html) <= SMALL_REPLAY:
        return page
    return LargeResponse([html], page.headers, visit.site.large_files, visit.visitor)


async def replay_file(visit: Visit) -> Response:
    match = visit.request.path_params["match"]
    kept, _ = await visit.read(lambda seen: seen.replay(match))
    if not kept:
        raise Refusal("FAILED_PRECONDITION", TOO_LARGE)
    headers = responses.attachment(f"match-{match}.jsonl") | {"content-type": "application/jsonl"}
    if (text := kept.text(SMALL_REPLAY)) is not None:
        return Response(text, 200, headers)
    return LargeResponse(kept.pieces(), headers, visit.site.large_files, visit.visitor)


async def starter(visit: Visit) -> Response:
    starters = visit.site.starters
    if not (kit := starters.kits.get(visit.request.path_params["language"])):
        raise InputError("this contest has no starter in that language.")
    if path := await starters.archive(kit, _STARTER_WAIT_SECONDS):
        return FileResponse(path, headers=responses.attachment(f"{kit.name}-bot.zip"))
    waiting = await visit.page("preparing.html", kit=kit)
    waiting.status_code = 503  # so that curl --retry comes back too
    waiting.headers.update({"refresh": "5", "retry-after": "5"})
    return waiting


async def game(visit: Visit) -> Response:
    service = visit.site.service
    pieces = service.game.pieces(visit.caller)
    first = await anext(pieces)  # any refusal comes here, before the response has begun

    async def whole() -> AsyncIterator[bytes]:
        yield first
        async for chunk in pieces:
            yield chunk

    headers = responses.attachment(f"{service.contest.setting.game}.zip")
    return StreamingResponse(whole(), 200, headers, "application/zip")


async def own_bots(visit: Visit) -> Response:
    service = visit.site.service
    own, entrants = await visit.read(lambda seen: (seen.own_bots(), seen.entrants(service.contest)))
    numbers = {(one.name, one.version): one.number for one in entrants if one.owner}
    sent, board = await service.uploads.listed(visit.caller), await leaderboard(visit)
    return await visit.page(
        "own_bots.html",
        submissions=sent[::-1][:_SUBMISSIONS_SHOWN],
        own=own,
        records={key: service.records.by_entrant.get(number) for key, number in numbers.items()},
        cannot_play=service.records.left_out,
        labels={one.number: one.label for one in entrants},
        ranks={(row.bot, row.version): row for row in board},
        ranked=len(board),
        lower_wins=service.contest.setting.score_sign < 0,
        figure=leaderboard_figure(service.contest.setting).among(board),
        most_bytes=MAX_BYTES,
        most_files=MAX_FILES,
        left_out=NEVER_WANTED,
        signs=FOLDER_SIGNS,
    )


async def upload(visit: Visit) -> Response:
    request, uploads = visit.request, visit.site.service.uploads
    async with aclosing(form_pieces(request, visit.site.starters)) as pieces:
        verdict = await uploads.submit(visit.caller, pieces, lambda: request.state.arrived_at)
    return RedirectResponse(f"/submissions/{verdict.id}", 303)


async def submission(visit: Visit) -> Response:
    verdict = await visit.site.service.uploads.find(visit.caller, visit.request.path_params["id"])
    return await visit.page("submission.html", verdict=verdict)


async def cancel(visit: Visit) -> Response:
    verdict = await visit.site.service.uploads.cancel(visit.caller, visit.request.path_params["id"])
    return RedirectResponse(f"/submissions/{verdict.id}", 303)


async def logs(visit: Visit) -> Response:
    bot, before = visit.request.query_params.get("bot", ""), visit.number("before")
    if (match := visit.number("match")) is None:
        found, reached = await visit.read(lambda seen: seen.latest_logs(bot, before, _LOGS_SHOWN))
    else:
        found, reached = await visit.read(lambda seen: seen.logs(bot, match, 0)), 1
    return await visit.page("logs.html", bot=bot, logs=found, reached=reached)


async def sign_in(request: Request) -> Response:
    """The form posts to its own address, and so keeps `next`."""
    query = request.query_params
    if request.method != "POST":
        return responses.page("sign_in.html", problem=_WHY.get(query.get("why", "")))
    if site_of(request).sessions.is_cross_site(request):
        return responses.failure_page(CROSS_SITE)
    if not (token := await _token_in(request)):
        return responses.page("sign_in.html", 400, problem="Paste the token that you were given.")
    wanted = query.get("next", "")
    try:
        async with visiting(request, hashed(token), needs_token=True) as visit:
            response = RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/me", 303)
            await visit.site.sessions.begin(hashed(token), request, response)
            return response
    except Refusal as failure:
        if failure.code != "UNAUTHENTICATED":
            return responses.failure_page(failure)
        return responses.page("sign_in.html", 401, problem=str(failure))


async def sign_out(request: Request) -> Response:
    if site_of(request).sessions.is_cross_site(request):
        return responses.failure_page(CROSS_SITE)
    response = RedirectResponse("/", 303)
    await site_of(request).sessions.end(request, response)
    return response


async def _token_in(request: Request) -> str:
    """Empty for a form that is damaged or too slow. Anyone may send one."""
    try:
        async with asyncio.timeout(HEADER_SECONDS):
            form = await request.form(max_files=0)
    except (TimeoutError, HTTPException, ClientDisconnect):
        return ""
    return str(form.get("token", "")).strip()


@cache
def manual_sections(game: str) -> list[Markup]:
    """The game's page, and then what the card games share. Empty if there is no such page."""
    folder = shipped("docs") / "games"
    if not (page := folder / f"{game}.md").is_file():
        return []
    own = page.read_text(encoding="utf-8").partition("\n")[2]  # without its title
    shared = (folder / "README.md").read_text(encoding="utf-8").partition("\n## ")
    texts = [own] if game == Chess.name else [own, "".join(shared[1:])]
    return list(map(markdown, texts))
