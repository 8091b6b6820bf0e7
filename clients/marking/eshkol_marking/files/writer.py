"""Write scores and groups as a table that is valid input again."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from eshkol_marking.files import identity, record_column
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.cells import format_number, guard, header_key
from eshkol_marking.files.destination import check_place, holds_data
from eshkol_marking.files.formats.delimited import write_delimited
from eshkol_marking.files.formats.jsonrows import write_json
from eshkol_marking.files.layouts.output import SCORE_ON, STUDENTS_SHEET, TOTAL_COLUMNS
from eshkol_marking.files.records import MARKS_FILE_COLUMN, MET, ClassFile, Outcome, Record, Value
from eshkol_marking.files.replacing import Earlier, carry_over
from eshkol_marking.files.students import Total, question_label

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
COLUMNS = (
    *("question", "id", "answer", "mark", "score", "source"),
    *("confidence", "needs_review", "group", "feedback", "comment"),
)
_PROMPT_CHARACTERS = 5_000


def check_destination(path: Path, source: ClassFile | Path) -> None:
    """The cheap checks, to be made before long work."""
    check_place(path, source.path if isinstance(source, ClassFile) else source, SUFFIXES)


def write_outcomes(
    path: Path,
    outcomes: Sequence[Outcome],
    source: ClassFile,
    *,
    totals: Sequence[Total] = (),
    overwrite: bool = False,
) -> None:
    """One row per outcome, in the format that the suffix names. Only xlsx has room for `totals`."""
    check_destination(path, source)
    suffix = path.suffix.lower()
    records = _records(outcomes, source, retypable=suffix in (".csv", ".tsv"))
    if suffix == ".xlsx":
        data = _workbook(path, records, _students(totals, outcomes), overwrite)
        return write_atomically(path, data, like=source.path)
    if holds_data(path):
        carry_over(path, records, overwrite)
    if suffix in (".json", ".jsonl"):
        data = write_json(records, lines=suffix == ".jsonl")
    else:
        spell = lru_cache(maxsize=1024, typed=True)(
            _text_cell
        )  # most cells are like the last row's
        cells = (list(map(spell, row)) for row in _table(records))
        data = write_delimited(cells, "\t" if suffix == ".tsv" else ",")
    return write_atomically(path, data, like=source.path)


def _records(outcomes: Sequence[Outcome], source: ClassFile, *, retypable: bool) -> list[Record]:
    items = _keys(map(_items, outcomes))
    taken = {header_key(name) for name in (*COLUMNS, record_column.COLUMN)}
    taken |= {header_key(MET + item) for item in items}
    details = _name_columns(_keys(o.details for o in outcomes), taken, "detail_")
    # An earlier output's details are out of date, whether or not this run has its own.
    stale = {header_key(name) for name in (*details.values(), *source.detail_columns)}
    kept = [
        name
        for name in _keys(outcome.row.extra for outcome in outcomes)
        if not (source.is_output and header_key(name) in stale)
    ]
    present = _keys(outcome.row.identity for outcome in outcomes)
    people = {
        key: identity.output_column(key)
        for key, aliases in identity.ALIASES.items()
        if key in present and not any(header_key(name) in aliases for name in kept)
    }
    taken |= {header_key(name) for name in people.values()}
    extras = _name_columns(kept, taken, "input_")

    records: list[Record] = []
    prompts, lms_points = dict(source.prompts), dict(source.lms_points)
    # Any output may be saved as CSV later, where 1.0 would pass for a retyped 1.
    at_risk = cache(record_column.at_risk if retypable else record_column.without_point)
    for outcome in outcomes:
        row, record = outcome.row, _fixed_columns(outcome)
        texts = {"question": row.question, "id": row.id, "answer": row.answer}
        for item in items:
            record[MET + item] = _number(_items(outcome).get(item))
        for key, name in details.items():
            record[name] = outcome.details.get(key, "")
        for key, name in people.items():
            record[name] = texts[name] = row.identity.get(key, "")
        for key, name in extras.items():
            record[name] = texts[name] = row.extra.get(key, "")

        notes = {name: text for name, text in texts.items() if at_risk(text)}
        notes |= _as_written(outcome, str(record["comment"]))
        if points := lms_points.pop(row.question, None):
            notes[record_column.OUT_OF] = format_number(points.maximum)
            notes |= {record_column.AUTOMATIC: "1"} if points.is_automatic else {}
        if prompt := prompts.pop(row.question, ""):
            notes[record_column.PROMPT] = prompt[:_PROMPT_CHARACTERS]
        if row.question in source.cleared:
            notes[record_column.CLEARED] = "1"
        if details and not records:
            notes[record_column.DETAILS] = "\n".join(details.values())
        record[record_column.COLUMN] = record_column.encode(notes)
        records.append(record)
    if not any(record[record_column.COLUMN] for record in records):
        for record in records:
            del record[record_column.COLUMN]
    return records


def _as_written(outcome: Outcome, comment: str) -> dict[str, str]:
    """What tells Eshkol's own cells from those that the teacher edits later."""
    row, notes = outcome.row, {}
    if outcome.source == "teacher":
        notes[record_column.MARK] = format_number(outcome.mark)
    if outcome.feedback:
        notes[record_column.FEEDBACK] = record_column.fingerprint(outcome.feedback)
    if outcome.comment:
        notes[record_column.COMMENT] = record_column.fingerprint(comment)
    for item, met in (outcome.items or {}).items():
        if met is not None:
            notes[record_column.ITEM + item] = str(int(met))
    if row.lms_points is not None:
        notes[record_column.POINTS] = format_number(row.lms_points)
    if row.attachment:
        notes[record_column.ATTACHMENT] = "1"
    return notes


def _items(outcome: Outcome) -> Mapping[str, bool | None]:
    return outcome.row.items if outcome.items is None else outcome.items


def _students(totals: Sequence[Total], outcomes: Sequence[Outcome]) -> list[Record]:
    scores = {(o.row.question, o.row.id): o.score if o.mark is None else o.mark for o in outcomes}
    names = _keys(total.student.rows for total in totals)
    questions = {name: SCORE_ON + question_label(name) for name in names}
    present = _keys(total.student.identity for total in totals)
    people = [key for key in identity.ALIASES if key in present and key != "name"]
    records, has_bands = [], any(total.band is not None for total in totals)
    for total in totals:
        student = total.student
        record: Record = {"student": student.name or student.id}
        record |= {identity.output_column(key): student.identity.get(key, "") for key in people}
        for name, column in questions.items():
            row = student.rows.get(name)
            record[column] = _number(scores.get((name, row.id), row.lms_points)) if row else None
        sums = (_number(n and round(n, 5)) for n in (total.score, total.low, total.high))
        status = "ready" if total.held in ("", "unchanged") else total.held
        if has_bands:
            record["band"], status = total.band, status.replace("ready", "only_band_ready")
        records.append(
            record | dict(zip(TOTAL_COLUMNS, (*sums, status, total.feedback), strict=True))
        )
    return records


def _fixed_columns(outcome: Outcome) -> Record:
    row = outcome.row
    feedback = outcome.feedback or (row.feedback if outcome.comment is None else "")
    values: tuple[Value, ...] = (
        *(row.question, row.id, row.answer, _number(outcome.mark), _number(outcome.score)),
        str(outcome.source),
        None if outcome.confidence is None else round(float(outcome.confidence), 4),
        bool(outcome.needs_review),
        None if outcome.group is None else int(outcome.group),
        feedback,
        row.comment if outcome.comment is None else outcome.comment,
    )
    return dict(zip(COLUMNS, values, strict=True))


def _number(number: float | None) -> float | None:
    if number is None:
        return None
    return int(number) if float(number).is_integer() else float(number)


def _keys(mappings: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(mappings)))


def _name_columns(names: Iterable[str], taken: set[str], prefix: str) -> dict[str, str]:
    """An input's `score` becomes `input_score`, so that nobody takes it for the output's."""
    columns = {}
    for name in names:
        column = name
        while header_key(column) in taken:
            column = prefix + column
        taken.add(header_key(column))
        columns[name] = column
    return columns


def _table(records: list[Record]) -> list[Sequence[Value]]:
    return [list(records[0]) if records else COLUMNS, *(list(r.values()) for r in records)]


def _workbook(path: Path, answers: list[Record], students: list[Record], overwrite: bool) -> bytes:
    from eshkol_marking.files.formats.xlsx import is_sealed, write_workbook

    # A workbook that is still as it was written, from a marks file that is still there, holds
    # nothing of hers. Reading it would take most of the time.
    columns = list(answers[0]) if answers else []
    link = next(filter(None, (record.get(MARKS_FILE_COLUMN) for record in answers)), "")
    seal = repr((link, columns)) if link and (path.parent / str(link)).is_file() else ""
    earlier = Earlier()
    if holds_data(path) and not (seal and is_sealed(path, seal)):
        earlier = carry_over(path, answers, overwrite)
    # She may have renamed the sheet, and her formulas then call it by that name.
    name = earlier.our_sheets[0] if earlier.our_sheets else "Answers"
    sheets = {name: [_guarded(row) for row in _table(answers)]}
    if students:
        sheets[STUDENTS_SHEET] = _table(students)
    if name != "Answers" or (answers and list(answers[0]) != columns):
        seal = ""
    return write_workbook(sheets, earlier.workbook, earlier.our_sheets, seal)


def _text_cell(value: Value) -> str:
    if isinstance(value, str):
        return guard(value)
    return str(value).lower() if isinstance(value, bool) else format_number(value)


def _guarded(row: Sequence[Value]) -> Sequence[Value]:
    # A typed cell needs no guard, except where the text itself looks guarded.
    return [guard(cell) if isinstance(cell, str) and cell[:1] == "'" else cell for cell in row]
