"""Read a class's answers from a file."""

import re
from dataclasses import replace
from pathlib import Path

from eshkol_marking.files import limits
from eshkol_marking.files.attachments import is_missing, shows_attachment
from eshkol_marking.files.detection import find_table
from eshkol_marking.files.identity import IdentityColumns
from eshkol_marking.files.layouts import chosen, moodle
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.layouts.output import OUTPUT
from eshkol_marking.files.layouts.plain import PLAIN, is_foreign, read_plain
from eshkol_marking.files.layouts.unknown import read_warily
from eshkol_marking.files.opinions import with_opinions
from eshkol_marking.files.personal import personal
from eshkol_marking.files.records import ClassFile, FileError, ReadOptions
from eshkol_marking.files.selection import choose_questions
from eshkol_marking.files.table import Table, titles
from eshkol_marking.wording import Notice

# Excel writes ? for what its code page lacks; the rest is text in the wrong code page.
_LOST = re.compile(r"\ufffd|\?{3} \?{3}|\b[à-ú]{4,}\b|Ã[\xa1-\xbf]|([×׳◊ЧΧ√])[^ -~א-ת]\1")
_MOODLE_GRADE = re.compile(r"\w+ ?/ ?\d+[.,]\d\d")


def read_class(path: Path, options: ReadOptions = ReadOptions()) -> ClassFile:  # noqa: B008
    """Every failure is a `FileError` that names the file."""
    if options.attempt not in ("latest", "first", "all"):
        raise FileError("bad_attempt", attempt=options.attempt)
    try:
        return _read(path, options)
    except MemoryError:
        raise FileError("out_of_memory", path=str(path)) from None
    except FileError as error:
        error.fields["path"] = str(path)
        raise


def _read(path: Path, options: ReadOptions) -> ClassFile:
    table, layout = find_table(path, options)
    if options.roles and layout is not OUTPUT:
        layout, parsed = _read_corrected(table, layout, options)
    else:
        layout, parsed = _read_table(table, layout, options)
    if not parsed.rows:
        raise FileError("only_set_aside" if parsed.notes else "only_a_header", notes=parsed.notes)
    limits.check_shape(len(parsed.rows), 0, 0)

    rows, grid = parsed.rows, table.grid
    asked = list(dict.fromkeys(row.question for row in rows))
    doubted = personal(parsed, options)
    kept = choose_questions(options.questions, asked, parsed.prompts)
    kept = kept or set(asked) - set(doubted.dropped)
    rows = [
        replace(row, attachment=True) if shows_attachment(row.answer) else row
        for row in rows
        if row.question in kept
    ]
    if options.opinion_column:
        rows = with_opinions(table, rows, options.opinion_column, parsed.is_output)
    top = [Notice("header_row", number=table.header_row)] if table.header_row else []
    detected = [Notice(layout.name), *grid.description, *top, *parsed.remarks]
    notes = [*grid.notes, *parsed.notes, *_warnings(table, parsed)]
    if doubted.dropped:
        notes.append(Notice("personal_questions", columns=list(doubted.dropped.values())))
    missing = sum(is_missing(row.answer) for row in rows)
    if attached := sum(row.attachment for row in rows) - missing:
        notes.append(Notice("attachments_found", count=attached))
    if missing:
        notes.append(Notice("answers_missing", count=missing))
    is_chosen = options.roles or options.questions or options.answer_column
    unclear = {at + 1: found for at, found in parsed.unclear.items() if not is_chosen}
    unclear |= doubted.unclear
    notes += [found.notice() for found in unclear.values()]
    return ClassFile(
        path,
        rows,
        Notice("detected", parts=detected),
        notes=tuple(notes),
        prompts={name: text for name, text in parsed.prompts.items() if name in kept},
        is_output=parsed.is_output,
        detail_columns=parsed.detail_columns,
        lms_points={name: found for name, found in parsed.lms_points.items() if name in kept},
        sheet=grid.sheet,
        roles={column + 1: role for column, role in sorted(parsed.roles.items())} | doubted.roles,
        unfinished=parsed.unfinished,
        is_unsure=parsed.is_unsure or bool(unclear),
        dates=parsed.dates,
        unclear=unclear,
        cleared=doubted.cleared,
    )


def _read_table(table: Table, layout: Layout | None, options: ReadOptions) -> tuple[Layout, Parsed]:
    if layout is None:
        raise _no_layout(table, options)
    if not table.lines:
        return layout, Parsed([])
    if layout.is_export and options.answer_column:
        # Chosen columns that contradict the detected export win.
        column = table.header.require(options.answer_column, "answer")
        if options.question_column or _roles(table, layout).get(column) != "answer":
            parsed = read_plain(table, options, is_exported=True)
            parsed.notes.append(Notice("layout_overridden", layout=Notice(layout.name)))
            return PLAIN, parsed
    elif layout.is_export and options.question_column:
        raise FileError("export_has_questions", layout=Notice(layout.name))
    return layout, layout.read(table, options)


def _read_corrected(
    table: Table, layout: Layout | None, options: ReadOptions
) -> tuple[Layout, Parsed]:
    """An export keeps its own rules, for attempts and the like, as far as her choices allow."""
    roles = {number - 1: role for number, role in options.roles.items() if role}
    if not all(0 <= at < len(table.header.names) and roles[at] in chosen.ROLES for at in roles):
        raise FileError("roles_do_not_fit")
    answers = set(chosen.columns(roles, "answer"))
    if not answers:
        raise FileError("no_answer_role")
    detected = _roles(table, layout) if layout else {}
    if layout and roles == detected:
        parsed = layout.read(table, options)
        return layout, replace(parsed, is_unsure=False)
    if not detected and (report := moodle.with_responses(table, answers)):
        table, layout = report, moodle.MOODLE
    known = detected or IdentityColumns(table.header).roles()
    table = replace(table, header=chosen.with_identity(table.header, known, roles))
    is_export = bool(layout and layout.is_export)
    if layout and is_export and not {"question", "feedback"} & {*roles.values()}:
        row_id, mark = (chosen.only(roles, role) for role in ("id", "mark"))
        own = replace(
            options,
            id_column=None if row_id is None else str(row_id + 1),
            mark_column=None if mark is None else str(mark + 1),
        )
        parsed = layout.read(table, own)
        if answers <= {
            *chosen.columns(detected, "answer"),
            *chosen.columns(parsed.roles, "answer"),
        }:
            return layout, replace(parsed, roles=roles)
    if is_export or is_foreign(table, answers):
        parsed = read_warily(table, options, answers, lambda kept: chosen.read_chosen(kept, roles))
    else:
        parsed = chosen.read_chosen(table, roles)
    if layout and is_export:
        parsed.notes.append(Notice("layout_overridden", layout=Notice(layout.name)))
    return PLAIN, replace(parsed, roles=roles)


def _roles(table: Table, layout: Layout) -> dict[int, str]:
    try:
        return layout.read(table, ReadOptions(attempt="all")).roles
    except FileError:
        return {}


def _no_layout(table: Table, options: ReadOptions) -> FileError:
    name, columns = options.answer_column, titles(table.header.names)
    if name:
        return FileError("no_such_column", name=name, role="answer", columns=columns)
    if any(map(_MOODLE_GRADE.fullmatch, columns)) and columns[-1][-1].isdigit():
        return FileError("moodle_unknown_language", columns=columns)
    return FileError("no_answer_column", columns=columns, form=table.grid.description)


def _warnings(table: Table, parsed: Parsed) -> list[Notice]:
    """Answers that were damaged before Eshkol saw them."""
    grid, columns = table.grid, chosen.columns(parsed.roles, "answer")
    last = max(columns, default=0)
    read = {row.place.fields["number"] for row in parsed.rows}
    lines = [line for line in table.lines if line.number in read]
    found = {
        "answers_as_dates": sorted({number for number, column in grid.dates if column in columns}),
        "short_rows": [
            line.number for line in lines if grid.kind == "text" and len(line.cells) <= last
        ],
        "lost_characters": [
            line.number
            for line in lines
            if any(_LOST.search(line.at(column)) for column in columns)
        ],
    }
    return [
        Notice(code, count=len(numbers), place=grid.place(numbers[0]))
        for code, numbers in found.items()
        if numbers
    ]
