"""Eshkol's own output, read again. Only its `mark` column is the teacher's."""

from dataclasses import replace

from eshkol_marking.files import identity, record_column
from eshkol_marking.files.cells import header_key, parse_number, tidy, unguard
from eshkol_marking.files.layouts import plain
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.layouts.columns import Columns, read_rows
from eshkol_marking.files.records import (
    MARKS_FILE_COLUMN,
    MET,
    FileError,
    LmsPoints,
    ReadOptions,
    Row,
    Written,
)
from eshkol_marking.files.table import Header, Line, Table
from eshkol_marking.wording import Notice

STUDENTS_SHEET = "Students"
SCORE_ON = "score: "  # before a question's name, in that sheet
TOTAL_COLUMNS = ("total", "low", "high", "status", "feedback")
_COMPUTED = ("score", "source", "confidence", "needs review", "group")
_RECORD = header_key(record_column.COLUMN)
_RESPELT = {header_key(MARKS_FILE_COLUMN): MARKS_FILE_COLUMN}


def is_students_column(name: str) -> bool:
    own = ("student", "band", *TOTAL_COLUMNS, *map(identity.output_column, identity.ALIASES))
    return name in own or name.startswith(SCORE_ON)


def _fit(header: Header, options: ReadOptions) -> int:
    # Still an output after the teacher has deleted some of its columns.
    present = sum(header.has(key) for key in ("mark", *_COMPUTED))
    ours = header.has(_RECORD) or present >= (2 if header.has("needs review") else 5)
    return 1000 if ours and header.has("answer") else 0


def holds_predictions(table: Table) -> bool:
    """An output cut down so far that only its `source` cells give it away."""
    source = table.header.find("source")
    if source is None or not (table.header.has("answer") and table.header.has("score")):
        return False
    sources = {tidy(line.at(source)).casefold() for line in table.lines}
    return "predicted" in sources and sources <= {
        "teacher",
        "duplicate",
        "predicted",
        "blank",
        "lms",
        "",
    }


def _read(table: Table, options: ReadOptions) -> Parsed:
    table, records, notes = _restore(table)
    header = table.header
    answer = plain.find_column(header, None, "answer", ("answer",))
    assert answer is not None
    computed = [header.find(key) for key in (*_COMPUTED, _RECORD)]
    # The original's columns may still be named, as on a command line that is used again.
    mark = header.named(options.mark_column) if options.mark_column else None
    if mark is not None and mark in computed:
        notes.append(Notice("computed_mark_column", column=header.names[mark]))
    if mark is None or mark in computed:
        mark = plain.find_column(header, None, "mark", ("mark",))
    slot = Columns(
        answer, header.find("id"), header.find("question"), mark, header.find("feedback")
    )
    slot = replace(slot, comment=header.find("comment"))
    people = [header.find(header_key(identity.output_column(key))) for key in identity.ALIASES]
    parsed = read_rows(table, [slot], skip=[*computed, *people])
    parsed.notes += notes
    parsed.is_output = True

    score, source = computed[:2]
    for index, (line, record) in enumerate(zip(table.lines, records, strict=True)):
        written = parse_number(line.at(score))
        row = _as_written(parsed.rows[index], record, written, header)
        if record_column.MARK in record:  # the teacher may have edited `score` as well
            row = replace(row, exported_mark=parse_number(record[record_column.MARK]))
        elif tidy(line.at(source)).casefold() == "teacher":
            row = replace(row, exported_mark=written)
        parsed.rows[index] = row
        if record_column.PROMPT in record:
            parsed.prompts[row.question] = record[record_column.PROMPT]
        if record_column.OUT_OF in record:
            maximum = parse_number(record[record_column.OUT_OF])
            parsed.lms_points[row.question] = LmsPoints(maximum, record_column.AUTOMATIC in record)
        if record_column.CLEARED in record:
            parsed.cleared.add(row.question)
        if record_column.DETAILS in record:
            parsed.detail_columns = tuple(record[record_column.DETAILS].split("\n"))
    return parsed


def _as_written(row: Row, record: dict[str, str], score: float | None, header: Header) -> Row:
    """A column that she deleted withdraws nothing, so what it held is not reported as exported."""
    ours = record.get(record_column.FEEDBACK) or record.get(record_column.CARRIED, "")
    items = {
        key.removeprefix(record_column.ITEM): text == "1"
        for key, text in record.items()
        if key.startswith(record_column.ITEM)
    }
    return replace(
        row,
        written=Written(score, row.feedback),
        exported_feedback=ours if header.has("feedback") else "",
        exported_comment=record.get(record_column.COMMENT, "") if header.has("comment") else "",
        exported_items={
            item: met for item, met in items.items() if header.has(header_key(MET + item))
        },
        lms_points=parse_number(record.get(record_column.POINTS, "")),
        attachment=record_column.ATTACHMENT in record,
    )


def _restore(table: Table) -> tuple[Table, list[dict[str, str]], list[Notice]]:
    """Undo the formula guard, and whatever a spreadsheet retyped."""
    plain_text = (lambda text: text) if table.grid.kind == "json" else unguard
    header = Header(
        [_RESPELT.get(header_key(name), plain_text(name)) for name in table.header.names]
    )
    columns = {name: header.find(key) for name, key in zip(header.names, header.keys, strict=True)}
    lines, records, restored = [], [], 0
    for line in table.lines:
        cells = [plain_text(cell) for cell in line.cells]
        record = record_column.decode(line.at(header.find(_RECORD)))
        if record is None:
            raise FileError("damaged_record", column=record_column.COLUMN, place=table.place(line))
        plain_numbers = {
            name: whole
            for name in ("question", "id")
            if (whole := record_column.without_point(line.at(header.find(name))))
            if table.grid.kind == "text" and header.has(_RECORD)
        }
        for name, exact in (plain_numbers | record).items():
            column = columns[name] if name in columns else header.find(header_key(name))
            if column is None or column >= len(cells) or cells[column] == exact:
                continue
            if record_column.looks_typed(cells[column]):
                cells[column] = exact
                table.grid.dates.discard((line.number, column))
                restored += 1
        lines.append(Line(line.number, cells))
        records.append(record)
    notes = [Notice("restored", count=restored, column=record_column.COLUMN)] if restored else []
    return Table(header, lines, table.grid), records, notes


OUTPUT = Layout("layout_output", _fit, _read)
