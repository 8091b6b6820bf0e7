"""D2L Brightspace's attempt details: a row to an answer, or to each option of a choice."""

from collections import Counter
from functools import cache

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
from eshkol_marking.files.table import Header, Line, Table

_WRITTEN = ("wr", "la")
_CHOICES = ("mc", "t/f", "tf", "m s", "ms")
_PAIRED = ("mat", "ord")

_Items = dict[tuple[str, ...], list[Line]]  # an attempt's rows, by question


def _fit(header: Header, options: ReadOptions) -> int:
    signs = sum(map(header.has, ("q #", "q type", "q title", "q text", "answer match")))
    return EXPORT_FIT if signs >= 3 and header.has("answer") else 0


def _read(table: Table, options: ReadOptions) -> Parsed:
    header, wording_of, name_of = table.header, cache(html_to_text), cache(question_name)
    column = header.require("answer", "answer")
    attempts = _attempts(table)
    titles = {(wording, title) for _, items in attempts for *_, title, wording in items}
    shared = Counter(wording for wording, _ in titles)
    # An essay shows 0 until it is graded.
    scored = {
        key[-2:]
        for _, items in attempts
        for key, lines in items.items()
        if parse_number(_cell(header, lines[0], "score"))
    }
    prompts: dict[str, str] = {}
    for attempt, items in attempts:
        seen: Counter[str] = Counter()
        # Q # is a place in this student's own draw, so the wording names the question.
        for (_, number, title, wording), lines in items.items():
            text = wording_of(wording)
            name = f"{title}: {text}" if title and shared[wording] > 1 else text or title or number
            seen[name_of(name)] += 1
            name = name_of(name, seen[name_of(name)])
            prompts.setdefault(name, text)
            kind = header_key(_cell(header, lines[0], "q type"))
            scores = {_cell(header, line, "score") for line in lines}
            ungraded = kind in _WRITTEN and (title, wording) not in scored
            entry = Entry(
                *(name, _answer(header, kind, lines), lines[0], column),
                points="" if ungraded or len(scores) > 1 else scores.pop(),
                out_of=_cell(header, lines[0], "out of"),
                is_automatic=bool(kind) and kind not in _WRITTEN,
            )
            attempt.entries.append(entry)
    return assemble(table, options, [attempt for attempt, _ in attempts], prompts)


def _cell(header: Header, line: Line, key: str) -> str:
    return line.at(header.find(key)).strip()


def _attempts(table: Table) -> list[tuple[Attempt, _Items]]:
    header = table.header
    people = IdentityColumns(header, id_number=header.find("org defined id", "orgdefinedid"))
    found: dict[tuple[str, ...], tuple[Attempt, _Items]] = {}
    heading = None
    for line in table.lines:
        if not any(cell.strip() for cell in line.cells[1:]):
            heading = line  # a survey's export names each student on a row of their own
            continue
        identity = {key: text.removeprefix("#") for key, text in people.read(line).items()}
        identity = {key: text for key, text in identity.items() if text}
        student = unique_key(identity) or identity.get("name", "")
        number, started = (_cell(header, line, key) for key in ("attempt #", "attempt start"))
        if student:
            own = (student.casefold(), number or started)
        elif heading:
            own, identity = ("", str(heading.number)), {"name": tidy(heading.at(0))}
        else:
            raise FileError("brightspace_no_student", place=table.place(line))
        if own not in found:
            ended = not header.has("attempt end") or bool(_cell(header, line, "attempt end"))
            attempt = Attempt(line, student, identity, [], ended, started, parse_number(number))
            found[own] = attempt, {}
        key = tuple(_cell(header, line, key) for key in ("section #", "q #", "q title", "q text"))
        found[own][1].setdefault(key, []).append(line)
    return list(found.values())


def _answer(header: Header, kind: str, lines: list[Line]) -> str:
    pairs = [(_cell(header, ln, "answer"), _cell(header, ln, "answer match")) for ln in lines]
    if kind in _WRITTEN:  # with the first line's indentation
        texts = (line.at(header.find("answer")).rstrip() for line in lines)
        return "\n".join(html_to_text(text or p[1]) for text, p in zip(texts, pairs, strict=True))
    if kind in _CHOICES or all(match.casefold().endswith("checked") for _, match in pairs):
        return "; ".join(
            html_to_text(option)
            for (option, match), line in zip(pairs, lines, strict=True)
            if match.casefold() == "checked" or parse_number(_cell(header, line, "# responses"))
        )
    if not any(match for _, match in pairs):
        return ""
    if kind in _PAIRED:
        return "; ".join(f"{html_to_text(text)}: {html_to_text(match)}" for text, match in pairs)
    return "; ".join(match for _, match in pairs)


BRIGHTSPACE = Layout("layout_brightspace", _fit, _read, is_export=True)
