"""Every address of the course server, with what a visitor needs for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from mimetypes import guess_type
from typing import Any
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from eshkol import InputError
from eshkol_courses import courses, entering, institution, lms, shelf, watching, whole
from eshkol_courses.exam import Exam, person_of
from eshkol_courses.site import Site
from eshkol_courses.store import Outdated
from eshkol_courses.visit import Needs, Visit
from eshkol_marking.wording import Refusal
from eshkol_web import routes as page
from eshkol_web.access import Who
from eshkol_web.call import Call, checked

_FILE_BYTES, _SMALL_BYTES = 50_000_000, 1_000_000
_STATUSES = {"signed_out": 401, "not_allowed": 403, "not_found": 404, "database_down": 503}
_MESSAGE = TypeAdapter(dict[str, Any])
_THREADS = CapacityLimiter(256)  # most only wait for a grader, and must not hold marks up
_EXAM = "/exams/{exam}"

Handler = Callable[[Visit, bytes], Response]

# Each takes a `Visit`, and the message's fields as arguments.
_CALLS: dict[str, tuple[Callable[..., object], Needs]] = {
    "home": (courses.home, Needs.NOTHING),
    "link/look": (entering.look_at_link, Needs.NOTHING),
    "link/use": (entering.use_link, Needs.NOTHING),
    "institution": (entering.go_to_institution, Needs.NOTHING),
    "leave": (entering.leave, Needs.SIGN_IN),
    "courses/make": (courses.make, Needs.INVITATION),
    "courses/{course}/erase": (courses.erase, Needs.LEAD),
    "courses/{course}/people": (courses.people, Needs.LEAD),
    "courses/{course}/invite": (courses.invite, Needs.LEAD),
    "courses/{course}/invite-again": (courses.invite_again, Needs.LEAD),
    "courses/{course}/remove": (courses.remove, Needs.LEAD),
    "courses/{course}/add-exam": (courses.add_exam, Needs.LEAD),
    "exams/{exam}/erase": (courses.erase_exam, Needs.LEAD),
}


def _home_page(visit: Visit) -> Response:
    return HTMLResponse(page.page("home", "courses/start.js"))


def _exam_page(visit: Visit) -> Response:
    if not (exam := visit.exam()).file and visit.member.role != "lead":
        raise Refusal("not_found")
    return HTMLResponse(page.page(f"exams/{exam.id}"))


def _export(visit: Visit) -> Response:
    exam, name = visit.exam().id, visit.request.query_params.get("name", "")
    with visit.site.database.reading() as sql:
        if not (file := shelf.get(sql, exam, "export", name)):
            raise Refusal("not_found")
    return _attachment(file)


def _whole(visit: Visit) -> Response:
    exam = visit.exam()
    return _attachment(whole.pack(visit.site, exam.id, exam.download))


# What a browser opens. Each takes a `Visit`.
_PAGES: dict[str, tuple[Callable[[Visit], Response], Needs]] = {
    "/": (_home_page, Needs.NOTHING),
    "/join": (_home_page, Needs.NOTHING),
    institution.CALLBACK: (entering.back_from_institution, Needs.NOTHING),
    lms.CONNECT: (lms.go_to_canvas, Needs.SIGN_IN),
    lms.CALLBACK: (lms.back_from_canvas, Needs.SIGN_IN),
    f"{_EXAM}/": (_exam_page, Needs.MEMBER),
    f"{_EXAM}/api/file": (_export, Needs.LEAD),
    f"{_EXAM}/api/whole": (_whole, Needs.LEAD),
}

# The page's own, less those that only a laptop has.
_EXAM_CALLS: page.Calls = page.CALLS | {"restore": (whole.restore, Who.LEAD)}


def application(site: Site) -> Starlette:
    routes = [*_routes(site), *watching.probes(site), *page.static("/home"), *page.static(_EXAM)]
    return Starlette(routes=routes)


def _routes(site: Site) -> Iterator[Route]:
    for path, (show, needs) in _PAGES.items():
        yield _route(site, "GET", path, needs, partial(_show, show))
    for name, (function, needs) in _CALLS.items():
        yield _route(site, "POST", f"/home/api/{name}", needs, partial(_call, function))
    for name, (_, who) in _EXAM_CALLS.items():
        if Who.LEAD in who:
            needs = Needs.MEMBER if Who.MARKER in who else Needs.LEAD
            limit = _FILE_BYTES if name == "upload" else page.MESSAGE_BYTES
            handler = partial(_exam_call, name)
            yield _route(site, "POST", f"{_EXAM}/api/{name}", needs, handler, limit)


def _route(
    site: Site, method: str, path: str, needs: Needs, handler: Handler, limit: int = _SMALL_BYTES
) -> Route:
    async def endpoint(request: Request) -> Response:
        visit, began, is_admitted = Visit(site, request), time.monotonic(), False
        try:
            if limit > page.MESSAGE_BYTES:  # or anyone at all could fill the memory
                await to_thread.run_sync(Visit(site, request).check, needs, limiter=_THREADS)
            body = await page.body_of(request, limit)
            # Only now, since she can hold a body back until after she has been removed.
            await to_thread.run_sync(visit.check, needs, limiter=_THREADS)
            is_admitted = True
            response = await to_thread.run_sync(handler, visit, body, limiter=_THREADS)
        except Exception as error:
            member = person_of(visit.member) if is_admitted and needs is Needs.MEMBER else None
            language = page.language_of(request)
            response = page.refuse(error, language, member, site.loader.public, "see_log")
            is_expected = isinstance(error, Refusal | InputError | ValidationError)
            code = error.code if isinstance(error, Refusal) else ""
            response.status_code = _STATUSES.get(code, 409 if is_expected else 500)
            if path == f"{_EXAM}/" and response.status_code in (401, 404):
                response = RedirectResponse("/", 303)
        watching.count(path, response.status_code, time.monotonic() - began)
        return visit.with_cookies(response)

    return Route(path, endpoint, methods=[method])


def _show(show: Callable[[Visit], Response], visit: Visit, _: bytes) -> Response:
    return show(visit)


_checked = cache(checked)


def _call(function: Callable[..., object], visit: Visit, body: bytes) -> Response:
    return JSONResponse(_checked(function)(visit, **_MESSAGE.validate_json(body)))


def _exam_call(name: str, visit: Visit, body: bytes) -> Response:
    def attempt() -> Response:
        with ExitStack() as until_reply:
            exam = Exam(visit.site, visit.exam(), visit.account.id, until_reply)
            call = Call(exam, page.language_of(visit.request), person=person_of(visit.member))
            return page.serve(call, name, visit.request, body, _EXAM_CALLS)

    try:
        return attempt()
    except Outdated:  # a call that names the old download is then refused, and any other is served
        visit.site.loader.drop(visit.exam().id)
        return attempt()


def _attachment(file: shelf.File) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
    return Response(file.content, headers=headers, media_type=guess_type(file.name)[0])
