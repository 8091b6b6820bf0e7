"""From the saved work to the SDK's question."""

from collections import Counter
from dataclasses import replace
from typing import Any

from eshkol import Client, Question, results
from eshkol.opinions import Guide, Opinion, Reader
from eshkol_common.hashing import text_hash
from eshkol_marking.record.scopes import Mark, QuestionWork, key_in
from eshkol_marking.record.work import Work
from eshkol_marking.session import inheriting, scales
from eshkol_marking.session.question import OpenQuestion


def send(
    question: OpenQuestion, saved: Work | None = None, client: Client | None = None
) -> Question:
    saved = saved or question.record.read()
    work, setup = saved.of(question.name), question.setup
    scale = question.scale(work)
    connection = replace(question.connection, client=client) if client else question.connection
    sent = connection.question(
        question.rows,
        prompt=question.prompt,
        guide=work.guide,
        opinions=opinions(question, work),
        attachments=[index for index, row in enumerate(question.rows) if row.attachment],
        plan=setup.plan,
        seed=setup.seed,
        **({"rubric": work.rubric} if work.rubric else {"scale": scale}),
    )
    _marks(question, sent, work)
    values = [*({} for _ in setup.model_answers), *inheriting.examples(question, work)]
    for place, ((text, _), value) in enumerate(zip(question.examples, values, strict=True)):
        question.index_of_sent[sent.add_example(text, **value)] = -1 - place
    _feedback(question, sent, work, scale[0])
    held = {
        index: results.Released(
            **result.model_dump(exclude={"is_rough", "reason"}),
            text_hash=text_hash(question.rows[index].answer),
        )
        for index, result in question.by_index(work.held).items()
        if saved.exam.sides_only or not result.is_rough
    }
    if held:
        sent.add_release(results.Release(held, work.grader.version, work.grader.model))
    return sent


def guide(question: OpenQuestion, work: QuestionWork) -> Guide:
    scale, model_answers = work.levels() or (), question.setup.model_answers
    return Guide(question.prompt, work.guide, scale, work.rubric or {}, model_answers)


def opinions(question: OpenQuestion, work: QuestionWork) -> list[Opinion | None]:
    """A row's own, or else what the reader last used has said under the present guide."""
    used, scale = work.reader, question.scale(work)
    key = Reader("", used.model, used.prompt_version, 0).key(guide(question, work)) if used else ""
    return [
        scales.opinion_in(row, scale, work.rubric or {})
        or work.opinions.get(key_in(answer), {}).get(key)
        for row, answer in zip(question.rows, question.references, strict=True)
    ]


def _marks(question: OpenQuestion, sent: Question, work: QuestionWork) -> None:
    def give(index: int, mark: Mark, **how: Any) -> None:
        items = mark.rubric if work.rubric else None
        judged = [item for item in work.rubric or () if item not in mark.unknown]
        sent.mark(
            index,
            mark.score if items is None else None,
            rubric=items,
            judged=judged if mark.unknown else None,
            purpose=mark.purpose,
            marker=mark.marker,
            **how,
        )

    twice = {w.answer: w for w in question.wordings(work).values() if w.mark and w.seconds}
    for marks in (work.marks, work.own_marks):
        for index, mark in sorted(question.by_index(marks).items(), key=lambda pair: pair[1].order):
            wording = twice.get(question.references[index]) if marks is work.marks else None
            give(
                index, mark, alone=marks is work.own_marks, final=bool(wording and wording.is_final)
            )
            for second in wording.seconds.values() if wording else ():
                give(index, second, second=True)
    if any(mark.is_delegated for mark in (*work.marks.values(), *work.seconds.values())):
        leads = Counter(mark.marker for mark in work.marks.values() if not mark.is_delegated)
        sent.lead = max(sorted(filter(None, leads)), key=leads.__getitem__, default="")
    sent.severities = question.severities


def _feedback(question: OpenQuestion, sent: Question, work: QuestionWork, lowest: float) -> None:
    for index, text in question.by_index(work.comments).items():
        sent.comment(index, text)
    for key, group in work.groups.items():
        members = question.by_index(group.members)
        sent.keep_group(
            members,
            name=group.name,
            feedback=group.feedback,
            key=key,
            refused=question.present(group.refused),
            # One that was accepted with no score comes back to her if it turns out to earn credit.
            scores={i: lowest if how.score is None else how.score for i, how in members.items()},
            met={index: how.rubric for index, how in members.items()},
        )
    for item, text in work.item_feedback.items():
        sent.item_feedback(item, text)
    for profile in work.profile_feedback:
        met = [item for item in work.rubric or () if item not in profile.missed]
        sent.profile_feedback(met=met, missed=profile.missed, feedback=profile.feedback)
    sent.blank_feedback(work.blank_feedback)
    for pair in map(question.present, work.apart):
        if len({question.keys[index] for index in pair}) == 2:
            sent.keep_apart(*pair)
