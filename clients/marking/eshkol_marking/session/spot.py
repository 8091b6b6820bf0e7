"""A spot check: random answers, marked blind, which measure agreement without the model's help."""

from math import floor

from eshkol_marking.record.scopes import TARGET
from eshkol_marking.session import sending
from eshkol_marking.session.grading import Grading, grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.queue import drawn as pending
from eshkol_marking.wording import Notice, Refusal

__all__ = ["offers", "pending", "start", "stop", "verdict"]

_SIZES = (10, 20)


def start(question: OpenQuestion, count: int) -> list[int]:
    """Draw the answers. They are stored, so anyone may mark them, at any time."""
    if not grade(question):
        raise Refusal("nothing_to_check")
    drawn = sending.send(question).suggest(count, spot_check=True)
    with question.act("did_spot_check", question.named(drawn)) as work:
        work.spot_check = question.named(drawn)
    return drawn


def stop(question: OpenQuestion) -> None:
    with question.act("did_stop_spot_check") as work:
        work.spot_check = []


def offers(question: OpenQuestion) -> list[int]:
    """How many answers she might check now: as many as the verdict asks for, if it asks."""
    if not (grading := grade(question)):
        return []
    check, unread = grading.grades.spot_check, _unread(question, grading)
    sizes = [check.more_count] if check and check.more_count else _SIZES
    return sorted({min(size, unread) for size in sizes} - {0})


def verdict(question: OpenQuestion) -> Notice | None:
    """Whether it supports her target, why, and what to do if not."""
    grading = grade(question)
    if not grading or not (check := grading.grades.spot_check) or not check.overall:
        return None
    sample = Notice("spot_sample", agreed=check.agreed_count, count=check.answer_count)
    if waiting := len(pending(question)):
        return Notice("spot_unfinished", sample=sample, count=waiting)
    if not (sizes := offers(question)):
        return Notice("spot_all_read", sample=sample)
    # Rounded down, or 89.6% would be said to fall short of 90% as 90%.
    low, high = (
        floor(round(100 * end, 6)) / 100 for end in (check.overall.low, check.overall.high)
    )
    return Notice(
        f"spot_{check.verdict}",
        sample=sample,
        range=Notice("spot_range", low=low, high=high),
        target=grading.work.target or TARGET,
        more=sizes[0],
    )


def _unread(question: OpenQuestion, grading: Grading) -> int:
    """How many different answers have a predicted score."""
    answers = zip(question.keys, grading.grades.answers, strict=True)
    return len({key for key, answer in answers if answer.source == "predicted"})
