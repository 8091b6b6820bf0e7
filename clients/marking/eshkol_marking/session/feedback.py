"""Comments, and the feedback of rubric items and profiles, each with who would read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eshkol_marking.record.scopes import ProfileFeedback
from eshkol_marking.session.acting import typed
from eshkol_marking.session.exam import Standing
from eshkol_marking.session.grading import grade
from eshkol_marking.session.marks import points, put_comment
from eshkol_marking.session.question import OpenQuestion


@dataclass(frozen=True)
class Profile:
    """A knowledge profile: the students who miss these items, and meet the rest."""

    number: int  # from 1, for the one with the most points
    score: float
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


def set_blank(question: OpenQuestion, text: str) -> None:
    """For everyone who left it blank, late ones too."""
    with question.act("did_blank_feedback") as work:
        work.blank_feedback = typed(text)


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


def profiles(question: OpenQuestion) -> list[Profile]:
    """The commonest first. One that has feedback is listed even if nobody has it."""
    work = question.work()
    texts = {frozenset(profile.missed): profile.feedback for profile in work.profile_feedback}
    found: dict[frozenset[str], list[int]] = {missed: [] for missed in texts}
    for index, (missed, _) in _results(question).items():
        found.setdefault(frozenset(missed), []).append(index)
    items = list(work.rubric or ())
    scores = {missed: points(work, set(items) - missed) for missed in found}
    best = sorted(found, key=lambda missed: (-scores[missed], sorted(map(items.index, missed))))
    listed = [
        Profile(n, scores[m], [item for item in items if item in m], found[m], texts.get(m, ""))
        for n, m in enumerate(best, 1)
    ]
    return sorted(listed, key=lambda profile: (-len(profile.indexes), len(profile.missed)))


def blank_readers(question: OpenQuestion) -> list[int]:
    return [i for i, key in enumerate(question.keys) if not key and not question.rows[i].attachment]


def returned(now: Standing, question: OpenQuestion, index: int) -> str:
    """All that this student is to read. Nothing in it rests on a score that is missing, or that
    only had to settle a side."""
    grading, work = now.gradings.get(question.name), now.saved.of(question.name)
    answer, graded = question.references[index], grading and grading.grades.answers[index]
    if graded and not (now.sides_only and graded.source == "predicted"):
        return graded.feedback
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
