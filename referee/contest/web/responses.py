"""Pages, files and errors as responses, each under its security policy."""

import base64
import hashlib
import re
from datetime import datetime
from functools import cache
from pathlib import Path

import jinja2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from referee.contest.admission import Refusal
from referee.results.store.disclosure import without_folders
from referee.results.viewer import html as viewer
from referee.text import duration

_FOLDER = Path(__file__).parent
_ALWAYS = "default-src 'none'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
_OWN_PAGE = "style-src 'self'; script-src 'self'; connect-src 'self'; form-action 'self'"
_STATIC = {
    "css": ("text/css", ["base.css", "report.css", "banner.css"]),
    "js": ("text/javascript", ["theme.js"]),
}
_STATUSES = {  # by the name of the gRPC status
    "INVALID_ARGUMENT": (400, "That did not work"),
    "UNAUTHENTICATED": (401, "Sign in"),
    "PERMISSION_DENIED": (403, "Not allowed"),
    "NOT_FOUND": (404, "Not found"),
    "DEADLINE_EXCEEDED": (408, "That took too long"),
    "FAILED_PRECONDITION": (409, "Not available"),
    "RESOURCE_EXHAUSTED": (429, "Over a limit"),
    "INTERNAL": (500, "The server failed"),
    "UNAVAILABLE": (503, "The server has trouble"),
}
_TERMINAL = re.compile(r"^[^`]* --[a-z]|`referee |\bchmod |^Run the command|\*' names")
UNCACHED = {"cache-control": "no-store"}


def page(template: str, status: int = 200, **values: object) -> Response:
    html = _environment().get_template(template).render({"contest": None, **values})
    return _under_policy(html, _OWN_PAGE, status)


def player(html: str) -> Response:
    """The replay player holds its own style and script, which are let in by their hashes."""
    script = re.search(r"script-src '[^']+'", html)
    style = re.search(r"<style>(.*?)</style>", html, re.DOTALL)
    assert script and style
    digest = base64.b64encode(hashlib.sha256(style[1].encode()).digest()).decode()
    return _under_policy(html, f"style-src 'sha256-{digest}'; {script[0]}; form-action 'none'")


def attachment(name: str) -> dict[str, str]:
    """The headers of a download."""
    plain = re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)
    return {"content-disposition": f'attachment; filename="{plain}"', **UNCACHED}


def failure_page(failure: Refusal, **values: object) -> Response:
    status, heading = _STATUSES[failure.code]
    return page("problem.html", status, heading=heading, problem=str(failure), **values)


def failure_json(failure: Refusal) -> Response:
    challenge = {"www-authenticate": "Bearer"} if failure.code == "UNAUTHENTICATED" else {}
    facts = {"error": str(failure), "code": failure.code}
    return JSONResponse(facts, _STATUSES[failure.code][0], UNCACHED | challenge)


async def no_such_page(request: Request, _: Exception) -> Response:
    failure = Refusal("NOT_FOUND", "there is nothing at this address.")
    is_api = request.scope["path"].startswith("/api/")
    return failure_json(failure) if is_api else failure_page(failure)


async def static_file(request: Request) -> Response:
    if (kind := request.path_params["kind"]) not in _STATIC:
        raise HTTPException(404)
    return Response(_static(kind), 200, {"cache-control": "max-age=86400"}, _STATIC[kind][0])


def _under_policy(html: str, policy: str, status: int = 200) -> Response:
    return HTMLResponse(
        html, status, {"content-security-policy": f"{_ALWAYS}; {policy}", **UNCACHED}
    )


@cache
def _static(kind: str) -> bytes:
    """The report's styles or scripts, and then our own."""
    files = [viewer.FOLDER / "static" / name for name in _STATIC[kind][1]]
    return b"\n".join(map(Path.read_bytes, [*files, _FOLDER / "static" / f"site.{kind}"]))


@cache
def _environment() -> jinja2.Environment:
    folders = [_FOLDER / "templates", viewer.FOLDER / "templates"]
    environment = viewer.environment().overlay(loader=jinja2.FileSystemLoader(folders))
    design = hashlib.sha256(b"".join(map(_static, _STATIC))).hexdigest()[:12]
    own = {"design": design, "duration": duration, "seconds_between": _seconds_between}
    own |= {"for_browser": for_browser, "without_folders": without_folders}
    environment.globals = {**environment.globals, **own}
    return environment


def for_browser(text: str) -> str:
    """Without the server's folders, or advice that takes a terminal. Indented lines are a bot's."""

    def followable(line: str) -> str:
        sentences = re.split(r"(?<=[.?]) ", line)
        return " ".join(
            [sentences[0], *(one for one in sentences[1:] if not _TERMINAL.search(one))]
        )

    lines = without_folders(text).split("\n")
    return "\n".join(line if line.startswith(" ") else followable(line) for line in lines)


def _seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()
