"""Canvas New Quizzes' Student Analysis report: five columns to a question, and essays in HTML."""

import re
from collections import Counter
from typing import NamedTuple

from eshkol_common.markup import html_to_text
from eshkol_marking.files.cells import header_key, parse_number, tidy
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

# A program that saves the file again may number the repeated headers.
_PART = re.compile(r"(item ?id|item ?type|earned ?points|status)[ .]?\d*")
_BLOCK = ["itemid", "itemtype", "", "earnedpoints", "status"]
_BY_HAND = ("essay", "file upload")
_UNGRADED = ("notgraded", "not graded", "ungraded", "pending", "needs grading")


class _Block(NamedTuple):
    item: int
    kind: int
    answer: int
    points: int
    status: int


def _parts(header: Header) -> list[str]:
    return [m[1].replace(" ", "") if (m := _PART.fullmatch(key)) else "" for key in header.keys]


def _fit(header: Header, options: ReadOptions) -> int:
    is_long = header.has("answer", "response") and header.has("question")
    return (
        EXPORT_FIT
        if {"itemid", "itemtype", "earnedpoints"} <= set(_parts(header)) and not is_long
        else 0
    )


def _blocks(header: Header) -> list[_Block]:
    parts = _parts(header)
    # An empty column that was slipped in between counts for nothing.
    headed = [column for column, name in enumerate(header.names) if name]
    blocks = []
    for position, column in enumerate(headed):
        if parts[column] == "itemid":
            own = headed[position : position + len(_BLOCK)]
            if [parts[at] for at in own[:2] + own[3:]] != _BLOCK[:2] + _BLOCK[3:]:
                raise FileError("new_quizzes_rearranged", column=column + 1)
            blocks.append(_Block(*own))
    return blocks


def _read(table: Table, options: ReadOptions) -> Parsed:
    header = table.header
    people = IdentityColumns(
        header,
        canvas_id=header.find("id"),
        id_number=header.find("sisid", "sis id"),
        section=header.find("sectionnames", "section names"),
    )
    attempts, submitted = [], header.find("submitted")
    for line in table.lines:
        identity, when = people.read(line), line.at(submitted)
        finished = submitted is None or bool(when.strip())
        number = parse_number(line.at(header.find("attempt")))
        attempts.append(Attempt(line, unique_key(identity), identity, [], finished, when, number))

    prompts: dict[str, str] = {}
    seen: Counter[str] = Counter()
    unseen = 0
    for block in _blocks(header):
        wording = html_to_text(header.names[block.answer])
        seen[question_name(wording)] += 1
        own_name = question_name(wording, seen[question_name(wording)])
        is_drawn = len({parse_number(line.at(block.item)) for line in table.lines} - {None}) > 1
        for attempt in attempts:
            line, name = attempt.line, own_name
            if not any(line.at(column).strip() for column in block):
                unseen += 1
                continue
            if is_drawn:
                name += f" #{tidy(line.at(block.item))}"
            prompts[name] = wording
            kind, answer = header_key(line.at(block.kind)), line.at(block.answer)
            is_html = kind in _BY_HAND or answer.lstrip().startswith(("<p", "<div", "<span"))
            graded = header_key(line.at(block.status)) not in _UNGRADED
            entry = Entry(
                *(name, html_to_text(answer) if is_html else answer, line, block.answer),
                points=line.at(block.points) if graded else "",
                is_automatic=kind not in _BY_HAND,
                attachment=kind == "file upload" and bool(answer.strip()),
            )
            attempt.entries.append(entry)
    notes = [Notice("questions_not_shown", count=unseen)] if unseen else []
    return assemble(table, options, attempts, prompts, notes)


NEW_QUIZZES = Layout("layout_new_quizzes", _fit, _read, is_export=True)
