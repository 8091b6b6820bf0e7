"""What a question takes over from an earlier class: its settings, its marks and its feedback."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from eshkol import Question
from eshkol_common.text import flat_key
from eshkol_marking.record.scopes import KeptGroup, QuestionWork, reference
from eshkol_marking.session import scales
from eshkol_marking.session.question import Earlier, OpenQuestion
from eshkol_marking.wording import Notice

_REWORDED = 0.75  # the least share of its words that the same question keeps


def match(
    earlier: Mapping[str, Earlier], name: str, prompt: str, *, is_alone: bool
) -> Earlier | None:
    """The same question. Its wording counts first, since an LMS names it by its place."""
    if is_alone and len(earlier) == 1:
        return next(iter(earlier.values()))
    words = flat_key(prompt).casefold().split()
    theirs = {key: flat_key(q.prompt).casefold().split() for key, q in earlier.items()}
    if same := [key for key in earlier if words and theirs[key] == words]:
        return earlier[name if name in same else same[0]]
    if words and theirs.get(name):
        is_same = SequenceMatcher(None, words, theirs[name], autojunk=False).ratio() >= _REWORDED
        return earlier[name] if is_same else None
    return earlier.get(name)


def settings(earlier: Earlier, work: QuestionWork) -> None:
    """Fill in what she has not set. It happens once, so that what she removes stays removed."""
    if work.inherited:
        return
    old = earlier.work
    if not work.levels():
        work.scale, work.rubric = old.scale, old.rubric
    if not work.target:
        work.target, work.at_least = old.target, work.at_least and old.at_least
    work.guide, work.prompt = work.guide or old.guide, work.prompt or old.prompt
    work.blank_feedback = work.blank_feedback or old.blank_feedback
    texts = {item: text for item, text in old.item_feedback.items() if item in (work.rubric or ())}
    work.item_feedback = texts | work.item_feedback
    if set(work.rubric or ()) == set(old.rubric or ()):
        work.profile_feedback = work.profile_feedback or old.profile_feedback


def examples(question: OpenQuestion, work: QuestionWork) -> Iterator[dict[str, Any]]:
    """The earlier marks, on the present scale or rubric, as the SDK takes them."""
    if not (earlier := question.earlier):
        return
    old, scale = earlier.work.levels(), question.scale(work)
    has_same_items = work.rubric and set(work.rubric) == set(earlier.work.rubric or ())
    for index, mark in earlier.marks.items():
        if has_same_items and mark.rubric is not None:
            yield {"rubric": mark.rubric}
        elif old:
            yield {"score": scales.in_proportion(mark.score, old, scale)}
        else:
            yield {"score": scales.on_scale(earlier.rows[index], mark.score, scale)}


def groups(question: OpenQuestion) -> Iterator[Notice]:
    """Keep the earlier groups, with no members. New answers that are like theirs are proposed."""
    earlier, work = question.earlier, question.work()
    if not earlier or work.inherited:
        return
    sent = _last_year(question, earlier, work)
    kept = {
        key: group for key, group in earlier.work.groups.items() if group.name or group.feedback
    }
    texts = [row.answer for row in question.rows]
    if any(notice.code == "drift" for notice in sent.score(texts).notices):
        yield Notice("unlike_earlier", question=question.name)
    index = {reference(row): place for place, row in enumerate(earlier.rows)}
    for key, group in kept.items():
        members, refused = (
            [index[a] for a in own if a in index] for own in (group.members, group.refused)
        )
        sent.keep_group(members, key=key, refused=refused)
    first = len(earlier.rows)
    sent.add(texts)
    outlooks = sent.grade().kept_groups if kept else {}
    with question.act("did_inherit", may_wait=True) as work:
        work.inherited = True
        for key, outlook in outlooks.items():
            proposed = question.named(i - first for i in outlook.proposed if i >= first)
            group = KeptGroup(name=kept[key].name, feedback=kept[key].feedback, proposed=proposed)
            work.groups.setdefault(key, group)
    if outlooks:
        yield Notice("earlier_groups", question=question.name, count=len(outlooks))


def _last_year(question: OpenQuestion, earlier: Earlier, work: QuestionWork) -> Question:
    scheme: dict[str, Any] = (
        {"rubric": work.rubric} if work.rubric else {"scale": question.scale(work)}
    )
    texts = [row.answer for row in earlier.rows]
    sent = question.connection.client.question(texts, prompt=question.prompt, **scheme)
    for index, value in zip(earlier.marks, examples(question, work), strict=True):
        sent.mark(index, **value)
    return sent
