"""A student gets the feedback of two groups only where the teacher has said so."""

from collections.abc import Collection
from typing import Literal

from eshkol_marking.record.scopes import KeptGroup, QuestionWork
from eshkol_marking.wording import Refusal

# What those get who already have another group's feedback: both texts, or only the new one.
Overlap = Literal["both", "new"]


def resolve(
    work: QuestionWork, key: str, newcomers: Collection[str], overlap: Overlap | None
) -> None:
    """Call it once these answers have got the feedback of the group `key`."""
    text, arrived = work.groups[key].feedback, set(newcomers)
    others = {
        other: shared
        for other, group in work.groups.items()
        if text and group.feedback not in ("", text) and (shared := arrived & group.members.keys())
    }
    if others and not overlap:
        texts = [*dict.fromkeys(work.groups[other].feedback for other in others)]
        raise Refusal("two_groups", count=len(set().union(*others.values())), texts=texts)
    for other, shared in others.items() if overlap == "new" else ():
        work.groups[other] = without(work.groups[other], sorted(shared))


def without(group: KeptGroup, answers: Collection[str]) -> KeptGroup:
    """They are not proposed for it again."""
    leaving = set(answers)
    return group.but(
        members={a: score for a, score in group.members.items() if a not in leaving},
        refused=[*dict.fromkeys([*group.refused, *answers])],
        proposed=[answer for answer in group.proposed if answer not in leaving],
    )
