"""Import files for an LMS's gradebook: one total for each student."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from eshkol_marking.files import feedback_cells, uploads
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.cells import format_number, guard, tidy
from eshkol_marking.files.destination import check_place, holds_data
from eshkol_marking.files.formats.delimited import write_delimited
from eshkol_marking.files.grade_item import BRIGHTSPACE_FORBIDS, CANVAS_IGNORES, default_title
from eshkol_marking.files.identity import unique_key
from eshkol_marking.files.records import ClassFile, FileError, WouldOverwrite
from eshkol_marking.files.students import (
    Student,
    Total,
    is_known_by_ids,
    students_of,
    unfinished_students,
)
from eshkol_marking.wording import Notice

Lms = Literal["moodle", "canvas", "brightspace", "prairielearn"]
LMSES: tuple[Lms, ...] = ("moodle", "canvas", "brightspace", "prairielearn")

# What each LMS can match a student by. Moodle's columns are mapped by hand during import.
_MOODLE_COLUMNS = {"email": "Email address", "username": "Username", "id_number": "ID number"}
_BRIGHTSPACE_COLUMNS = {"id_number": "OrgDefinedId", "username": "Username"}
_MATCHED_BY = {
    "moodle": tuple(_MOODLE_COLUMNS),
    "canvas": ("canvas_id", *_MOODLE_COLUMNS),
    "brightspace": tuple(_BRIGHTSPACE_COLUMNS),
}
_CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")

_Rows = list[list[str]]


class LeftOut(NamedTuple):
    student: Student
    reason: str  # a total's `held`, or unidentified, two_attempts or unfinished

    def notice(self) -> Notice:
        return _left_out(self.reason, [self.student])


@dataclass
class GradebookSummary:
    written: int  # students
    left_out: list[LeftOut]
    notes: list[Notice]  # which name them too
    title: str


def offered(source: ClassFile) -> list[Lms]:
    """Where this file's grades can go. A file that goes back filled in has one place."""
    back = uploads.goes_back_to(source)
    return [lms for lms in LMSES if (lms == back if back else lms in _MATCHED_BY)]


def check_gradebook(
    path: Path, lms: Lms, source: ClassFile, students: Sequence[Student] = ()
) -> None:
    """The cheap checks, to be made before long work."""
    if lms not in LMSES:
        raise FileError("unknown_gradebook", lms=lms, known=LMSES)
    check_place(path, source.path, (".csv",))
    if lms == uploads.goes_back_to(source):
        return
    if lms not in _MATCHED_BY:
        raise FileError("not_from_prairielearn")
    if not _keys(lms, students or students_of(source)):
        code = "nobody_in_brightspace" if lms == "brightspace" else "nobody_identified"
        raise FileError(code, lms=lms.title())


def write_totals(
    path: Path,
    lms: Lms,
    totals: Sequence[Total],
    maximum: float,
    source: ClassFile,
    *,
    item: str | None = None,
    overwrite: bool = False,
    had_feedback: bool = False,
    was_out_of: float | None = None,
    parts: uploads.Parts | None = None,
    before_writing: Callable[[GradebookSummary], None] | None = None,
) -> GradebookSummary:
    """Students who are left out get no row, since an empty cell may clear a grade.

    If the LMS `had_feedback` from an earlier file, the column stays even when empty, to clear it.
    Where there was such a file, its column `was_out_of` so much, and is not to be added again.
    PrairieLearn takes the `parts` in place of a total. `before_writing` follows every check.
    """
    check_gradebook(path, lms, source, students := [total.student for total in totals])
    is_upload = lms == uploads.goes_back_to(source)
    keys = [] if is_upload else _keys(lms, students)
    ready, left_out = _sort_out(totals, keys[:1] if lms == "moodle" else keys)
    left_out += unfinished(source)
    notes = left_out_notes(left_out)
    if not ready:
        unchanged = any(left.reason == "unchanged" for left in left_out)
        raise FileError("nothing_changed" if unchanged else "nobody_ready", notes=notes)
    title = tidy(item or "") or default_title(source, maximum)
    if is_upload and lms == "moodle":
        if any(total.band is not None for total in ready):
            raise FileError("upload_needs_scores")
        rows, advice = uploads.worksheet(ready, maximum)
    elif is_upload:
        rows, advice = uploads.prairielearn(ready, parts or {})
    else:
        if is_known_by_ids(source):
            notes.append(Notice("matched_by_ids", lms=lms.title()))
        most = max(len(total.student.rows) for total in totals)
        if fewer := sum(len(total.student.rows) < most for total in ready):
            notes.append(Notice("fewer_questions", count=fewer, maximum=maximum))
        notes += _how_to_import(lms, title, maximum, was_out_of)
        rows, advice = _column(lms, ready, title, maximum, keys, had_feedback)
    data = write_delimited(rows, ",", bom=lms != "prairielearn")
    if not overwrite and holds_data(path) and not _only_adds(path, data):
        raise WouldOverwrite("would_change_grades", path=str(path))
    summary = GradebookSummary(len(ready), left_out, notes + advice, title)
    if before_writing:
        before_writing(summary)
    write_atomically(path, data, like=source.path)
    return summary


def unfinished(source: ClassFile) -> list[LeftOut]:
    """They have no answers, so every export leaves them out, and must say so."""
    return [LeftOut(student, "unfinished") for student in unfinished_students(source)]


def left_out_notes(left_out: Sequence[LeftOut]) -> list[Notice]:
    """One for each reason, with the names."""
    return [
        _left_out(reason, [left.student for left in left_out if left.reason == reason])
        for reason in dict.fromkeys(left.reason for left in left_out)
    ]


def _how_to_import(lms: Lms, title: str, maximum: float, was: float | None) -> list[Notice]:
    if was is None:
        return [Notice(f"{lms}_import", title=title, maximum=maximum)]
    again = Notice("column_again", lms=lms.title(), title=title, maximum=maximum)
    return [again, *[Notice("column_new_maximum", was=was, maximum=maximum)] * (was != maximum)]


def _column(
    lms: Lms, ready: list[Total], title: str, maximum: float, keys: list[str], had_feedback: bool
) -> tuple[_Rows, list[Notice]]:
    """The rows, and what she should know of them."""
    if lms == "moodle":
        rows = _moodle(ready, title, keys, had_feedback)
        return rows, [Notice("moodle_mapping", key=rows[0][0]), Notice("moodle_quiz_stays")]
    notes = [Notice("no_comments", lms=lms.title())] * any(total.feedback for total in ready)
    if lms == "canvas":
        return _canvas(ready, title, maximum), notes
    return _brightspace(ready, title, keys), notes


def _keys(lms: Lms, students: Sequence[Student]) -> list[str]:
    """What these students can be matched by, the commonest first."""
    have = Counter({key: sum(key in s.identity for s in students) for key in _MATCHED_BY[lms]})
    return [key for key, count in have.most_common() if count]


def _sort_out(totals: Sequence[Total], keys: list[str]) -> tuple[list[Total], list[LeftOut]]:
    """With no `keys`, the rows themselves say whose they are."""

    def person(student: Student) -> str:
        return (unique_key(student.identity) or student.name).casefold()

    people = Counter(person(total.student) for total in totals)
    ready, left_out = [], []
    for total in totals:
        identity = total.student.identity
        if keys and not any(key in identity for key in keys):
            reason = "unidentified"
        elif people[person(total.student)] > 1:
            reason = "two_attempts"
        else:
            reason = total.held or ("unscored" if total.score is None else "")
        if reason:
            left_out.append(LeftOut(total.student, reason))
        else:
            ready.append(total)
    return ready, left_out


def _left_out(reason: str, students: Sequence[Student]) -> Notice:
    names = dict.fromkeys(student.label() for student in students)
    # Joined here, since a message cuts a long list short.
    return Notice(f"left_out_{reason}", count=len(names), students=", ".join(names))


def _only_adds(path: Path, data: bytes) -> bool:
    """Whether every line of the existing file is in the new one."""
    try:
        if path.stat().st_size > len(data):
            return False
        return set(path.read_bytes().split(b"\r\n")) <= set(data.split(b"\r\n"))
    except OSError:
        return False


def _points(score: float | None) -> str:
    return format_number(round(score or 0.0, 5))


def _who(total: Total, keys: Sequence[str]) -> list[str]:
    return [guard(total.student.identity.get(key, "")) for key in keys]


def _moodle(totals: list[Total], title: str, keys: list[str], had_feedback: bool) -> _Rows:
    # Moodle cannot tell whose row it is where the column chosen to identify users is empty.
    keys = [key for key in keys if all(key in total.student.identity for total in totals)]
    rows = [[*(_MOODLE_COLUMNS[key] for key in keys), guard(title), "Feedback"]]
    rows += [[*_who(t, keys), _points(t.score), feedback_cells.for_moodle(t)] for t in totals]
    has_column = had_feedback or any(total.feedback for total in totals)
    return rows if has_column else [row[:-1] for row in rows]


def _canvas(totals: list[Total], title: str, maximum: float) -> _Rows:
    if phrase := CANVAS_IGNORES.search(title):
        raise FileError("canvas_reserved_title", phrase=phrase[0])
    rows = [[*_CANVAS_COLUMNS, guard(title)], ["Points Possible", "", "", "", "", _points(maximum)]]
    for total in totals:
        login = "username" if "username" in total.student.identity else "email"
        keys = ("name", "canvas_id", "id_number", login, "section")
        rows.append([*_who(total, keys), _points(total.score)])
    return rows


def _brightspace(totals: list[Total], title: str, keys: list[str]) -> _Rows:
    if sign := BRIGHTSPACE_FORBIDS.search(title):
        raise FileError("brightspace_title", sign=sign[0])
    keys = [key for key in _BRIGHTSPACE_COLUMNS if key in keys]
    header = [_BRIGHTSPACE_COLUMNS[key] for key in keys]
    rows = [[*header, f"{guard(title)} Points Grade", "End-of-Line Indicator"]]
    return rows + [[*_who(total, keys), _points(total.score), "#"] for total in totals]
