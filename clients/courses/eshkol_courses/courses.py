"""The calls about a course: its people and its list of exams."""

from typing import Any

from sqlalchemy import Connection, Row, Table, delete, func, insert, select, update

from eshkol_courses.accounts import checked_name
from eshkol_courses.database import new_id
from eshkol_courses.tables import courses, exams, links, members
from eshkol_courses.visit import Visit
from eshkol_marking.session.people import Role
from eshkol_marking.wording import Refusal

_MOST = 200  # of a lead's courses, of a course's people, and of its exams
_TITLE_CHARACTERS = 120
Data = dict[str, Any]


def home(visit: Visit) -> Data:
    found: Data = {"hasInstitution": bool(visit.site.settings.oidc_issuer), "person": None}
    if not (person := visit.person):
        return found
    own = select(courses, members.c.role).join(members).filter_by(person=person.id, is_active=True)
    with visit.site.database.reading() as sql:
        listed = [
            row._asdict() | {"exams": _exams(sql, row.id)}
            for row in sql.execute(own.order_by(courses.c.name)).all()
        ]
    about = {"name": person.name, "makesCourses": bool(person.invited_as)}
    return found | {"person": about, "courses": listed}


def make(visit: Visit, name: str, own_name: str = "") -> Data:
    """`own_name` is the one that her marks will carry."""
    course, person = new_id(), visit.account
    with visit.site.database.writing() as sql:
        _check_room(sql, members, person=person.id)
        sql.execute(insert(courses).values(id=course, name=checked_name(name, _TITLE_CHARACTERS)))
        _seat(sql, course, own_name or person.name, "lead", person.id)
    return {"id": course}


def erase(visit: Visit) -> None:
    """With its exams, their files and marks, and its people's places."""
    with visit.site.database.writing() as sql:
        sql.execute(delete(courses).filter_by(id=visit.member.course))
    _after_erasing(visit)


def people(visit: Visit) -> list[Data]:
    now = visit.site.database.now
    is_invited = select(links).where(links.c.member == members.c.id, links.c.expires > now).exists()
    query = select(members, is_invited.label("is_invited")).filter_by(course=visit.member.course)

    def standing(row: Row[Any]) -> str:
        if row.id == visit.member.id:
            return "you"
        waiting = "invited" if row.is_invited else "expired"
        return "removed" if not row.is_active else "joined" if row.person else waiting

    with visit.site.database.reading() as sql:
        return [
            {"id": row.id, "name": row.name, "role": row.role, "standing": standing(row)}
            for row in sql.execute(query.order_by(members.c.role, members.c.name))
        ]


def invite(visit: Visit, name: str, role: Role = "marker") -> Data:
    with visit.site.database.writing() as sql:
        visit.site.database.alone(sql)
        _check_room(sql, members, course=visit.member.course)
        return _link(visit, sql, _seat(sql, visit.member.course, name, role, None))


def invite_again(visit: Visit, member: str) -> Data:
    """Whoever had the place loses it at once, as she should if her computer has been lost."""
    with visit.site.database.writing() as sql:
        _vacate(visit, sql, member, is_active=True)
        return _link(visit, sql, member)


def remove(visit: Visit, member: str) -> None:
    """Her marks stay, under her name."""
    with visit.site.database.writing() as sql:
        _vacate(visit, sql, member, is_active=False)


def add_exam(visit: Visit, title: str) -> Data:
    empty = {"download": 0, "revision": 0, "roles": "{}", "news": "[]"}
    named = {"id": new_id(), "title": checked_name(title, _TITLE_CHARACTERS)}
    course, database = visit.member.course, visit.site.database
    with database.writing() as sql:
        _check_room(sql, exams, course=course)
        sql.execute(insert(exams).values(course=course, made=database.now, **named, **empty))
    return named


def erase_exam(visit: Visit) -> None:
    exam = visit.exam().id
    with visit.site.database.writing() as sql:
        sql.execute(delete(exams).filter_by(id=exam))
    _after_erasing(visit)


def _after_erasing(visit: Visit) -> None:
    visit.site.sweep()
    visit.site.database.scrub()


def _exams(sql: Connection, course: str) -> list[Data]:
    rows = sql.execute(select(exams).filter_by(course=course).order_by(exams.c.made))
    return [{"id": row.id, "title": row.title, "hasAnswers": bool(row.file)} for row in rows]


def _check_room(sql: Connection, table: Table, **where: str) -> None:
    if (sql.scalar(select(func.count()).select_from(table).filter_by(**where)) or 0) >= _MOST:
        raise Refusal("no_room", limit=_MOST)


def _seat(sql: Connection, course: str, name: str, role: Role, person: str | None) -> str:
    """Marks are told apart by this name, so not even one who has left may share it."""
    name, member = checked_name(name), new_id()
    taken = sql.scalars(select(members.c.name).filter_by(course=course)).all()
    if name.casefold() in map(str.casefold, taken):
        raise Refusal("name_taken", name=name)
    values = {"id": member, "course": course, "name": name, "role": role, "person": person}
    sql.execute(insert(members).values(values | {"is_active": True}))
    return member


def _link(visit: Visit, sql: Connection, member: str) -> Data:
    return {"id": member, "link": visit.site.accounts.link(sql, "member", member, visit.member.id)}


def _vacate(visit: Visit, sql: Connection, member: str, *, is_active: bool) -> None:
    visit.site.database.alone(sql)
    own = visit.member
    # Two leads who removed each other at once would leave the course with none.
    if member == own.id or not sql.scalar(select(members.c.person).filter_by(id=own.id)):
        raise Refusal("not_yourself")
    query = update(members).filter_by(id=member if member.isalnum() else "", course=own.course)
    if not sql.execute(query.values(person=None, is_active=is_active)).rowcount:
        raise Refusal("not_found")
    # A lead could come back by a link that she made for another.
    sql.execute(delete(links).where((links.c.member == member) | (links.c.maker == member)))
