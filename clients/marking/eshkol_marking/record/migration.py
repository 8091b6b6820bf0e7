"""Turns a marks file of version 1 or 2 into actions. It calls no server, and changes no file."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from eshkol_marking.files.cells import digest
from eshkol_marking.record import carried, version2
from eshkol_marking.record.actions import Action, Change, changes_between
from eshkol_marking.record.record import Draft
from eshkol_marking.record.scopes import (
    TOTALS,
    Column,
    GraderUsed,
    Held,
    Mark,
    QuestionWork,
    Told,
    id_in,
)
from eshkol_marking.record.work import Work, fold

# What an action of version 2 could change, and still means the same.
_ENTRIES = ("comments", "item_feedback", "upheld", "weights", "lms_counted")
_SETTINGS = (
    *("scale", "rubric", "target", "at_least", "prompt", "guide", "profile_feedback", "spot_check"),
    *("boundaries", "within", "aimed_at", "aimed_out_of", "read_failing"),
)
_KEYED = (*_ENTRIES, "marks", "groups")


def migrated(fields: dict[str, Any], path: Path, source: Path | None) -> list[Action]:
    """Each reader of one file gets the same ids, since any of them may be the first to save."""
    old = version2.File.model_validate(fields)
    time = datetime.fromtimestamp(path.stat().st_mtime).astimezone().isoformat(timespec="seconds")
    prefix, work = digest(repr(old), 8), Work()

    def add(*abouts: Mapping[str, Any]) -> None:
        nonlocal work
        common = {"code": "did_migrate", "time": time, "is_final": True}
        numbered = enumerate(abouts, work.revision)
        work = fold(work, [Action(**{**common, **a, "id": f"{prefix}-{n}"}) for n, a in numbered])

    def add_draft(draft: Draft, **about: Any) -> None:
        pairs = draft.scopes.items()
        add(
            {
                "changes": [c for q, s in pairs for c in changes_between(q, work.scope(q), s)],
                **about,
            }
        )

    add(*_history(old))
    output = carried.latest_output(old, path, source)
    draft = Draft(work)
    draft.exam.downloads, draft.exam.earlier = old.downloads, old.earlier
    draft.exam.roles = old.roles or None
    for name, question in old.questions.items():
        _take_facts(draft.of(name), question)
        carried.keep_feedback(draft.of(name), old, name, output)
    add_draft(draft)
    for number, release in sorted(old.exam.releases.items()):
        add_draft(
            _release(work, old, release),
            code="did_release",
            time=release.time,
            fields={"release": number},
        )
        if book := old.exam.gradebooks.get(number):
            add_draft(_gradebook(work, book, number, book.item == old.exam.grade_item))
    if (title := old.exam.grade_item) and title not in work.exam.columns:
        draft = Draft(work)
        draft.exam.columns[title] = Column(
            out_of=0, is_named=True, number=len(old.exam.releases) + 1
        )
        add_draft(draft)
    first = work.revision
    add(*(_step(s, _changes(s.question, s.other)) for s in reversed(old.undone)))
    undone = reversed(work.actions[first:])
    add(*({"code": "did_undo", "undoes": action.id} for action in undone))
    return work.actions


def _history(old: version2.File) -> Iterator[dict[str, Any]]:
    """The marks that were replaced, the work before its history began, and then that history."""
    scopes = [(None, old.exam), *old.questions.items()]
    state = {name: scope.model_dump(mode="json") for name, scope in scopes}
    for scope in state.values() if old.version == 1 else ():
        for order, mark in enumerate(scope.get("marks", {}).values(), 1):
            mark["order"] = order
    steps = []
    for step in reversed(old.done):
        scope = state.setdefault(step.question, {})
        after: dict[str, Any] = {}
        for name, other in step.other.items():
            if name in _KEYED and isinstance(other, dict):
                after[name] = {key: scope.get(name, {}).get(key) for key in other}
                scope[name] = scope.get(name, {}) | other
            else:
                after[name], scope[name] = scope.get(name), other
        steps.append(_step(step, _changes(step.question, after)))
    for name, question in old.questions.items():
        for lost in question.replaced:
            yield {"changes": _changes(name, {"marks": {lost.answer: lost.mark.model_dump()}})}
            state[name]["marks"].setdefault(lost.answer, None)
    yield {"changes": [change for name, scope in state.items() for change in _changes(name, scope)]}
    yield from reversed(steps)


def _step(step: version2.Step, changes: list[Change]) -> dict[str, Any]:
    marks = (value for _, name, _, value in changes if name in ("marks", "own_marks"))
    actor = next((m.get("marker", "") for m in marks if isinstance(m, dict)), "")
    about = step.model_dump(include={"code", "fields", "question", "answers"})
    actor = actor if step.code.startswith("did_mark") else ""
    return about | {"changes": changes, "is_final": False, "actor": actor}


def _changes(question: str | None, values: Mapping[str, Any]) -> list[Change]:
    found: list[Change] = [(question, n, None, v) for n, v in values.items() if n in _SETTINGS]
    found += [(question, n, k, v) for n in _ENTRIES for k, v in values.get(n, {}).items()]
    for answer, value in values.get("marks", {}).items():
        mark = value and version2.Mark.model_validate(value)
        shared, own = (mark.for_equals, mark) if mark and mark.alone else (mark, None)
        for name, one in (("marks", shared), ("own_marks", own)):
            kept = (
                one.model_dump(include=set(Mark.model_fields), exclude_defaults=True)
                if one
                else None
            )
            found.append((question, name, answer, kept))
    for key, value in values.get("groups", {}).items():
        group = None
        if value is not None:
            group = version2.Group.model_validate(value).model_dump(exclude_defaults=True)
            group["members"] = {a: {"score": s} for a, s in group.get("members", {}).items()}
        found.append((question, "groups", key, group))
    return found


def _take_facts(work: QuestionWork, old: version2.Question) -> None:
    work.reader, work.asked, work.inherited = old.reader, old.asked, old.inherited
    for guide, opinions in old.opinions.items():
        for text, opinion in opinions.items():
            work.opinions.setdefault(text, {})[guide] = opinion
    for file, rows in old.cells.items():
        for answer, cells in rows.items():
            work.cells.setdefault(answer, {})[file] = cells


def _release(work: Work, old: version2.File, release: version2.Release) -> Draft:
    draft = Draft(work)
    draft.exam.releases = release.number
    for key, total in release.totals.items():
        draft.exam.told[key] = draft.exam.told.get(key, {}) | {TOTALS: Told(score=total)}
    for name, given in release.questions.items():
        own, was = draft.of(name), old.questions.get(name, version2.Question())
        own.grader = GraderUsed(version=given.version, model=given.model)
        earlier = {id_in(answer): answer for answer in own.told}
        for answer, result in given.answers.items():
            told = own.told.pop(earlier.get(id_in(answer), answer), {})
            own.told[answer] = told | {TOTALS: Told(score=result.score, feedback=result.feedback)}
            held = _on_present_scheme(result, given, own, was)
            if held and was.reopened.get(answer, 0) < release.number:
                own.held[answer] = held
    return draft


def _on_present_scheme(
    result: version2.Released,
    given: version2.ReleasedQuestion,
    work: QuestionWork,
    old: version2.Question,
) -> Held | None:
    held = Held(**result.model_dump(include=set(Held.model_fields)))
    then, points = (given.scale, given.items), work.rubric or {}
    if then == (work.levels(), list(points)):
        return held
    former = next((found for found in old.former if (found.scale, found.items) == then), None)
    if former and former.names and held.rubric is not None:
        met, judged = (
            [former.names[item] for item in items or () if item in former.names]
            for items in (held.rubric, held.judged)
        )
        return held.but(
            score=round(sum(points.get(i, 0) for i in met), 10), rubric=met, judged=judged
        )
    if former and former.scores:
        levels = zip(former.scale, former.scores, strict=True)
        _, score = min(levels, key=lambda level: abs(level[0] - held.score))
        return held.but(score=score, rubric=None, judged=None)
    return None


def _gradebook(work: Work, book: version2.Gradebook, number: int, is_named: bool) -> Draft:
    """It had what had been released by then."""
    draft = Draft(work)
    draft.exam.columns[book.item] = Column(out_of=book.out_of, is_named=is_named, number=number)
    for told in (draft.exam.told, *(draft.of(name).told for name in work.questions)):
        told |= {key: known | {book.item: known[TOTALS]} for key, known in told.items()}
    return draft
