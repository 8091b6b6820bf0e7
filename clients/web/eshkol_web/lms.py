"""The page's calls about an LMS: fetching its answers, and sending the results back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from eshkol_marking.lms import pulling
from eshkol_marking.lms.access import Access, how_to_get, reached
from eshkol_marking.lms.address import Address, parse
from eshkol_marking.reports.direction import shown
from eshkol_marking.session.pushing import planning, results, sending
from eshkol_marking.wording import Refusal
from eshkol_web.access import Who
from eshkol_web.call import Call, Data, opaque
from eshkol_web.views.students import named

_LISTED = 200  # changes
# By a name that the tab made up. Another replica does not know it, and then tells of no progress.
_progress: dict[str, tuple[int, int]] = {}


def about(call: Call) -> Data:
    session = call.classes.session
    address = session and pulling.address_in(session.source)
    return {
        "canPull": call.classes.opener.lms is not None,
        "from": address and {"lms": address.lms, "address": str(address)},
    }


def needs(call: Call, url: str | None) -> Data:
    """How she can let Eshkol in. Without `url`, to where the open file came from."""
    access, address = _access(call), _address(call, url)
    return {
        "site": address.site,
        "how": call.word(how_to_get(address)),
        "link": access.link(address),
        "canKeep": access.can_keep,
    }


def name(call: Call, url: str, is_push: bool = False) -> None:
    """`url` is one that she has typed."""
    _access(call).name(_address(call, None).named_by(url) if is_push else parse(url))


def give_token(call: Call, token: str, keep: bool, url: str | None) -> None:
    access, address = _access(call), _address(call, url)
    access.give(address, token, keep=keep)


def pull(call: Call, url: str | None, job: str) -> Data:
    """The file is then opened as an uploaded one is."""
    classes, address = call.classes, _address(call, url)
    with reached(address, _access(call)) as activity, _watched(job) as update:
        earlier = classes.session.source if classes.session else None
        if not earlier or pulling.address_in(earlier) != activity.address:
            folder = classes.folder
            earlier = pulling.last_pull(Path(folder), activity.address) if folder else None
        pulled = pulling.pull(activity, earlier, update)
    notices = [*pulled.notices, *_access(call).notices(address)]
    return {
        "name": classes.receive(pulled.name, pulled.content),
        "notices": [call.word(notice) for notice in notices],
    }


def progress(call: Call, job: str) -> tuple[int, int] | None:
    return _progress.get(job)


def plan(call: Call, job: str, choices: planning.Choices) -> Data:
    session, address = call.session, results.address_of(call.session)
    results.check_released(session)
    with reached(address, _access(call)) as activity, _watched(job) as update:
        found = planning.plan(session, activity.read(update, with_questions=False), choices)
    sending.note_arrived(session, found.arrived)
    tickets = [asdict(ticket) for ticket in found.tickets]
    notices = [*found.notices, *_access(call).notices(address)]
    return {
        "title": shown(activity.title),
        "site": address.site,
        "notices": [call.word(notice) for notice in notices],
        "changes": [_change(change) for change in found.by_weight()[:_LISTED]],
        "count": len(found.changes),
        "changed": [_change(change) for change in found.changed],
        "isFudged": bool(found.fudged),
        "left": _notes(call, found.left),
        "batches": [tickets[n : n + sending.BATCH] for n in range(0, len(tickets), sending.BATCH)],
    }


def send(call: Call, tickets: list[results.Ticket]) -> Data:
    """An error comes with what was done before it."""
    session, outcome, failure = call.session, sending.Outcome(), None
    try:
        with reached(results.address_of(session), _access(call)) as activity:
            sending.send(session, activity, tickets, outcome)
    except Refusal as refusal:
        failure = call.word(refusal)
    return {
        "arrived": outcome.arrived,
        "left": _notes(call, [*outcome.left, *outcome.asides]),
        "failure": failure,
    }


def _access(call: Call) -> Access:
    if not (access := call.classes.opener.lms):
        raise Refusal("lms_none_listed")
    return access


def _address(call: Call, url: str | None) -> Address:
    if url is not None:
        return parse(url)
    if not (address := pulling.address_in(call.session.source)):
        raise Refusal("lms_not_pulled", path=call.session.source.path.name)
    return address


@contextmanager
def _watched(job: str) -> Iterator[Callable[[int, int], None]]:
    try:
        yield lambda done, total: _progress.update({job: (done, total)})
    finally:
        _progress.pop(job, None)


def _change(change: planning.Change) -> Data:
    return {
        "student": named(change.student),
        "question": opaque(change.result.question),
        "before": change.before.score,
        "comment": shown(change.before.comment or ""),
        "after": change.result.score,
        "feedback": shown(change.result.feedback) if change.has_feedback else None,
    }


def _notes(call: Call, notes: Sequence[results.Note]) -> list[Data]:
    return [
        {
            "code": reason.code,
            "words": call.word(reason),
            "students": [
                {
                    "student": named(note.student),
                    "question": note.question and opaque(note.question),
                    "points": note.points,
                }
                for note in own
            ],
        }
        for reason, own in results.grouped(notes)
    ]


CALLS: dict[str, tuple[Callable[..., object], Who]] = {
    f"lms/{function.__name__}": (function, Who.TEACHER)
    for function in (about, needs, name, give_token, pull, progress, plan, send)
}
