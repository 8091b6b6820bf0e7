"""What several of these tests ask of a session."""

import pytest

from eshkol_marking.session import exam, gradebooks, releases
from eshkol_marking.session.grading import grade
from eshkol_marking.wording import Refusal
from samples import read_csv

SCALE = [0.0, 1.0, 2.0]


def refused(code):
    return pytest.raises(Refusal, check=lambda error: error.code == code)


def feedback_of(question, index):
    return grade(question).grades.answers[index].feedback


def scores_of(question):
    return [answer.score for answer in grade(question).grades.answers]


def book(session, **options):
    """Write Moodle's file, and give each student's total in it."""
    path = session.source.path.with_name("book.csv")
    title = gradebooks.write(session, path, "moodle", overwrite=True, **options).title
    return {next(iter(row.values())): float(row[title]) for row in read_csv(path)}


def listed(session):
    return releases.listed(exam.standing(session))


def revised(changes):
    """Each as the student's id, the score before and the score after."""
    return [(c.student.id, was.score, now.score) for c, was, now in releases.sorted_out(changes)[1]]


def coming(session):
    now = exam.standing(session)
    return releases.coming(now, releases.ready(now))
