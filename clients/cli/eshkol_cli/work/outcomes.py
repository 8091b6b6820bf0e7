"""From grades to the rows of an output."""

from collections.abc import Iterable, Sequence

from eshkol.results import Grades, Profiles
from eshkol_cli.files.records import ClassFile, Outcome
from eshkol_cli.opening import name_ids
from eshkol_cli.work import store
from eshkol_cli.work.desk import Desk


def outcomes(
    desk: Desk,
    grades: Grades | None,
    to_mark: Sequence[int] = (),
    profiles: Profiles | None = None,
) -> list[Outcome]:
    """With no grades yet, the rows have no score, and only those in `to_mark` are flagged."""
    marks = desk.marks()
    turns = {index: str(turn) for turn, index in enumerate(to_mark, 1)}
    marks_file = desk.store.path.name if desk.store.path.exists() else ""
    found = []
    for index, row in enumerate(desk.rows):
        details = {"mark_next": turns.get(index, "")}
        mark = marks[index].score if index in marks else None
        if grades is None:
            found.append(Outcome(row, mark, needs_review=index in turns, details=details))
        else:
            answer = grades.answers[index]
            details["review_reason"] = ", ".join(answer.review_reasons)
            details["rests_on"] = name_ids(", ".join(answer.basis), desk.rows)
            if answer.rubric is not None:
                details["rubric_met"] = "; ".join(answer.rubric)
            if profiles:
                details["profile"] = str(profiles.labels[index] + 1)
            if answer.group >= 0 and (name := grades.groups[answer.group].name):
                details["group_name"] = name
            found.append(
                Outcome(
                    row,
                    mark,
                    answer.score,
                    answer.source,
                    answer.confidence,
                    answer.needs_review,
                    answer.group,
                    answer.feedback,
                    details,
                )
            )
        if marks_file and (index == 0 or index in marks):
            details[store.COLUMN] = marks_file
    return found


def in_file_order(source: ClassFile, by_question: Iterable[Sequence[Outcome]]) -> list[Outcome]:
    found = {(o.row.question, o.row.id): o for outcomes in by_question for o in outcomes}
    return [found[row.question, row.id] for row in source.rows]
