"""Google Forms and Microsoft Forms: a row to a response, and a column to a question."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from string import digits

from eshkol_marking.files.cells import header_key, parse_number, tidy
from eshkol_marking.files.identity import unique_key
from eshkol_marking.files.layouts import plain, who
from eshkol_marking.files.layouts.asked import Asked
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

_WORDS = {
    meaning: tuple(map(header_key, names))
    for meaning, names in json.loads(Path(__file__).with_name("forms.json").read_bytes()).items()
}
_TIMESTAMP, _START, _END = _WORDS["timestamp"], _WORDS["start"], _WORDS["end"]
_GOOGLE_PART = re.compile(
    r"(?P<title>.*?) ?\[(?:(?P<points>score|ניקוד|ציון)|feedback|משוב)\]", re.IGNORECASE
)
_MICROSOFT_PART = re.compile(
    r"(?:(?P<points>(?:points|נקודות) ?[-–]|puntos:)|(?:feedback|משוב) ?[-–]|comentarios:)"
    r" ?(?P<title>.*)",
    re.IGNORECASE,
)
_GOOGLE_TOTAL = re.compile(r"([\d.,]+|--) / \d+")
_MICROSOFT_FIGURE = re.compile(r"[\d.,]{0,8}|\d+[./-]\d+[./-]\d+ \d+:.{2,12}")


# (A question's column, whether for points or feedback) to the column that holds them.
_Parts = dict[tuple[int, bool], int]


@dataclass(frozen=True)
class _Question:
    name: str
    column: int
    points: int | None
    feedback: int | None


def _fit_google(header: Header, options: ReadOptions) -> int:
    if not header.has(*_TIMESTAMP) or sum(map(bool, header.keys)) < 2:
        return 0
    if header.has("total score") or any(map(_GOOGLE_PART.fullmatch, header.names)):
        return EXPORT_FIT
    # A leading timestamp alone is weak evidence, and yields to a column of answers.
    leads = next(filter(None, header.keys)) in _TIMESTAMP
    return 5 if leads and not (options.answer_column or header.has(*plain.ANSWER)) else 0


def _fit_microsoft(header: Header, options: ReadOptions) -> int:
    if not (header.has(*_START) and header.has(*_END)):
        return 0
    return 0 if header.has(*plain.ANSWER) and header.has(*plain.QUESTION) else EXPORT_FIT


def _read_google(table: Table, options: ReadOptions) -> Parsed:
    header = table.header
    own = {header.find(key) for key in (*_TIMESTAMP, *_WORDS["google's own"])}
    parts = _parts(header, own, _GOOGLE_PART)
    own |= _before_a_quiz(table, parts, _GOOGLE_TOTAL)
    return _read(table, options, own, parts, header.find(*_TIMESTAMP), None)


def _read_microsoft(table: Table, options: ReadOptions) -> Parsed:
    header = table.header
    own = {header.find(key) for key in (*_START, *_END, *_WORDS["microsoft's own"])}
    parts = _parts(header, own, _MICROSOFT_PART)
    own |= _before_a_quiz(table, parts, _MICROSOFT_FIGURE)
    return _read(table, options, own, parts, header.find(*_END), header.find("id", "מזהה"))


def _before_a_quiz(table: Table, parts: _Parts, figure: re.Pattern[str]) -> set[int]:
    """Totals and dates, in any language. Unlike a question, they have no column of points."""
    return {
        column
        for column in range(min((owner for owner, _ in parts), default=0))
        if not who.guess(table.header.names[column], (), False)
        and all(figure.fullmatch(tidy(line.at(column))) for line in table.lines)
    }


def _read(
    table: Table,
    options: ReadOptions,
    own: set[int | None],
    parts: _Parts,
    when: int | None,
    count: int | None,
) -> Parsed:
    header = table.header
    own |= {header.named(flag) for flag in (options.id_column, options.mark_column) if flag}
    titles = {at: name for at, name in enumerate(header.names) if at not in {*own, *parts.values()}}
    asked = Asked(table, titles, options)
    questions, prompts = _questions(table, titles.keys() - asked.keys, parts)
    attempts = []
    for line in table.lines:
        identity = asked.identity(line)
        attempt = Attempt(line, unique_key(identity), identity, when=line.at(when))
        attempt.number = parse_number(line.at(count))
        attempt.entries = [
            Entry(q.name, line.at(q.column), line, q.column, line.at(q.points), line.at(q.feedback))
            for q in questions
        ]
        attempt.earlier_id = asked.earlier_id(attempt)
        attempts.append(attempt)
    asked.check(attempts)
    return asked.told(assemble(table, options, attempts, prompts))


def _questions(
    table: Table, columns: set[int], parts: _Parts
) -> tuple[list[_Question], dict[str, str]]:
    """The questions, and their wordings."""
    questions: list[_Question] = []
    prompts: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for column in sorted(columns):
        title = table.header.names[column]
        if title or any(line.at(column).strip() for line in table.lines):
            title = title or f"column {column + 1}"
            seen[question_name(title)] += 1
            name = question_name(title, seen[question_name(title)])
            while name in prompts:  # a title that itself ends in "(2)"
                name += "+"
            prompts[name] = title
            points, feedback = parts.get((column, True)), parts.get((column, False))
            questions.append(_Question(name, column, points, feedback))
    return questions, prompts


def _parts(header: Header, reserved: set[int | None], part: re.Pattern[str]) -> _Parts:
    parts: _Parts = {}
    left = None
    for column, title in enumerate(header.names):
        match = None if column in reserved else part.fullmatch(title)
        if match:
            key, is_points = header_key(match["title"]), bool(match["points"])
            # Titles repeat and get cut or numbered, so the question on the left comes first.
            beside = left is not None and header.keys[left].startswith(key.rstrip(digits)[:40])
            owner = left if beside else header.find(key)
            owner = left if owner is None and is_points else owner
            if owner is not None and parts.setdefault((owner, is_points), column) == column:
                continue
        elif left is not None and _is_part(header, left, column):
            parts[left, column == left + 1] = column
            continue
        left = column
    return parts


def _is_part(header: Header, question: int, column: int) -> bool:
    """In any language, a quiz's question is followed by two columns that repeat its title."""
    title = re.escape(header.names[question])
    pattern = rf"{title} ?\[[^\[\]]{{1,30}}\]|[^-–:]{{1,30}}[-–:] ?{title}"
    following = header.names[question + 1 : question + 3]
    return column <= question + 2 and sum(bool(re.fullmatch(pattern, n)) for n in following) == 2


GOOGLE_FORMS = Layout("layout_google_forms", _fit_google, _read_google, is_export=True)
MICROSOFT_FORMS = Layout("layout_microsoft_forms", _fit_microsoft, _read_microsoft, is_export=True)
