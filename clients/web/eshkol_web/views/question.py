"""One question's answers, scores and groups, without names or ids."""

from eshkol.opinions import Opinion
from eshkol.results import GradedAnswer
from eshkol_common.quotes import spans
from eshkol_marking.files.attachments import is_missing
from eshkol_marking.files.records import Row
from eshkol_marking.reports.direction import shown
from eshkol_marking.reports.overview import overview, shade
from eshkol_marking.session import alike, feedback, groups, queue, reading
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Notice
from eshkol_web.call import Call, Data, opaque


def heading(question: OpenQuestion) -> Data:
    """What any card shows of its question."""
    work, scale = question.work(), question.scale()
    return {
        "key": opaque(question.name),
        "id": question.name,
        "name": shown(question.name),
        "prompt": shown(question.prompt),
        "guide": shown(work.guide),
        "scale": scale,
        "shades": [shade(score, scale) for score in scale],
        "rubric": [
            {"name": name, "label": shown(name), "points": points}
            for name, points in (work.rubric or {}).items()
        ],
    }


def answers(call: Call) -> Data:
    """What never changes. `twin` is the first equal answer, or -1 for a blank one."""
    question = call.question
    in_lms = call.session.source.lms_points.get(question.name)
    return {
        "lmsMaximum": in_lms and in_lms.maximum,
        "answers": [
            {
                "key": opaque(question.name, question.references[index]),
                "text": text_of(call, row),
                "twin": question.equals(index)[0] if question.keys[index] else -1,
                "hasAttachment": bool(row.attachment),
            }
            for index, row in enumerate(question.rows)
        ],
        "examples": [{"text": shown(text), "score": score} for text, score in question.examples],
    }


def text_of(call: Call, row: Row) -> object:
    return call.word(Notice("answer_missing")) if is_missing(row.answer) else shown(row.answer)


def grades(call: Call) -> Data | None:
    question = call.question
    if not (grading := grade(question)):
        return None
    texts: dict[str, int] = {}  # shared feedback is sent once
    graded = [
        _graded(question, answer)
        | {"feedback": texts.setdefault(answer.feedback, len(texts))}
        | {"opinion": opinion and _opinion(opinion, row.answer.strip())}
        for answer, opinion, row in zip(
            grading.grades.answers, reading.opinions(question), question.rows, strict=True
        )
    ]
    view = overview(question, grading)
    return {
        **{name: view[name] for name in ("levels", "dots", "centres", "strays", "falseFullCredit")},
        "answers": graded,
        "feedback": [shown(text) for text in texts],
        "kept": [group for group in view["groups"] if "id" in group],
        "suggested": [group for group in view["groups"] if "id" not in group],
        "profiles": [
            {"missed": profile.missed, "feedback": profile.feedback}
            | _readers(*feedback.profile_readers(question, profile.missed))
            for profile in feedback.profiles(question)
        ],
        "blanks": {"feedback": grading.work.blank_feedback}
        | _readers(feedback.blank_readers(question), []),
        "items": [
            {"name": item, "feedback": grading.work.item_feedback.get(item, "")}
            | _readers(*feedback.item_readers(question, item))
            for item in grading.work.rubric or ()
        ],
    }


def evidence(question: OpenQuestion, grading: Grading, index: int) -> list[tuple[int, Data]]:
    """What a card shows of an answer's grades, and of those that they rest on."""
    answers, opinion = grading.grades.answers, grading.sent.opinions[index]
    own = _graded(question, answers[index])
    own["opinion"] = opinion and _opinion(opinion, question.rows[index].answer.strip())
    return [(index, own), *((i, _graded(question, answers[i])) for i in own["basis"] if i >= 0)]


def together(call: Call, index: int, among: list[int] | None = None) -> Data:
    """The answers to mark with this one, or else those given, each with its equals."""
    question = call.question
    question.named([index, *(among or ())])
    indexes = queue.with_equals(question, among or queue.alike(question, index))
    wordings = len({question.keys[i] for i in indexes})
    return {"indexes": indexes, "wordings": wordings, "spans": differences(call, indexes)}


def merged(call: Call, id: str, into: str) -> list[object]:
    return [shown(text) for text in groups.merged_feedback(call.question, id, into)]


def followers(call: Call, index: int) -> list[int]:
    call.question.named([index])
    return call.question.followers(index, call.question.work())


def differences(call: Call, indexes: list[int]) -> list[tuple[int, object]]:
    question = call.question
    question.named(indexes)
    texts = [question.rows[index].answer.strip() for index in indexes]
    distinct = list(dict.fromkeys(texts))
    found = dict(zip(distinct, alike.differences(distinct), strict=True))
    return [(index, found[text]) for index, text in zip(indexes, texts, strict=True)]


def _readers(settled: list[int], likely: list[int]) -> Data:
    return {"settled": settled, "likely": likely}


def _graded(question: OpenQuestion, answer: GradedAnswer) -> Data:
    return {
        "score": answer.score,
        "source": answer.source,
        "confidence": round(answer.confidence, 3),
        "reasons": answer.review_reasons,
        "rubric": answer.rubric,
        "isReleased": answer.released,
        "basis": [question.index_of_sent[sent] for sent in answer.basis],
    }


def _opinion(opinion: Opinion, text: str) -> Data:
    quotes = [*opinion.quotes, *(quote for item in opinion.items for quote in item.quotes)]
    return {
        "score": opinion.score,
        "reasons": [
            shown(words) for words in dict.fromkeys((opinion.reason, opinion.phrase)) if words
        ],
        "spans": spans(text, quotes),
        "items": [
            {
                "name": item.name,
                "isMet": item.chance >= 0.5,
                "quotes": list(map(shown, item.quotes)),
            }
            for item in opinion.items
        ],
    }
