"""What all LMS exports share: attempts, of which one per student becomes rows."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from eshkol_common.text import duplicate_key, flat_key
from eshkol_marking.files import timestamps
from eshkol_marking.files.attachments import missing
from eshkol_marking.files.cells import (
    digest,
    parse_mark,
    parse_number,
    shorten,
    student_id,
    tidy,
)
from eshkol_marking.files.identity import IdentityColumns
from eshkol_marking.files.layouts.base import Parsed
from eshkol_marking.files.records import UPLOAD_COLUMN, FileError, LmsPoints, ReadOptions, Row
from eshkol_marking.files.selection import choose_questions
from eshkol_marking.files.table import Line, Table
from eshkol_marking.wording import Notice

EXPORT_FIT = 500
_NAME_CHARACTERS = 80


@dataclass(frozen=True, slots=True)
class Entry:
    question: str
    answer: str
    line: Line
    column: int
    points: str = ""
    feedback: str = ""
    out_of: str = ""
    is_automatic: bool | None = None  # where the export says what kind of question it is
    attachment: bool = False  # where the text alone may not show it
    is_missing: bool = False  # the student may have answered, but the file does not say what


@dataclass
class Attempt:
    line: Line
    student: str  # equal for one student's attempts; empty if anonymous
    identity: dict[str, str]
    entries: list[Entry] = field(default_factory=list)
    finished: bool = True
    when: str = ""
    number: float | None = None  # the LMS's own count, which outranks the date
    part: str = ""  # attempts at different parts of a course do not replace each other
    upload: dict[str, str] | None = None  # its row, where the file goes back filled in
    earlier_id: str = ""


def question_name(wording: str, occurrence: int = 1) -> str:
    """A name from the wording alone, so that it is the same in every export."""
    key = flat_key(wording)
    name = shorten(key, _NAME_CHARACTERS)
    if name != tidy(key):
        name += f" #{digest(key, 6)}"
    return name if occurrence == 1 else f"{name} ({occurrence})"


def anonymous_id(answers: Iterable[str]) -> str:
    return student_id("\n".join(sorted(map(flat_key, answers))))


def assemble(
    table: Table,
    options: ReadOptions,
    attempts: list[Attempt],
    prompts: dict[str, str],
    notes: Sequence[Notice] = (),
    *,
    newest_first: bool = False,
) -> Parsed:
    parsed = Parsed([], list(notes), roles=IdentityColumns(table.header).roles())
    header = table.header
    id_column = header.require(options.id_column, "id") if options.id_column else None
    for attempt in attempts:
        attempt.student = tidy(attempt.line.at(id_column)) or attempt.student
    chosen = _choose(attempts, options.attempt, newest_first, table, parsed.notes)
    read = {attempt.student.casefold() for attempt, _ in chosen}
    others = {a.student.casefold(): a.identity for a in attempts if a.student}
    parsed.unfinished = [identity for student, identity in others.items() if student not in read]
    parsed.dates = [attempt.when for attempt in attempts if attempt.when]
    only = header.named(options.answer_column) if options.answer_column else None
    marks = header.require(options.mark_column, "mark") if options.mark_column else None

    used: Counter[str] = Counter()
    entries: dict[str, list[Entry]] = {}
    for attempt, number in chosen:
        if tidy(attempt.line.at(id_column)):
            base = attempt.student
        else:
            texts = (entry.answer for entry in attempt.entries)
            base = student_id(attempt.student) if attempt.student else anonymous_id(texts)
        used[base] += 1
        suffix = max(number, 1) if attempt.student else used[base]
        row_id = base if suffix == 1 else f"{base}-{suffix}"
        identity = attempt.identity | ({"attempt": str(number)} if number else {})
        upload = json.dumps(attempt.upload, ensure_ascii=False)
        extra = {UPLOAD_COLUMN: upload} if attempt.upload else {}
        for entry in attempt.entries:
            if only is not None and entry.column != only:
                continue
            if options.roles and options.roles.get(entry.column + 1) != "answer":
                continue
            place = table.place(entry.line)
            points = _points(entry)
            entries.setdefault(entry.question, []).append(entry)
            mark, feedback = (points, entry.feedback) if options.lms_marks else (None, "")
            if marks is not None:
                mark = parse_mark(entry.line.at(marks), place, header.names[marks])
            answer = missing(row_id) if entry.is_missing else entry.answer
            row = Row(
                *(entry.question, row_id, answer, place, mark, feedback),
                identity=identity,
                lms_points=points,
                attachment=entry.attachment,
                extra=extra,
                earlier_id=attempt.earlier_id if attempt.earlier_id != row_id else "",
                earlier_forms=(entry.answer,) * entry.is_missing,
            )
            parsed.rows.append(row)
            parsed.roles[entry.column] = "answer"

    parsed.roles |= {
        at: role for at, role in ((id_column, "id"), (marks, "mark")) if at is not None
    }
    names = list(dict.fromkeys(row.question for row in parsed.rows))
    parsed.prompts = {name: prompts[name] for name in names if prompts.get(name)}
    parsed.lms_points = {name: found for name in names if (found := _lms_points(entries[name]))}
    _assume_maxima(parsed, entries)
    has_points = bool(parsed.lms_points)
    if marks is not None:
        _check_one_answer_per_mark(parsed, options, names)
    elif has_points and not options.lms_marks:
        parsed.notes.append(Notice("points_not_taken"))
    elif options.lms_marks and not has_points:
        parsed.notes.append(Notice("no_points"))
    return parsed


def _points(entry: Entry) -> float | None:
    return parse_number(entry.points.partition("/")[0])  # `1.00 / 2`


def _lms_points(entries: list[Entry]) -> LmsPoints | None:
    if all(_points(entry) is None for entry in entries):
        return None
    maxima = (parse_number(entry.out_of or entry.points.partition("/")[2]) for entry in entries)
    answered = [entry for entry in entries if entry.answer.strip()]
    pairs = {(duplicate_key(entry.answer), _points(entry)) for entry in answered}
    points = dict(pairs)
    if any(entry.is_automatic is not None for entry in answered):
        is_automatic = all(entry.is_automatic for entry in answered)
    else:  # a few answers that recur, each with its own points; an ungraded essay shows only 0
        is_automatic = len(points) == len(pairs) <= len(answered) * 2 / 3 and any(points.values())
    is_automatic = is_automatic and None not in (given for _, given in pairs)
    return LmsPoints(max(filter(None, maxima), default=None), is_automatic)


def _assume_maxima(parsed: Parsed, entries: dict[str, list[Entry]]) -> None:
    """Some exports never say what a choice is out of, and a gradebook needs to know."""
    for name, points in parsed.lms_points.items():
        if points.is_automatic and points.maximum is None:
            most = max(_points(entry) or 0 for entry in entries[name])
            if most > 0:
                parsed.lms_points[name] = points._replace(maximum=most)
                parsed.notes.append(Notice("maximum_assumed", question=name, maximum=most))


def _check_one_answer_per_mark(parsed: Parsed, options: ReadOptions, names: list[str]) -> None:
    wanted = choose_questions(options.questions, names, parsed.prompts) or set(names)
    places = [row.place.fields["number"] for row in parsed.rows if row.question in wanted]
    if len(set(places)) < len(places):
        raise FileError("one_mark_for_several")


def _choose(
    attempts: list[Attempt], which: str, newest_first: bool, table: Table, notes: list[Notice]
) -> list[tuple[Attempt, int]]:
    """The attempts to read, in file order, each with its number if all are read."""
    eligible = [attempt for attempt in attempts if attempt.finished or which == "all"]
    if unfinished := len(attempts) - len(eligible):
        notes.append(Notice("unfinished_attempts", count=unfinished))
    students: dict[tuple[str | int, str], list[Attempt]] = {}
    for index, attempt in enumerate(eligible):
        students.setdefault((attempt.student.casefold() or index, attempt.part), []).append(attempt)
    repeated = [own for own in students.values() if len(own) > 1]
    if repeated:
        _put_in_order(repeated, eligible, which, newest_first, table, notes)
    if which == "all":
        numbers = {id(a): n for own in students.values() for n, a in enumerate(own, 1)}
        return [(attempt, numbers[id(attempt)]) for attempt in eligible]
    kept = {id(own[-1 if which == "latest" else 0]) for own in students.values()}
    if others := len(eligible) - len(kept):
        notes.append(Notice(f"kept_{which}_attempts", count=others))
    return [(attempt, 0) for attempt in eligible if id(attempt) in kept]


def _put_in_order(
    repeated: list[list[Attempt]],
    everyone: list[Attempt],
    which: str,
    newest_first: bool,
    table: Table,
    notes: list[Notice],
) -> None:
    """Sort each student's attempts, oldest first. Ties keep the export's usual order."""
    for own in repeated if newest_first else ():
        own.reverse()
    if all(attempt.number is not None for own in repeated for attempt in own):
        for own in repeated:
            own.sort(key=lambda attempt: attempt.number or 0)
        return
    needed = {attempt.when for own in repeated for attempt in own}
    ways = timestamps.readings(needed)
    if len(ways) > 1:  # other students' dates may show which number is the day
        dated = [attempt.when for attempt in everyone if attempt.when.strip()]
        ways = timestamps.readings(set(dated)) or ways
        in_order = [w for w in ways if (ts := [w[t] for t in dated if t in w]) == sorted(ts)]
        ways = in_order or ways
    if not ways:
        notes.append(Notice("undated_first_row" if newest_first else "undated_last_row"))
        return
    for own in repeated:
        first, *others = (
            [own[at] for _, at in sorted((way[a.when], at) for at, a in enumerate(own))]
            for way in ways
        )
        end_at = -1 if which == "latest" else 0
        if which != "all" and any(order[end_at] is not first[end_at] for order in others):
            raise FileError(
                "ambiguous_date", date=tidy(own[0].when), place=table.place(own[0].line)
            )
        own[:] = first
