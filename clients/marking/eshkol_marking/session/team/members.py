"""Who is marking, and which questions each of them is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from eshkol_marking.session import exam
from eshkol_marking.session.people import Person
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.session.team.leases import Leases
from eshkol_marking.wording import Refusal


@dataclass(frozen=True)
class Team:
    """An exam and its people, as one of them comes to it."""

    session: Session
    me: Person
    people: Sequence[Person]
    leases: Leases
    only: str | None = None  # the one question that she has chosen

    @property
    def is_lead(self) -> bool:
        return self.me.role == "lead"

    @property
    def markers(self) -> list[Person]:
        return [person for person in self.people if person.role == "marker" and person.is_active]

    @property
    def size(self) -> int:
        return max(sum(person.is_active for person in self.people), 1)

    def questions(self, person: Person | None = None) -> list[OpenQuestion]:
        """Those that she may mark now. Nobody marks on a scale that was only guessed."""
        person = person or self.me
        own = self.session.work().assigned.get(person.id) if person.role == "marker" else None
        ready = [question for question in exam.to_mark(self.session) if question.work().levels()]
        return [q for q in ready if (not own or q.name in own) and self.only in (None, q.name)]


def unassigned(team: Team) -> list[OpenQuestion]:
    """The questions that are left to the lead alone."""
    given = {question.name for marker in team.markers for question in team.questions(marker)}
    return [question for question in team.questions() if question.name not in given]


def assign(team: Team, marker: str, questions: Sequence[str]) -> None:
    """With no questions, she gets any."""
    if marker not in (person.id for person in team.markers):
        raise Refusal("team_no_marker")
    if unknown := set(questions) - {question.name for question in team.session.questions}:
        raise Refusal("unknown_question", question=min(unknown))
    with team.session.act("did_assign", marker=marker) as work:
        work.assigned.pop(marker, None)
        if questions:
            work.assigned[marker] = sorted(set(questions))
