"""A teacher's own sheet: one answer to a row, or one numbered column to a question."""

import re
from collections.abc import Set
from dataclasses import replace

from eshkol_marking.files import limits
from eshkol_marking.files.cells import tidy
from eshkol_marking.files.identity import IdentityColumns
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.layouts.columns import Columns, read_rows
from eshkol_marking.files.layouts.unknown import has_machine_cells, looks_exported, read_warily
from eshkol_marking.files.records import FileError, ReadOptions
from eshkol_marking.files.table import Header, Table
from eshkol_marking.wording import Notice

BARE_FIT = 3  # of a header that names the answers and nothing else
ANSWER = (
    *("answer", "student answer", "answer text", "answers", "response", "student response"),
    *("responses", "תשובה", "תשובת התלמיד", "תשובות", "תגובה"),
)
ID = ("id", "student id", "studentid", "answer id", "user id", "מזהה", "מזהה תלמיד", "מספר תלמיד")
QUESTION = ("question", "question id", "question number", "שאלה", "מספר שאלה", "מספר השאלה")
MARK = ("mark", "marks", "score", "ציון", "ניקוד")
FEEDBACK = ("feedback", "משוב")
_MAYBE_MARK = ("grade", "points", "scores", "נקודות")  # `grade` may be the school year
_NUMBERED = re.compile(
    r"(?:answer|response|question|q|תשובה|תגובה|שאלה) ?(\d{1,4}(?:[a-zא-ת]|\.\d{1,2})?)"
)


def find_column(header: Header, chosen: str | None, role: str, keys: tuple[str, ...]) -> int | None:
    column = header.require(chosen, role) if chosen else header.find(*keys)
    if column is None or (chosen and header.names.count(tidy(chosen)) == 1):
        return column
    twins = [at + 1 for at, key in enumerate(header.keys) if key == header.keys[column]]
    if len(twins) > 1 and not (chosen or "").isdecimal():
        raise FileError("repeated_column", numbers=twins, name=header.names[column], role=role)
    return column


def number_of(key: str) -> str:
    """`2a` for the header `Answer 2a`."""
    return match[1] if (match := _NUMBERED.fullmatch(key)) else ""


def _numbered(header: Header) -> dict[str, int]:
    """`Answer 1, Answer 2` or `Q1, Q2`. Beside `Answer 1`, `Question 1` is only its wording."""
    found: dict[str, int] = {}
    for column, key in enumerate(header.keys):
        match = _NUMBERED.fullmatch(key)
        if match and (match[1] not in found or not key.startswith(("q", "שאלה"))):
            found[match[1]] = column
    return found


def _fit(header: Header, options: ReadOptions) -> int:
    flags = (options.id_column, options.question_column, options.mark_column)
    known = sum(header.has(*keys) for keys in (ID, QUESTION, MARK, FEEDBACK))
    known += sum(header.named(flag) is not None for flag in flags if flag and not flag.isdecimal())
    known += min(2, len(IdentityColumns(header).columns))
    # A title is one cell, and may well read "Answers" or "Question 1".
    wide = sum(map(bool, header.keys)) > 1
    if options.answer_column:
        found = header.named(options.answer_column) is not None
        return 1 + 2 * known + 2 * wide if found else 0
    if header.has(*ANSWER):
        return 1 + 3 * known + 2 * (wide or header.has("answer", "תשובה"))
    numbered = len(_numbered(header))
    return 3 + known if numbered > 1 or (numbered and known) else 0


def is_foreign(table: Table, answers: Set[int]) -> bool:
    """An export of an unknown kind. Her own sheet heads its answers as Eshkol does."""
    keys = [table.header.keys[column] for column in answers]
    is_hers = all(key in ANSWER or number_of(key) for key in keys)
    return looks_exported(table.header) or (not is_hers and has_machine_cells(table, answers))


def read_plain(table: Table, options: ReadOptions, is_exported: bool = False) -> Parsed:
    header = table.header
    answer = find_column(header, options.answer_column, "answer", ANSWER)
    answers = {answer} if answer is not None else {*_numbered(header).values()}
    if not (is_exported or is_foreign(table, answers)):
        return _read(table, options)
    # An LMS's scores and feedback are not the teacher's, unless she names the column.
    theirs = re.compile(rf"({'|'.join((*MARK, *FEEDBACK))}|comment)( ?q?\d.*)?")
    hidden = [at for at, key in enumerate(header.keys) if theirs.fullmatch(key)]
    if not options.mark_column:
        table = replace(table, header=header.with_keys(dict.fromkeys(hidden, "")))
    parsed = read_warily(table, options, answers, lambda kept: _read(kept, options))
    if not is_exported and not options.answer_column:
        parsed.is_unsure = True
        unread = [name for at, name in enumerate(header.names) if name and at not in parsed.roles]
        parsed.notes.insert(0, Notice("unknown_export", columns=unread))
    if hidden and not options.mark_column:
        parsed.notes.append(Notice("not_taken_as_marks", column=header.names[hidden[0]]))
    return parsed


def _read(table: Table, options: ReadOptions) -> Parsed:
    header = table.header
    answer = find_column(header, options.answer_column, "answer", ANSWER)
    row_id = find_column(header, options.id_column, "id", ID)
    if row_id is None and (number := IdentityColumns(header).columns.get("id_number")) is not None:
        row_id = number
    if answer is None:
        return _read_wide(table, options, row_id)
    question = find_column(header, options.question_column, "question", QUESTION)
    mark = find_column(header, options.mark_column, "mark", MARK)
    if options.opinion_column and mark == header.named(options.opinion_column):
        mark = mark if options.mark_column else None  # a `score` may be a model's
    if answer in (row_id, question, mark):
        raise FileError("column_used_twice", column=header.names[answer])
    # A column headed `id` that was chosen for the questions is not also the id.
    row_id = None if row_id == question else row_id
    slot = Columns(answer, row_id, question, mark, header.find(*FEEDBACK))
    if (comment := header.find("comment")) not in slot.used():
        slot = replace(slot, comment=comment)
    if question is None and (number_in_header := number_of(header.keys[answer])):
        slot = replace(slot, default_question=number_in_header)
    parsed = read_rows(table, [slot])
    parsed.remarks.append(Notice("answers_in", column=header.names[answer]))
    if any(row.comment.strip() for row in parsed.rows):
        parsed.notes.append(Notice("comments_read"))
    if mark is not None:
        parsed.remarks.append(Notice("marks_in", column=header.names[mark]))
    elif (maybe := header.find(*_MAYBE_MARK)) is not None:
        parsed.notes.append(Notice("not_taken_as_marks", column=header.names[maybe]))
    return parsed


def _read_wide(table: Table, options: ReadOptions, row_id: int | None) -> Parsed:
    header, numbered = table.header, _numbered(table.header)
    if options.question_column or options.mark_column:
        raise FileError(
            "column_per_question", columns=[header.names[at] for at in numbered.values()]
        )
    limits.check_shape(len(table.lines) * len(numbered), 0, 0)
    slots = []
    for number, column in numbered.items():
        mark, feedback = (
            header.find(*(f"{key}{gap}{number}" for key in keys for gap in (" ", "", " q")))
            for keys in (MARK, FEEDBACK)
        )
        slots.append(Columns(column, row_id, None, mark, feedback, number))
    parsed = read_rows(table, slots)
    parsed.remarks.append(Notice("wide_table"))
    return parsed


PLAIN = Layout("layout_plain", _fit, read_plain)
