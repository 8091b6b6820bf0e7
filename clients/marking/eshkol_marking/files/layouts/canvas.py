"""Canvas Classic Quizzes' Student Analysis report. Canvas has already made its HTML text."""

import re

from eshkol_marking.files.cells import header_key, parse_number
from eshkol_marking.files.identity import IdentityColumns, unique_key
from eshkol_marking.files.layouts.attempts import (
    EXPORT_FIT,
    Attempt,
    Entry,
    assemble,
    question_name,
)
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.records import FileError, ReadOptions
from eshkol_marking.files.table import Header, Table
from eshkol_marking.wording import Notice

_QUESTION = re.compile(r"\d+: ?(.*)")
_OWN = {
    *("name", "id", "sis id", "root account", "section", "section id", "section sis id"),
    *("submitted", "attempt", "n correct", "n incorrect", "score"),
}


def _is_own(title: str) -> bool:
    return header_key(title) in _OWN


def _fit(header: Header, options: ReadOptions) -> int:
    signs = sum(map(header.has, ("section", "section id", "submitted", "n correct", "n incorrect")))
    return EXPORT_FIT if signs >= 2 and any(map(_QUESTION.fullmatch, header.names)) else 0


def _read(table: Table, options: ReadOptions) -> Parsed:
    header = table.header
    questions: dict[int, str] = {}
    prompts: dict[str, str] = {}
    # Each answer's points follow it, under the points possible.
    numeric = {at for at, title in enumerate(header.names) if parse_number(title) is not None}
    for column, title in enumerate(header.names):
        match = _QUESTION.fullmatch(title)
        if match or (column + 1 in numeric and column not in numeric and not _is_own(title)):
            name = question_name(title or f"column {column + 1}")
            if name in prompts:
                raise FileError("repeated_question", name=name)
            questions[column], prompts[name] = name, match[1] if match else title
    others = {at for at, title in enumerate(header.names) if not _is_own(title)} - set(questions)
    points = {column: column + 1 for column in questions if column + 1 in others}
    unread = [header.names[at] for at in sorted(others - set(points.values())) if header.names[at]]
    people = IdentityColumns(header, canvas_id=header.find("id"))
    attempts = []
    for line in table.lines:
        identity = people.read(line)
        attempt = Attempt(line, unique_key(identity), identity)
        attempt.when = line.at(header.find("submitted"))
        attempt.number = parse_number(line.at(header.find("attempt")))
        for column, name in questions.items():
            answer, earned = line.at(column), line.at(points.get(column))
            if answer.strip() or earned.strip() or column not in points:  # else never shown
                out_of = header.names[points[column]] if column in points else ""
                attempt.entries.append(Entry(name, answer, line, column, earned, out_of=out_of))
        attempts.append(attempt)
    notes = [Notice("columns_not_read", columns=unread)] if unread else []
    if unseen := sum(len(questions) - len(attempt.entries) for attempt in attempts):
        notes.append(Notice("questions_not_shown", count=unseen))
    return assemble(table, options, attempts, prompts, notes, newest_first=True)


CANVAS = Layout("layout_canvas", _fit, _read, is_export=True)
