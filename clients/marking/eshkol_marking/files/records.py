"""What a file of answers holds, whatever its layout, and what is written back."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from eshkol_marking.wording import Notice, Refusal

# An output names its marks file in this column, so that marks typed into it go back there.
MARKS_FILE_COLUMN = "marks_file"
MARKS_FILE_SUFFIX = ".eshkol.json"
# Where a download is filled in and goes back, this column keeps the answer's row of it, as JSON.
UPLOAD_COLUMN = "lms_row"
MET = "met: "  # before a rubric item's name, heads the column in which it is ticked

Value = str | float | int | bool | None  # of a cell that is written
Record = dict[str, Value]


class FileError(Refusal):
    """A file cannot be read or written. `words/files.*.json` has the codes."""


class WouldOverwrite(FileError):
    """The file is in the way, and `overwrite` would replace it."""


@dataclass(frozen=True)
class ReadOptions:
    """What settles how a file is read; `None` means detect it."""

    questions: Sequence[str] = ()  # empty means all
    answer_column: str | None = None
    id_column: str | None = None
    question_column: str | None = None
    mark_column: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    attempt: str = "latest"  # or first, or all
    lms_marks: bool = False  # take an export's points as the teacher's marks
    opinion_column: str | None = None
    # The teacher's corrections: every column that has a role, by its number from 1.
    roles: Mapping[int, str] = field(default_factory=dict)


class Written(NamedTuple):
    """A row of an output, as its cells now stand."""

    score: float | None
    feedback: str


class LmsPoints(NamedTuple):
    """A question on which the export shows points."""

    maximum: float | None
    is_automatic: bool  # the LMS graded it for everyone, as it does a choice


class Unclear(NamedTuple):
    """A question whose answers may say who the students are."""

    header: str
    role: str  # what its column would then be: name, email or id

    def notice(self) -> Notice:
        return Notice(f"maybe_{self.role}", column=self.header)


@dataclass(frozen=True)
class Row:
    """One student's answer to one question."""

    question: str
    id: str  # unique within the question, and stable across exports
    answer: str  # as the student wrote it; empty where the LMS shows no answer
    place: Notice  # where it is in the file, for messages: "row 12"
    mark: float | None = None  # the teacher's, never a predicted score
    feedback: str = ""  # the cell: hers, or in an output what Eshkol wrote
    # The mark that this row had when Eshkol wrote it. Tells an edited cell from a stale one.
    exported_mark: float | None = None
    identity: Mapping[str, str] = field(default_factory=dict)  # for gradebooks, never for servers
    extra: Mapping[str, str] = field(default_factory=dict)  # a plain table's other columns
    exported_feedback: str = ""  # a fingerprint of what Eshkol wrote in that cell
    comment: str = ""  # for this student alone
    exported_comment: str = ""
    items: Mapping[str, bool] = field(default_factory=dict)  # the rubric items that she judged
    exported_items: Mapping[str, bool] = field(default_factory=dict)
    written: Written | None = None
    opinion: float | None = None
    item_opinions: Mapping[str, float] = field(default_factory=dict)  # each from 0 to 1
    lms_points: float | None = None
    attachment: bool = False  # a person must open it in the LMS, as for a file or a picture
    # What the same answer reads as in a download that cuts it, and may have been stored as.
    earlier_forms: tuple[str, ...] = ()
    earlier_id: str = ""  # its id while a form's questions on identity counted as answers


@dataclass(frozen=True)
class ClassFile:
    """The answers in one file."""

    path: Path
    rows: Sequence[Row]  # in the file's order
    detected: Notice  # one line: layout, encoding, separator, header row
    notes: Sequence[Notice] = ()  # what was set aside, and why
    prompts: Mapping[str, str] = field(default_factory=dict)  # each question's wording, if known
    is_output: bool = False  # Eshkol wrote this file
    detail_columns: Sequence[str] = ()  # the keys of `Row.extra` that were an output's details
    lms_points: Mapping[str, LmsPoints] = field(default_factory=dict)  # by question
    sheet: str = ""  # of a workbook
    roles: Mapping[int, str] = field(default_factory=dict)  # as the columns were read
    unfinished: Sequence[Mapping[str, str]] = ()  # the identities of students who finished nothing
    is_unsure: bool = False  # she should look over the columns before marking
    dates: Sequence[str] = ()  # of the attempts, as the export spells them
    unclear: Mapping[int, Unclear] = field(default_factory=dict)  # by column, from 1
    cleared: Collection[str] = ()  # questions that look like those, but that she said are real

    def check_clear(self) -> None:
        """To be called before its answers leave this computer."""
        if self.unclear:
            raise FileError("identity_unclear", columns=[c.header for c in self.unclear.values()])

    def named_marks_file(self) -> Path | None:
        """The marks file that an output names, whether or not it is there."""
        names = {
            row.extra.get(MARKS_FILE_COLUMN, "").strip() for row in self.rows if self.is_output
        }
        named = [self.path.parent / name.replace("\\", "/") for name in sorted(names) if name]
        return next(filter(os.path.isfile, named), named[0] if named else None)

    def marks_file(self) -> Path | None:
        """The same, if it is there."""
        path = self.named_marks_file()
        return path if path and os.path.isfile(path) else None

    def questions(self) -> dict[str, list[Row]]:
        """The rows of each question, in order of first appearance."""
        found: dict[str, list[Row]] = {}
        for row in self.rows:
            found.setdefault(row.question, []).append(row)
        return found


@dataclass(slots=True)
class Outcome:
    """One row of output. `eshkol group` leaves the scoring fields empty."""

    row: Row
    mark: float | None = None
    score: float | None = None
    source: str = ""  # teacher, duplicate, predicted or blank
    confidence: float | None = None
    needs_review: bool = False
    group: int | None = None
    feedback: str = ""
    details: Mapping[str, str] = field(default_factory=dict)  # further columns, in order
    # Where these are None, the row's own are written.
    comment: str | None = None
    items: Mapping[str, bool | None] | None = None
