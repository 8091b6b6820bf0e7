"""The page's addresses, and the one place where errors become replies."""

import logging
import mimetypes
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from eshkol import EshkolError
from eshkol_marking.files.limits import FILE_BYTES
from eshkol_marking.files.records import WouldOverwrite
from eshkol_marking.wording import Refusal, word
from eshkol_web import actions, choosing, reader
from eshkol_web.call import Call, Data, checked
from eshkol_web.classes import Classes
from eshkol_web.views import question, queue, results, state, students

_STATIC = Path(__file__).parent / "static"
_MAX_MESSAGE_BYTES = 4_000_000
_MESSAGE = TypeAdapter(Data)

# Each takes a `Call`, and the message's fields as arguments.
_CALLS: dict[str, Callable[..., object]] = {
    "state": state.state,
    "answers": question.answers,
    "grades": question.grades,
    "alike": question.together,
    "followers": question.followers,
    "differences": question.differences,
    "queue": queue.next_up,
    "exam": students.everyone,
    "student": students.one,
    "results": results.results,
    "act": actions.act,
    "export": actions.export,
    "forget": actions.forget,
    "draft/plan": reader.plan_draft,
    "reader/plan": reader.plan,
    "reader/start": reader.start,
    "reader/stop": reader.stop,
    "reader/follow": reader.follow,
    "reader/last": reader.last_choice,
    "reader/models": reader.list_models,
    "reader/try": reader.try_model,
    "draft": reader.draft_rubric,
    "upload": choosing.upload,
    "example": choosing.example,
    "discard": choosing.discard,
    "look": choosing.look,
    "open": choosing.open_file,
    "learn": choosing.learn_from,
}


def application(classes: Classes, token: str) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which is not run
    page = (_STATIC / "index.html").read_text("utf-8").replace("{token}", token)

    def written(request: Request) -> Response:
        path = classes.written.get(request.query_params.get("name", ""))
        return (
            FileResponse(path, filename=path.name)
            if path and path.exists()
            else Response(status_code=404)
        )

    api = [Route("/file", written), *(_route(classes, *pair) for pair in _CALLS.items())]
    return Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(page)),
            Mount(f"/{token}/api", routes=api),
            Mount(f"/{token}/report", StaticFiles(packages=[("eshkol_marking.reports", "static")])),
            Mount(f"/{token}", StaticFiles(directory=_STATIC)),
        ]
    )


def _route(classes: Classes, path: str, function: Callable[..., object]) -> Route:
    is_file, serve = function is choosing.upload, checked(function)
    limit = FILE_BYTES if is_file else _MAX_MESSAGE_BYTES

    def reply(request: Request, body: bytes) -> Response:
        language = "he" if request.query_params.get("language") == "he" else "en"
        try:
            if len(body) > limit:
                raise Refusal("request_too_large", megabytes=limit // 10**6)
            upload = {"name": request.query_params.get("name", ""), "content": body}
            values: dict[str, Any] = upload if is_file else _MESSAGE.validate_json(body)
            call = Call(
                classes, language, values.pop("download", None), values.pop("question", None)
            )
            with classes.session.record.snapshot() if classes.session else nullcontext():
                return JSONResponse(serve(call, **values))
        except Exception as error:
            return _refuse(Call(classes, language), error)

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for piece in request.stream():
            if len(body) <= limit:
                body += piece
        return await run_in_threadpool(reply, request, bytes(body))

    return Route(f"/{path}", endpoint, methods=["POST"])


def _has_words(error: EshkolError, language: str) -> bool:
    return language == "en" or word(error, language) != word(error)


def _refuse(call: Call, error: Exception) -> Response:
    refusal: EshkolError
    if isinstance(error, ValidationError):
        refusal = Refusal("bad_request")
    elif isinstance(error, EshkolError) and _has_words(error, call.language):
        refusal = error
    else:
        # Any other error's message is left out, since it may quote an answer.
        cause = error if isinstance(error, EshkolError) else type(error).__name__
        logging.error("%s in\n%s", cause, "".join(traceback.format_tb(error.__traceback__)))
        refusal = Refusal("see_terminal")
    fields = refusal.fields if refusal.code == "carry_needed" else {}
    fields = fields | {"canReplace": isinstance(error, WouldOverwrite)}
    return JSONResponse({"code": refusal.code, "words": call.word(refusal), "fields": fields}, 409)
