"""What anyone may see and download, unless the contest is private."""

from collections.abc import AsyncIterator

from markupsafe import Markup
from starlette.responses import FileResponse, Response, StreamingResponse

from referee.errors import InputError
from referee.rules.declaration import Declaration
from referee.store.order import leaderboard_figure, order_sentence
from referee.store.ratings import Ranked
from referee.web import responses
from referee.web.built_in_rules import manual_sections
from referee.web.replay_places import ReplayFile
from referee.web.visit import Visit

_LATEST_MATCHES, _MATCHES_A_PAGE = 8, 50
_STARTER_WAIT_SECONDS = 10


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
            seen.own_entrants(contest) if visit.caller.owner else [],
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
        own={entrant.name for entrant in own},
        matches=latest,
        has_manual=bool(_manual(contest.setting.rules)),
        kits=visit.site.starters.kits.values(),
    )


async def rules(visit: Visit) -> Response:
    game = visit.site.service.contest.setting.rules
    if not (sections := _manual(game)):
        raise InputError("this game's rules are on the contest's first page.")
    return await visit.page("rules.html", game=game.title, sections=sections)


def _manual(game: Declaration) -> list[Markup]:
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
        html = await renderer.render(match, *await visit.read(lambda seen: seen.replay(match)))
    return responses.player(html) if html else await visit.page("large_replay.html", match=match)


async def replay_file(visit: Visit) -> Response:
    match = visit.request.path_params["match"]
    text, _ = await visit.read(lambda seen: seen.replay(match))
    headers = responses.attachment(f"match-{match}.jsonl")
    return ReplayFile(text, headers, visit.site.large_files, visit.visitor)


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
