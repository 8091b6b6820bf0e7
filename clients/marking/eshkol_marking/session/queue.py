"""What there is to do about each answer that the queue brings up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from eshkol_marking.session import sending
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.groups import is_fixed
from eshkol_marking.session.marks import agree
from eshkol_marking.session.question import OpenQuestion

Why = Literal["spot_check", "suggested", "flagged", "conflict", "unjudged", "changed_member"]

# Doubts that any answer may raise before the grader has learned much.
_EARLY = {"uncertain", "draft", "unsupported", "keywords", "feedback"}
_OPENED = {"conflict", "unjudged", "feedback"}
_PLAIN = ("suggested", "flagged")
_NEAREST = 8
_FIRST_MARKS = 10  # about what a question takes before its scores say anything


@dataclass(frozen=True)
class Task:
    index: int
    why: Why
    reasons: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)  # unjudged: the rubric items to judge
    rivals: list[int] = field(default_factory=list)  # conflict: the equal answers that are marked
    kinds: list[int] = field(default_factory=list)  # conflict: one of those for each mark
    groups: list[str] = field(default_factory=list)  # changed_member: the kept groups to confirm
    former: float | None = None  # rewritten: her mark on the answer as it was

    @property
    def blind(self) -> bool:
        """Whether she is to mark it without seeing a score or an opinion."""
        return self.why in ("spot_check", "suggested")

    @property
    def spot_check(self) -> bool:
        return self.why == "spot_check"


def alike(question: OpenQuestion, index: int, count: int = 20) -> list[int]:
    """This answer, and the unmarked wordings most like it that seem to deserve the same."""
    question.named([index])
    grading = grade(question)
    reasons = grading.grades.answers[index].review_reasons if grading else ()
    if not question.keys[index] or question.rows[index].attachment or "instruction" in reasons:
        return [index]
    sent = grading.sent if grading else sending.send(question)
    if len(question.marks()) + len(question.examples) < _FIRST_MARKS and not any(sent.opinions):
        count = min(count, _NEAREST)  # the scores cannot yet tell the alike from the rest
    # A spot check is marked blind, one answer at a time.
    given = _released(question, grading)
    closed = [*drawn(question), *(i for i in given if given.issuperset(question.equals(i)))]
    others = sent.suggest(count, like=index, exclude=closed)
    return [index, *(i for i in others if question.keys[i] != question.keys[index])][:count]


def with_equals(
    question: OpenQuestion, indexes: Sequence[int], grading: Grading | None = None
) -> list[int]:
    """All whom one mark on these wordings may reach: not the marked, nor those who have their
    result. The first is the one that she was asked about, whose purpose its equals take."""
    closed = {*question.marks(), *_released(question, grading)} - set(indexes[:1])
    firsts = {question.keys[index]: index for index in indexes}.values()
    found = (index for first in firsts for index in question.equals(first) if index not in closed)
    return sorted(found, key=lambda index: index != indexes[0])


def _released(question: OpenQuestion, grading: Grading | None) -> set[int]:
    grading = grading or grade(question)
    return {i for i, a in enumerate(grading.grades.answers if grading else ()) if a.released}


def waiting(question: OpenQuestion, count: int, skipped: Sequence[int] = ()) -> list[Task]:
    """What comes before the grader's queue: a spot check, changed answers, and disputes."""
    tasks = [Task(index, "spot_check") for index in drawn(question)]
    changed = question.rewritten(question.work()).items()
    tasks += [Task(i, "flagged", ["rewritten"], former=m.score if m else None) for i, m in changed]
    disputed = reversed(question.disputed(question.work()).items())
    firsts = {question.keys[i]: Task(i, "flagged", [dispute]) for i, dispute in disputed}
    tasks += firsts.values()
    return [task for task in tasks if task.index not in skipped][:count]


def left_open(
    question: OpenQuestion, grading: Grading | None, skipped: Sequence[int]
) -> list[Task]:
    """Of what is flagged, that which her own changes left open. It is quick, so it comes first."""
    answers = grading.grades.answers if grading else []
    flagged = (i for i, a in enumerate(answers) if _OPENED.intersection(a.review_reasons))
    found = {one.index: one for one in (task(question, grading, index) for index in flagged)}
    return [t for t in found.values() if t.why not in _PLAIN and t.index not in skipped]


def drawn(question: OpenQuestion) -> list[int]:
    """The answers of the spot check that have still to be marked."""
    work = question.work()
    marked = {question.keys[index] for index in question.present(work.marks)}
    return [i for i in question.present(work.spot_check) if question.keys[i] not in marked]


def is_open(question: OpenQuestion, task: Task) -> bool:
    """Whether a task that was queued a while ago still needs her. It calls no server."""
    work = question.work()
    own, marks = question.marks(work).get(task.index), question.by_index(work.marks)
    if task.index in question.disputed(work):
        return True
    if task.why == "conflict":
        shared = [marks[i] for i in task.rivals if i in marks]
        return not all(agree(mark, shared[0]) for mark in shared)
    if task.why == "unjudged":
        return any(mark and mark.unknown == task.items for mark in (own, marks.get(task.index)))
    if task.why == "changed_member":
        kept, answer = work.groups, question.references[task.index]
        return all(key in kept and answer in kept[key].members for key in task.groups)
    equals = [] if task.why == "flagged" else question.equals(task.index)
    return not own and not any(i in marks for i in equals)


def unjudged(question: OpenQuestion) -> int:
    """How many marks will come back for an item. An estimate must not fall below this."""
    return sum(bool(mark.unknown) for mark in question.marks().values())


def task(question: OpenQuestion, grading: Grading | None, index: int) -> Task:
    """What there is to do about one answer."""
    if not grading:
        return Task(index, "suggested")
    reasons, marks = grading.grades.answers[index].review_reasons, grading.work.marks
    equals = [(i, marks.get(question.references[i])) for i in question.equals(index)]
    shared = [(i, mark) for i, mark in equals if mark]
    if "conflict" in reasons and shared:
        kinds = [i for i, one in shared if i == next(j for j, two in shared if agree(one, two))]
        return Task(shared[-1][0], "conflict", reasons, rivals=[i for i, _ in shared], kinds=kinds)
    if "unjudged" in reasons:
        own = grading.work.mark_on(question.references[index])
        for place, mark in [(index, own), *shared]:
            if mark and mark.unknown:
                return Task(place, "unjudged", reasons, items=mark.unknown)
    groups = [key for key, kept in grading.grades.kept_groups.items() if index in kept.changed]
    if groups and is_fixed(grading, index):
        return Task(index, "changed_member", reasons, groups=groups)

    # The first marks show her standard, so nothing may sway them. Later, a reader's reason helps.
    if grading.grades.answers[index].released:  # she must see what the student was given
        is_blind = False
    elif len(marks) < _FIRST_MARKS:
        is_blind = set(reasons) <= _EARLY
    else:
        is_blind = not reasons or (reasons == ["uncertain"] and not grading.sent.opinions[index])
    return Task(index, "suggested" if is_blind else "flagged", reasons)


def suggest(question: OpenQuestion, count: int, skipped: Iterable[int] = ()) -> list[int]:
    """The answers whose marks would teach the most, whether or not any is flagged."""
    sent = sending.send(question)
    purposes = {index: sent.purpose(index) for index in sent.suggest(count, exclude=skipped)}
    question.purposes.update(purposes)
    # These purposes change the result, and the marks may come later, through a spreadsheet.
    lasting = {question.references[i]: why for i, why in purposes.items() if why != "suggested"}
    if not lasting.items() <= question.work().asked.items():
        with question.note("did_ask") as work:
            work.asked |= lasting
    return list(purposes)
