"""The work as it stands: the fold of the actions, with what can be undone and redone."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from eshkol_marking.record.actions import Action, Place
from eshkol_marking.record.scopes import ExamWork, QuestionWork, Scope

_UNTOUCHED = QuestionWork()


@dataclass(frozen=True)
class Step:
    action: Action
    number: int  # the revision at which it was last done or undone
    before: Mapping[Place, Any]


@dataclass
class Work:
    """Whoever reads it shares it, so only `fold` changes one."""

    actions: list[Action] = field(default_factory=list)
    exam: ExamWork = field(default_factory=ExamWork)
    questions: dict[str, QuestionWork] = field(default_factory=dict)
    done: dict[str, Step] = field(default_factory=dict)  # by id, the latest last
    undone: dict[str, Step] = field(default_factory=dict)
    touched: dict[Place, tuple[int, str]] = field(default_factory=dict)  # when, and by which viewer
    revisions: dict[str | None, int] = field(default_factory=dict)  # when each scope last changed

    @property
    def revision(self) -> int:
        return len(self.actions)

    def of(self, question: str) -> QuestionWork:
        return self.questions.get(question, _UNTOUCHED)

    def scope(self, question: str | None) -> Scope:
        return self.exam if question is None else self.of(question)

    def value(self, place: Place) -> Any:
        question, name, key = place
        whole = getattr(self.scope(question), name)
        return whole if key is None else whole.get(key)

    def undoable(self, actor: str) -> Iterator[Step]:
        """The actor's own that nothing later rests on, the latest first."""
        later = _Reach()
        for step in reversed(self.done.values()):
            action = step.action
            if action.actor == actor and not action.is_final and not later.meets(action):
                yield step
            later.add(action)

    def redoable(self, actor: str) -> Step | None:
        """The last that the actor undid, unless someone has since changed what it would."""
        own = [step for step in self.undone.values() if step.action.actor == actor]
        if not own:
            return None
        later = _Reach()
        for step in self.done.values():
            is_redone = step.action.actor == actor and not step.action.is_final
            if step.number > own[-1].number and not is_redone:
                later.add(step.action)
        return None if later.meets(own[-1].action) else own[-1]


class _Reach:
    """What some actions changed. A scale or rubric bears on every score in its question."""

    _SCHEME = frozenset(("scale", "rubric"))
    _MARKS = frozenset(("marks", "own_marks", "seconds"))
    _SCORES = _MARKS | {"groups", "held", "upheld", "item_feedback", "profile_feedback"}

    def __init__(self) -> None:
        self._places: set[Place] = set()
        self._fields: set[tuple[str | None, str]] = set()

    def add(self, action: Action) -> None:
        self._places.update(action.values)
        self._fields.update(place[:2] for place in action.values)

    def meets(self, action: Action) -> bool:
        return any(
            (question, name, key) in self._places
            or any((question, other) in self._fields for other in self._bearing(name))
            for question, name, key in action.values
        )

    def _bearing(self, name: str) -> Iterable[str]:
        if name == "releases":  # once a gradebook has been written, it has left
            return ("columns",)
        if name == "told":  # so has a release that was sent to the LMS
            return ("sent",)
        return (
            self._SCORES if name in self._SCHEME else self._SCHEME if name in self._SCORES else ()
        )


def fold(work: Work, actions: Iterable[Action]) -> Work:
    """The work after some further actions."""
    new = Work(
        list(work.actions),
        work.exam,
        dict(work.questions),
        dict(work.done),
        dict(work.undone),
        dict(work.touched),
        dict(work.revisions),
    )
    drafted: set[str | None] = set()
    for action in actions:
        if action.renames or action.question_was:
            new, drafted = fold(Work(), (old.after(action) for old in new.actions)), set()
            action = action.edited(renames={}, question_was=None)
        new.actions.append(action)
        _take(new, action, drafted)
    return new


def _take(work: Work, action: Action, drafted: set[str | None]) -> None:
    if step := work.done.pop(action.undoes, None):
        _put(work, step.before, action.viewer, drafted)
        work.undone[action.undoes] = replace(step, number=work.revision)
        return
    done = work.undone.pop(action.redoes).action if action.redoes in work.undone else action
    if done.values:
        before = _put(work, done.values, action.viewer, drafted)
        work.done[done.id] = Step(done, work.revision, before)
    if not action.is_final and work.undone:
        work.undone = {k: s for k, s in work.undone.items() if s.action.actor != action.actor}


def _put(
    work: Work, values: Mapping[Place, Any], viewer: str, drafted: set[str | None]
) -> dict[Place, Any]:
    """Returns what was there."""
    before = {}
    for place, value in values.items():
        question, name, key = place
        if question not in drafted:
            drafted.add(question)
            if question is None:
                work.exam = work.exam.draft()
            else:
                work.questions[question] = work.of(question).draft()
        before[place], work.touched[place] = work.value(place), (work.revision, viewer)
        scope, work.revisions[question] = work.scope(question), work.revision
        if key is None:
            setattr(scope, name, type(scope).model_fields[name].default if value is None else value)
        elif value is None:
            getattr(scope, name).pop(key, None)
        else:
            getattr(scope, name)[key] = value
    return before
