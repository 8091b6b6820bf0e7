"""How each person marks: how much, how fast, how like the others, and how severely."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import Literal

from eshkol.results import Interval
from eshkol_marking.record.scopes import QuestionWork
from eshkol_marking.record.work import Work
from eshkol_marking.session import exam
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session
from eshkol_marking.session.team import cards
from eshkol_marking.session.team.members import Team
from eshkol_marking.wording import Notice, Refusal

_BREAK_SECONDS = 600  # a longer gap between two marks was not spent on the second


@dataclass(frozen=True)
class Figures:
    name: str
    is_lead: bool
    count: int  # first marks, second marks, and those on the first few
    seconds: float | None  # for the median mark
    compared: int  # her marks on answers that another person marked too
    agreed: int
    severity: Interval | None  # points an answer above the standard, or below it
    leaning: Literal["harsh", "lenient"] | None
    doubtful: int  # her marks that can be sent back


def of(session: Session, now: exam.Standing | None = None) -> list[Figures]:
    """The leads first. There are none where one person gave every mark."""
    now = now or exam.standing(session)
    counts, markers = Counter[str](), set()
    for question, _ in now.graded:
        for (name, is_marker), given in _counts(question, now.saved.of(question.name)).items():
            counts[name] += given
            markers |= {name} if is_marker else set()
    names = sorted(filter(None, counts), key=lambda name: (name in markers, name))
    if not markers and len(names) < 2:
        return []
    paces, found = _paces(now.saved), []
    for name in names:
        known, is_lead = now.results.markers.get(name), bool(markers) and name not in markers
        others = None if is_lead else known  # a lead's marks always equal the final ones
        found.append(
            Figures(
                name,
                is_lead=is_lead,
                count=counts[name],
                seconds=paces.get(name),
                compared=others.compared_count if others else 0,
                agreed=others.agreed_count if others else 0,
                severity=known.severity if known else None,
                leaning=known.leaning if known else None,
                doubtful=len(_doubtful(now, name)),
            )
        )
    return found


def count(team: Team) -> int:
    """Her own marks. It calls no server."""
    counts = (question.derived(question.work(), _counts) for question in team.session.questions)
    return sum(one[team.me.id, True] + one[team.me.id, False] for one in counts)


def warnings(now: exam.Standing) -> list[Notice]:
    """Of markers who lean, and whose doubtful marks would go out as they stand."""
    return [
        Notice(f"team_{known.leaning}", marker=name, count=count)
        for name, known in now.results.markers.items()
        if known.leaning and (count := len(_doubtful(now, name)))
    ]


def send_back(session: Session, marker: str) -> int:
    """Her doubtful marks stand, unsettled, until another person has marked them blind."""
    if not (doubtful := _doubtful(exam.standing(session), marker)):
        raise Refusal("team_nothing_doubtful")
    fields = {"marker": marker, "count": len(doubtful)}
    session.record.check_rows()
    with session.record.act("did_send_back", actor=session.actor, fields=fields) as draft:
        for question, answer in doubtful:
            draft.of(question.name).sent_back[answer] = True
    return len(doubtful)


def _counts(question: OpenQuestion, work: QuestionWork) -> Counter[tuple[str, bool]]:
    """By who gave the marks, and whether as a marker. Equal answers count once."""
    found = (m for w in question.wordings(work).values() for m in (w.mark, *w.seconds.values()))
    given = (*filter(None, found), *question.by_index(work.own_marks).values())
    return Counter((mark.marker, mark.is_delegated) for mark in given)


def _doubtful(now: exam.Standing, marker: str) -> list[tuple[OpenQuestion, str]]:
    """Of those that the clusterer doubts, the ones that nobody else has read, or is about to."""
    known, found = now.results.markers.get(marker), []
    for place, index in known.doubtful if known else ():
        question = now.graded[place][0]
        one = cards.wording_of(question, now.saved.of(question.name), index)
        is_hers = one.mark and one.mark.is_delegated and one.mark.marker == marker
        if is_hers and not (one.seconds or one.dispute):
            found.append((question, one.answer))
    return found


def _paces(saved: Work) -> dict[str, float]:
    times: dict[str, list[float]] = defaultdict(list)
    for action in saved.actions:
        if action.code.startswith("did_mark"):
            times[action.actor].append(datetime.fromisoformat(action.time).timestamp())
    gaps = {
        name: [b - a for a, b in pairwise(sorted(own)) if b - a <= _BREAK_SECONDS]
        for name, own in times.items()
    }
    return {name: median(own) for name, own in gaps.items() if own}
