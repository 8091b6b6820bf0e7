"""Tell a teacher's own sheet from an export whose layout Eshkol does not know, and read one warily.

Its rows may be drafts, second attempts, other questions, or students who handed nothing in.
"""

import re
from collections.abc import Callable, Set
from dataclasses import replace

from eshkol_common.markup import html_to_text
from eshkol_marking.files.attachments import missing
from eshkol_marking.files.cells import header_key, parse_tick, tidy
from eshkol_marking.files.identity import IdentityColumns, unique_key
from eshkol_marking.files.layouts.base import Parsed
from eshkol_marking.files.records import FileError, ReadOptions, Row
from eshkol_marking.files.table import Header, Line, Table
from eshkol_marking.wording import Notice

# Columns that a program writes, and that a teacher would hardly type.
_MACHINE = re.compile(
    r"(.* )?attempt( .*|s|id|number)?|(.* )?(submitted|submission)( .*)?|(.* )?sis ?(user )?id"
    r"|(start|end|finish|completion|recorded) ?(date|time)|started( on| at)?|completed (on|at)"
    r"|time ?(taken|spent|elapsed)|elapsed ?time|duration.*|ip ?address|org ?defined ?id"
    r"|(q|question|item) ?type|(possible|earned) ?points|points ?(possible|earned|awarded)"
    r"|(auto|manual) ?(score|graded?)|(grading|grade) status|\w+ ?/ ?\d+[.,]\d\d"
    r"|(מספר )?ניסיון|זמן הגשה|תאריך הגשה|סוג שאלה"
)
_EITHER = re.compile(
    r"timestamp|status|state|completed|finished|out of|max(imum)? ?(points|score|marks?)"
    r"|(course|quiz|section|assessment|test|response) ?id|חותמת זמן|סטטוס"
)
_STATUS = re.compile(
    r"(.* )?(status|state|statu[ts]|stato|estado|סטטוס|מצב)"
    r"|(is )?(submitted|finished|completed?)\??"
)
_HANDED_AT = re.compile(r".*(submi(tted|ssion)|complet|finish|handed|turned in|הגשה).*")
_DONE = re.compile(
    r"(submitted|finished|completed?|done|final|(un|not )?graded|needs grading|late|on time"
    r"|(handed|turned) in|הוגש|הסתיים)\b.*"
)
_PLAINLY_NOT_DONE = re.compile(
    r"(no (submission|attempt)|(not|never) (yet )?(submitted|started|attempted|handed in|turned in)"
    r"|did not (submit|attempt)|in progress|טרם הוגש|לא הוגש)\b.{0,60}"
)
_NOT_DONE = re.compile(r"(draft|missing|unsubmitted|incomplete|absent|reopened|טיוטה)\b.*")
_NO_ANSWER = re.compile(r"-+|n/a|\W?(no (answer|response)|not answered|unanswered)\W?|\{\}|\[\]")
_PERSON = re.compile(
    r"(uid|user|login|net|learner|participant|candidate|respondent|sid) ?(id|name)?"
)
_QUESTION = re.compile(r"qid|(question|item|problem|prompt|task|exercise)( ?(id|name|text|title))?")
_ADDRESS = re.compile(r"[^@\s]++@\S++")
_MOMENT = re.compile(r".{0,30}\d{4}.{0,20}\d:\d\d.{0,25}")
_HTML = re.compile(r"\s*<(p|div|span|pre)[ >]")


def looks_exported(header: Header) -> bool:
    """One sign is enough to doubt a `score`, which may be an LMS's 0 for an ungraded answer."""
    strong, weak = (sum(map(bool, map(p.fullmatch, header.keys))) for p in (_MACHINE, _EITHER))
    return 2 * strong + weak >= (4 if header.has("mark") else 2)


def has_machine_cells(table: Table, answers: Set[int]) -> bool:
    """Whatever its language: a column of dates with times, or somebody's `No submission`."""
    others = [at for at in range(len(table.header.names)) if at not in answers]
    columns = [[tidy(line.at(at)[:100]) for line in table.lines[:500]] for at in others]
    return any(
        2 * sum(map(bool, map(_MOMENT.fullmatch, cells))) > len(cells)
        or any(_PLAINLY_NOT_DONE.fullmatch(cell.casefold()) for cell in cells)
        for cells in columns
    )


def read_warily(
    table: Table, options: ReadOptions, answers: Set[int], read: Callable[[Table], Parsed]
) -> Parsed:
    """What is plainly not handed in is set aside, and what is in doubt waits for a person."""
    header, people = table.header, IdentityColumns(table.header)
    others = [at for at in range(len(header.names)) if at not in answers]
    statuses = [at for at in others if _STATUS.fullmatch(header.keys[at])]
    absent = {line.number: line for line in table.lines if _is_absent(line, others, statuses)}
    table = replace(table, lines=[line for line in table.lines if line.number not in absent])
    parsed = read(table)
    if options.attempt != "all":
        _check_one_answer_each(table, parsed, others)
    doubted = _doubted(table, others, statuses)
    parsed.rows = [_careful(row, row.place.fields["number"] in doubted) for row in parsed.rows]
    present = {unique_key(row.identity) for row in parsed.rows}
    gone = map(people.read, absent.values())
    parsed.unfinished = [identity for identity in gone if unique_key(identity) not in present]
    if absent:
        parsed.notes.append(Notice("nothing_handed_in", count=len(absent)))
    if doubted:
        place = table.grid.place(min(doubted))
        parsed.notes.append(Notice("maybe_drafts", count=len(doubted), place=place))
    return parsed


def _is_absent(line: Line, others: list[int], statuses: list[int]) -> bool:
    return any(_PLAINLY_NOT_DONE.fullmatch(header_key(line.at(at))) for at in others) or any(
        _NOT_DONE.fullmatch(header_key(line.at(at))) for at in statuses
    )


def _doubted(table: Table, others: list[int], statuses: list[int]) -> set[int]:
    """Rows whose status is not understood, or that lack the time of handing in that others have."""
    doubted = set()
    for at in (
        at for at in others if at in statuses or _HANDED_AT.fullmatch(table.header.keys[at])
    ):
        cells = {line.number: header_key(line.at(at)) for line in table.lines}
        if any(map(_MOMENT.fullmatch, cells.values())):
            doubted |= {number for number, cell in cells.items() if not cell}
        elif at in statuses and len(set(cells.values())) > 1:
            doubted |= {n for n, c in cells.items() if not (_DONE.fullmatch(c) or parse_tick(c))}
    return doubted


def _careful(row: Row, is_doubted: bool) -> Row:
    answer = html_to_text(row.answer) if _HTML.match(row.answer) else row.answer
    if not answer.strip():
        return replace(row, answer=missing(row.id), earlier_forms=("",))
    is_doubted = is_doubted or bool(_NO_ANSWER.fullmatch(tidy(answer).casefold()))
    return replace(row, answer=answer, attachment=is_doubted)


def _check_one_answer_each(table: Table, parsed: Parsed, others: list[int]) -> None:
    """Or else questions or attempts have been merged."""
    header, lines = table.header, {line.number: line for line in table.lines}
    values = {at: {tidy(line.at(at)) for line in table.lines} - {""} for at in others}
    people = [
        at
        for at, cells in values.items()
        if _PERSON.fullmatch(header.keys[at]) or (cells and all(map(_ADDRESS.fullmatch, cells)))
    ]
    person = max(people, key=lambda at: len(values[at]), default=None)
    seen: dict[tuple[str, str], Row] = {}
    for row in parsed.rows:
        line = lines[row.place.fields["number"]]
        who = unique_key(row.identity) or tidy(line.at(person)) or row.identity.get("name")
        if who and (first := seen.setdefault((who.casefold(), row.question), row)) is not row:
            raise FileError("unknown_export_repeats", first=first.place, second=row.place)
    for at in others if "question" not in parsed.roles.values() else ():
        if _QUESTION.fullmatch(header.keys[at]) and 1 < len(values[at]) < len(lines):
            raise FileError("unknown_export_questions", column=header.names[at])
