"""From the saved work to the SDK's question."""

from eshkol import Question, results
from eshkol.opinions import Guide, Opinion, Reader
from eshkol_marking.session import inheriting, scales, scheme
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.store.record import Mark, QuestionWork, Work, wording_in


def send(question: OpenQuestion, saved: Work | None = None) -> Question:
    saved = saved or question.store.read()
    work, setup = saved.of(question.name), question.setup
    scale = question.scale(work)
    sent = question.connection.question(
        question.rows,
        prompt=question.prompt,
        guide=work.guide,
        opinions=opinions(question, work),
        attachments=[index for index, row in enumerate(question.rows) if row.attachment],
        plan=setup.plan,
        seed=setup.seed,
        **({"rubric": work.rubric} if work.rubric else {"scale": scale}),
    )
    for index, mark in question.marks(work).items():
        for given in filter(None, (mark.for_equals, mark)):
            _mark(sent, index, given, work)
    values = [*({} for _ in setup.model_answers), *inheriting.examples(question, work)]
    for place, ((text, _), value) in enumerate(zip(question.examples, values, strict=True)):
        question.index_of_sent[sent.add_example(text, **value)] = -1 - place
    _feedback(question, sent, work, scale[0])
    _releases(question, sent, saved)
    return sent


def guide(question: OpenQuestion, work: QuestionWork) -> Guide:
    scale, model_answers = work.levels() or (), question.setup.model_answers
    return Guide(question.prompt, work.guide, scale, work.rubric or {}, model_answers)


def opinions(question: OpenQuestion, work: QuestionWork) -> list[Opinion | None]:
    """A row's own, or else what the reader last used has said under the present guide."""
    stored = {}
    if work.reader:
        reader = Reader("", work.reader.model, work.reader.prompt_version, 0)
        stored = work.opinions.get(reader.key(guide(question, work)), {})
    scale = question.scale(work)
    return [
        scales.opinion_in(row, scale, work.rubric or {}) or stored.get(wording_in(answer))
        for row, answer in zip(question.rows, question.references, strict=True)
    ]


def _mark(sent: Question, index: int, mark: Mark, work: QuestionWork) -> None:
    items = mark.rubric if work.rubric else None
    sent.mark(
        index,
        mark.score if items is None else None,
        rubric=items,
        judged=[item for item in work.rubric or () if item not in mark.unknown]
        if mark.unknown
        else None,
        alone=mark.alone,
        feedback=mark.feedback,
        purpose=mark.purpose,
        marker=mark.marker,
    )


def _feedback(question: OpenQuestion, sent: Question, work: QuestionWork, lowest: float) -> None:
    index = question.index
    for answer in work.comments.keys() & index.keys():
        sent.comment(index[answer], work.comments[answer])
    for key, group in work.groups.items():
        # A member that was accepted with no score comes back to her if it turns out to earn credit.
        scores = {
            index[a]: lowest if s is None else s for a, s in group.members.items() if a in index
        }
        refused = question.present(group.refused)
        sent.keep_group(
            scores,
            name=group.name,
            feedback=group.feedback,
            key=key,
            refused=refused,
            scores=scores,
        )
    for item, text in work.item_feedback.items():
        sent.item_feedback(item, text)
    for profile in work.profile_feedback:
        met = [item for item in work.rubric or () if item not in profile.missed]
        sent.profile_feedback(met=met, missed=profile.missed, feedback=profile.feedback)
    for answer, note in work.notes.items():
        if answer in index:
            sent.note_group(index[answer], **note.model_dump())
    for link in work.links:
        if link.first in index and link.second in index:
            keep = sent.keep_together if link.together else sent.keep_apart
            keep(index[link.first], index[link.second])


def _releases(question: OpenQuestion, sent: Question, saved: Work) -> None:
    work, index = saved.of(question.name), question.index
    for release in saved.exam.holding():
        if not (given := release.questions.get(question.name)):
            continue
        answers = {}
        for answer, result in scheme.as_released(work, given).items():
            if answer in index and work.reopened.get(answer, 0) < release.number:
                fields = result.model_dump()
                fields["feedback_from"] = index.get(result.feedback_from or "")
                answers[index[answer]] = results.Released(**fields)
        sent.add_release(results.Release(answers, given.version, given.model))
