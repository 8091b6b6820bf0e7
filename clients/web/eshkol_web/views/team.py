"""Marking together: one card at a time, and the lead's view of her markers. It names no student."""

from collections.abc import Callable
from dataclasses import asdict, replace

from eshkol_marking.record.scopes import Mark
from eshkol_marking.reports.direction import shown
from eshkol_marking.session import exam, history
from eshkol_marking.session.grading import latest
from eshkol_marking.session.team import cards, dealing, figures, giving, members, twice
from eshkol_marking.session.team.cards import Card
from eshkol_marking.session.team.members import Team
from eshkol_marking.wording import Refusal
from eshkol_web.access import Who
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.question import heading, text_of
from eshkol_web.views.queue import described


def next_card(call: Call, again: str = "", skipped: frozenset[str] = frozenset()) -> Data:
    team = _team(call)
    card, session = dealing.deal(team, again, skipped), team.session
    step = None if team.is_lead else giving.undoable(team)
    known = session.standings[-1:] if team.is_lead else []  # she does not wait for a fresher one
    return {
        "card": card and _card(call, team, card),
        "count": figures.count(team),
        "undo": step and {"number": step.number, "words": call.word(history.shown(session, step))},
        "open": len(set(team.leases.held().values()) - {team.me.id}),
        "hasQuestions": bool(team.questions()),
        "warnings": [call.word(one) for now in known for one in figures.warnings(now)],
    }


def give(
    call: Call,
    ticket: str,
    scheme: str,
    score: float | None = None,
    rubric: list[str] | None = None,
) -> Data:
    found = giving.give(_team(call), ticket, scheme, score, rubric=rubric)
    both = found and {"hers": _mark(found.hers), "leads": _mark(found.leads)}
    return {"comparison": found and both and both | {"isSame": found.is_same}}


def settle(
    call: Call,
    ticket: str,
    scheme: str,
    score: float | None = None,
    rubric: list[str] | None = None,
) -> Data:
    giving.settle(_team(call), ticket, scheme, score, rubric=rubric)
    return {}


def judge(call: Call, ticket: str, scheme: str, items: list[str], rubric: list[str]) -> Data:
    giving.judge(_team(call), ticket, scheme, items, rubric)
    return {}


def ask(call: Call, ticket: str, note: str = "") -> Data:
    giving.ask_lead(_team(call), ticket, note)
    return {}


def undo(call: Call, number: int) -> Data:
    giving.undo(_team(call), number)
    return {}


def stay(call: Call, ticket: str) -> Data:
    return {"isHers": dealing.stay(_team(call), ticket)}


def prepare(call: Call) -> Data:
    dealing.prepare(_team(call))
    return {}


def overview(call: Call) -> Data:
    team = _team(call)
    session, questions = team.session, team.questions()
    now, present = exam.standing(session), set(team.leases.held().values())
    known = {one.name: asdict(one) for one in figures.of(session, now)}
    markers, assigned = [person.id for person in team.markers], session.work().assigned
    left = exam.left(session)
    return {
        "people": [
            {
                "id": name,
                "name": shown(name),
                "figures": known.get(name),
                "isMarker": name in markers,
                "isMarking": name in present and name != team.me.id,
                "questions": [opaque(question) for question in assigned.get(name, ())],
            }
            for name in dict.fromkeys([*known, *markers])
        ],
        "left": left,
        "students": {
            "n": sum(exam.is_settled(now, student) for student in now.students),
            "all": len(now.students),
        },
        "forLead": sum(len(cards.finals(question)) for question in questions),
        "toCheck": sum(len(twice.to_check(question, question.work())) for question in questions),
        "lacking": sum(dealing.lacking(team).values()) if left else 0,
        "unassigned": [opaque(question.name) for question in members.unassigned(team) if markers],
    }


def assign(call: Call, marker: str, questions: list[str]) -> Data:
    members.assign(_team(call), marker, [call.find(key).name for key in questions])
    return {}


def send_back(call: Call, marker: str) -> Data:
    return {"count": figures.send_back(_team(call).session, marker)}


CALLS: dict[str, tuple[Callable[..., object], Who]] = {
    "team/next": (next_card, Who.TEAM),
    "team/give": (give, Who.TEAM),
    "team/judge": (judge, Who.TEAM),
    "team/stay": (stay, Who.TEAM),
    "team/prepare": (prepare, Who.TEAM),
    "team/ask": (ask, Who.TEAM),
    "team/undo": (undo, Who.TEAM),
    "team/settle": (settle, Who.LEAD),
    "team/overview": (overview, Who.LEAD),
    "team/assign": (assign, Who.LEAD),
    "team/send_back": (send_back, Who.LEAD),
}


def _team(call: Call) -> Team:
    """A card outlasts a newer download, so the tab need not know of the latest."""
    if not (call.classes.session and call.person):
        raise Refusal("team_no_exam")
    team = Team(call.classes.session, call.person, call.people(), call.leases)
    return replace(team, only=call.question.name) if team.is_lead and call.scope else team


def _card(call: Call, team: Team, card: Card) -> Data:
    question, index = card.question, card.task.index
    work = question.work()
    found: Data = {
        "key": card.key,
        "ticket": cards.ticket(team, card.key),
        "scheme": cards.scheme_of(work),
        "question": heading(question),
        "text": text_of(call, question.rows[index]),
        "copies": len(question.followers(index, work)) + 1,
        "items": card.task.items,
        # A marker cannot tell a second mark from a first.
        "kind": "first" if card.kind == "check" and not team.is_lead else card.kind,
    }
    if not team.is_lead:
        return found
    found["index"] = index
    if card.kind == "other":
        found["task"] = described(question, card.task, latest(question))
    if card.kind == "final":
        wording = cards.wording_of(question, work, index)
        given = filter(None, [wording.mark, *wording.seconds.values()])
        found["marks"] = [_mark(mark) | {"marker": shown(mark.marker)} for mark in given]
        found["notes"] = [
            {"marker": shown(one.marker), "note": shown(one.note)} for one in wording.referrals
        ]
    return found


def _mark(mark: Mark) -> Data:
    return mark.model_dump(include={"score", "rubric"})
