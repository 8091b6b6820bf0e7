"""Questions that may only ask who the student is, in an output that took them for real ones.

An output has no column to a question, so each such question is numbered as a column of its own,
past any real one. The teacher then settles it as she does a form's column.
"""

from dataclasses import dataclass, field

from eshkol_marking.files import limits
from eshkol_marking.files.cells import digest, header_key
from eshkol_marking.files.layouts import plain, who
from eshkol_marking.files.layouts.base import Parsed
from eshkol_marking.files.records import ReadOptions, Unclear


@dataclass
class Personal:
    dropped: dict[str, str] = field(default_factory=dict)  # each question's wording
    unclear: dict[int, Unclear] = field(default_factory=dict)  # by column, from 1
    roles: dict[int, str] = field(default_factory=dict)
    cleared: set[str] = field(default_factory=set)  # she has said that these are real questions


def column_of(question: str) -> int:
    return limits.COLUMNS + 1 + int(digest(question, 6), 16)


def personal(parsed: Parsed, options: ReadOptions) -> Personal:
    found = Personal(cleared=set(parsed.cleared))
    if not parsed.is_output or options.questions:
        if options.roles or options.questions or options.answer_column:
            found.cleared |= _guesses(parsed).keys()
        return found
    for question, guess in _guesses(parsed).items():
        title, column = parsed.prompts.get(question, question), column_of(question)
        role = options.roles.get(column)
        if question in found.cleared or role == "answer":
            found.cleared.add(question)
        elif guess.is_sure or role is not None:
            found.dropped[question] = title
        else:
            found.unclear[column], role = Unclear(title, guess.role), "answer"
        if role is not None:
            found.roles[column] = role
    if len(found.dropped) == len({row.question for row in parsed.rows}):
        found.dropped = {}  # then they are what she came to mark
    return found


def _guesses(parsed: Parsed) -> dict[str, who.Guess]:
    answers: dict[str, list[str]] = {}
    for row in parsed.rows:
        answers.setdefault(row.question, []).append(row.answer)
    has_name = any("name" in row.identity for row in parsed.rows)
    titles = {question: parsed.prompts.get(question, question) for question in answers}
    return {
        question: guess
        for question, title in titles.items()
        if (guess := who.guess(title, answers[question], has_name))
        and (guess.is_sure or _is_worded(title))
    }


def _is_worded(title: str) -> bool:
    """A form asks in words. A mere number is of a table whose answers she pointed out herself."""
    return any(map(str.isalpha, title)) and not plain.number_of(header_key(title))
