"""Submitting with curl, and reading the verdict."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from starlette.responses import JSONResponse, Response

from referee.bots.archive import MAX_BYTES
from referee.classroom.refusal import Refusal
from referee.classroom.verdicts import Verdict
from referee.service.messages import to_fields, to_message
from referee.service.uploads import follow_check
from referee.v1 import contest_pb2 as pb
from referee.web.form_upload import UploadPiece, require_length
from referee.web.responses import UNCACHED
from referee.web.visit import Visit, body_of

WAIT_SECONDS = 300


async def submit(visit: Visit) -> Response:
    request = visit.request
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Refusal("INVALID_ARGUMENT", "send the zip file as the body: --data-binary @bot.zip.")
    require_length(request, MAX_BYTES)

    async def pieces() -> AsyncIterator[UploadPiece]:
        yield UploadPiece(b"", request.query_params.get("name", ""))
        async for chunk in body_of(request):
            yield UploadPiece(chunk)

    verdict = await visit.site.service.uploads.take_in(visit.caller, pieces())
    headers = {"location": f"/api/submissions/{verdict.id}", **UNCACHED}
    return JSONResponse(_as_json(await _after_any_wait(visit, verdict)), 201, headers)


async def submission(visit: Visit) -> Response:
    verdict = await visit.read(lambda seen: seen.submission(visit.request.path_params["id"]))
    return JSONResponse(_as_json(await _after_any_wait(visit, verdict)), headers=UNCACHED)


async def submissions(visit: Visit) -> Response:
    verdicts = await visit.read(lambda seen: seen.submissions(0, None))
    return JSONResponse(list(map(_as_json, verdicts)), headers=UNCACHED)


async def _after_any_wait(visit: Visit, verdict: Verdict) -> Verdict:
    if "wait" in visit.request.query_params:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                async for _, news in follow_check(visit.caller, verdict.id):
                    verdict = news
    return verdict


def _as_json(verdict: Verdict) -> dict[str, object]:
    return to_fields(to_message(pb.Submission, verdict)) | {"progress": verdict.progress}
