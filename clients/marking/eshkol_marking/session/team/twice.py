"""Which answers are marked twice on purpose: the first few, and then one in ten.

Both follow from the record alone, so every replica picks the same ones.
"""

from collections import Counter, defaultdict
from math import ceil

from eshkol_marking.files.cells import digest
from eshkol_marking.record.scopes import Mark, QuestionWork
from eshkol_marking.record.wordings import Wording
from eshkol_marking.session.question import OpenQuestion

ONE_IN = 10
_FIRST_FEW = 3
_STUDENTS_EACH = 100  # in a smaller class, three for every question would be much of the work


def first_count(question: OpenQuestion, question_count: int) -> int:
    """How many of the lead's marks on this question each marker starts on."""
    by_size = min(_FIRST_FEW, len(question.rows) // _STUDENTS_EACH)
    return max(by_size, ceil(_FIRST_FEW / max(question_count, 1)))


def first_few(question: OpenQuestion, work: QuestionWork, count: int) -> list[Wording]:
    """Those that a marker has started on, and then the lead's earliest mark of each score."""
    return question.derived(work, _for_starting)[:count]


def _for_starting(question: OpenQuestion, work: QuestionWork) -> list[Wording]:
    ranked: list[tuple[bool, int, int, Wording]] = []
    seen = Counter[float]()
    final = [(w.mark, w) for w in question.wordings(work).values() if w.mark and w.is_final]
    for mark, wording in sorted(final, key=lambda pair: pair[0].order):
        whys = {second.why for second in wording.seconds.values()}
        if "replaced" not in whys and _is_plain(question, wording):
            ranked.append(("start" not in whys, seen[mark.score], mark.order, wording))
            seen[mark.score] += 1
    return [rank[-1] for rank in sorted(ranked, key=lambda rank: rank[:3])]


def to_check(question: OpenQuestion, work: QuestionWork) -> list[Wording]:
    """The markers' marks that still lack their second one. Those sent back come first."""
    return question.derived(work, _to_check)


def _to_check(question: OpenQuestion, work: QuestionWork) -> list[Wording]:
    given: dict[str, list[tuple[Mark, Wording]]] = defaultdict(list)
    for wording in question.wordings(work).values():
        replaced = (second for second in wording.seconds.values() if second.why == "replaced")
        for mark in (wording.mark, *replaced):
            if mark and mark.is_delegated:
                given[mark.marker].append((mark, wording))
    drawn = []
    for marker, own in given.items():
        own.sort(key=lambda pair: (pair[0].order, pair[1].answer))
        # One of each ten running: evenly spread, and yet she cannot count her way to it.
        for start in range(0, len(own), ONE_IN):
            place = start + int(digest(f"{marker} {question.name} {start}"), 16) % ONE_IN
            drawn += [w for _, w in own[place : place + 1] if w.answer not in work.held]
    sent_back = [wording for own in given.values() for _, wording in own if wording.is_sent_back]
    return [
        wording
        for wording in (*sent_back, *drawn)
        if not (wording.is_final or wording.seconds or wording.referrals)
    ]


def _is_plain(question: OpenQuestion, wording: Wording) -> bool:
    index = question.index[wording.answer]
    return bool(question.keys[index]) and not question.rows[index].attachment
