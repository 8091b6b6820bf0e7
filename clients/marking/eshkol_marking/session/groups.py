"""Kept groups, which are lists that only the teacher changes, and the groups suggested to her."""

from collections.abc import Sequence
from dataclasses import dataclass
from secrets import token_hex

from eshkol.results import Group
from eshkol_marking.record.scopes import Accepted, KeptGroup, QuestionWork
from eshkol_marking.session.acting import typed
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.overlap import Overlap, resolve, without
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Refusal

_Members = dict[str, Accepted]


@dataclass(frozen=True)
class Kept:
    id: str
    name: str
    feedback: str
    members: list[int]
    changed: list[int]  # members who are marked or released at another score than she accepted
    proposed: list[int]  # the likeliest first; none has the feedback


@dataclass(frozen=True)
class Suggested:
    label: int
    members: list[int]  # the typical ones first
    score: float | None
    name: str  # one to offer
    phrases: list[str]


def kept(question: OpenQuestion) -> list[Kept]:
    """The oldest first, so that each keeps its number."""
    grading, found = grade(question), []
    for key, group in (grading.work if grading else question.work()).groups.items():
        outlook = grading.grades.kept_groups.get(key) if grading else None
        proposed = [*question.present(group.proposed), *(outlook.proposed if outlook else ())]
        members = question.present(group.members)
        changed = (
            [i for i in outlook.changed if is_fixed(grading, i)] if grading and outlook else []
        )
        found.append(
            Kept(key, group.name, group.feedback, members, changed, [*dict.fromkeys(proposed)])
        )
    return found


def suggested(question: OpenQuestion) -> list[Suggested]:
    """Groups of answers that are in no kept group: mistakes first, by how many made them."""
    if not (grading := grade(question)):
        return []
    taken, full = _taken(question, grading.work), question.scale(grading.work)[-1]
    found = [
        _left_of(question, group, members)
        for group in grading.grades.groups
        if not group.strays
        and (members := [i for i in grading.members[group.label] if i not in taken])
    ]
    return sorted(found, key=lambda group: (group.score == full, -len(group.members)))


def is_fixed(grading: Grading, index: int) -> bool:
    """Until its score is, asking whether a group's feedback fits it would be asking too soon."""
    answer = grading.grades.answers[index]
    return answer.released or answer.source != "predicted"


def strays(question: OpenQuestion) -> list[int]:
    """Answers that are like no group, and in none that she has kept."""
    if not (grading := grade(question)):
        return []
    taken, labels = (
        _taken(question, grading.work),
        (g.label for g in grading.grades.groups if g.strays),
    )
    return [index for label in labels for index in grading.members[label] if index not in taken]


def keep(
    question: OpenQuestion,
    indexes: Sequence[int],
    name: str = "",
    feedback: str = "",
    refused: Sequence[int] = (),
    overlap: Overlap | None = None,
) -> str:
    """Keep exactly these answers as a group, and return its id."""
    members, key = _as_they_stand(question, indexes), token_hex(4)
    outside = [answer for answer in question.named(refused) if answer not in members]
    group = KeptGroup(name=typed(name), feedback=typed(feedback), members=members, refused=outside)
    with question.act("did_keep", list(members), name=group.name) as work:
        work.groups[key] = group
        resolve(work, key, members, overlap)
    return key


def edit(
    question: OpenQuestion,
    id: str,
    name: str | None = None,
    feedback: str | None = None,
    overlap: Overlap | None = None,
) -> None:
    given = {"name": name, "feedback": feedback}
    with question.act("did_edit_group", name=_name(question, id)) as work:
        changes = {field: typed(text) for field, text in given.items() if text is not None}
        before = _group(work, id)
        work.groups[id] = before.but(**changes)
        resolve(work, id, _gaining(work, id, before), overlap)


def accept(
    question: OpenQuestion, id: str, indexes: Sequence[int], overlap: Overlap | None = None
) -> None:
    """Add answers to a group, or confirm members at their present scores."""
    members = _as_they_stand(question, indexes)
    with question.act("did_accept", list(members), name=_name(question, id)) as work:
        before = _group(work, id)
        _add(work, id, members)
        resolve(work, id, _gaining(work, id, before), overlap)


def refuse(question: OpenQuestion, id: str, indexes: Sequence[int]) -> None:
    """Take answers out of a group, or turn down proposals. They are not proposed for it again."""
    answers = question.named(indexes)
    with question.act("did_refuse", answers, name=_name(question, id)) as work:
        _remove(work, id, answers)


def move(question: OpenQuestion, id: str, indexes: Sequence[int]) -> None:
    """Add answers to a group, and take them out of every other."""
    members = _as_they_stand(question, indexes)
    with question.act("did_move", list(members), name=_name(question, id)) as work:
        for key, group in work.groups.items():
            if key != id and (leaving := [a for a in members if a in group.members]):
                _remove(work, key, leaving)
        _add(work, id, members)


def merge(
    question: OpenQuestion,
    id: str,
    into: str,
    feedback: str | None = None,
    overlap: Overlap | None = None,
) -> None:
    """Where the two groups' feedback differs, she must say what they all get."""
    if id == into:
        raise Refusal("same_group")
    with question.act("did_merge", name=_name(question, id)) as work:
        source, target = _group(work, id), _group(work, into)
        if feedback is None and source.feedback != target.feedback:
            raise Refusal("feedback_differs")
        del work.groups[id]
        text = target.feedback if feedback is None else typed(feedback)
        work.groups[into] = target.but(name=target.name or source.name, feedback=text)
        _add(work, into, source.members | target.members)
        had = set(source.members if source.feedback else ())
        resolve(work, into, _gaining(work, into, target) - had, overlap)


def merged_feedback(question: OpenQuestion, id: str, into: str) -> list[str]:
    """What she may choose for a merged group: either one's feedback, or both."""
    texts = [_group(question.work(), key).feedback for key in (into, id)]
    return [*dict.fromkeys([*texts, "\n\n".join(dict.fromkeys(filter(None, texts)))])]


def split(question: OpenQuestion, id: str, indexes: Sequence[int]) -> str:
    """Part some members into a new group, whose id is returned. They keep their feedback."""
    answers, key = question.named(indexes), token_hex(4)
    with question.act("did_split", answers, name=_name(question, id)) as work:
        group = _group(work, id)
        if not answers or not set(answers) < set(group.members):
            raise Refusal("cannot_split")
        _remove(work, id, answers)
        members = {answer: group.members[answer] for answer in answers}
        rest = list(work.groups[id].members)
        work.groups[key] = KeptGroup(feedback=group.feedback, members=members, refused=rest)
    return key


def discard(question: OpenQuestion, id: str) -> None:
    with question.act("did_discard", name=_name(question, id)) as work:
        work.groups.pop(id, None)


def _add(work: QuestionWork, key: str, members: _Members) -> None:
    group = _group(work, key)
    work.groups[key] = group.but(
        members=group.members | members,
        refused=[answer for answer in group.refused if answer not in members],
        proposed=[answer for answer in group.proposed if answer not in members],
    )


def _remove(work: QuestionWork, key: str, answers: Sequence[str]) -> None:
    work.groups[key] = without(_group(work, key), answers)


def _gaining(work: QuestionWork, key: str, before: KeptGroup) -> set[str]:
    """The members who had no feedback from this group before."""
    return set(work.groups[key].members) - set(before.members if before.feedback else ())


def _left_of(question: OpenQuestion, group: Group, members: list[int]) -> Suggested:
    """Its name and phrases were found for the whole group, and may fit only those now kept."""
    name, phrases = group.suggested_name, group.phrases
    if 2 * len(members) <= group.size:
        name, phrases = "", []
    elif len(members) < group.size:
        phrases = [one for one in phrases if not set(members).isdisjoint(question.search(one))]
    return Suggested(group.label, members, group.score, name, phrases)


def _group(work: QuestionWork, key: str) -> KeptGroup:
    if key not in work.groups:
        raise Refusal("no_group")
    return work.groups[key]


def _name(question: OpenQuestion, key: str) -> str:
    return _group(question.work(), key).name


def _as_they_stand(question: OpenQuestion, indexes: Sequence[int]) -> _Members:
    if not (answers := question.named(indexes)):
        raise Refusal("no_answers")
    if not (grading := grade(question)):
        return dict.fromkeys(answers, Accepted())
    graded = {answer: grading.grades.answers[question.index[answer]] for answer in answers}
    return {a: Accepted(score=one.score, rubric=one.rubric) for a, one in graded.items()}


def _taken(question: OpenQuestion, work: QuestionWork) -> set[int]:
    return {index for group in work.groups.values() for index in question.present(group.members)}
