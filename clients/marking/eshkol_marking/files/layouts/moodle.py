"""Moodle's quiz Responses report."""

import re
from collections import Counter
from collections.abc import Set
from dataclasses import replace

from eshkol_common.text import flat_key, strip_invisible
from eshkol_marking.files.attachments import missing
from eshkol_marking.files.cells import header_key, tidy
from eshkol_marking.files.identity import FIRST_NAME, LAST_NAME, IdentityColumns, unique_key
from eshkol_marking.files.layouts.attempts import (
    EXPORT_FIT,
    Attempt,
    Entry,
    assemble,
    question_name,
)
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.layouts.moodle_text import as_cut, with_lines
from eshkol_marking.files.layouts.moodle_words import in_english, words
from eshkol_marking.files.layouts.plain import ANSWER
from eshkol_marking.files.records import FileError, ReadOptions, Row
from eshkol_marking.files.table import Header, Line, Table
from eshkol_marking.wording import Notice

_GRADES_REPORT = re.compile(r"(?:(?:[qfpв]|س)\.?|ש\.?) ?\d\S* ?/ ?[\d.,]+")
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_EMAIL = re.compile(r"[^@\s]++@\S++")
# A picture becomes its alt text in brackets. `[OH-]` and `[0, 5]` do not pass for one.
_PICTURE = re.compile(
    r"(?<![\w\]])\[(?=[^\[\]]{0,200}?[^\W\dA-Z_]{3})[^\[\]]{3,200}+\][ .]*+$"
    r"|\[[^\[\]]{0,100}?(?i:image|picture|photo|diagram|drawing|sketch|graph|screenshot"
    r"|תמונה|ציור|תרשים|\.png|\.jpe?g)[^\[\]]{0,100}+\]",
    re.MULTILINE,
)


def _responses(header: Header) -> list[tuple[str, int]]:
    """Each column of responses, with its question's number. That is any text the teacher typed."""
    return [
        (key.removeprefix("response "), column)
        for column, key in enumerate(header.keys)
        if key.startswith("response ")
    ]


def _fit(header: Header, options: ReadOptions) -> int:
    header = in_english(header)
    signs = sum(
        header.has(*keys) for keys in (["state"], ["started"], ["completed"], FIRST_NAME, LAST_NAME)
    )
    numbers = [number for number, _ in _responses(header)]
    if any(map(_GRADES_REPORT.fullmatch, header.keys)) or any(n[0].isdigit() for n in numbers):
        return EXPORT_FIT if signs >= 2 else 0
    asked = numbers or any(key.startswith("question ") for key in header.keys)
    return (
        EXPORT_FIT
        if asked and signs >= 4 and header.has("started") and not header.has(*ANSWER)
        else 0
    )


def with_responses(table: Table, answers: Set[int]) -> Table | None:
    """The report, if it is one, with the columns that she chose as its responses."""
    header = in_english(table.header)
    if _responses(header) or not (header.has("state") and header.has("started")):
        return None
    ends = {at: re.search(r"\d+$", header.keys[at]) for at in sorted(answers)}
    numbers = {at: end[0] for at, end in ends.items() if end}
    if len(set(numbers.values())) < len(answers):
        numbers = {at: str(place) for place, at in enumerate(ends, 1)}
    keys = {at: f"response {number}" for at, number in numbers.items()}
    return replace(table, header=header.with_keys(keys))


def _text(line: Line, column: int | None) -> str:
    """`-` is Moodle's sign for nothing, and newer versions guard formulas with `'`."""
    text = _GUARD.sub("", line.at(column))
    return "" if strip_invisible(text) == "-" else text


def _wording_key(wording: str) -> str:
    """A multiple-choice question lists its choices in each student's own order."""
    stem, colon, choices = flat_key(wording).rpartition(": ")
    if not colon:
        return choices
    return stem.rstrip() + colon + "; ".join(sorted(part.strip() for part in choices.split(";")))


def _read(table: Table, options: ReadOptions) -> Parsed:
    table = replace(table, header=_with_email(in_english(table.header), table.lines))
    header, responses = table.header, dict(_responses(table.header))
    if not responses:
        raise FileError("moodle_grades_report")
    if len(_responses(header)) > len(responses):
        raise FileError("repeated_response")
    wordings = {number: header.find(f"question {number}") for number in responses}
    attempts, absent, notes = _attempts(table)
    is_whole = table.grid.kind == "page"
    if unread := _unread(header, min(responses.values()), options):
        notes.append(Notice("columns_not_read", columns=unread))
    attached = re.compile(
        rf"(?:{'|'.join(words('attachments'))})\s?: .{{1,300}}\(\d", re.IGNORECASE
    )

    # With random questions one column mixes several, and only the wording tells them apart.
    asked = {
        number: {_wording_key(_text(attempt.line, column)) for attempt in attempts} - {""}
        for number, column in wordings.items()
    }
    drawn = {key for keys in asked.values() if len(keys) > 1 for key in keys}
    if mixed := [header.names[responses[n]] for n, keys in asked.items() if len(keys) > 1]:
        notes.append(Notice("random_questions", columns=mixed))
    elif all(column is None for column in wordings.values()):
        notes.append(Notice("no_question_text"))
    prompts: dict[str, str] = {}
    for attempt in attempts:
        seen: Counter[str] = Counter()
        for number, column in responses.items():
            wording, answer = _text(attempt.line, wordings[number]), _text(attempt.line, column)
            if is_whole and answer:
                answer = attempt.line.at(column)  # a page has no formulas to guard against
            name, key = _as_typed(number, header.names[column]), _wording_key(wording)
            if key in drawn:
                seen[key] += 1
                name = question_name(key, seen[key])
            elif not key and not answer and len(asked[number]) > 1:
                continue  # never shown
            if key:
                prompts.setdefault(name, wording.strip())
            has_more = bool(attached.search(answer) or _PICTURE.search(answer))
            # A true blank is `-`. An empty cell is an answer that was cut to nothing.
            is_cut = not is_whole and not attempt.line.at(column).strip()
            entry = Entry(name, answer if is_whole else with_lines(answer), attempt.line, column)
            attempt.entries.append(replace(entry, attachment=has_more, is_missing=is_cut))
    parsed = assemble(table, options, attempts, prompts, notes)
    parsed.unfinished += absent
    if is_whole:
        parsed.rows = list(map(_with_cut_form, parsed.rows))
    else:
        parsed.notes.insert(0, Notice("moodle_cuts_answers"))
    return parsed


def _with_cut_form(row: Row) -> Row:
    if (cut := as_cut(row.answer)) == row.answer:
        return row
    return replace(row, earlier_forms=(cut,) if cut.strip() else ("", missing(row.id)))


def _as_typed(number: str, title: str) -> str:
    """`2A`, where the header's key has `2a`."""
    tail = title[-len(number) :]
    return tail if header_key(tail) == number else number


def _with_email(header: Header, lines: list[Line]) -> Header:
    """A site may word its fields in its own way, but addresses show which column has them."""
    if "email" not in IdentityColumns(header).columns:
        for column, key in enumerate(header.keys):
            if key.startswith(("state", "question ", "response ")):
                break
            cells = [tidy(line.at(column)) for line in lines if tidy(line.at(column))]
            if (
                cells
                and column not in IdentityColumns(header).columns.values()
                and all(map(_EMAIL.fullmatch, cells))
            ):
                return header.with_keys({column: "email"})
    return header


def _unread(header: Header, first: int, options: ReadOptions) -> list[str]:
    """The columns among the responses that are none of Moodle's."""
    chosen = {header.named(name) for name in (options.id_column, options.mark_column) if name}
    opinions = [options.opinion_column] if options.opinion_column else []
    known = ("question ", "response ", "right answer ", *map(header_key, opinions))
    own = {
        *chosen,
        *map(header.find, ("state", "started", "completed")),
        *IdentityColumns(header).roles(),
    }
    return [
        name
        for at, (name, key) in enumerate(zip(header.names, header.keys, strict=True))
        if at > first and name and at not in own and not key.startswith(known)
    ]


def _last_tries(table: Table) -> list[Line]:
    """With "all tries", row N of an attempt has each question's try N, or `-` if it had fewer.

    The first row alone has the email, and the last alone has a state.
    """
    header, people = table.header, IdentityColumns(table.header)
    state, started = header.find("state"), header.find("started")
    responses = {column for _, column in _responses(header)}
    merged: list[Line] = []
    for line in table.lines:
        earlier = merged[-1] if merged and state is not None else None
        if (
            earlier
            and not tidy(earlier.at(state))
            and people.read(line).items() <= people.read(earlier).items()
            and tidy(line.at(started)) in ("", tidy(earlier.at(started)))
        ):
            columns = range(len(header.names))
            cells = [(line if _has_try(line, at, responses) else earlier).at(at) for at in columns]
            merged[-1] = Line(earlier.number, cells)
        else:
            merged.append(line)
    return merged


def _has_try(line: Line, column: int, responses: set[int]) -> bool:
    """An empty response is a try that was cut to nothing."""
    return bool(_text(line, column).strip()) or (column in responses and not line.at(column))


def _attempts(table: Table) -> tuple[list[Attempt], list[dict[str, str]], list[Notice]]:
    header, people = table.header, IdentityColumns(table.header)
    state, started, completed = map(header.find, ("state", "started", "completed"))
    lines, attempts, absent = _last_tries(table), [], []
    for line in lines:
        identity = {key: text for key, text in people.read(line).items() if text != "-"}
        if tidy(line.at(state)) in ("-", "'-"):
            absent.append(identity)
            continue
        status, ended = header_key(line.at(state)), _text(line, completed)
        # A state in unknown words is judged by its completion time.
        finished = status in words("finished") or (
            status not in words("unfinished") and (completed is None or bool(ended.strip()))
        )
        student = unique_key(identity) or identity.get("name", "")
        when = _text(line, started).strip() or ended
        attempts.append(Attempt(line, student, identity, finished=finished, when=when))

    tries = len(table.lines) - len(lines)
    notes = []
    if absent:
        notes.append(Notice("no_attempt", count=len(absent)))
    if tries:
        notes.append(Notice("earlier_tries", count=tries))
    namesakes = Counter(a.student for a in attempts if a.student and not unique_key(a.identity))
    if any(count > 1 for count in namesakes.values()):
        notes.append(Notice("namesakes"))
    return attempts, absent, notes


MOODLE = Layout("layout_moodle", _fit, _read, is_export=True)
