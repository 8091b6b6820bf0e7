"""One request: who makes it, and what she is in the course that it names."""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from sqlalchemy import Executable, Row, select
from starlette.requests import Request
from starlette.responses import Response

from eshkol_courses.site import Site
from eshkol_courses.tables import exams, members
from eshkol_marking.wording import Refusal


class Needs(Enum):
    NOTHING = auto()
    SIGN_IN = auto()
    INVITATION = auto()  # from the operator, which lets her make courses
    MEMBER = auto()  # of the course that the request names, itself or by one of its exams
    LEAD = auto()


@dataclass(frozen=True)
class Visit:
    site: Site
    request: Request
    _cookies: dict[str, tuple[str, float]] = field(default_factory=dict)

    def check(self, needs: Needs) -> None:
        if needs is not Needs.NOTHING and not self.person:
            raise Refusal("signed_out")
        if needs is Needs.INVITATION and not self.account.invited_as:
            raise Refusal("not_allowed")
        role = self.member.role if needs in (Needs.MEMBER, Needs.LEAD) else None
        if needs is Needs.LEAD and role != "lead":
            raise Refusal("not_allowed")

    @cached_property
    def person(self) -> Row[Any] | None:
        token = self.cookie("session")
        return self.site.accounts.signed_in(token) if token else None

    @property
    def account(self) -> Row[Any]:
        if not self.person:
            raise Refusal("signed_out")
        return self.person

    def exam(self) -> Row[Any]:
        """As it is now."""
        return self._one(select(exams).filter_by(id=self._named("exam")))

    @cached_property
    def member(self) -> Row[Any]:
        """Another course's things are not found, just as if they were not there."""
        query = select(members).filter_by(person=self.account.id, is_active=True)
        if "exam" not in self.request.path_params:
            return self._one(query.filter_by(course=self._named("course")))
        course = select(exams.c.course).filter_by(id=self._named("exam")).scalar_subquery()
        return self._one(query.filter_by(course=course))

    def cookie(self, name: str) -> str:
        return self.request.cookies.get(self._cookie_name(name), "")

    def set_cookie(self, name: str, value: str, seconds: float) -> None:
        self._cookies[self._cookie_name(name)] = value, seconds

    def with_cookies(self, response: Response) -> Response:
        for name, (value, seconds) in self._cookies.items():
            secure = self.site.settings.is_https
            response.set_cookie(name, value, int(seconds), secure=secure, httponly=True)
        return response

    def _cookie_name(self, name: str) -> str:
        """With this prefix, no other host of the institution can set it."""
        return f"{'__Host-' * self.site.settings.is_https}eshkol-{name}"

    def _named(self, kind: str) -> str:
        if not (name := str(self.request.path_params[kind])).isalnum():
            raise Refusal("not_found")
        return name

    def _one(self, query: Executable) -> Row[Any]:
        if not (found := self.site.database.row(query)):
            raise Refusal("not_found")
        return found
