"""What the database holds. Times are seconds since 1970, on the database's own clock.

A change here needs a new revision in `migrations/versions`.
"""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()


def _part_of(name: str, table: str, **options: Any) -> Column[str]:
    return Column(name, Text, ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


facts = Table(  # what a server knows and `eshkol invite` needs
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("invited_as", Text, unique=True),  # by the operator, and so she may make courses
    Column("issuer", Text),
    Column("subject", Text),
    UniqueConstraint("issuer", "subject"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("hash", Text, primary_key=True),
    _part_of("person", "people", nullable=False, index=True),
    Column("expires", Double, nullable=False),
)

courses = Table(
    "courses",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
)

members = Table(  # a place in a course, which outlasts whoever holds it
    "members",
    metadata,
    Column("id", Text, primary_key=True),
    _part_of("course", "courses", nullable=False),
    Column("person", Text, ForeignKey("people.id", ondelete="SET NULL"), index=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("is_active", Boolean, nullable=False),
    UniqueConstraint("course", "name"),
    UniqueConstraint("course", "person"),
)

links = Table(  # each leads to a place in a course, or to a person whom the operator invited
    "links",
    metadata,
    Column("hash", Text, primary_key=True),
    _part_of("member", "members", unique=True),
    _part_of("person", "people", unique=True),
    _part_of("maker", "members"),  # the lead who has seen it
    Column("expires", Double, nullable=False),
)

exams = Table(
    "exams",
    metadata,
    Column("id", Text, primary_key=True),
    _part_of("course", "courses", nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("made", Double, nullable=False),
    Column("download", Integer, nullable=False),  # rises whenever its answers change
    Column("revision", Integer, nullable=False),  # how many actions it has
    Column("file", Text),
    Column("roles", Text, nullable=False),  # how that file's columns were read
    Column("news", Text, nullable=False),
)

actions = Table(
    "actions",
    metadata,
    _part_of("exam", "exams", primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),  # from 1
    Column("id", Text, nullable=False),
    Column("content", Text, nullable=False),
)

files = Table(
    "files",
    metadata,
    _part_of("exam", "exams", primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    Column("expires", Double),
)

leases = Table(
    "leases",
    metadata,
    _part_of("exam", "exams", primary_key=True),
    Column("queue", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

purposes = Table(
    "purposes",
    metadata,
    _part_of("exam", "exams", primary_key=True),
    Column("download", Integer, primary_key=True),
    Column("question", Integer, primary_key=True),  # these two are positions in that download
    Column("answer", Integer, primary_key=True),
    Column("purpose", Text, nullable=False),
)

readings = Table(  # the reader's latest run, and what the lead agreed to with it
    "readings",
    metadata,
    _part_of("exam", "exams", primary_key=True),
    Column("run", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("consent", Text, nullable=False),
    Column("heard", Double, nullable=False),  # when the replica that runs it last reported
    Column("is_stopped", Boolean, nullable=False),
    Column("is_shown", Boolean, nullable=False),
)

lms_tokens = Table(
    "lms_tokens",
    metadata,
    _part_of("person", "people", primary_key=True),
    Column("site", Text, primary_key=True),
    Column("secret", Text, nullable=False),  # encrypted
)
