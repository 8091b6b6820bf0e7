"""One call from the page: its language, and the class and question that it is about."""

import hashlib
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, validate_call

from eshkol_marking.files.students import Student
from eshkol_marking.reports.direction import Shown, shown
from eshkol_marking.session.people import Person
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.session.team.leases import Leases
from eshkol_marking.wording import Coded, Refusal, word
from eshkol_web.classes import Classes

Data = dict[str, Any]

checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))


def opaque(*parts: str) -> str:
    """A key for an address or a draft, which shows no name."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:20]


@dataclass(frozen=True)
class Call:
    classes: Classes
    language: str
    download: object = None  # the file that the tab shows
    question_key: object = None
    person: Person | None = None  # on a course server

    def people(self) -> list[Person]:
        return list(self.classes.people)

    @property
    def leases(self) -> Leases:
        return self.classes.leases

    @property
    def session(self) -> Session:
        session = self.classes.session
        if session is None or self.download != self.classes.download:
            raise Refusal("other_file")
        return session

    @property
    def question(self) -> OpenQuestion:
        return self.find(self.question_key)

    @property
    def scope(self) -> list[OpenQuestion] | None:
        """The one question that is named, if one is."""
        return None if self.question_key is None else [self.question]

    def find(self, key: object) -> OpenQuestion:
        for question in self.session.questions:
            if opaque(question.name) == key:
                return question
        raise Refusal("other_file")

    def student(self, key: str) -> Student:
        for student in self.session.students:
            if student.key == key:
                return student
        raise Refusal("other_file")

    def word(self, coded: Coded) -> Shown:
        text = self.classes.public(word(coded, self.language))
        return shown(text, is_right=self.language == "he")
