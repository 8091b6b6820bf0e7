"""Comments, and the feedback of rubric items and profiles, each with who would read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eshkol_marking.session.acting import typed
from eshkol_marking.session.exam import Standing
from eshkol_marking.session.grading import grade
from eshkol_marking.session.marks import points, put_comment
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.store.record import ProfileFeedback


@dataclass(frozen=True)
class Pattern:
    """A knowledge profile: the students who miss these items, and meet the rest."""

    missed: list[str]
    indexes: list[int]
    feedback: str


def comment(question: OpenQuestion, index: int, text: str) -> None:
    """For this student alone. An empty text removes it."""
    [answer] = question.named([index])
    with question.act("did_comment", [answer]) as work:
        put_comment(work, answer, text)


def set_item(question: OpenQuestion, item: str, text: str) -> None:
    """For everyone who misses the item."""
    with question.act("did_item_feedback", item=item) as work:
        points(work, [item])
        work.item_feedback[item] = typed(text)
        if not work.item_feedback[item]:
            del work.item_feedback[item]


def set_profile(question: OpenQuestion, missed: Sequence[str], text: str) -> None:
    """For everyone who misses these items, and no others."""
    profile = ProfileFeedback(missed=sorted(set(missed)), feedback=typed(text))
    with question.act("did_profile_feedback") as work:
        points(work, missed)
        profiles = {tuple(p.missed): p for p in (*work.profile_feedback, profile)}
        work.profile_feedback = [p for p in profiles.values() if p.feedback]


def item_readers(question: OpenQuestion, item: str) -> tuple[list[int], list[int]]:
    """Those whose result is settled, and those for whom it is only predicted."""
    return _readers(question, lambda missed: item in missed)


def profile_readers(question: OpenQuestion, missed: Sequence[str]) -> tuple[list[int], list[int]]:
    return _readers(question, lambda found: set(found) == set(missed))


def patterns(question: OpenQuestion) -> list[Pattern]:
    """The commonest first. One that has feedback is listed even if nobody has it."""
    work = question.work()
    texts = {frozenset(profile.missed): profile.feedback for profile in work.profile_feedback}
    found: dict[frozenset[str], list[int]] = {missed: [] for missed in texts}
    for index, (missed, _) in _results(question).items():
        found.setdefault(frozenset(missed), []).append(index)
    listed = [
        Pattern(
            [item for item in work.rubric or () if item in missed], indexes, texts.get(missed, "")
        )
        for missed, indexes in found.items()
    ]
    return sorted(listed, key=lambda pattern: (-len(pattern.indexes), len(pattern.missed)))


def of(question: OpenQuestion, index: int) -> str:
    """All that this student is to read. Until there are scores, that is the comment."""
    [answer] = question.named([index])
    grading = grade(question)
    return (
        grading.grades.answers[index].feedback
        if grading
        else question.work().comments.get(answer, "")
    )


def returned(now: Standing, question: OpenQuestion, index: int) -> str:
    """The same, less whatever rests on a score that only had to settle a side."""
    grading, work, answer = grade(question), question.work(), question.references[index]
    if not (now.sides_only and grading and grading.grades.answers[index].source == "predicted"):
        return of(question, index)
    chosen = (group.feedback for group in work.groups.values() if answer in group.members)
    return "\n\n".join(dict.fromkeys(filter(None, [work.comments.get(answer), *chosen])))


def _readers(
    question: OpenQuestion, reads: Callable[[list[str]], bool]
) -> tuple[list[int], list[int]]:
    found = {index: sure for index, (missed, sure) in _results(question).items() if reads(missed)}
    return [i for i, sure in found.items() if sure], [i for i, sure in found.items() if not sure]


def _results(question: OpenQuestion) -> dict[int, tuple[list[str], bool]]:
    """The items that each answer misses, and whether that is settled."""
    if not (grading := grade(question)):
        return {}
    return {
        index: (
            [item for item in grading.work.rubric or () if item not in answer.rubric],
            answer.released or answer.source != "predicted",
        )
        for index, answer in enumerate(grading.grades.answers)
        if answer.rubric is not None
    }
