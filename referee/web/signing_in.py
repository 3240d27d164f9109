"""Signing in with a token, and out again."""

import asyncio
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from referee.classroom.refusal import Refusal
from referee.service.callers import CallFailure
from referee.web import responses
from referee.web.connections import HEADER_SECONDS
from referee.web.visit import CROSS_SITE, body_of, site_of, visiting

_FORM_BYTES = 4096
_WHY = {
    "revoked": "Your token has been revoked, so you were signed out. Ask for another.",
    "lost": "You were signed out, so nothing was submitted. Sign in, and upload it again.",
}


async def sign_in(request: Request) -> Response:
    if request.method != "POST":
        why = next((text for key, text in _WHY.items() if key in request.query_params), None)
        return responses.page("sign_in.html", problem=why)
    if site_of(request).sessions.is_cross_site(request):
        return responses.failure_page(CROSS_SITE)
    if not (token := await _token_in(request)):
        return responses.page("sign_in.html", 400, problem="Paste the token that you were given.")
    try:
        async with visiting(request, token, needs_token=True) as visit:
            response = RedirectResponse("/me", 303)
            visit.site.sessions.begin(token, request, response)
            return response
    except CallFailure as failure:
        if failure.code != "UNAUTHENTICATED":
            return responses.failure_page(failure)
        return responses.page("sign_in.html", 401, problem=str(failure))


async def sign_out(request: Request) -> Response:
    if site_of(request).sessions.is_cross_site(request):
        return responses.failure_page(CROSS_SITE)
    response = RedirectResponse("/", 303)
    site_of(request).sessions.end(request, response)
    return response


async def _token_in(request: Request) -> str:
    """Empty for a form that is too long or too slow. Anyone may send one."""
    form = b""
    try:
        async with asyncio.timeout(HEADER_SECONDS):
            async for chunk in body_of(request):
                if len(form := form + chunk) > _FORM_BYTES:
                    return ""
    except (TimeoutError, Refusal):
        return ""
    return parse_qs(form.decode(errors="replace")).get("token", [""])[0].strip()
