"""Read an export from a description of its columns. `exports.py` has the descriptions."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from eshkol_common.markup import html_to_text
from eshkol_marking.files.cells import digest, header_key, parse_number, tidy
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
from eshkol_marking.files.table import Header, Line, Table
from eshkol_marking.wording import Notice

_HTML = re.compile(r"</(?:p|div|pre|li|span|h\d)>|<br ?/?>|<img ", re.IGNORECASE)


class Field(NamedTuple):
    """One of the answers in a cell."""

    text: str
    attachment: bool = False
    may_be_html: bool = False


# A cell's answers, each under what it adds to the question's name. None where the export has
# left them out. A cell that cannot be understood raises ValueError.
Fields = Mapping[str, Field] | None


def _one_field(cell: str) -> Fields:
    return {"": Field(cell)}


@dataclass(frozen=True)
class Export:
    """Columns are named by their `header_key`. An empty name means that there is none."""

    name: str  # a code
    signs: tuple[str, ...]  # columns that together tell this export from every other
    answers: str  # a pattern for the columns of answers; its groups number the question
    renamed: Callable[[Header], Header] = lambda header: header
    student: str = ""  # tells students apart, where their email or username may be absent
    # Where a row is one answer: what tells its question from others, and what names it.
    question: str = ""
    title: str = ""
    status: str = ""
    not_handed_in: str = ""  # a pattern for the start of a status
    handed_in: str = ""  # the same; any further status is then refused
    order: str = ""  # numbers a student's attempts
    when: str = ""
    # Each of these three is a column, or else replaces the last word of the answer's column.
    wording: str = ""
    points: str = ""
    out_of: str = ""
    blank: str = ""  # a cell that stands for no answer
    not_shown: str = ""  # and one for a question that the student did not get
    fields: Callable[[str], Fields] = _one_field
    # Where the file is filled in and goes back: the columns that the upload does without.
    not_uploaded: tuple[str, ...] | None = None
    notes: Callable[[Table], list[Notice]] = lambda table: []

    def layout(self) -> Layout:
        return Layout(self.name, self._fit, self._read, is_export=True)

    def _fit(self, header: Header, options: ReadOptions) -> int:
        header = self.renamed(header)
        if not all(map(header.has, self.signs)):
            return 0
        # With no answers, it yields to a sheet of her own that has such columns.
        return EXPORT_FIT if any(re.fullmatch(self.answers, key) for key in header.keys) else 2

    def _read(self, table: Table, options: ReadOptions) -> Parsed:
        table = replace(table, header=self.renamed(table.header))
        matches = (re.fullmatch(self.answers, key) for key in table.header.keys)
        columns = {at: ".".join(match.groups()) for at, match in enumerate(matches) if match}
        if not columns:
            raise FileError("export_has_no_answers", layout=Notice(self.name))
        people = IdentityColumns(table.header)
        lines = [line for line in table.lines if self._is_students(table.header, line, columns)]
        everyone = [self._attempt(table, line, people.read(line)) for line in lines]
        attempts = [attempt for attempt in everyone if attempt.finished]
        prompts: dict[str, str] = {}
        taken: Counter[str] = Counter()
        for column, number in columns.items():
            taken[number] += 1
            name = question_name(number or "1", taken[number])
            for title, own in self._questions(table, attempts, column, name, prompts).items():
                self._add_entries(table, own, column, title)
        notes = self.notes(table)
        if len(lines) < len(table.lines):
            notes.append(Notice("rows_of_no_student", count=len(table.lines) - len(lines)))
        if absent := [attempt for attempt in everyone if not attempt.finished]:
            notes.append(Notice("nothing_handed_in", count=len(absent)))
        parsed = assemble(table, options, attempts, prompts, notes)
        present = {attempt.student for attempt in attempts}
        parsed.unfinished += [a.identity for a in absent if a.student not in present]
        return parsed

    def _is_students(self, header: Header, line: Line, answers: Iterable[int]) -> bool:
        """A row of totals or of notes has no question, no status and no answer."""
        own = [header.find(key) for key in (self.question, self.status) if key and header.has(key)]
        return not own or any(line.at(column).strip() for column in (*own, *answers))

    def _attempt(self, table: Table, line: Line, identity: dict[str, str]) -> Attempt:
        def cell(key: str) -> str:
            return tidy(line.at(table.header.find(key))) if key else ""

        status = cell(self.status)
        is_absent = bool(self.not_handed_in and re.match(self.not_handed_in, status, re.I))
        if not is_absent and not re.match(self.handed_in, status, re.I):
            raise FileError("unknown_status", status=status[:60], place=table.place(line))
        student = cell(self.student) or unique_key(identity)
        attempt = Attempt(line, student, identity or {"name": student}, finished=not is_absent)
        attempt.when, attempt.number = cell(self.when), parse_number(cell(self.order))
        attempt.part = cell(self.question)
        if self.not_uploaded is not None:
            header = table.header
            attempt.upload = {
                name: "" if re.fullmatch(self.answers, key) else line.at(at)
                for at, (name, key) in enumerate(zip(header.names, header.keys, strict=True))
                if name and key not in self.not_uploaded
            }
        return attempt

    def _beside(self, header: Header, column: int, key: str) -> int | None:
        return header.find(f"{header.keys[column].rpartition(' ')[0]} {key}", key) if key else None

    def _questions(
        self, table: Table, attempts: list[Attempt], column: int, name: str, prompts: dict[str, str]
    ) -> dict[str, list[Attempt]]:
        """Who answered each of the questions in this column, by the question's name."""
        wording = self._beside(table.header, column, self.wording)
        asked: dict[str, list[Attempt]] = {}
        for attempt in attempts:
            if not self.not_shown or tidy(attempt.line.at(column)) != self.not_shown:
                key = attempt.part or html_to_text(attempt.line.at(wording))
                asked.setdefault(key, []).append(attempt)
        if not self.question:  # several wordings in one column were drawn at random
            names = {key: question_name(key) if key and len(asked) > 1 else name for key in asked}
            prompts |= {names[key]: key for key in asked}
        else:
            title = table.header.find(self.title or self.question)
            names = {key: question_name(own[0].line.at(title) or key) for key, own in asked.items()}
            shared = Counter(names.values())
            names = {k: f"{n} #{digest(k, 6)}" if shared[n] > 1 else n for k, n in names.items()}
        return {names[key]: own for key, own in asked.items()}

    def _add_entries(self, table: Table, attempts: list[Attempt], column: int, name: str) -> None:
        cells = [self._fields(table, attempt.line, column) for attempt in attempts]
        every = dict.fromkeys(key for fields in cells for key in fields or ()) or {"": None}
        # One editor made all of a question's answers, so most of them show whether it wrote HTML.
        filled = [own for fields in cells for own in (fields or {}).values() if own.text]
        is_html = 2 * sum(bool(_HTML.search(own.text)) for own in filled) >= len(filled)
        # The export's points are for the whole cell.
        points, out_of = (
            self._beside(table.header, column, key * (len(every) == 1))
            for key in (self.points, self.out_of)
        )
        for attempt, fields in zip(attempts, cells, strict=True):
            line = attempt.line
            for key, own in (fields or dict.fromkeys(every, Field(""))).items():
                has_tags = is_html or (own.text.startswith("<p") and own.text.endswith("</p>"))
                entry = Entry(
                    name + key,
                    html_to_text(own.text) if own.may_be_html and has_tags else own.text,
                    *(line, column, line.at(points)),
                    out_of=line.at(out_of),
                    attachment=own.attachment,
                    is_missing=fields is None,
                )
                attempt.entries.append(entry)

    def _fields(self, table: Table, line: Line, column: int) -> Fields:
        cell = line.at(column)
        try:
            return self.fields("" if self.blank and tidy(cell) == self.blank else cell)
        except (ValueError, RecursionError):
            name = table.header.names[column]
            raise FileError("damaged_cell", column=name, place=table.place(line)) from None


def renaming(names: Mapping[str, tuple[str, ...]]) -> Callable[[Header], Header]:
    """Finds each of these keys under its other headers too."""
    keys = {header_key(other): key for key, others in names.items() for other in others}
    return lambda header: header.with_keys(
        {at: keys[key] for at, key in enumerate(header.keys) if key in keys}
    )
