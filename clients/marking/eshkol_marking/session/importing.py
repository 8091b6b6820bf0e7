"""Brings the cells that the teacher filled in a file into the record, and reports conflicts."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from eshkol_marking.files.record_column import fingerprint
from eshkol_marking.files.records import Row
from eshkol_marking.record.scopes import Cells, Mark, QuestionWork, reference
from eshkol_marking.session import marks, scales
from eshkol_marking.wording import Notice, Refusal


def import_cells(
    work: QuestionWork, rows: Sequence[Row], file: str, marker: str, once_marked: Container[str]
) -> Iterator[Notice]:
    """An edited cell wins. A cell that has not changed gives way to later work."""
    has_marks, is_fresh = (
        any(row.mark is not None for row in rows),
        not (once_marked or work.roster),
    )
    for row in _filled(work, rows):
        answer = reference(row)
        before = work.cells.get(answer, {}).get(file, Cells())
        mark, items = before.mark, before.items
        if (row.exported_mark, row.exported_items) != (before.exported_mark, before.exported_items):
            mark, items = row.exported_mark, dict(row.exported_items)  # it has been written anew
        if row.items and (row.items != items or answer not in once_marked):
            _import_items(work, row, marker, is_mark_edited=not _same(row.mark, mark))
        elif has_marks:
            yield from _import_mark(work, row, mark, marker, answer in once_marked)
        if is_fresh:  # an output that has lost its marks file is all that there is
            row = replace(row, exported_comment="", exported_feedback="")
        _import_words(work, row, before)


def note_cells(work: QuestionWork, rows: Sequence[Row], file: str) -> None:
    for row in _filled(work, rows):
        answer, cells = reference(row), Cells(**{n: getattr(row, n) for n in Cells.model_fields})
        is_unedited = _is_as_exported(row.feedback, row.exported_feedback)
        if is_unedited:  # or the record would repeat every student's feedback
            cells = cells.but(feedback="", exported_feedback="")
        if cells != work.cells.get(answer, {}).get(file, Cells()):
            work.cells[answer] = work.cells.get(answer, {}) | {file: cells}


def _filled(work: QuestionWork, rows: Sequence[Row]) -> Iterator[Row]:
    """A file with nothing filled in is a fresh export, or was read without its mark column. It is
    not the teacher withdrawing everything."""
    scale = work.levels()
    if any(
        r.mark is not None or r.feedback or r.comment or r.exported_comment or r.items for r in rows
    ):
        for row in rows:
            yield (
                row
                if not scale or row.mark is None
                else replace(row, mark=scales.snapped(row.mark, scale))
            )


def _import_mark(
    work: QuestionWork, row: Row, before: float | None, marker: str, was_marked: bool
) -> Iterator[Notice]:
    answer = reference(row)
    saved, alone = work.mark_on(answer), answer in work.own_marks
    score = saved.score if saved else None
    if _same(row.mark, score):
        return
    fields = {"answer": row.id, "place": row.place, "cell": row.mark, "saved": score}
    if _same(row.mark, before) and (saved or was_marked):
        if row.mark is not None:
            yield Notice("cell_overruled" if saved else "cell_withdrawn", **fields)
        return
    if saved and not _same(score, before):
        if row.mark is None:
            return
        yield Notice("cell_replaces", **fields)
    if row.mark is None:
        del (work.own_marks if alone else work.marks)[answer]
        yield Notice("cell_cleared", **fields)
    else:
        score = scales.on_scale(row, row.mark, scale) if (scale := work.levels()) else row.mark
        marks.place(work, answer, Mark(score=score, marker=marker), alone=alone)


def _import_items(work: QuestionWork, row: Row, marker: str, *, is_mark_edited: bool) -> None:
    """An empty cell is an item that she has not judged."""
    answer, items = reference(row), scales.by_item(row.items, work.rubric or ())
    try:
        value = marks.judged(work, work.mark_on(answer), items, marker)
    except Refusal as error:
        raise Refusal("cell_items", place=row.place, cause=error) from None
    if is_mark_edited and row.mark is not None and not _same(row.mark, value.score):
        raise Refusal("cell_items_differ", place=row.place, cell=row.mark, score=value.score)
    marks.place(work, answer, value, alone=answer in work.own_marks)


def _import_words(work: QuestionWork, row: Row, before: Cells) -> None:
    """Both cells are for this student alone. In an output, `feedback` is all that they read."""
    answer = reference(row)
    is_comment_edited = _is_edited(
        row.comment, row.exported_comment, before.comment, before.exported_comment
    )
    is_edited = _is_edited(
        row.feedback, row.exported_feedback, before.feedback, before.exported_feedback
    )
    if not (is_edited or is_comment_edited):
        return
    comment, rest = row.comment, row.feedback
    if row.written:
        groups = (group.feedback for group in work.groups.values() if answer in group.members)
        profiles = (profile.feedback for profile in work.profile_feedback)
        shared = [*groups, *work.item_feedback.values(), *profiles, work.blank_feedback]
        if _is_as_exported(rest, row.exported_feedback):
            rest = ""
        elif is_comment_edited:
            rest = _without(rest, [work.comments.get(answer, ""), comment, *shared])
        else:
            comment, rest = "", _without(rest, shared)
    parts = dict.fromkeys(filter(None, (comment.strip(), rest.strip())))
    marks.put_comment(work, answer, "\n\n".join(parts))


def _is_edited(text: str, exported: str, text_before: str, exported_before: str) -> bool:
    if exported == exported_before:
        return text != text_before
    # Where she had edited it, and it is now as Eshkol wrote it, Eshkol has written it anew.
    return not _is_as_exported(text, exported)


def _is_as_exported(text: str, exported: str) -> bool:
    return (text and fingerprint(text)) == exported


def _without(text: str, parts: Sequence[str]) -> str:
    text = text.replace("\r\n", "\n")
    for part in filter(None, parts):
        text = f"\n\n{text}\n\n".replace(f"\n\n{part}\n\n", "\n\n").strip()
    return text


def _same(one: float | None, other: float | None) -> bool:
    return one == other or (one is not None and other is not None and abs(one - other) < 1e-6)
