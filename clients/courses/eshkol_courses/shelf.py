"""An exam's files, which are in the database, and on a disk only while a request reads them."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from eshkol_courses.tables import files
from eshkol_marking.files.records import MARKS_FILE_COLUMN, ClassFile

# The exam's answers; an earlier class's, and its marks file; and two kinds that expire.
Kind = Literal["answers", "earlier", "earlier_marks", "upload", "export"]

_NAME_BYTES = 180


class File(NamedTuple):
    name: str
    content: bytes


def get(sql: Connection, exam: str, kind: Kind, name: str | None = None) -> File | None:
    query = select(files.c.name, files.c.content).filter_by(exam=exam, kind=kind)
    if name is not None:
        query = query.filter_by(name=safe_name(name))
    row = sql.execute(query).first()
    return File(*row) if row else None


def names(sql: Connection, exam: str, kind: Kind) -> list[str]:
    return list(sql.scalars(select(files.c.name).filter_by(exam=exam, kind=kind)))


def put(sql: Connection, exam: str, kind: Kind, file: File, expires: object = None) -> None:
    """One that does not expire is the only one of its kind."""
    remove(sql, exam, kind, None if expires is None else file.name)
    sql.execute(insert(files).values(exam=exam, kind=kind, expires=expires, **file._asdict()))


def remove(sql: Connection, exam: str, kind: Kind, name: str | None = None) -> None:
    query = delete(files).filter_by(exam=exam, kind=kind)
    sql.execute(query if name is None else query.filter_by(name=safe_name(name)))


def safe_name(name: str) -> str:
    """A file's own name, which leads to no other folder."""
    last = "".join(filter(str.isprintable, re.split(r"[/\\:]", name)[-1])).strip(". ")
    return last.encode()[-_NAME_BYTES:].decode(errors="ignore").strip(". ") or "answers"


def lay_out(within: Path, file: File, *beside: File | None) -> Path:
    """Write them in a folder of their own, and return the first one's path."""
    folder = Path(mkdtemp(dir=within))
    for one in filter(None, (file, *beside)):
        (folder / one.name).write_bytes(one.content)
    return folder / file.name


def moved(source: ClassFile, path: Path) -> ClassFile:
    """An output has the path of its marks file in a column, which must not be followed here."""
    rows = source.rows
    if source.is_output:
        rows = [replace(row, extra={**row.extra, MARKS_FILE_COLUMN: ""}) for row in rows]
    return replace(source, path=path, rows=rows)
