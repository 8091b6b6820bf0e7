"""Links, sessions and the people whom they lead to. Only a token's hash is stored.

A lead's link gives a place in her course, and never signs anyone in as an existing person: she
could otherwise enter her markers' other courses. Only the operator's link names a person.
"""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from eshkol_courses.database import Database, new_id
from eshkol_courses.tables import courses, facts, links, lms_tokens, members, people, sessions
from eshkol_marking.wording import Refusal

DAY = 86_400
_NAME_CHARACTERS = 60


@dataclass(frozen=True)
class Identity:
    """An account at an institution. An email address is none, since it may pass to another."""

    issuer: str
    subject: str


def checked_name(text: str, limit: int = _NAME_CHARACTERS) -> str:
    name = " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())
    if not 0 < len(name) <= limit:
        raise Refusal("bad_name", limit=limit)
    return name


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def signed_in(self, token: str) -> Row[Any] | None:
        is_live = (sessions.c.hash == _hash(token), sessions.c.expires > self._database.now)
        return self._database.row(select(people).join(sessions).where(*is_live))

    def sign_out(self, token: str, person: str, everywhere: bool) -> None:
        which = sessions.c.person == person if everywhere else sessions.c.hash == _hash(token)
        with self._database.writing() as sql:
            sql.execute(delete(sessions).where(which))

    def describe(self, **known: str) -> None:
        """Keep what a link needs: the server's `address`, and `link_days`."""
        with self._database.writing() as sql:
            self._database.alone(sql)
            sql.execute(delete(facts).where(facts.c.name.in_(known)))
            sql.execute(insert(facts), [{"name": n, "value": v} for n, v in known.items()])

    def invite_lead(self, name: str) -> tuple[str, bool]:
        """A link for one who may make courses, and whether she is new."""
        name = checked_name(name)
        with self._database.writing() as sql:
            self._database.alone(sql)
            known = sql.scalar(select(people.c.id).where(people.c.invited_as == name))
            person = known or self._add(sql, name, invited_as=name)
            return self.link(sql, "person", person), not known

    def invite_first(self, name: str) -> str | None:
        """The same, if there is nobody yet. Of replicas that start together, one gets it."""
        with self._database.writing() as sql:
            self._database.alone(sql)
            if sql.scalar(select(people.c.id).limit(1)):
                return None
            return self.link(sql, "person", self._add(sql, name, invited_as=name))

    def revoke_lead(self, name: str) -> None:
        """End all her ways in. Her courses stay, and another invitation leads back to them."""
        with self._database.writing() as sql:
            self._database.alone(sql)
            query = select(people.c.id).where(people.c.invited_as == checked_name(name))
            if not (person := sql.scalar(query)):
                names = select(people.c.invited_as).where(people.c.invited_as.is_not(None))
                raise Refusal("no_such_lead", name=name, names=sorted(sql.scalars(names)))
            for table in (links, sessions, lms_tokens):
                sql.execute(delete(table).where(table.c.person == person))
            places = select(members.c.id).filter_by(person=person)
            sql.execute(delete(links).where(links.c.maker.in_(places)))
            sql.execute(update(people).filter_by(id=person).values(issuer=None, subject=None))

    def link(self, sql: Connection, kind: str, target: str, maker: str | None = None) -> str:
        """To a `person` or a `member`, in place of any earlier one.

        The token follows a #, so that it reaches no log, and fetching the link uses nothing up.
        """
        known = {row.name: row.value for row in sql.execute(select(facts))}
        if not known:
            raise Refusal("never_served")
        token = secrets.token_urlsafe(32)
        expires = self._database.now + float(known["link_days"]) * DAY
        sql.execute(delete(links).where(links.c[kind] == target))
        values = {"hash": _hash(token), kind: target, "maker": maker, "expires": expires}
        sql.execute(insert(links).values(values))
        return f"{known['address']}/join#{token}"

    def invitation(self, token: str) -> dict[str, str | None]:
        """Whom a link is for."""
        with self._database.reading() as sql:
            link = sql.execute(select(links).where(*self._is_live(token))).first()
            if link and link.person:
                name = sql.scalar(select(people.c.invited_as).filter_by(id=link.person))
                return {"name": name, "course": None, "role": "lead"}
            query = select(members.c.name, members.c.role, courses.c.name.label("course"))
            query = query.join_from(members, courses)
            if link and (seat := sql.execute(query.where(members.c.id == link.member)).first()):
                return seat._asdict()
        raise Refusal("dead_link")

    def sign_in(
        self, days: float, token: str = "", present: str = "", identity: Identity | None = None
    ) -> str:
        """A new session's token, by a link, an `identity` or both.

        A link's place goes to the person with that identity; with none, to the one `present`.
        """
        with self._database.writing() as sql:
            self._database.alone(sql)
            own = vars(identity) if identity else {"id": present}
            known = sql.execute(select(people).filter_by(**own)).first()
            if token:
                used = delete(links).where(*self._is_live(token)).returning(links)
                if not (link := sql.execute(used).first()):
                    raise Refusal("dead_link")
                if link.member:
                    person = self._seat(sql, link.member, known)
                else:
                    person = self._lead(sql, link.person, known, bool(identity))
                if identity:
                    sql.execute(update(people).filter_by(id=person).values(own))
            elif identity and known:
                person = known.id
            else:
                raise Refusal("not_invited")
            session, expires = secrets.token_urlsafe(32), self._database.now + days * DAY
            sql.execute(
                insert(sessions).values(hash=_hash(session), person=person, expires=expires)
            )
            return session

    def _is_live(self, token: str) -> tuple[Any, ...]:
        return links.c.hash == _hash(token), links.c.expires > self._database.now

    def _add(self, sql: Connection, name: str, **more: str) -> str:
        sql.execute(insert(people).values(id=(person := new_id()), name=name, **more))
        return person

    def _seat(self, sql: Connection, member: str, known: Row[Any] | None) -> str:
        seat = sql.execute(select(members).filter_by(id=member)).one()
        if known and sql.scalar(
            select(members.c.id).filter_by(course=seat.course, person=known.id)
        ):
            raise Refusal("already_in_course", name=seat.name)
        person = known.id if known else self._add(sql, seat.name)
        sql.execute(update(members).filter_by(id=member).values(person=person))
        return str(person)

    def _lead(self, sql: Connection, lead: str, known: Row[Any] | None, is_proven: bool) -> str:
        """One who already marks somewhere brings her places with her."""
        if not known or known.id == lead:
            return lead
        if known.invited_as:
            if is_proven:
                raise Refusal("account_in_use", name=known.invited_as)
            return lead
        taken = select(members.c.course).filter_by(person=lead)
        hers = (members.c.person == known.id, members.c.course.not_in(taken))
        sql.execute(update(members).where(*hers).values(person=lead))
        sql.execute(delete(people).filter_by(id=known.id))
        if known.subject:
            identity = {"issuer": known.issuer, "subject": known.subject}
            sql.execute(update(people).filter_by(id=lead).values(identity))
        return lead
