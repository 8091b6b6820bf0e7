"""Writing over an earlier output: what the teacher put in it is kept, or she is asked."""

from dataclasses import dataclass, field
from pathlib import Path

from eshkol_common.text import flat_key
from eshkol_marking.files import record_column
from eshkol_marking.files.cells import format_number, header_key, parse_number
from eshkol_marking.files.formats.workbook import read_workbook
from eshkol_marking.files.layouts.output import STUDENTS_SHEET, is_students_column
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import (
    MET,
    ClassFile,
    FileError,
    Record,
    Row,
    Value,
    WouldOverwrite,
)


@dataclass
class Earlier:
    """What goes from the old file into the new."""

    workbook: bytes | None = None
    our_sheets: list[str] = field(default_factory=list)


def carry_over(path: Path, records: list[Record], overwrite: bool) -> Earlier:
    """Adds her columns to `records`. With `overwrite`, what cannot be kept is let go."""
    try:
        old = read_class(path)
    except FileError as error:
        if overwrite:
            return Earlier()
        raise WouldOverwrite("unreadable_output", path=str(path), cause=error) from error
    if not old.is_output:
        if overwrite:
            return Earlier()
        raise WouldOverwrite("not_our_output", path=str(path))

    new = {(record["question"], record["id"]): record for record in records}
    pairs = [(row, _same_answer(row, new.get((row.question, row.id), {}))) for row in old.rows]
    kept_elsewhere = old.marks_file() is not None
    lost = [row for row, record in pairs if _loses_marking(row, record, kept_elsewhere)]
    if lost and not overwrite:
        place = lost[0].place
        raise WouldOverwrite("would_lose_marks", path=str(path), count=len(lost), place=place)

    for name in _added_columns(old, records):
        if not overwrite and any(row.extra[name].strip() and not record for row, record in pairs):
            raise WouldOverwrite("would_lose_column", path=str(path), column=name)
        for record in records:
            record[name] = ""
        for row, record in pairs:
            record[name] = _typed(row.extra[name])
    return _workbook(path, old.sheet, overwrite) if old.sheet else Earlier()


def _same_answer(row: Row, record: Record) -> Record:
    same = flat_key(str(record.get("answer"))) == flat_key(row.answer)
    return record if same else {}


def _loses_marking(row: Row, record: Record, kept_elsewhere: bool) -> bool:
    """What Eshkol itself copied into the old file gives way to the teacher's newer work."""

    def loses(old: object, new: object, is_copy: bool) -> bool:
        replaced = is_copy and (kept_elsewhere or new not in (None, ""))
        return old not in (None, "", new) and not replaced

    def loses_text(column: str, text: str, exported: str) -> bool:
        new = flat_key(str(record.get(column, "")))
        return loses(flat_key(text), new, record_column.fingerprint(text) == exported)

    is_feedback_hers = record_column.fingerprint(row.feedback) != row.exported_feedback
    return (
        loses(row.mark, record.get("mark"), row.mark == row.exported_mark)
        or (is_feedback_hers and loses_text("feedback", row.feedback, ""))
        or loses_text("comment", row.comment, row.exported_comment)
        or any(
            loses(met, record.get(MET + item), met == row.exported_items.get(item))
            for item, met in row.items.items()
        )
    )


def _added_columns(old: ClassFile, records: list[Record]) -> list[str]:
    ours = {header_key(name) for name in (*old.detail_columns, *(records[0] if records else ()))}
    return [name for name in old.rows[0].extra if header_key(name) not in ours]


def _typed(text: str) -> Value:
    """A number stays a number, so that her sums still see it."""
    number = parse_number(text)
    if number is None or format_number(number) != text:
        return text
    return int(number) if number.is_integer() else number


def _workbook(path: Path, answers_sheet: str, overwrite: bool) -> Earlier:
    from eshkol_marking.files.formats.xlsx import has_fragile_parts, sheet_parts

    data = path.read_bytes()
    if b"workbook.xml" not in data:  # another kind of workbook, under this name
        if overwrite:
            return Earlier()
        raise WouldOverwrite("not_our_output", path=str(path))
    ours, added = [answers_sheet], []
    for name in (name for name in sheet_parts(data) if name.startswith(STUDENTS_SHEET)):
        grid = read_workbook(data, name)[name]
        if grid.lines and {"total", "status"} <= set(grid.lines[0].cells):
            ours.append(name)
            width = max(len(line.cells) for line in grid.lines)
            titles = (grid.lines[0].at(column) or str(column + 1) for column in range(width))
            added += [title for title in titles if not is_students_column(title)]
    if added and not overwrite:
        raise WouldOverwrite("would_lose_column", path=str(path), column=added[0])
    if not overwrite and has_fragile_parts(data, ours):
        raise WouldOverwrite("would_lose_formulas", path=str(path))
    return Earlier(data, ours)
