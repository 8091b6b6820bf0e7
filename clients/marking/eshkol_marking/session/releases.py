"""Results as students were given them. They move only when the teacher moves them."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from eshkol_marking.files.students import Student, students_of
from eshkol_marking.session import exam, grading, scheme, sending
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.store.record import Release, Released, ReleasedQuestion, Work, id_in
from eshkol_marking.wording import Refusal


@dataclass(frozen=True)
class Change:
    question: str
    index: int
    before: Released | None  # None for an answer that had not been released
    after: Released
    is_rewritten: bool  # the answer itself is not the one that was released


def listed(session: Session) -> list[Release]:
    """The oldest first."""
    return session.work().in_order()


def release(session: Session, include_unreviewed: bool = False) -> Release:
    """Release every settled student."""
    now = exam.standing(session)
    ready = [student for student in now.students if not held(now, student, include_unreviewed)]
    if not (made := prepare(now, ready)):
        raise Refusal("nothing_to_release")
    commit(session, made)
    return made


def held(now: exam.Standing, student: Student, include_unreviewed: bool = False) -> str:
    """Why a student's total is not ready, if it is not."""
    own = [(q, found) for q, found in now.graded if q.name in student.rows]
    answers = [found.grades.answers[q.index_of(student.rows[q.name])] for q, found in own if found]
    if len(answers) < len(own):
        return "unscored"
    if student.key in now.rewritten and not include_unreviewed:
        return "needs_review"
    if include_unreviewed or now.results.totals[student.key].settled:
        return ""
    was_released = any(student.key in release.totals for release in now.saved.exam.holding())
    is_held = all(answer.released or answer.source == "teacher" for answer in answers)
    is_reopened = any({"feedback", "unjudged"} & set(a.review_reasons) for a in answers)
    if was_released and is_held and not is_reopened:
        return ""
    passing = {"uncertain"} if now.sides_only else set()
    is_flagged = any(set(answer.review_reasons) - passing for answer in answers)
    return "in_doubt" if not is_flagged else "needs_review"


def result(now: exam.Standing, student: Student) -> float:
    """What a gradebook gets: the total, or else the band's number."""
    total = now.results.totals[student.key]
    return float(total.band or 0) if now.sides_only else total.score


def prepare(now: exam.Standing, students: Collection[Student]) -> Release | None:
    """The next release of these students, unsaved; None if nothing of theirs has changed."""
    questions, earlier = {}, now.saved.exam.in_order()
    for question, found in now.graded:
        rows = (s.rows[question.name] for s in students if question.name in s.rows)
        settled = [question.index_of(row) for row in rows]
        if found and settled and (given := _new_results(question, found, now.saved, settled)):
            questions[question.name] = given
    known = _totals(earlier, now.sides_only)
    given_now = {s.key: result(now, s) for s in students}
    moved = {key: total for key, total in given_now.items() if known.get(key) != total}
    if not questions and not moved:
        return None
    time = datetime.now().astimezone().isoformat(timespec="seconds")
    return Release(
        number=len(earlier) + 1,
        time=time,
        questions=questions,
        totals=moved,
        sides_only=now.sides_only,
    )


def _new_results(
    question: OpenQuestion, found: grading.Grading, saved: Work, settled: Sequence[int]
) -> ReleasedQuestion | None:
    if not (scale := found.work.levels()):
        raise Refusal("scale_needed", question=question.name)
    answers, wanted = {}, set(question.named(settled))
    # A score that was carried to a new scale has changed for the student, if not for the grader.
    for release in saved.exam.holding():
        if given := release.questions.get(question.name):
            carried = scheme.as_released(found.work, given)
            for answer in wanted & given.answers.keys():
                answers[answer] = given.answers[answer], carried.get(answer)
    results = {a: now for a, (was, now) in answers.items() if now and now.score != was.score}
    sent = sending.send(question, saved)
    sent.grade(**grading.settings(question, found.work))
    made = sent.release(settled)
    for index, one in made.answers.items():
        origin = one.feedback_from
        fields = {"feedback_from": None if origin is None else question.references[origin]}
        results[question.references[index]] = Released.model_validate(asdict(one) | fields)
    if not results:
        return None
    items = list(found.work.rubric or ())
    return ReleasedQuestion(
        scale=scale, items=items, version=made.version, model=made.model, answers=results
    )


def commit(session: Session, made: Release) -> None:
    with session.act("did_release", release=made.number) as work:
        if len(work.releases) + 1 != made.number:
            raise Refusal("changed_elsewhere")
        work.releases[str(made.number)] = made


def coming(session: Session) -> Release | None:
    """What the next release would hold."""
    now = exam.standing(session)
    return prepare(now, [student for student in now.students if not held(now, student)])


def changes(session: Session, made: Release) -> list[Change]:
    """The scores and feedback that a release gave or changed, or that the coming one would."""
    earlier = listed(session)[: made.number - 1]
    found = []
    for question in session.questions:
        parts = [
            r.questions[question.name].answers for r in earlier if question.name in r.questions
        ]
        known = {id_in(a): (a, result) for part in parts for a, result in part.items()}
        given = made.questions.get(question.name)
        for answer, after in given.answers.items() if given else ():
            was, before = known.get(id_in(answer), (answer, None))
            if answer in question.index and (was != answer or _differs(before, after)):
                index = question.index[answer]
                found.append(Change(question.name, index, before, after, was != answer))
    return found


def moved_totals(session: Session, made: Release) -> dict[str, tuple[float, float]]:
    """By student's key, the total before and after, for those who had one."""
    known = _totals(listed(session)[: made.number - 1], made.sides_only)
    return {key: (known[key], total) for key, total in made.totals.items() if key in known}


def not_yet_returned(session: Session, every: Sequence[Release]) -> set[str]:
    """The keys of those whom the last release changes, or one before it that no gradebook took."""
    returned = [int(number) for number in session.work().gradebooks]
    first = max((n for n in returned if n < len(every)), default=max(len(every) - 1, 0))
    return {k for n in range(first, len(every)) for k in _changed(session, every[:n], every[n])}


def _changed(session: Session, earlier: Sequence[Release], made: Release) -> set[str]:
    """The keys of those whose total, or any score or feedback, `made` changes."""
    known = {
        (n, a): r for old in earlier for n, q in old.questions.items() for a, r in q.answers.items()
    }
    moved = {
        (name, id_in(answer))
        for name, given in made.questions.items()
        for answer, after in given.answers.items()
        if _differs(known.get((name, answer)), after)
    }
    students = students_of(session.source)
    return {
        *made.totals,
        *(s.key for s in students if moved & {(n, r.id) for n, r in s.rows.items()}),
    }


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
        work.reopened |= dict.fromkeys(answers, len(question.store.read().exam.releases))


def uphold(question: OpenQuestion, indexes: Sequence[int]) -> None:
    """Let the released scores stand, and stop listing them."""
    answers, doubts = question.named(indexes), doubted(question)
    with question.act("did_uphold", answers) as work:
        work.upheld |= {question.references[i]: score for i, _, score in doubts if i in indexes}


def _totals(made: Sequence[Release], sides_only: bool) -> dict[str, float]:
    return {k: total for r in made if r.sides_only == sides_only for k, total in r.totals.items()}


def _differs(before: Released | None, after: Released) -> bool:
    return before is None or (before.score, before.feedback) != (after.score, after.feedback)
