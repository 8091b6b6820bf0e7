"""Why an answer has its score. A released score keeps the reason that it had when released."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from eshkol.results import GradedAnswer
from eshkol_marking.record.scopes import Held, QuestionWork, Reason, key_in
from eshkol_marking.session import alike, precedents, sending, spot
from eshkol_marking.session.grading import Grading
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Notice

_SUREST = 0.99  # no prediction is called certain
_FIRST_CAPITAL = re.compile(r"(?:^|(?<=[.?!]\s))[A-Z](?=[a-z ])")

Spans = list[tuple[int, int]]


@dataclass(frozen=True)
class Cited:
    """A marked answer, set beside the one that is explained. It does not say whose it is."""

    text: str
    score: float
    is_example: bool  # a model answer, or an earlier class's
    gains: list[str]  # the rubric items that it meets, and the other misses
    spans: Spans  # its words that the other lacks
    lacks: list[str]  # the other's words that it lacks
    remark: Notice | None


@dataclass(frozen=True)
class Explanation:
    sentences: list[Notice]
    same: list[Cited] = field(default_factory=list)
    more: list[Cited] = field(default_factory=list)
    doubt: Notice | None = None  # why she should read it herself

    @property
    def words(self) -> Notice:
        return Notice("because", parts=self.sentences)


def found(
    question: OpenQuestion, grading: Grading, indexes: Iterable[int], release: int = 0
) -> dict[int, Reason]:
    """The present reasons of those scores that are not the answer's own mark."""
    work, answers = grading.work, grading.grades.answers
    marked, opinions = precedents.Precedents(question, work), sending.opinions(question, work)
    top, reasons = question.scale(work)[-1], {}
    for index in indexes:
        answer, opinion = answers[index], opinions[index]
        if answer.source == "duplicate":
            is_marked = any(question.index_of_sent[sent] >= 0 for sent in answer.basis)
            reasons[index] = Reason(
                release=release,
                score=answer.score,
                top=top,
                marker=answer.marker,
                same_count=int(is_marked),
            )
        elif answer.source == "predicted":
            same_count, more_count = marked.counts(answer.score)
            reasons[index] = Reason(
                release=release,
                score=answer.score,
                top=top,
                confidence=round(answer.confidence, 3),
                opinion=opinion.score if opinion else None,
                cited=[
                    (one.key, one.score, _gains(one.items, answer))
                    for one in marked.nearest(question.rows[index].answer, answer)
                ],
                same_count=same_count,
                more_count=more_count,
            )
    return reasons


def rests_on(question: OpenQuestion, grading: Grading) -> Iterator[list[str]]:
    """For each answer, the marked ones behind it that have its score, as servers name them."""
    marked = precedents.listed(question, grading.work)
    names = {one.key: sent for sent, one in reversed(marked.items())}
    for reference, answer in zip(question.references, grading.grades.answers, strict=True):
        if answer.source != "predicted":
            yield answer.basis
        elif not answer.released:
            yield [s for s in answer.basis if s in marked and _same(marked[s].score, answer.score)]
        elif reason := grading.work.held[reference].reason:
            yield [
                names[k]
                for k, score, _ in reason.cited
                if _same(score, reason.score) and k in names
            ]
        else:
            yield []


def is_hidden(question: OpenQuestion, index: int) -> bool:
    """A spot check is marked blind."""
    return any(index in question.equals(drawn) for drawn in spot.pending(question))


def explain(question: OpenQuestion, grading: Grading | None, index: int) -> Explanation:
    [reference], work = question.named([index]), question.work()
    if is_hidden(question, index):
        return Explanation([Notice("because_spot_check")])
    if (mark := work.mark_on(reference)) and mark.unknown:
        return Explanation([Notice("because_unjudged", items=mark.unknown)])
    if mark:
        code = "because_alone" if reference in work.own_marks else "because_teacher"
        return Explanation([_by(question, code, mark.marker)])
    if not grading:
        return Explanation([Notice("because_unscored")])
    answer = grading.grades.answers[index]
    if answer.source == "blank":
        return Explanation([Notice("because_blank")])
    if answer.released and (held := work.held.get(reference)):
        told = _as_released(question, work, index, held)
    else:
        told = _worded(
            question, work, index, answer.source, found(question, grading, [index])[index]
        )
    is_flagged = answer.needs_review and not told.doubt
    return replace(told, doubt=Notice("doubt_flagged")) if is_flagged else told


def _as_released(question: OpenQuestion, work: QuestionWork, index: int, held: Held) -> Explanation:
    if not (reason := held.reason):
        was = "because_was_duplicate" if held.source == "duplicate" else "because_was_predicted"
        return Explanation([Notice(was)], doubt=Notice("doubt_not_kept"))
    told = _worded(question, work, index, held.source, reason)
    told.sentences.append(Notice("because_as_released", release=reason.release))
    if (reason.score, reason.top) != (held.score, question.scale(work)[-1]):
        told.sentences.append(Notice("because_rescaled", score=reason.score, top=reason.top))
    return told


def _worded(
    question: OpenQuestion, work: QuestionWork, index: int, source: str, reason: Reason
) -> Explanation:
    if source == "duplicate":
        code = "because_duplicate" if reason.same_count else "because_example"
        return Explanation([_by(question, code, reason.marker)])
    code = "because_predicted" if reason.same_count + reason.more_count else "because_guessed"
    if reason.opinion is not None:
        code = "because_with_opinion" if code == "because_predicted" else "because_opinion"
    sentences = [Notice(code, confidence=min(reason.confidence, _SUREST))]
    if reason.opinion is not None:
        sentences.append(Notice("because_reader_gave", score=round(reason.opinion, 1)))
    cited = _cited(question, work, index, reason)
    same = [one for one in cited if _same(one.score, reason.score)]
    more = [one for one in cited if one not in same]
    doubt = None
    if not reason.same_count:
        doubt = Notice("doubt_none_same", score=reason.score)
    elif not reason.more_count and reason.score < reason.top:
        doubt = Notice("doubt_none_more", score=reason.score)
    elif not same or (reason.more_count and not more):
        doubt = Notice("doubt_gone")
    return Explanation(sentences, same, more, doubt)


def _cited(question: OpenQuestion, work: QuestionWork, index: int, reason: Reason) -> list[Cited]:
    """The record holds no text, so one that was since erased or rewritten cannot be shown."""
    marked = {one.key: one for one in precedents.listed(question, work).values()}
    texts = {key: one.text for key, one in marked.items()}
    rows = zip(question.references, question.rows, strict=True)
    texts |= {key_in(reference): row.answer for reference, row in rows}
    own, cited = question.rows[index].answer.strip(), []
    is_same_scale = reason.top == question.scale(work)[-1]
    for key, score, gains in (one for one in reason.cited if one[0] in texts):
        text, now, remark = texts[key].strip(), marked.get(key), None
        if not now:
            remark = Notice("cited_withdrawn")
        elif now.score != score and is_same_scale:
            remark = Notice("cited_changed", score=now.score)
        spans, theirs = _differences([text, own])
        lacks = list(dict.fromkeys(own[start:end] for start, end in theirs))
        is_example = bool(now and now.index is None)
        cited.append(Cited(text, score, is_example, gains, spans, lacks, remark))
    return cited


def _differences(texts: list[str]) -> list[Spans]:
    """Each one's runs of words that the other lacks. A sentence's first capital is none."""
    found: list[Spans] = []
    texts = [_FIRST_CAPITAL.sub(lambda letter: letter[0].lower(), text) for text in texts]
    for text, words in zip(texts, alike.differences(texts), strict=True):
        runs: Spans = []
        for start, end in words:
            is_next = runs and text[runs[-1][1] : start].isspace()
            runs.append((runs.pop()[0] if is_next else start, end))
        found.append(runs)
    return found


def _same(score: float, other: float) -> bool:
    return abs(score - other) < 1e-6


def _gains(items: list[str], answer: GradedAnswer) -> list[str]:
    return [] if answer.rubric is None else [item for item in items if item not in answer.rubric]


def _by(question: OpenQuestion, code: str, marker: str) -> Notice:
    return Notice(f"{code}_by" if marker else code, marker=marker)
