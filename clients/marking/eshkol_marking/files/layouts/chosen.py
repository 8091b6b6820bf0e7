"""Read a table by the roles that the teacher gave its columns."""

from collections import Counter
from collections.abc import Mapping

from eshkol_marking.files.layouts import plain
from eshkol_marking.files.layouts.attempts import question_name
from eshkol_marking.files.layouts.base import Parsed
from eshkol_marking.files.layouts.columns import ONLY_QUESTION, Columns, read_rows
from eshkol_marking.files.records import FileError
from eshkol_marking.files.table import Header, Table
from eshkol_marking.wording import Notice

ROLES = ("answer", "id", "question", "mark", "feedback", "name", "email", "")

Roles = Mapping[int, str]  # by column, from 0; a column with no role is absent


def columns(roles: Roles, role: str) -> list[int]:
    return sorted(column for column in roles if roles[column] == role)


def only(roles: Roles, role: str) -> int | None:
    found = columns(roles, role)
    if len(found) > 1:
        raise FileError(
            "role_repeated", role=Notice(f"role_{role}"), numbers=[n + 1 for n in found]
        )
    return found[0] if found else None


def with_identity(header: Header, detected: Roles, roles: Roles) -> Header:
    """A header in which the chosen names and emails are found, and no others."""
    keys: dict[int, str] = {}
    for role in ("name", "email"):
        if columns(roles, role) != columns(detected, role):
            keys = dict.fromkeys(columns(detected, role), "") | keys
            chosen = columns(roles, role)
            if role == "name" and len(chosen) == 2:
                keys |= {chosen[0]: "first name", chosen[1]: "last name"}
            elif (column := only(roles, role)) is not None:
                keys[column] = f"student {role}"
    return header.with_keys(keys)


def read_chosen(table: Table, roles: Roles) -> Parsed:
    """With several columns of answers, each has the marks and feedback to its right."""
    header, answers = table.header, columns(roles, "answer")
    row_id, question = only(roles, "id"), only(roles, "question")
    if len(answers) > 1 and question is not None:
        raise FileError("column_per_question", columns=[header.names[at] for at in answers])
    slots, seen = [], Counter[str]()
    starts = [0, *answers[1:], len(header.names)]
    for answer, start, end in zip(answers, starts, starts[1:], strict=False):
        own = {column: role for column, role in roles.items() if start <= column < end}
        title = header.names[answer] or f"column {answer + 1}"
        title = plain.number_of(header.keys[answer]) or (title if answers[1:] else ONLY_QUESTION)
        seen[title] += 1
        cells = (answer, row_id, question, only(own, "mark"), only(own, "feedback"))
        slots.append(Columns(*cells, question_name(title, seen[title])))
    parsed = read_rows(table, slots)
    parsed.remarks.append(Notice("columns_chosen"))
    return parsed
