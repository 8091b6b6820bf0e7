"""Open edX's report of problem responses: a row to an answer."""

from collections import Counter

from eshkol_marking.files.cells import digest, tidy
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


def _fit(header: Header, options: ReadOptions) -> int:
    return EXPORT_FIT if all(map(header.has, ("username", "block key"))) else 0


def _read(table: Table, options: ReadOptions) -> Parsed:
    header, people = table.header, IdentityColumns(table.header)
    answer, field = header.find("answer"), header.find("answer id")
    if answer is None:
        raise FileError("edx_no_answers")

    def key_of(line: Line) -> str:
        return f"{tidy(line.at(header.find('block key')))} {tidy(line.at(field))}"

    lines = [line for line in table.lines if tidy(line.at(field)) or line.at(answer).strip()]
    wordings: dict[str, str] = {}
    for line in lines:
        wording = line.at(header.find("question")).strip() or line.at(header.find("title")).strip()
        wordings.setdefault(key_of(line), wording)
    names = {key: question_name(wording or key) for key, wording in wordings.items()}
    shared = {name for name, count in Counter(names.values()).items() if count > 1}
    names = {key: f"{n} #{digest(key, 6)}" if n in shared else n for key, n in names.items()}

    attempts: list[Attempt] = []
    seen: dict[tuple[str, str], Notice] = {}
    for line in lines:
        identity, name = people.read(line), names[key_of(line)]
        student, place = unique_key(identity), table.place(line)
        if student and (earlier := seen.setdefault((student.casefold(), name), place)) != place:
            raise FileError("edx_two_answers", question=name, first=earlier, second=place)
        entry = Entry(name, line.at(answer), line, answer)
        attempts.append(Attempt(line, student, identity, [entry], part=name))
    notes = []
    if opened := len(table.lines) - len(lines):
        notes.append(Notice("nothing_submitted", count=opened))
    prompts = {names[key]: wording for key, wording in wordings.items()}
    return assemble(table, options, attempts, prompts, notes)


OPEN_EDX = Layout("layout_open_edx", _fit, _read, is_export=True)
