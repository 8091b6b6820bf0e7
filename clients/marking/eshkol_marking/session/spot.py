"""A spot check: random answers, marked blind, which measure agreement without the model's help."""

from eshkol_marking.record.scopes import TARGET
from eshkol_marking.session import sending
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.queue import drawn as pending
from eshkol_marking.wording import Notice, Refusal

__all__ = ["pending", "start", "stop", "verdict"]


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


def verdict(question: OpenQuestion) -> Notice | None:
    """Whether it supports her target, and what to do if not."""
    grading = grade(question)
    if not grading or not (check := grading.grades.spot_check):
        return None
    counts = {"agreed": check.agreed_count, "count": check.answer_count}
    sample = Notice("spot_sample", **counts, low=check.agreement.low, high=check.agreement.high)
    if waiting := len(pending(question)):
        return Notice("spot_unfinished", sample=sample, count=waiting)
    code = f"spot_{check.verdict}"
    return Notice(code, sample=sample, target=grading.work.target or TARGET, more=check.more_count)
