"""What one person may do about one answer, as the record now stands. It calls no server."""

from dataclasses import dataclass
from typing import Literal

from eshkol_marking.files.cells import digest
from eshkol_marking.record.scopes import QuestionWork, key_in
from eshkol_marking.record.wordings import Wording
from eshkol_marking.session import exam, queue
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.queue import Task
from eshkol_marking.session.team import twice
from eshkol_marking.session.team.members import Team
from eshkol_marking.wording import Refusal

# A first mark; one of the first few; a second mark; the lead's on a dispute; or any other task.
Kind = Literal["first", "start", "check", "final", "other"]
LEASE_SECONDS = 120
_MARKING = ("spot_check", "suggested", "flagged")


@dataclass(frozen=True)
class Card:
    question: OpenQuestion
    task: Task
    kind: Kind

    @property
    def key(self) -> str:
        return key_of(self.question, self.task.index)


def key_of(question: OpenQuestion, index: int) -> str:
    """What is leased. Equal answers share it, and it outlasts a newer download."""
    answer = question.references[index]
    return digest(question.name, 8) + (
        key_in(answer) if question.keys[index] else digest(answer, 16)
    )


def question_in(key: str) -> str:
    return key[:8]


def find(team: Team, key: str) -> tuple[OpenQuestion, int] | None:
    """The question, and the first of the equal answers."""
    for question in team.session.questions:
        if question_in(key) == digest(question.name, 8):
            index = question.first_with.get(key[8:])
            return None if index is None else (question, index)
    return None


def ticket(team: Team, key: str) -> str:
    """Shows that she was dealt this card. A marker could work out a key from a friend's answer."""
    secret = team.session.record.read().actions[0].id
    return f"{key}.{digest(f'{secret} {team.me.id} {key}', 16)}"


def redeem(team: Team, given: str) -> tuple[OpenQuestion, int]:
    key = given.partition(".")[0]
    if given != ticket(team, key) or not (found := find(team, key)):
        raise Refusal("team_answer_gone")
    return found


def scheme_of(work: QuestionWork) -> str:
    """It changes with the scale or rubric."""
    return digest(repr((work.scale, work.rubric)))


def wording_of(question: OpenQuestion, work: QuestionWork, index: int) -> Wording:
    answer = question.references[index]
    return question.wordings(work).get(key_in(answer)) or Wording(answer)


def first_few(team: Team, question: OpenQuestion, work: QuestionWork) -> list[Wording]:
    count = twice.first_count(question, len(exam.to_mark(team.session)))
    return twice.first_few(question, work, count)


def start(team: Team, question: OpenQuestion) -> Card | None:
    """The next of the first few that a marker has not yet marked."""
    for wording in () if team.is_lead else first_few(team, question, question.work()):
        # After a new rubric item, the lead's own mark is incomplete until she has judged it.
        if team.me.id not in wording.seconds and wording.mark and not wording.mark.unknown:
            return Card(question, Task(question.index[wording.answer], "suggested"), "start")
    return None


def checks(team: Team, question: OpenQuestion) -> list[Card]:
    return [
        Card(question, Task(question.index[wording.answer], "suggested"), "check")
        for wording in twice.to_check(question, question.work())
        if wording.mark and wording.mark.marker != team.me.id
    ]


def finals(question: OpenQuestion) -> list[Card]:
    """What waits for the lead, once for each wording."""
    found: dict[str, Card] = {}
    for index, dispute in question.disputed(question.work()).items():
        if dispute != "sent_back":
            card = Card(question, Task(index, "flagged", [dispute]), "final")
            found.setdefault(card.key, card)
    return list(found.values())


def for_task(team: Team, question: OpenQuestion, task: Task) -> Card | None:
    """A task of the exam's queue, if it is still to be done, and she may do it."""
    work, index = question.work(), task.index
    wording = wording_of(question, work, index)
    if wording.dispute:
        return None
    if task.why in _MARKING and not needs_lead(question, work, index):
        if not wording.mark:
            return Card(question, task, "first")
        # The clusterer may see a difference where the record's own rule sees none.
        is_hers = team.is_lead and "markers_differ" in task.reasons and not wording.is_final
        return Card(question, task, "final") if is_hers else None
    is_delegated = task.why == "unjudged" and wording.mark and wording.mark.is_delegated
    may = team.is_lead or (is_delegated and not needs_lead(question, work, index))
    return Card(question, task, "other") if may and queue.is_open(question, task) else None


def needs_lead(question: OpenQuestion, work: QuestionWork, index: int) -> bool:
    """Whether there is more to this answer than its text."""
    answer = question.references[index]
    is_unread = not question.keys[index] or bool(question.rows[index].attachment)
    return is_unread or answer in work.held or answer in work.own_marks
