"""Uploads from the form or from curl, whether a zip file, a folder or a source file.

Starlette's own reader keeps each small file of a folder in memory and each large one open, so a few
uploads could take the ladder's memory or descriptors. Here the parts go straight from
python-multipart into one file on disk.
"""

import asyncio
import contextlib
import tempfile
import zipfile
from collections.abc import AsyncGenerator, AsyncIterator
from pathlib import PurePosixPath
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from referee.bots.archive import COUNT_LIMIT, MAX_BYTES, MAX_FILES, SIZE_LIMIT, name_problem
from referee.bots.cache import cache_section
from referee.bots.snapshot import SCRIPT_SUFFIXES
from referee.contest.admission import Refusal, Verdict
from referee.contest.server.messages import PIECE_BYTES, to_fields, to_message
from referee.contest.web.responses import UNCACHED
from referee.contest.web.starters import Starters, kit_for_source
from referee.contest.web.visit import Visit
from referee.results.store.database import now
from referee.text import MIB, shortened
from referee.v1 import contest_pb2 as pb

_FORM_BYTES = MAX_BYTES + 10 * MIB  # with the headers of its parts
_NAME_BYTES = 1000

WAIT_SECONDS = 300


async def submit(visit: Visit) -> Response:
    request = visit.request
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Refusal("INVALID_ARGUMENT", "send the zip file as the body: --data-binary @bot.zip.")
    _require_length(request, MAX_BYTES)

    async def pieces() -> AsyncIterator[pb.SubmitBotRequest]:
        yield pb.SubmitBotRequest(name=request.query_params.get("name", ""))
        async for chunk in _body_of(request):
            yield pb.SubmitBotRequest(chunk=chunk)

    verdict = await visit.site.service.uploads.submit(visit.caller, pieces())
    headers = {"location": f"/api/submissions/{verdict.id}", **UNCACHED}
    return JSONResponse(_as_json(await _after_any_wait(visit, verdict)), 201, headers)


async def submission(visit: Visit) -> Response:
    verdict = await visit.site.service.uploads.find(visit.caller, visit.request.path_params["id"])
    return JSONResponse(_as_json(await _after_any_wait(visit, verdict)), headers=UNCACHED)


async def submissions(visit: Visit) -> Response:
    verdicts = await visit.site.service.uploads.listed(visit.caller)
    return JSONResponse(list(map(_as_json, verdicts)), headers=UNCACHED)


async def cancel(visit: Visit) -> Response:
    verdict = await visit.site.service.uploads.cancel(visit.caller, visit.request.path_params["id"])
    return JSONResponse(_as_json(verdict), headers=UNCACHED)


async def _after_any_wait(visit: Visit, verdict: Verdict) -> Verdict:
    if "wait" in visit.request.query_params:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                async for _, news in visit.site.service.uploads.follow(visit.caller, verdict.id):
                    if (verdict := news).on_hold:
                        break
    return verdict


def _as_json(verdict: Verdict) -> dict[str, object]:
    return to_fields(to_message(pb.Submission, verdict)) | {"progress": verdict.progress}


async def form_pieces(request: Request, starters: Starters) -> AsyncGenerator[pb.SubmitBotRequest]:
    """While the form arrives they are empty, so that the limits on an upload's time apply.

    It sets `request.state.arrived_at`, since a source file may then wait for its kit.
    """
    _require_length(request, _FORM_BYTES)
    boundary = parse_options_header(request.headers.get("content-type"))[1].get(b"boundary")
    if not boundary:
        raise _invalid("this is not the upload form.")
    with tempfile.TemporaryFile(dir=cache_section("scratch")) as packed:
        try:
            with contextlib.ExitStack() as closing:
                form = _Form(boundary, packed, closing)
                async for chunk in _body_of(request):
                    form.receive(chunk)
                    if form.files:
                        yield pb.SubmitBotRequest(name=form.name.decode(errors="replace").strip())
        except FormParserError:
            raise _invalid("the form arrived damaged. Upload it again.") from None
        request.state.arrived_at = now()
        if not form.is_complete:
            raise _invalid("the upload was cut off.")
        if not form.files:
            raise _invalid("no file was chosen. Choose a zip file, a source file or a folder.")
        if source := form.lone_source:
            await _complete(packed, source, starters)
        packed.seek(0)
        while chunk := await asyncio.to_thread(packed.read, PIECE_BYTES):
            yield pb.SubmitBotRequest(chunk=chunk)


def _require_length(request: Request, most: int) -> None:
    """So that what says that it is too large need not be sent."""
    if int(request.headers.get("content-length", 0)) > most:
        raise Refusal("RESOURCE_EXHAUSTED", f"it is larger than {SIZE_LIMIT}.")


async def _complete(packed: IO[bytes], source: str, starters: Starters) -> None:
    """A source file that needs its kit takes the place of the starter's own."""
    with zipfile.ZipFile(packed) as archive, archive.open(source) as file:
        code = file.read(MIB + 1)
    if not (kit := kit_for_source(source, code)):
        if PurePosixPath(source).suffix.lower() in SCRIPT_SUFFIXES:
            return
        raise _invalid(
            f"{shortened(source)} is neither a zip file nor source code in a starter's language. "
            "Upload the bot's folder, with its bot.toml, or a zip file of that."
        )
    if len(code) > MIB:
        raise _invalid(f"{shortened(source)} is larger than 1 MiB. Upload the bot's folder.")
    await starters.write_with_source(kit, code, packed)


class _Form:
    def __init__(self, boundary: bytes, packed: IO[bytes], closing: contextlib.ExitStack) -> None:
        self.name = b""
        self.files: set[str] = set()
        self.is_complete = False
        self._packed, self._closing = packed, closing
        self._archive: zipfile.ZipFile | None = None
        self._target: IO[bytes] | None = None
        self._field = self._header = self._disposition = b""
        self._received = self._parts = 0
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_part_start,
                "on_part_data": self._on_data,
                "on_part_end": self._end_file,
                "on_end": self._on_end,
            },
        )

    @property
    def lone_source(self) -> str | None:
        only = next(iter(self.files)) if len(self.files) == 1 else "/"
        return only if self._archive and "/" not in only else None

    def receive(self, chunk: bytes) -> None:
        self._received += len(chunk)
        if self._received > _FORM_BYTES:
            raise Refusal("RESOURCE_EXHAUSTED", f"it is larger than {SIZE_LIMIT}.")
        self._parser.write(chunk)

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]  # the parser bounds its length

    def _on_header_end(self) -> None:
        if self._header.lower().startswith(wanted := b"content-disposition"):
            self._disposition = self._header[len(wanted) :]
        self._header = b""

    def _on_part_start(self) -> None:
        options, self._disposition = parse_options_header(self._disposition)[1], b""
        self._field = options.get(b"name", b"")
        self._parts += 1
        if self._parts > MAX_FILES + 2:  # the name, and the input that was left empty
            raise Refusal("RESOURCE_EXHAUSTED", f"it holds more than {COUNT_LIMIT}.")
        if file := options.get(b"filename", b"").decode(errors="replace"):
            self._target = self._begin_file(file)

    def _begin_file(self, file: str) -> IO[bytes]:
        if self.files and not self._archive:
            raise _invalid("choose a zip file or a folder, not both.")
        if problem := name_problem(file) or (file in self.files and "is in it twice"):
            raise _invalid(f"{shortened(file)} {problem}. Upload the bot without it.")
        self.files.add(file)
        if not self._archive:
            if self._field == b"file" and file.lower().endswith(".zip"):
                return self._packed
            self._archive = self._closing.enter_context(zipfile.ZipFile(self._packed, "w"))
            self._closing.callback(self._end_file)
        info = zipfile.ZipInfo(file)
        if file.endswith(".sh"):  # a browser does not say what is executable
            info.external_attr = 0o755 << 16
        return self._archive.open(info, "w")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._target:
            self._target.write(data[start:end])
        elif self._field == b"name":
            self.name = (self.name + data[start:end])[:_NAME_BYTES]

    def _end_file(self) -> None:
        if self._target and self._archive:
            self._target.close()
        self._target = None

    def _on_end(self) -> None:
        self.is_complete = True


def _invalid(problem: str) -> Refusal:
    return Refusal("INVALID_ARGUMENT", problem)


async def _body_of(request: Request) -> AsyncIterator[bytes]:
    try:
        async for chunk in request.stream():
            yield chunk
    except ClientDisconnect:
        raise Refusal("INVALID_ARGUMENT", "the upload was cut off.") from None
