"""Grades more answers than one call can carry: fits on a sample, and scores all in parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eshkol._work import Work
from eshkol.results import GradedAnswer, Grades, Interval, Notice


def extend(work: Work, sample: Grades, scores: Sequence[GradedAnswer]) -> Grades:
    """From the grades of a sample to those of every answer, given their `scores`."""
    answers = list(scores)
    decided = work.decided()
    for answer in sample.answers:
        if (place := work.answers.index[answer.id]) in decided:
            answers[place] = replace(answer, group=-1, chances=(), equal=None)
    expected = sample.expected_agreement
    for level in sample.levels:
        _flag_uncertain(answers, sample.answers, level.score)
    queue = _queue(work.answers.texts, answers, sample.queue, decided | work.answers.attachments)
    predicted = Counter(answer.score for answer in answers if answer.source == "predicted")
    share = predicted.total() / len(answers)
    return replace(
        sample,
        answers=answers,
        groups=[],
        overall_agreement=Interval(*(1 - share * (1 - x) for x in vars(expected).values())),
        remaining_marks=len(queue),
        levels=[replace(x, predicted_count=predicted[x.score]) for x in sample.levels],
        notices=[*sample.notices, _notice(len(sample.answers), len(answers))],
        queue=queue,
    )


def _queue(
    texts: list[str], answers: list[GradedAnswer], sample: list[int], alone: set[int]
) -> list[int]:
    """The sample's first, which teach most; then the least sure. Equal texts are asked once."""
    flagged = [place for place, answer in enumerate(answers) if answer.needs_review]
    flagged.sort(key=lambda place: answers[place].confidence)
    asked: dict[int | str, int] = {}
    for place in [*sample[:10], *flagged]:
        if answers[place].needs_review:
            asked.setdefault(place if place in alone else texts[place], place)
    return list(asked.values())


def _flag_uncertain(answers: list[GradedAnswer], sample: list[GradedAnswer], score: float) -> None:
    """Of the answers with this score, leave the same rate of errors unread as the sample does."""

    def errors(some: list[GradedAnswer]) -> dict[int, float]:
        return {
            place: 0 if answer.needs_review else 1 - answer.confidence
            for place, answer in enumerate(some)
            if answer.source == "predicted" and answer.score == score
        }

    own = errors(answers)
    ranked = np.sort(list(own.values()))
    beyond = ranked[ranked.cumsum() > sum(errors(sample).values()) * len(answers) / len(sample)]
    # By a threshold, so that equal answers are flagged alike.
    for place, error in own.items() if len(beyond) else ():
        if error >= beyond[0]:
            answers[place] = replace(
                answers[place], needs_review=True, review_reasons=["uncertain"]
            )


def _notice(sample: int, total: int) -> Notice:
    message = f"The grader was fitted on {sample:,} of the {total:,} answers. There are no groups."
    return Notice(
        "approximated", message, [], "graded_in_parts", {"sample": sample, "total": total}
    )
