"""What she has agreed may be read a second time, without her being asked again.

It covers a question only under the guide and model of that time. On a laptop it lasts while Eshkol
runs, and on a course server until the exam's answers change.
"""

from collections.abc import Sequence

from eshkol_marking.session import second_reading
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.reading import ReaderRun


class Consent:
    def __init__(self, keys: dict[str, str] | None = None, run: ReaderRun | None = None) -> None:
        self.keys = keys or {}  # by the question's name
        self.run = run  # the latest

    @property
    def is_open(self) -> bool:
        """A reading that she stopped, or that ended in an error, is followed by no other."""
        run = self.run
        return bool(self.keys and run and not (run.is_stopped or run.error))

    def covers(self, run: ReaderRun) -> bool:
        return self.is_open and run.later.items() <= self.keys.items()

    def give(self, run: ReaderRun) -> None:
        """She has seen this run's plan, and it starts."""
        self.keys = (self.keys if self.is_open else {}) | run.later
        self.run = run

    def follow(self, questions: Sequence[OpenQuestion]) -> ReaderRun | None:
        """Start the second reading of the questions whose time has come, if any has."""
        if not (last := self.run) or last.running or not self.is_open:
            return None
        due = [
            question
            for question in questions
            if self.keys.get(question.name) == (key := last.key(question))
            and key not in question.work().read_again
            and (grading := grade(question))
            and second_reading.is_due(grading.grades)
        ]
        for question in due:
            del self.keys[question.name]
        if not due or not (run := ReaderRun(due, again=True, own=last.own)).total:
            return None
        self.run = run
        run.start()
        return run
