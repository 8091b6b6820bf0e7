"""A question's scale or rubric, and what becomes of the work when it changes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

from eshkol import InputError
from eshkol_common.scale import level_of
from eshkol_marking.record.scopes import Accepted, Mark, QuestionWork
from eshkol_marking.session import scales
from eshkol_marking.session.marks import points
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.scales import Carry
from eshkol_marking.wording import Refusal

M = TypeVar("M", bound=Mark)

_MAX_PROFILES = 1000


def set_scale(question: OpenQuestion, text: str, carry: Carry | None = None) -> None:
    """Refuses with `carry_needed` where marks might mean something else on the new scale."""
    scale = scales.parse_scale(text)
    with question.act("did_scale", scale=scales.as_typed(scale)) as work:
        change(work, scale, None, carry)
        check_fit(question, work)


def set_rubric(
    question: OpenQuestion,
    items: Sequence[tuple[str, float]],
    renamed: Mapping[str, str] | None = None,
    carry: Carry | None = None,
) -> None:
    """`renamed` is from old names to new. Any other new item is unknown on the earlier marks."""
    with question.act("did_rubric") as work:
        change(work, None, scales.rubric_of(items), carry, renamed or {})
        check_fit(question, work)


def set_target(question: OpenQuestion, target: float | None, at_least: bool = True) -> None:
    """The share of all scores that are to be hers: on average, or `at_least` nine times in ten."""
    if target is not None and not 0 < target <= 1:
        raise Refusal("bad_target", target=target)
    with question.act("did_target") as work:
        work.target, work.at_least = target, at_least


def change(
    work: QuestionWork,
    scale: list[float] | None,
    rubric: dict[str, float] | None,
    carry: Carry | None,
    renamed: Mapping[str, str] = {},
) -> None:
    if scale and rubric:
        raise Refusal("scale_and_rubric")
    # The same command, run again, names items that have been renamed already.
    renamed = {old: new for old, new in renamed.items() if old in (work.rubric or ())}
    if not (scale or rubric) or (
        not renamed and repr((scale, rubric)) == repr((work.scale, work.rubric))
    ):
        return
    # An item whose name another has taken over is gone.
    kept = [item for item in work.rubric or () if item in renamed or item not in renamed.values()]
    names = {item: name for item in kept if (name := renamed.get(item, item)) in (rubric or {})}
    if len(set(names.values())) < len(names):
        raise Refusal("bad_rubric")
    added = [item for item in rubric or () if item not in names.values()]
    before, old = work.marks | work.own_marks, work.levels()
    is_rewritten = bool(work.rubric and rubric and not names)  # its scores were for other things
    work.scale, work.rubric = scale, rubric
    new = work.levels() or []
    bare = {
        mark.score
        for mark in (*work.marks.values(), *before.values(), *work.seconds.values())
        if not (names and mark.rubric is not None)
    }
    carried = _carried(sorted(bare), old, new, carry, is_rewritten)

    def converted(mark: M) -> M | None:
        if names and mark.rubric is not None:
            met, unknown = _renamed(mark.rubric, names), _renamed(mark.unknown, names) + added
            is_known = len(unknown) < len(rubric or ())
            return (
                mark.but(score=points(work, met), rubric=met, unknown=unknown) if is_known else None
            )
        if mark.unknown or mark.score not in carried:
            return None
        return mark.but(score=carried[mark.score], rubric=None)

    work.marks, work.own_marks = (
        {answer: now for answer, mark in marks.items() if (now := converted(mark))}
        for marks in (work.marks, work.own_marks)
    )
    work.seconds = {key: now for key, mark in work.seconds.items() if (now := converted(mark))}
    _carry_feedback(work, names, added)
    if old:
        stays = set(new) if carry == "same" else set()
        levels = {s: s if s in stays else scales.in_proportion(s, old, new) for s in old}
        _carry_members(work, before, levels, names)
        work.upheld = {answer: levels.get(score, score) for answer, score in work.upheld.items()}
        _carry_held(work, {} if carry == "again" else levels, names)


def check_fit(question: OpenQuestion, work: QuestionWork) -> None:
    scale = question.scale(work)
    for index, mark in question.marks(work).items():
        try:
            if work.rubric:
                points(work, mark.rubric or ())
            level_of(mark.score, scale, "the mark")
        except (InputError, Refusal) as error:
            raise Refusal("marks_do_not_fit", cause=error, answer=question.rows[index].id) from None


def _carried(
    used: list[float], old: list[float] | None, new: list[float], carry: Carry | None, asks: bool
) -> dict[float, float]:
    """From each score in use to the one that it becomes."""
    same = {score: score for score in old or used}
    if not old or not used:
        return same
    fit = set(used) <= set(new)
    if fit and (carry == "same" or (not asks and (old[0], old[-1]) == (new[0], new[-1]))):
        return same
    if carry == "again":
        return {}
    if carry == "proportion":
        return {score: scales.in_proportion(score, old, new) for score in {*old, *used}}
    proportion = [[score, scales.in_proportion(score, old, new)] for score in used]
    raise Refusal(
        "carry_needed",
        old=scales.as_typed(old),
        new=scales.as_typed(new),
        proportion=proportion,
        same=fit,
    )


def _carry_feedback(work: QuestionWork, names: Mapping[str, str], added: Sequence[str]) -> None:
    work.item_feedback = {names[i]: text for i, text in work.item_feedback.items() if i in names}
    profiles = [p for p in work.profile_feedback if names and set(p.missed) <= set(names)]
    if len(profiles) << len(added) > _MAX_PROFILES:
        raise Refusal("too_many_profiles")
    # Whoever had a profile's feedback keeps it, whichever of the new items they meet.
    work.profile_feedback = [
        profile.but(missed=sorted([*(names[item] for item in profile.missed), *more]))
        for profile in profiles
        for count in range(len(added) + 1)
        for more in combinations(added, count)
    ]


def _carry_members(
    work: QuestionWork,
    before: Mapping[str, Mark],
    levels: Mapping[float, float],
    names: Mapping[str, str],
) -> None:
    """A new scale is no reason to ask whether each member still belongs to its group."""

    def carried(answer: str, how: Accepted) -> Accepted:
        met = _renamed(how.rubric, names) if names and how.rubric is not None else None
        if (mark := work.mark_on(answer)) and before[answer].score == how.score:
            return Accepted(score=mark.score, rubric=met)
        if met is not None:
            return Accepted(score=points(work, met), rubric=met)
        return Accepted(score=None if how.score is None else levels.get(how.score, how.score))

    for key, group in work.groups.items():
        members = {answer: carried(answer, how) for answer, how in group.members.items()}
        work.groups[key] = group.but(members=members)


def _carry_held(
    work: QuestionWork, levels: Mapping[float, float], names: Mapping[str, str]
) -> None:
    """Released scores are carried over as marks are."""
    before, work.held = work.held, {}
    for answer, held in before.items():
        if names and held.rubric is not None:
            met, judged = _renamed(held.rubric, names), _renamed(held.judged or (), names)
            work.held[answer] = held.but(score=points(work, met), rubric=met, judged=judged)
        elif levels:
            score = levels[scales.snapped(held.score, list(levels))]
            work.held[answer] = held.but(score=score, rubric=None, judged=None)


def _renamed(items: Iterable[str], names: Mapping[str, str]) -> list[str]:
    return [names[item] for item in items if item in names]
