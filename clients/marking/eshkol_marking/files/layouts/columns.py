"""From a table to rows, once it is known which column is which."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from eshkol_common.text import flat_key
from eshkol_marking.files.cells import NOTHING, answer_id, parse_mark, parse_tick, student_id, tidy
from eshkol_marking.files.identity import IdentityColumns, unique_key
from eshkol_marking.files.layouts.base import Parsed
from eshkol_marking.files.records import FileError, Row
from eshkol_marking.files.table import Line, Table
from eshkol_marking.wording import Notice

ONLY_QUESTION = "1"
_MET = re.compile(r"met ?: ?(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    answer: int
    id: int | None
    question: int | None
    mark: int | None
    feedback: int | None
    default_question: str = ONLY_QUESTION
    comment: int | None = None

    def used(self) -> set[int | None]:
        return {self.answer, self.id, self.question, self.mark, self.feedback, self.comment}

    def roles(self) -> dict[int, str]:
        roles = ("id", "question", "mark", "feedback", "answer")
        return {at: role for role in roles if (at := getattr(self, role)) is not None}


def read_rows(table: Table, slots: list[Columns], skip: Iterable[int | None] = ()) -> Parsed:
    """One row for each line and slot. Columns that nothing uses are kept as `extra`."""
    header = table.header
    matches = ((_MET.fullmatch(name), at) for at, name in enumerate(header.names))
    items = {match[1]: at for match, at in matches if match and len(slots) == 1}
    used = set(skip).union(items.values(), *(slot.used() for slot in slots))
    extras = _extra_columns(table, used)
    people = IdentityColumns(header)
    parsed = Parsed([], roles=people.roles())
    for slot in slots:
        parsed.roles |= slot.roles()
    places: dict[tuple[str, str], Notice] = {}
    made: Counter[tuple[str, str]] = Counter()
    by_name: dict[tuple[str, str], dict[int, Line]] = {}  # each with its place among the rows
    for line in table.lines:
        place, identity = table.place(line), people.read(line)
        extra = {name: line.at(column) for name, column in extras.items()}
        for slot in slots:
            question, answer = _question(table, line, slot), line.at(slot.answer)
            row_id = tidy(line.at(slot.id))
            if not row_id:
                person = unique_key(identity) or identity.get("name")
                row_id = student_id(person) if person else answer_id(answer)
                if person and not unique_key(identity):
                    by_name.setdefault((question, row_id), {})[len(parsed.rows)] = line
                made[question, row_id] += 1
                if made[question, row_id] > 1:
                    row_id += f"-{made[question, row_id]}"
            if (earlier := places.setdefault((question, row_id), place)) != place:
                raise FileError(
                    "repeated_id", answer=row_id, question=question, first=earlier, second=place
                )
            mark = None
            if slot.mark is not None:
                mark = parse_mark(line.at(slot.mark), place, header.names[slot.mark])
            row = Row(
                *(question, row_id, answer, place, mark, line.at(slot.feedback)),
                identity=identity,
                extra=extra,
                comment=line.at(slot.comment),
                items=_ticks(table, line, items),
            )
            parsed.rows.append(row)
    has_a_line_each = len({row.question for row in parsed.rows}) == len(slots)
    for (_, name), lines in by_name.items():
        if len(lines) > 1:
            columns = [*extras.values(), *(slot.answer for slot in slots)]
            _part_namesakes(parsed.rows, name, lines, columns, has_a_line_each)
    last_named = max((at for at, name in enumerate(header.names) if name), default=0)
    for column in extras.values():
        if column > last_named:
            first = next(line for line in table.lines if line.at(column).strip())
            parsed.notes.append(Notice("unheaded", column=column + 1, place=table.place(first)))
            break
    if made and slots[0].id is not None:
        parsed.notes.append(Notice("made_ids", count=made.total()))
    return parsed


def _part_namesakes(
    rows: list[Row], name: str, lines: dict[int, Line], columns: list[int], has_a_line_each: bool
) -> None:
    """Their ids come from their other cells, since sorting the sheet must not swap their marks."""
    for chosen in (*([column] for column in columns), columns):
        cells = {i: "\n".join(flat_key(line.at(at)) for at in chosen) for i, line in lines.items()}
        if len(set(cells.values())) == len(lines):
            break
    else:
        first, second, *_ = (rows[i] for i in lines if list(cells.values()).count(cells[i]) > 1)
        raise FileError("same_name_and_answer", first=first.place, second=second.place)
    # Where a student has a line to each question, an answer could not join those lines.
    for index in lines if has_a_line_each or columns[-1] not in chosen else ():
        row = rows[index]
        rows[index] = replace(row, id=student_id(f"{name}\n{cells[index]}"), earlier_id=row.id)


def _ticks(table: Table, line: Line, items: dict[str, int]) -> dict[str, bool]:
    ticks = {}
    for item, column in items.items():
        if (tick := parse_tick(line.at(column))) is not None:
            ticks[item] = tick
        elif tidy(line.at(column)).casefold() not in NOTHING:
            raise FileError("bad_tick", column=table.header.names[column], place=table.place(line))
    return ticks


def _question(table: Table, line: Line, slot: Columns) -> str:
    if slot.question is None:
        return slot.default_question
    if question := tidy(line.at(slot.question)):
        return question
    raise FileError(
        "empty_question", column=table.header.names[slot.question], place=table.place(line)
    )


def _extra_columns(table: Table, used: set[int | None]) -> dict[str, int]:
    names = table.header.names
    filled = {at for line in table.lines for at, cell in enumerate(line.cells) if cell.strip()}
    extras: dict[str, int] = {}
    for column in sorted((filled | {at for at, name in enumerate(names) if name}) - used):
        assert column is not None
        name = (names[column] if column < len(names) else "") or f"column {column + 1}"
        extras[name if name not in extras else f"{name} (column {column + 1})"] = column
    return extras
