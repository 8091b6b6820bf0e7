"""Blackboard's Download Results: a row to an attempt (wide), or a row to an answer (long)."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from eshkol_common.markup import html_to_text
from eshkol_marking.files.cells import parse_number, tidy
from eshkol_marking.files.identity import IdentityColumns, unique_key
from eshkol_marking.files.layouts.attempts import (
    EXPORT_FIT,
    Attempt,
    Entry,
    assemble,
    question_name,
)
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.files.table import Header, Table
from eshkol_marking.wording import Notice

_ANSWER = re.compile(r"answer( \d+)?")
_UNANSWERED = {"<unanswered>", "&lt;unanswered&gt;"}


class _Slot(NamedTuple):
    answer: int
    position: int | None  # "Question ID" is a place in this student's own order
    wording: int | None
    possible: int | None
    auto: int | None
    manual: int | None


def _slots(header: Header) -> list[_Slot]:
    others = ("question id", "question", "possible points", "auto score", "manual score")
    return [
        _Slot(column, *(header.find(name + (match[1] or "")) for name in others))
        for column, key in enumerate(header.keys)
        if (match := _ANSWER.fullmatch(key))
    ]


def _fit(header: Header, options: ReadOptions) -> int:
    for slot in _slots(header)[:1]:
        scores = sum(column is not None for column in (slot.possible, slot.auto, slot.manual))
        if slot.wording is not None and scores + (slot.position is not None) >= 2:
            return EXPORT_FIT
    return 0


def _read(table: Table, options: ReadOptions) -> Parsed:
    slots, people = _slots(table.header), IdentityColumns(table.header)
    is_long = table.header.keys[slots[0].answer] == "answer"
    wording_of, name_of = cache(html_to_text), cache(question_name)
    attempts: list[Attempt] = []
    # Each student's attempt so far, its positions, and how often it has had each wording.
    current: dict[str, tuple[Attempt, set[str], Counter[str]]] = {}
    prompts: dict[str, str] = {}
    skipped = 0
    for line in table.lines:
        identity = people.read(line)
        student = unique_key(identity) or identity.get("name", "")
        if not is_long:
            current.clear()
        for slot in slots:
            label, answer = tidy(line.at(slot.position)), line.at(slot.answer)
            wording = wording_of(line.at(slot.wording))
            if "additional content" in (label.casefold(), tidy(wording).casefold()):
                skipped += 1
                continue
            if not (label or wording.strip() or answer.strip()):
                continue  # this student had fewer questions
            title = wording if tidy(wording) else label or table.header.names[slot.answer]
            position = label or title
            if student not in current or (is_long and position in current[student][1]):
                attempts.append(Attempt(line, student, identity))
                current[student] = attempts[-1], set(), Counter()
            attempt, positions, seen = current[student]
            positions.add(position)
            seen[name_of(title)] += 1
            name = name_of(title, seen[name_of(title)])
            prompts.setdefault(name, wording.strip())
            text = "" if tidy(answer).casefold() in _UNANSWERED else html_to_text(answer)
            manual = line.at(slot.manual)
            points = manual if parse_number(manual) is not None else line.at(slot.auto)
            out_of = line.at(slot.possible)
            attempt.entries.append(Entry(name, text, line, slot.answer, points, out_of=out_of))
    notes = [Notice("additional_content", count=skipped)] if skipped else []
    parsed = assemble(table, options, attempts, prompts, notes)
    parsed.remarks.append(Notice("row_per_answer" if is_long else "row_per_attempt"))
    return parsed


BLACKBOARD = Layout("layout_blackboard", _fit, _read, is_export=True)
