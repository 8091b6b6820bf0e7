"""The page's addresses, and the one place where errors become replies."""

import logging
import mimetypes
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from eshkol import EshkolError
from eshkol_marking.files.limits import FILE_BYTES
from eshkol_marking.files.records import WouldOverwrite
from eshkol_marking.reports.direction import shown
from eshkol_marking.session.people import Person, acting_as
from eshkol_marking.wording import Refusal, word
from eshkol_web import access, actions, choosing, lms, reader, start
from eshkol_web.access import Who
from eshkol_web.call import Call, Data, checked
from eshkol_web.laptop import Laptop
from eshkol_web.views import frame, question, queue, results, students, team

_STATIC = Path(__file__).parent / "static"
MESSAGE_BYTES = 4_000_000
_MESSAGE = TypeAdapter(Data)

Calls = dict[str, tuple[Callable[..., object], Who]]

# Each takes a `Call`, and the message's fields as arguments.
CALLS: Calls = {
    **lms.CALLS,
    "state": (frame.state, Who.ANYONE),
    "answers": (question.answers, Who.TEACHER),
    "grades": (question.grades, Who.TEACHER),
    "alike": (question.together, Who.TEACHER),
    "followers": (question.followers, Who.TEACHER),
    "differences": (question.differences, Who.TEACHER),
    "queue": (queue.next_up, Who.TEACHER),
    "exam": (students.everyone, Who.TEACHER),
    "student": (students.one, Who.TEACHER),
    "reason": (students.reason, Who.TEACHER),
    "results": (results.results, Who.TEACHER),
    "act": (actions.act, Who.TEACHER),
    "export": (actions.export, Who.TEACHER),
    "forget": (actions.forget, Who.TEACHER),
    "draft/plan": (reader.plan_draft, Who.TEACHER),
    "reader/plan": (reader.plan, Who.TEACHER),
    "reader/start": (reader.start, Who.TEACHER),
    "reader/stop": (reader.stop, Who.TEACHER),
    "reader/follow": (reader.follow, Who.TEACHER),
    "reader/last": (reader.last_choice, Who.LAPTOP),
    "reader/models": (reader.list_models, Who.LAPTOP),
    "reader/try": (reader.try_model, Who.LAPTOP),
    "draft": (reader.draft_rubric, Who.TEACHER),
    "merged": (question.merged, Who.TEACHER),
    "start": (start.offers, Who.LAPTOP),
    "again": (start.again, Who.LAPTOP),
    "upload": (choosing.upload, Who.TEACHER),
    "example": (choosing.example, Who.TEACHER),
    "discard": (choosing.discard, Who.TEACHER),
    "look": (choosing.look, Who.TEACHER),
    "open": (choosing.open_file, Who.TEACHER),
    "learn": (choosing.learn_from, Who.TEACHER),
    **team.CALLS,
}
_WRITERS = {"export"}  # these write files beside the input
_checked = cache(checked)


def application(classes: Laptop, token: str) -> Starlette:
    html = page(token)

    def written(request: Request) -> Response:
        path = classes.written.get(request.query_params.get("name", ""))
        return (
            FileResponse(path, filename=path.name)
            if path and path.exists()
            else Response(status_code=404)
        )

    def route(name: str) -> Route:
        async def endpoint(request: Request) -> Response:
            call = Call(classes, language_of(request))
            try:
                body = await body_of(request, FILE_BYTES if name == "upload" else MESSAGE_BYTES)
                return await run_in_threadpool(serve, call, name, request, body)
            except Exception as error:
                return refuse(error, call.language)

        return Route(f"/{name}", endpoint, methods=["POST"])

    return Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(html)),
            Mount(f"/{token}/api", routes=[Route("/file", written), *map(route, CALLS)]),
            *static(f"/{token}"),
        ]
    )


def page(folder: str, script: str = "app.js") -> str:
    """`folder` is where `static` is mounted. The scripts find the calls under it too."""
    html = (_STATIC / "index.html").read_text("utf-8")
    return html.replace("{token}", folder).replace("app.js", script)


def static(folder: str) -> list[BaseRoute]:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which is not run
    return [
        Mount(f"{folder}/report", StaticFiles(packages=[("eshkol_marking.reports", "static")])),
        Mount(folder, StaticFiles(directory=_STATIC)),
    ]


def language_of(request: Request) -> str:
    return "he" if request.query_params.get("language") == "he" else "en"


async def body_of(request: Request, limit: int) -> bytes:
    """One that is too large is still read to its end, or a browser would not show the refusal."""
    body = bytearray()
    try:
        async for piece in request.stream():
            if len(body) <= limit:
                body += piece
    except ClientDisconnect:  # she closed the tab, which is no fault to log or to alert on
        raise Refusal("bad_request") from None
    if len(body) > limit:
        raise Refusal("request_too_large", megabytes=limit // 10**6)
    return bytes(body)


def serve(call: Call, name: str, request: Request, body: bytes, calls: Calls = CALLS) -> Response:
    function, who = calls[name]
    access.check(who, call.person)
    upload = {"name": request.query_params.get("name", ""), "content": body}
    values: dict[str, Any] = upload if name == "upload" else _MESSAGE.validate_json(body)
    named = {"download": values.pop("download", None), "question_key": values.pop("question", None)}
    session = call.classes.session
    with (
        acting_as(call.person.id if call.person else ""),
        call.classes.writing() if name in _WRITERS else nullcontext(),
        session.record.snapshot() if session else nullcontext(),
    ):
        return JSONResponse(_checked(function)(replace(call, **named), **values))


def refuse(
    error: Exception,
    language: str,
    person: Person | None = None,
    public: Callable[[str], str] = str,
    unexpected: str = "see_terminal",
) -> JSONResponse:
    refusal: EshkolError
    if isinstance(error, ValidationError):
        refusal = Refusal("bad_request")
    elif isinstance(error, EshkolError) and _has_words(error, language):
        refusal = error
    else:
        # Any other error's message is left out, since it may quote an answer.
        cause = error if isinstance(error, EshkolError) else type(error).__name__
        logging.error("%s in\n%s", cause, "".join(traceback.format_tb(error.__traceback__)))
        refusal = Refusal(unexpected)
    if access.is_marker(person):
        refusal = access.for_marker(refusal)
    fields = refusal.fields if refusal.code == "carry_needed" else {}
    fields = fields | {"canReplace": isinstance(error, WouldOverwrite)}
    words = shown(public(word(refusal, language)), is_right=language == "he")
    return JSONResponse({"code": refusal.code, "words": words, "fields": fields}, 409)


def _has_words(error: EshkolError, language: str) -> bool:
    return language == "en" or word(error, language) != word(error)
