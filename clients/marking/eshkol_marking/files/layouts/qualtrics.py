"""Qualtrics: a row to a response, under a row of wordings and often one of import ids."""

import re
from collections import Counter
from dataclasses import replace

from eshkol_marking.files.cells import header_key, parse_tick
from eshkol_marking.files.identity import unique_key
from eshkol_marking.files.layouts import plain
from eshkol_marking.files.layouts.asked import Asked
from eshkol_marking.files.layouts.attempts import (
    EXPORT_FIT,
    Attempt,
    Entry,
    assemble,
    question_name,
)
from eshkol_marking.files.layouts.base import Layout, Parsed
from eshkol_marking.files.layouts.who import LABELS
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.files.table import Header, Line, Table
from eshkol_marking.wording import Notice

_SIGNS = ("startdate", "enddate", "recordeddate", "responseid", "distributionchannel")
_OWN = {
    *(*_SIGNS, "status", "ipaddress", "progress", "duration(inseconds)", "finished"),
    *("locationlatitude", "locationlongitude", "locationaccuracy", "userlanguage", "responseset"),
    "responsetype",
}
_RECIPIENT = {
    "recipientlastname": "last name",
    "recipientfirstname": "first name",
    "recipientemail": "email",
    "emailaddress": "email",
    "externalreference": "id number",
    "externaldatareference": "id number",
}
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:\s*["']([^"']*)""")
_QUESTION_ID = re.compile(r"QID\d+(#\d+)?([_-]\d+)*([_-]TEXT|_FILE_NAME)?")
# Without import ids: text analysis, display order, timings, file details and scores.
_NOT_ASKED = re.compile(
    r".* ((parent )?topics?|sentiment|actionability|effort|emotion)( .*)?|.* do( .*)?|sc\d+"
    r"|.* (first click|last click|page submit|click count)|q\d+ (id|size|type)|q [a-z]\w+"
)
_KIND_OF_RESPONSE = ("status", "responsetype", "distributionchannel")
_TRIALS = {"1", "2", "8", "9", "17", "survey preview", "survey test", "spam", "preview", "test"}


def _squeezed(header: Header) -> Header:
    """With the first row deleted, `StartDate` is headed `Start Date`."""
    keys = {column: key.replace(" ", "") for column, key in enumerate(header.keys)}
    return header.with_keys({at: key for at, key in keys.items() if key in (*_OWN, *_RECIPIENT)})


def _fit(header: Header, options: ReadOptions) -> int:
    is_long = header.has(*plain.ANSWER) and header.has(*plain.QUESTION)
    return EXPORT_FIT if sum(map(_squeezed(header).has, _SIGNS)) >= 3 and not is_long else 0


def _read(table: Table, options: ReadOptions) -> Parsed:
    table = replace(table, header=_squeezed(table.header))
    wordings, imports, lines = _headers(table)
    header = table.header
    chosen = (options.id_column, options.mark_column, options.opinion_column)
    reserved = {header.named(name) for name in chosen if name}
    titles, unread = {}, []
    for column, (title, key) in enumerate(zip(header.names, header.keys, strict=True)):
        wording = wordings.at(column).strip()
        if key in _OWN or column in reserved or not title:
            continue
        is_label = key in _RECIPIENT or bool(LABELS & {key, header_key(wording)})
        if is_label or _is_question(key, imports, column):
            titles[column] = wording or title
        else:
            unread.append(title)

    header = header.with_keys({at: _RECIPIENT.get(key, key) for at, key in enumerate(header.keys)})
    table = Table(header, [line for line in lines if not _is_trial(header, line)], table.grid)
    asked, seen = Asked(table, titles, options), Counter[str]()
    questions, prompts = {}, {}
    for column in sorted(titles.keys() - asked.keys):
        seen[title := header.names[column]] += 1
        questions[column] = question_name(title, seen[title])
        prompts[questions[column]] = wordings.at(column).strip()
    attempts = []
    for line in table.lines:
        identity = asked.identity(line)
        entries = [Entry(name, line.at(at), line, at) for at, name in questions.items()]
        finished = parse_tick(line.at(header.find("finished"))) is not False
        when = line.at(header.find("enddate", "recordeddate", "startdate"))
        attempts.append(Attempt(line, unique_key(identity), identity, entries, finished, when))
        attempts[-1].earlier_id = asked.earlier_id(attempts[-1])
    asked.check([attempt for attempt in attempts if attempt.finished])
    notes = [Notice("columns_not_read", columns=unread)] if unread else []
    if trials := len(lines) - len(attempts):
        notes.append(Notice("previews", count=trials))
    return asked.told(assemble(table, options, attempts, prompts, notes))


def _is_trial(header: Header, line: Line) -> bool:
    status = (line.at(header.find(key)) for key in _KIND_OF_RESPONSE)
    return not _TRIALS.isdisjoint(header_key(text).removesuffix(".0") for text in status)


def _headers(table: Table) -> tuple[Line, Line, list[Line]]:
    """The rows of wordings and of import ids, either of which may be missing, and the rest."""
    wordings = imports = Line(0, [])
    dated = table.header.find(*_SIGNS)
    lines = []
    for position, line in enumerate(table.lines):
        if position < 3 and any(map(_IMPORT_ID.match, line.cells)):
            imports = line
        elif position == 0 and not any(map(str.isdigit, line.at(dated))):
            wordings = line
        else:
            lines.append(line)
    return wordings, imports, lines


def _is_question(key: str, imports: Line, column: int) -> bool:
    if imports.cells:
        found = _IMPORT_ID.match(imports.at(column))
        return bool(found and _QUESTION_ID.fullmatch(found[1])) and not key.endswith(" topics")
    return not _NOT_ASKED.fullmatch(key)


QUALTRICS = Layout("layout_qualtrics", _fit, _read, is_export=True)
