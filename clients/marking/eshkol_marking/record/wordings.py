"""What several people have said of one answer, and so of all that equal it."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Literal

from eshkol_marking.record.scopes import Mark, QuestionWork, Referral, Second, answer_in, key_in

Dispute = Literal["referred", "markers_differ", "sent_back"]


@dataclass
class Wording:
    answer: str  # the one that has the mark, if any has
    mark: Mark | None = None
    seconds: dict[str, Second] = field(default_factory=dict)  # by marker
    referrals: list[Referral] = field(default_factory=list)
    is_sent_back: bool = False

    @property
    def is_final(self) -> bool:
        return self.mark is not None and not self.mark.is_delegated

    @property
    def dispute(self) -> Dispute | None:
        """Why it cannot be settled yet."""
        if self.is_final:
            return None
        if self.referrals:
            return "referred"
        if not (mark := self.mark):
            return None
        if not all(concur(mark, second) for second in self.seconds.values()):
            return "markers_differ"
        return "sent_back" if self.is_sent_back and not self.seconds else None


def by_wording(work: QuestionWork, present: Container[str]) -> dict[str, Wording]:
    """By `text_key`. What was said of an answer that is not `present` is set aside."""
    found: dict[str, Wording] = {}

    def of(answer: str) -> Wording:
        if answer not in present:
            return Wording(answer)
        return found.setdefault(key_in(answer), Wording(answer))

    for answer, mark in work.marks.items():
        if not (wording := of(answer)).is_final:
            wording.answer, wording.mark = answer, mark
    for key, second in work.seconds.items():
        wording = of(answer_in(key))
        if not wording.mark or wording.mark.marker != second.marker:
            wording.seconds[second.marker] = second
    for key, referral in work.referred.items():
        of(answer_in(key)).referrals.append(referral)
    for answer in work.sent_back:
        of(answer).is_sent_back = True
    return found


def concur(one: Mark, other: Mark) -> bool:
    """On the rubric items that both have judged, or else on the score."""
    if one.rubric is None or other.rubric is None:
        return bool(one.unknown or other.unknown) or one.score == other.score
    return set(one.rubric) ^ set(other.rubric) <= {*one.unknown, *other.unknown}
