"""Gives and withdraws marks. Nothing here calls a server, so a mark is saved at once."""

from collections.abc import Collection, Mapping, Sequence
from secrets import token_hex

from eshkol_common.scale import level_of
from eshkol_marking.record.scopes import (
    Accepted,
    KeptGroup,
    Mark,
    QuestionWork,
    Second,
    by_marker,
    key_in,
)
from eshkol_marking.session.acting import typed
from eshkol_marking.session.overlap import Overlap, resolve
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Refusal


def give(
    question: OpenQuestion,
    index: int,
    score: float | None = None,
    *,
    rubric: Sequence[str] | None = None,
    alone: bool | None = None,
    comment: str | None = None,
) -> None:
    """A score, or the items met. None keeps what `alone` and `comment` were.

    Equal answers take the mark too, unless it is given `alone`. Those that are released take it
    only where `alone` is False, which is her saying so.
    """
    [answer] = question.named([index])
    code = "did_mark_comment" if comment else "did_mark"
    with question.act(
        code, [answer], score=value_of(question, question.work(), score, rubric).score
    ) as work:
        _put(question, work, [index], value_of(question, work, score, rubric), alone)
        if comment is not None:
            put_comment(work, answer, comment)


def give_many(
    question: OpenQuestion,
    indexes: Sequence[int],
    score: float | None = None,
    *,
    rubric: Sequence[str] | None = None,
    feedback: str = "",
    name: str = "",
    refused: Sequence[int] = (),
    overlap: Overlap | None = None,
) -> None:
    """One mark for several answers, undone as one. With feedback or a name, they are kept as a
    group, for which the `refused` will not be proposed."""
    if not (answers := question.named(indexes)):
        raise Refusal("no_answers")
    is_kept = bool(typed(feedback) or typed(name))
    code = "did_mark_group" if is_kept else "did_mark"
    with question.act(
        code, answers, score=value_of(question, question.work(), score, rubric).score
    ) as work:
        value = value_of(question, work, score, rubric)
        _put(question, work, indexes, value, None)
        if is_kept:
            work.groups[key := token_hex(4)] = KeptGroup(
                name=typed(name),
                feedback=typed(feedback),
                members=dict.fromkeys(answers, Accepted(score=value.score, rubric=value.rubric)),
                refused=question.named(index for index in refused if index not in indexes),
            )
            resolve(work, key, answers, overlap)


def judge_items(question: OpenQuestion, indexes: Sequence[int], items: Mapping[str, bool]) -> None:
    """Say whether some items are met. Each answer's other items stay as they are, or unknown."""
    with question.act("did_judge", question.named(indexes), items=list(items)) as work:
        for index in indexes:
            answer = question.references[index]
            own, shared = work.own_marks.get(answer), work.marks.get(answer)
            if own and (own.unknown or not (shared and shared.unknown)):
                place(work, answer, judged(work, own, items, question.actor), alone=True)
            else:
                for one in question.named([index, *_on_their_lines(question, work, [index])]):
                    place(work, one, judged(work, shared, items, question.actor))


def withdraw(question: OpenQuestion, index: int) -> None:
    """A mark for one student gives way to what the equal answers have. Any other leaves all."""
    [answer] = question.named([index])
    with question.act("did_withdraw", [answer]) as work:
        if mark := work.mark_on(answer):
            question.purposes[index] = mark.purpose  # for when it is marked again
        if not work.own_marks.pop(answer, None):
            for one in question.named([index, *_on_their_lines(question, work, [index])]):
                work.marks.pop(one, None)


def keep_differing(question: OpenQuestion, index: int) -> None:
    """Let equal answers keep their different marks. The unmarked ones take this answer's."""
    [answer] = question.named([index])
    with question.act("did_keep_differing", [answer]) as work:
        if answer not in work.marks:
            raise Refusal("not_marked")
        for other in question.named(_marked_equals(question, work, [index])):
            if not agree(work.marks[other], work.marks[answer]):
                work.own_marks.setdefault(other, work.marks.pop(other))


def agree(one: Mark, other: Mark) -> bool:
    return _judgement(one) == _judgement(other)


def put_comment(work: QuestionWork, answer: str, text: str) -> None:
    work.comments[answer] = typed(text)
    if not work.comments[answer]:
        del work.comments[answer]


def points(work: QuestionWork, met: Collection[str]) -> float:
    if not work.rubric:
        raise Refusal("no_rubric")
    if lost := set(met) - set(work.rubric):
        raise Refusal("item_not_in_rubric", item=min(lost))
    return round(sum(work.rubric[item] for item in set(met)), 10)


def judged(work: QuestionWork, mark: Mark | None, items: Mapping[str, bool], marker: str) -> Mark:
    """The mark, with these items settled."""
    points(work, items)
    if not items:
        raise Refusal("score_or_items")
    rubric, known = list(work.rubric or ()), {}
    if mark and mark.rubric is not None:
        known = {item: item in mark.rubric for item in rubric if item not in mark.unknown}
    # To fill in an item is not to give the final mark on the rest.
    is_hers = mark and mark.is_delegated and not known.keys() & items.keys()
    known |= items
    met, unknown = [i for i in rubric if known.get(i)], [i for i in rubric if i not in known]
    base = mark if mark and is_hers else Mark(score=0, marker=marker)
    return base.but(score=points(work, met), rubric=met, unknown=unknown)


def place(
    work: QuestionWork, answer: str, value: Mark, purpose: str | None = None, *, alone: bool = False
) -> None:
    """Put `value` in place of any earlier mark, whose turn and purpose it takes over."""
    asked, marks = work.asked.pop(answer, "teacher_choice"), work.own_marks if alone else work.marks
    if earlier := marks.get(answer):
        if earlier.is_delegated and not value.is_delegated and not alone:  # it still measures her
            work.seconds[by_marker(earlier.marker, answer)] = Second(
                **dict(earlier), why="replaced"
            )
        marks[answer] = value.but(purpose=earlier.purpose, order=earlier.order)
        return
    # However she comes to mark an answer of the random sample, leaving it out would bias the rest.
    is_drawn = key_in(answer) in map(key_in, work.spot_check)
    last = max((m.order for some in (work.marks, work.own_marks) for m in some.values()), default=0)
    marks[answer] = value.but(
        purpose="spot_check" if is_drawn else purpose or asked, order=last + 1
    )


def value_of(
    question: OpenQuestion, work: QuestionWork, score: float | None, rubric: Sequence[str] | None
) -> Mark:
    if rubric is not None and score is None:
        met = [item for item in work.rubric or () if item in rubric]
        return Mark(score=points(work, rubric), rubric=met, marker=question.actor)
    if rubric is not None or score is None:
        raise Refusal("score_or_items")
    return Mark(score=level_of(score, question.scale(work), "the mark"), marker=question.actor)


def _put(
    question: OpenQuestion,
    work: QuestionWork,
    indexes: Sequence[int],
    value: Mark,
    alone: bool | None,
) -> None:
    apart = {
        i for i in indexes if alone or (alone is None and question.references[i] in work.own_marks)
    }
    shared = [index for index in indexes if index not in apart]
    reached = [
        i
        for i in _on_their_lines(question, work, shared)
        if question.references[i] not in work.held
    ]
    for index in shared if alone is False else ():
        work.own_marks.pop(question.references[index], None)
        reached = _marked_equals(question, work, [index])
        for other in question.named(question.followers(index, work)):
            work.held.pop(other, None)
    for index in dict.fromkeys([*indexes, *reached]):
        purpose = question.purposes.get(index)
        purpose = None if purpose == "spot_check" else purpose
        place(work, question.references[index], value, purpose, alone=index in apart)


def _on_their_lines(
    question: OpenQuestion, work: QuestionWork, indexes: Sequence[int]
) -> list[int]:
    """The marked answers that are shown on one line with these: equal, and marked alike."""

    def line(index: int) -> tuple[str, object]:
        mark = work.marks.get(question.references[index])
        return question.keys[index], mark and _judgement(mark)

    lines, equals = set(map(line, indexes)), _marked_equals(question, work, indexes)
    return [i for i in equals if line(i) in lines or (question.keys[i], None) in lines]


def _marked_equals(question: OpenQuestion, work: QuestionWork, indexes: Sequence[int]) -> list[int]:
    keys = {question.keys[index] for index in indexes} - {""}
    return [index for index in question.present(work.marks) if question.keys[index] in keys]


def _judgement(mark: Mark) -> tuple[float, frozenset[str]]:
    return mark.score, frozenset(mark.rubric or ())
