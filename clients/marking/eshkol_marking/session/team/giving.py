"""A mark given on a dealt card. It never replaces a colleague's, and giving it again adds nothing.

What it becomes is decided as it is saved, since the card may have been open for hours.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from eshkol_marking.record.scopes import Mark, QuestionWork, Referral, Second, by_marker
from eshkol_marking.record.wordings import concur
from eshkol_marking.record.work import Step
from eshkol_marking.session import marks
from eshkol_marking.session.acting import typed
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.team import cards
from eshkol_marking.session.team.members import Team
from eshkol_marking.wording import Refusal

T = TypeVar("T")

_TRIES = 20
_NOTE_CHARACTERS = 1000


@dataclass(frozen=True)
class Comparison:
    """On one of the first few."""

    hers: Mark
    leads: Mark

    @property
    def is_same(self) -> bool:
        return concur(self.hers, self.leads)


def give(
    team: Team,
    ticket: str,
    scheme: str,
    score: float | None = None,
    *,
    rubric: Sequence[str] | None = None,
) -> Comparison | None:
    """`scheme` is that of the card."""
    question, index = cards.redeem(team, ticket)
    value, me = _value(team, question, scheme, score, rubric), team.me.id

    def change(before: QuestionWork, work: QuestionWork) -> Comparison | None:
        _check_scheme(before, scheme)
        wording = cards.wording_of(question, before, index)
        first, own = wording.mark, wording.seconds.get(me)
        if not first or first.marker == me:
            if not (first and marks.agree(first, value)):
                _put_first(question, before, work, index, value)
            return None
        if own and wording.is_final:  # she may have seen the lead's mark
            return Comparison(own, first) if own.why == "start" else None
        is_start = not team.is_lead and wording in cards.first_few(team, question, before)
        _drop_seconds(question, work, index, me)
        second = Second(**dict(value), why="start" if is_start else "check")
        work.seconds[by_marker(me, wording.answer)] = second
        return Comparison(second, first) if is_start else None

    return _act(team, question, index, change, "did_mark", score=value.score)


def settle(
    team: Team,
    ticket: str,
    scheme: str,
    score: float | None = None,
    *,
    rubric: Sequence[str] | None = None,
) -> None:
    """The lead's final mark, in place of a marker's."""
    question, index = cards.redeem(team, ticket)
    value = _value(team, question, scheme, score, rubric)

    def change(before: QuestionWork, work: QuestionWork) -> None:
        _check_scheme(before, scheme)
        wording = cards.wording_of(question, before, index)
        if wording.mark and wording.is_final and wording.mark.marker != team.me.id:
            raise Refusal("team_already_final", marker=wording.mark.marker)
        # Equal answers that were released on the marker's mark take the final one too.
        for other in question.named(question.followers(question.index[wording.answer], before)):
            work.held.pop(other, None)
        marked = [a for a in question.named(question.equals(index)) if a in before.marks]
        for answer in marked or [wording.answer]:
            marks.place(work, answer, value)

    _act(team, question, index, change, "did_mark", score=value.score)


def judge(team: Team, ticket: str, scheme: str, items: Sequence[str], met: Sequence[str]) -> None:
    """On a marker's mark, the rubric items that were added after it was given."""
    question, index = cards.redeem(team, ticket)

    def change(before: QuestionWork, work: QuestionWork) -> None:
        _check_scheme(before, scheme)
        wording = cards.wording_of(question, before, index)
        mark = None if wording.is_final or wording.answer in before.held else wording.mark
        if mark and (left := {item: item in met for item in items if item in mark.unknown}):
            marks.place(work, wording.answer, marks.judged(work, mark, left, team.me.id))

    _act(team, question, index, change, "did_judge", items=list(items))


def ask_lead(team: Team, ticket: str, note: str = "") -> None:
    question, index = cards.redeem(team, ticket)
    referral = Referral(marker=team.me.id, note=typed(note[:_NOTE_CHARACTERS]))

    def change(before: QuestionWork, work: QuestionWork) -> None:
        wording = cards.wording_of(question, before, index)
        if not wording.is_final:
            work.referred[by_marker(team.me.id, wording.answer)] = referral

    _act(team, question, index, change, "did_refer")


def undoable(team: Team) -> Step | None:
    """A marker's latest action, unless the lead has marked or released its answer."""
    saved = team.session.record.read()
    own = (step for step in reversed(saved.done.values()) if step.action.actor == team.me.id)
    if not (step := next(own, None)) or step is not next(saved.undoable(team.me.id), None):
        return None
    for question in team.session.questions:
        work = saved.of(question.name)
        indexes = (
            question.present(step.action.answers) if question.name == step.action.question else ()
        )
        for index in indexes:
            wording = cards.wording_of(question, work, index)
            if not (wording.is_final or wording.answer in work.held):
                return step
    return None


def undo(team: Team, number: int) -> None:
    """The answer is leased to her, and so is her next card."""
    if not (step := undoable(team)) or step.number != number:
        raise Refusal("team_cannot_undo")
    [question] = (q for q in team.session.questions if q.name == step.action.question)
    key = cards.key_of(question, question.present(step.action.answers)[0])
    team.leases.take(key, team.me.id, cards.LEASE_SECONDS)  # before it is open to anyone
    team.session.record.swap(number, team.me.id, "", redo=False)


def _value(
    team: Team, question: OpenQuestion, scheme: str, score: float | None, met: Sequence[str] | None
) -> Mark:
    saved = question.record.refresh().of(question.name)
    _check_scheme(saved, scheme)
    value = marks.value_of(question, saved, score, met)
    return value.but(marker=team.me.id, is_delegated=not team.is_lead)


def _put_first(
    question: OpenQuestion, before: QuestionWork, work: QuestionWork, index: int, value: Mark
) -> None:
    wording = cards.wording_of(question, before, index)
    places = [question.index[wording.answer]] if wording.mark else question.equals(index)
    if not (free := [i for i in places if not cards.needs_lead(question, before, i)]):
        raise Refusal("team_released")
    answer = question.references[free[0]]
    _drop_seconds(question, work, index, value.marker)  # of a mark that has since been withdrawn
    marks.place(work, answer, value, None if answer in work.asked else "suggested")


def _drop_seconds(question: OpenQuestion, work: QuestionWork, index: int, marker: str) -> None:
    for answer in question.named(question.equals(index)):
        work.seconds.pop(by_marker(marker, answer), None)


def _check_scheme(work: QuestionWork, scheme: str) -> None:
    if cards.scheme_of(work) != scheme:
        raise Refusal("team_scoring_changed")


def _act(
    team: Team,
    question: OpenQuestion,
    index: int,
    change: Callable[[QuestionWork, QuestionWork], T],
    code: str,
    **fields: Any,
) -> T:
    """If another replica saves something on this wording first, it is decided afresh."""
    record, name, equals = question.record, question.name, question.named(question.equals(index))
    about: dict[str, Any] = {"question": name, "answers": equals[:1], "fields": fields}
    record.check_rows()
    for _ in range(_TRIES):
        try:
            with record.act(code, actor=team.me.id, **about) as draft:
                draft.rests_on |= {(name, field, a) for field in ("marks", "held") for a in equals}
                return change(draft.base.of(name), draft.of(name))
        except Refusal as refusal:
            if refusal.code != "changed_elsewhere":
                raise
    raise Refusal("changed_elsewhere")
