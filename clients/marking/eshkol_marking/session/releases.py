"""Results as students were given them. They move only when the teacher moves them.

A student is settled when the evidence suffices, released when the result is held, and returned
when a gradebook has it. Each is a fact of its own.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from eshkol import results
from eshkol_marking.files.students import Student
from eshkol_marking.record.actions import Place
from eshkol_marking.record.record import Draft
from eshkol_marking.record.scopes import BANDS, TOTALS, GraderUsed, Held, Told, id_in
from eshkol_marking.session import exam, feedback, grading, reasons, sides
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

_ByDestination = Mapping[str, Told] | None


@dataclass(frozen=True)
class Change:
    student: Student
    question: str | None  # or the total
    before: Told | None
    after: Told | None
    is_rewritten: bool  # the answer itself is another


@dataclass(frozen=True)
class Release:
    number: int
    time: str
    actor: str
    boundaries: list[float]  # as they then were
    changes: list[Change]  # of a student's first release, only the total


@dataclass(frozen=True)
class Move:
    """What a release does to the result of a student who had one."""

    totals: tuple[float, float] | None  # before and after, unless only the band goes out
    side: Notice | None  # the new one, if there are boundaries
    is_crossing: bool


def held_back(now: exam.Standing, student: Student, include_unreviewed: bool = False) -> str:
    """Why a student's result is not ready to go out, if it is not."""
    answers = [now.answer(q, student) for q, _ in now.graded if q.name in student.rows]
    if None in answers:
        return "unscored"
    if student.key in now.disputed:  # not even on request: the mark itself is in question
        return "needs_review"
    if include_unreviewed or exam.is_settled(now, student):
        return ""
    flags = {reason for answer in filter(None, answers) for reason in answer.review_reasons}
    is_held = all(a.released or a.source == "teacher" for a in filter(None, answers))
    is_reopened = student.key in now.rewritten or flags & {"feedback", "unjudged"}
    told = now.saved.exam.told.get(student.key, {}).get(_destination(now))
    # A rough total was good for one band, and says nothing of any other.
    if (
        is_held
        and not is_reopened
        and told
        and (told == _result(now, student) or not now.sides_only)
    ):
        return ""  # she has released it as it stands
    passing = {"uncertain"} if now.sides_only else set()
    return "needs_review" if is_reopened or flags - passing else "in_doubt"


def ready(now: exam.Standing, include_unreviewed: bool = False) -> list[Student]:
    return [student for student in now.students if not held_back(now, student, include_unreviewed)]


def coming(
    now: exam.Standing, students: Collection[Student], destination: str = ""
) -> list[Change]:
    """How these students' results differ from what was released, or from what a gradebook got."""
    draft, destination = Draft(now.saved), destination or _destination(now)
    tell(draft, now, students, destination)
    questions = ((q, now.saved.of(q).told, draft.of(q).told) for q in now.names)
    scopes = [(None, now.saved.exam.told, draft.exam.told), *questions]
    found = (((q, "told", k), old.get(k), new.get(k)) for q, old, new in scopes for k in old | new)
    return _changes(now, found, destination)


def unheld(now: exam.Standing, students: Collection[Student]) -> set[str]:
    """The keys of those with a score that no release holds, though it may be the one that they
    were told: it was opened to be scored again, or marked afresh on a new scale."""
    found = set()
    for question, _ in now.graded:
        held = now.saved.of(question.name).held
        for student in (one for one in students if question.name in one.rows):
            own = held.get(question.references[question.index_of(student.rows[question.name])])
            if not own or (own.is_rough and not now.sides_only):
                found.add(student.key)
    return found


def tell(draft: Draft, now: exam.Standing, students: Collection[Student], destination: str) -> None:
    """Note that a destination has these students' present results."""
    for student in students:
        told = _result(now, student)
        draft.exam.told[student.key] = draft.exam.told.get(student.key, {}) | {destination: told}
    counted = {question.name: question for question, _ in now.graded}
    shared = cache(Told)  # many answers are told the same
    for name in now.names:
        work, own = draft.of(name), [s for s in students if name in s.rows]
        ids = {student.rows[name].id for student in own}
        forget(work.told, destination, [answer for answer in work.told if id_in(answer) in ids])
        for student in own if name in counted else ():
            index = counted[name].index_of(student.rows[name])
            answer, graded = counted[name].references[index], now.answer(counted[name], student)
            score = graded.score if graded and not now.sides_only else 0
            told = shared(score=score, feedback=feedback.returned(now, counted[name], index))
            work.told[answer] = work.told.get(answer, {}) | {destination: told}


def forget(told: dict[str, dict[str, Told]], destination: str, keys: Iterable[str]) -> None:
    for key in [key for key in keys if destination in told.get(key, ())]:
        told[key] = {name: value for name, value in told[key].items() if name != destination}


def release(session: Session, include_unreviewed: bool = False) -> None:
    """Release every student who is ready."""
    now = exam.standing(session)
    if not make(session, now, ready(now, include_unreviewed)):
        raise Refusal("nothing_to_release")


def make(session: Session, now: exam.Standing, students: Collection[Student]) -> bool:
    """Whether anything of theirs was new."""
    if not (coming(now, students) or unheld(now, students)):
        return False
    made = _results(now, students)
    number = now.saved.exam.releases + 1
    held = {q.name: _held(now, q, made[q.name], number) for q, found in now.graded if found}
    about: dict[str, Any] = {"actor": session.actor, "fields": {"release": number}}
    with session.record.act("did_release", seen=now.saved.revision, **about) as draft:
        draft.exam.releases = draft.base.exam.releases + 1
        tell(draft, now, students, _destination(now))
        for name, one in made.items():
            if one.answers:
                draft.of(name).held |= held[name]
                draft.of(name).grader = GraderUsed(version=one.version, model=one.model)
    return True


def listed(now: exam.Standing) -> list[Release]:
    """The oldest first."""
    found: list[Release] = []
    boundaries: list[float] = []
    for step in now.saved.done.values():
        action, values = step.action, step.action.values
        boundaries = values.get((None, "boundaries", None), boundaries) or []
        if number := values.get((None, "releases", None)):
            places = [(p, step.before[p], v) for p, v in values.items() if p[1] == "told"]
            known = {(q, id_in(key or "")) for (q, _, key), before, _ in places if before}
            places = [
                ((q, name, key), before, after)
                for (q, name, key), before, after in places
                if q is None or (known and (q, id_in(key or "")) in known)
            ]
            changes = [*_changes(now, places, TOTALS), *_changes(now, places, BANDS)]
            found.append(Release(number, action.time, action.actor, boundaries, changes))
    return found


def moves(changes: Sequence[Change], boundaries: Sequence[float]) -> dict[str, Move]:
    """By student's key, for those whose total or band moves."""
    found = {}
    for change in changes:
        if change.question is None and (was := change.before) and (new := change.after):
            side = _band(new, boundaries)
            found[change.student.key] = Move(
                None if new.boundaries else (was.score, new.score),
                sides.band_name(*side) if side[1] else None,
                is_crossing=side[0] != _band(was, boundaries)[0],
            )
    return found


def fresh_sides(changes: Sequence[Change], boundaries: Sequence[float]) -> list[tuple[Notice, int]]:
    """How many of the students who are new are on each side, the highest first."""
    totals = (c.after for c in changes if c.question is None and c.after and not c.before)
    counts = sorted(Counter(_band(told, boundaries) for told in totals).items(), reverse=True)
    return [(sides.band_name(*side), count) for side, count in counts if side[1]]


def sorted_out(changes: Sequence[Change]) -> tuple[int, list[tuple[Change, Told, Told]]]:
    """How many students are new, and what to list of the others.

    A total is listed where no score explains it, as after a change of weight.
    """
    revised = [(c, c.before, c.after) for c in changes if c.before and c.after]
    revised = [(c, was, now) for c, was, now in revised if c.question or was.score != now.score]
    explained = {c.student.key for c, was, now in revised if c.question and was.score != now.score}
    fresh = sum(change.question is None and not change.before for change in changes)
    return fresh, [one for one in revised if one[0].question or one[0].student.key not in explained]


def doubted(question: OpenQuestion) -> list[tuple[int, float, float]]:
    """Released scores that later marks speak against: the index, as released, and as suggested."""
    found, upheld = grading.grade(question), question.work().upheld
    return [
        (index, found.grades.answers[index].score, score)
        for index, score in (found.grades.doubted.items() if found else ())
        if found and upheld.get(question.references[index]) != score
    ]


def revise(question: OpenQuestion, indexes: Sequence[int]) -> None:
    """Let these answers be scored afresh, until the next release. That makes no mark of them."""
    answers = question.named(indexes)
    with question.act("did_revise", answers) as work:
        for answer in answers:
            work.held.pop(answer, None)


def uphold(question: OpenQuestion, indexes: Sequence[int]) -> None:
    """Let the released scores stand, and stop listing them."""
    answers, doubts = question.named(indexes), doubted(question)
    with question.act("did_uphold", answers) as work:
        work.upheld |= {question.references[i]: score for i, _, score in doubts if i in indexes}


def _band(told: Told, boundaries: Sequence[float]) -> tuple[int, tuple[float, ...]]:
    """Of a total or a band, with the boundaries that it is counted by."""
    if told.boundaries:
        return int(told.score), tuple(told.boundaries)
    return sides.band(told.score, boundaries), tuple(boundaries)


def _destination(now: exam.Standing) -> str:
    return BANDS if now.sides_only else TOTALS


def _result(now: exam.Standing, student: Student) -> Told:
    total = now.results.totals[student.key]
    band = Told(score=total.band or 0, boundaries=now.boundaries)
    return band if now.sides_only else Told(score=total.score)


def _results(now: exam.Standing, students: Collection[Student]) -> dict[str, results.Release]:
    """By question. She may release a student who is not settled, and a file may leave one out."""
    graded = [question.name for question, found in now.graded if found]
    for name in graded:
        if not now.saved.of(name).levels() and any(name in s.rows for s in students):
            raise Refusal("scale_needed", question=name)
    chosen = {student.key for student in students}
    made = now.exam.release(also=chosen, hold_back=now.results.totals.keys() - chosen, keep=False)
    return {q.name: own for (q, _), own in zip(now.graded, made, strict=True) if q.name in graded}


def _held(
    now: exam.Standing, question: OpenQuestion, given: results.Release, number: int
) -> dict[str, Held]:
    """A score that is held already keeps its reason, though its feedback goes out anew."""
    graded, before, found = now.gradings[question.name], now.saved.of(question.name).held, {}
    assert graded
    fresh = [index for index in given.answers if not graded.grades.answers[index].released]
    why = reasons.found(question, graded, fresh, number) if fresh else {}
    for index, one in given.answers.items():
        was = before.get(answer := question.references[index])
        is_kept = was and graded.grades.answers[index].released
        found[answer] = Held(
            score=one.score,
            source=one.source,
            rubric=one.rubric,
            judged=one.judged,
            review_reasons=one.review_reasons,
            is_rough=now.sides_only and (not was or was.is_rough or was.score != one.score),
            reason=was.reason if was and is_kept else why.get(index),
        )
    return found


def _changes(
    now: exam.Standing,
    places: Iterable[tuple[Place, _ByDestination, _ByDestination]],
    destination: str,
) -> list[Change]:
    """An answer that was rewritten is at two places, which its student joins."""
    pairs: dict[tuple[str | None, str], dict[str, tuple[str, Told]]] = {}
    for (question, _, key), *pair in places:
        for side, told in zip(("before", "after"), pair, strict=True):
            if key and told and destination in told:
                who = key if question is None else id_in(key)
                pairs.setdefault((question, who), {})[side] = key, told[destination]
    found = []
    for (question, who), both in pairs.items():
        (old, before), (new, after) = (both.get(side, ("", None)) for side in ("before", "after"))
        if (old, before) != (new, after) and (student := now.authors.get((question, who))):
            found.append(Change(student, question, before, after, bool(old and new and old != new)))
    return found
