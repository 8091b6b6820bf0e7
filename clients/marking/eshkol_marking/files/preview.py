"""Show how a file was read, column by column, so that the teacher can correct it."""

from dataclasses import dataclass, replace
from pathlib import Path

from eshkol_marking.files.cells import shorten
from eshkol_marking.files.detection import find_table
from eshkol_marking.files.identity import IdentityColumns
from eshkol_marking.files.personal import column_of
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ClassFile, FileError, ReadOptions

_SAMPLES = 3
_SAMPLE_CHARACTERS = 80


@dataclass(frozen=True)
class Column:
    number: int  # from 1
    header: str
    role: str
    samples: list[str]


@dataclass(frozen=True)
class Preview:
    columns: list[Column]  # empty where the file is no table at all
    source: ClassFile | None
    error: FileError | None


def preview(path: Path, options: ReadOptions = ReadOptions()) -> Preview:  # noqa: B008
    source = error = None
    try:
        source = read_class(path, options)
    except FileError as refusal:
        error = refusal
    try:
        table, _ = find_table(path, replace(options, answer_column=None) if error else options)
    except FileError:
        return Preview([], source, error)
    people = {at + 1: role for at, role in IdentityColumns(table.header).roles().items()}
    roles = source.roles if source else options.roles or people
    read = {row.place.fields["number"] for row in source.rows} if source else None
    lines = [line for line in table.lines if read is None or line.number in read][:100]
    columns = []
    for at, header in enumerate(table.header.names):
        cells = dict.fromkeys(shorten(line.at(at), _SAMPLE_CHARACTERS) for line in lines)
        samples = list(filter(None, cells))[:_SAMPLES]
        if header or samples:
            columns.append(Column(at + 1, header, roles.get(at + 1, ""), samples))
    for question, rows in source.questions().items() if source else ():
        if source and (number := column_of(question)) in source.unclear:
            samples = [shorten(row.answer, _SAMPLE_CHARACTERS) for row in rows[:_SAMPLES]]
            columns.append(Column(number, source.unclear[number].header, "answer", samples))
    return Preview(columns, source, error)
