"""The calls by which a person comes in and leaves."""

from urllib.parse import urlencode

from starlette.responses import RedirectResponse, Response

from eshkol_courses import institution
from eshkol_courses.accounts import DAY, Identity
from eshkol_courses.visit import Visit
from eshkol_marking.wording import Refusal

_SIGN_IN_SECONDS = 900  # that she has at her institution's pages


def look_at_link(visit: Visit, token: str) -> object:
    return visit.site.accounts.invitation(token)


def use_link(visit: Visit, token: str) -> None:
    if not token:
        raise Refusal("dead_link")
    _sign_in(visit, token, None)


def go_to_institution(visit: Visit, token: str = "") -> object:
    if token:
        visit.site.accounts.invitation(token)
    address, kept = institution.begin(visit.site, token)
    visit.set_cookie("signing-in", kept, _SIGN_IN_SECONDS)
    return {"address": address}


def back_from_institution(visit: Visit) -> Response:
    query, kept = visit.request.query_params, visit.cookie("signing-in")
    visit.set_cookie("signing-in", "", 0)
    try:
        found = institution.finish(visit.site, kept, query.get("state", ""), query.get("code", ""))
        _sign_in(visit, found[1], found[0])
    except Refusal as refusal:
        return RedirectResponse(f"/#{urlencode({'failed': refusal.code})}", 303)
    return RedirectResponse("/#", 303)


def leave(visit: Visit, everywhere: bool = False) -> None:
    visit.site.accounts.sign_out(visit.cookie("session"), visit.account.id, everywhere)
    visit.set_cookie("session", "", 0)


def _sign_in(visit: Visit, token: str, identity: Identity | None) -> None:
    days, present = visit.site.settings.session_days, visit.person.id if visit.person else ""
    session = visit.site.accounts.sign_in(days, token, present, identity)
    visit.site.accounts.sign_out(visit.cookie("session"), present, everywhere=False)
    visit.set_cookie("session", session, days * DAY)
