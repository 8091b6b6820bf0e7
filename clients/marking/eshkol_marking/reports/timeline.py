"""The releases, and what was done to released results afterwards. It names no student."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from eshkol_marking.record.scopes import Held
from eshkol_marking.record.work import Step
from eshkol_marking.session import exam, releases
from eshkol_marking.wording import Notice

_SETTINGS = ("boundaries", "weights", "lms_counted", "sides_only")
_MARKS = ("marks", "own_marks")
_SCHEME = ("scale", "rubric")

_Held = dict[tuple[str | None, str | None], Held]  # by question and answer


@dataclass(frozen=True)
class Event:
    time: datetime
    actor: str
    what: Notice

    @property
    def question(self) -> str | None:
        return self.what.fields.get("question")


def events(now: exam.Standing) -> list[Event]:
    """The oldest first. What was undone is left out."""
    made = {release.number: release for release in releases.listed(now)}
    held: _Held = {}
    found, steps = [], list(now.saved.done.values())
    for place, step in enumerate(steps, 1):
        action, values = step.action, step.action.values
        if release := made.get(values.get((None, "releases", None), 0)):
            told = [_release(release)]
        else:
            told = list(_later(step, held)) if held else []
        time = datetime.fromisoformat(action.time)
        found += [Event(time, action.actor, what) for what in told]
        for (question, name, key), value in values.items() if place < len(steps) else ():
            if name == "held":
                held[question, key] = value
    return found


def _release(release: releases.Release) -> Notice:
    fresh, revised = releases.sorted_out(release.changes)
    moves = releases.moves(release.changes, release.boundaries).values()
    totals = [move.totals for move in moves if move.totals]
    counts = {
        "event_fresh": fresh,
        "event_raised": sum(after > before for before, after in totals),
        "event_lowered": sum(after < before for before, after in totals),
        "event_crossed": sum(move.is_crossing for move in moves),
        "event_rescored": sum(bool(c.question) and a.score != b.score for c, a, b in revised),
        "event_reworded": sum(was.feedback != new.feedback for _, was, new in revised),
    }
    parts = [Notice(code, count=count) for code, count in counts.items() if count]
    return Notice("event_release", number=release.number, parts=parts)


def _later(step: Step, held: _Held) -> Iterator[Notice]:
    values = step.action.values
    names = {(question, name) for question, name, _ in values}
    if (None, "columns") in names:
        yield Notice("event_gradebook")
    if any((None, name) in names for name in _SETTINGS):
        yield Notice("event_settings")
    if changed := {question for question, name in names if name in _SCHEME}:
        yield from (Notice("event_scheme", question=question) for question in changed)
        return  # it carries every mark over
    given = {(q, key): v for (q, name, key), v in values.items() if name in _MARKS and v}
    counts: Counter[tuple[str, str | None, float, float]] = Counter()
    for question, answer in {(q, key) for q, name, key in values if name in _MARKS}:
        if was := held.get((question, answer)):
            mark = given.get((question, answer))
            how = "withdrawn" if not mark else "upheld" if mark.score == was.score else "marked"
            if not (mark and mark.unknown):
                counts[how, question, was.score, mark.score if mark else 0] += 1
    for (how, question, before, after), count in sorted(counts.items()):
        yield Notice(f"event_{how}", question=question, count=count, was=before, score=after)
    if freed := sum(name == "held" and value is None for (_, name, _), value in values.items()):
        yield Notice("event_freed", question=step.action.question, count=freed)
