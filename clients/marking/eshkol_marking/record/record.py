"""Reads the work from a store, and turns each change of it into an action."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from eshkol_marking.record.actions import ERASED, Action, Place, changes_between
from eshkol_marking.record.scopes import ExamWork, QuestionWork, Scope
from eshkol_marking.record.store import Store
from eshkol_marking.record.work import Step, Work, fold
from eshkol_marking.wording import Refusal


class Draft:
    """The work, with copies of its parts that can be changed."""

    def __init__(self, base: Work) -> None:
        self.base = base
        self.scopes: dict[str | None, Scope] = {}
        self.rests_on: set[Place] = (
            set()
        )  # like what it changes, nobody else may have changed these

    def scope(self, question: str | None) -> Scope:
        if question not in self.scopes:
            self.scopes[question] = self.base.scope(question).draft()
        return self.scopes[question]

    def of(self, question: str) -> QuestionWork:
        return cast(QuestionWork, self.scope(question))

    @property
    def exam(self) -> ExamWork:
        return cast(ExamWork, self.scope(None))


class Record:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._work, self._stored = Work(), 0
        # Until there is something to keep that the input does not hold, the store stays empty.
        self._waiting: list[Action] = []
        self._lock, self._thread = threading.RLock(), threading.local()
        self._is_outdated = False

    @property
    def is_kept(self) -> bool:
        self._latest()
        return self._stored > 0

    def read(self) -> Work:
        return getattr(self._thread, "work", None) or self._latest()

    def refresh(self) -> Work:
        """Move this thread's snapshot on to what others have done."""
        with self._lock:
            self._show(work := self._latest())
            return work

    def check_rows(self) -> None:
        """Refuse if a student was erased, or answers were renamed, since this was first read."""
        self._latest()
        if self._is_outdated:
            raise Refusal("opened_elsewhere")

    @contextmanager
    def snapshot(self, work: Work | None = None) -> Iterator[None]:
        """Inside, this thread reads one state of the work, which only its own actions move."""
        outer = getattr(self._thread, "work", None)
        self._thread.work = work or self._latest()
        try:
            yield
        finally:
            self._thread.work = outer and self._work  # an outer one goes on, from the latest

    @contextmanager
    def act(
        self, code: str, *, seen: int | None = None, may_wait: bool = False, **about: Any
    ) -> Iterator[Draft]:
        """What the block changes becomes one action; `about` has the action's other fields.

        It is refused if it would replace what another viewer did after revision `seen`.
        """
        with self._lock:
            draft = Draft(base := self._latest())
            yield draft
            pairs = draft.scopes.items()
            changes = [c for q, scope in pairs for c in changes_between(q, base.scope(q), scope)]
            if not (changes or about.get("renames") or about.get("question_was")):
                return
            action = Action(code=code, changes=changes, **about)
            if may_wait and not self._stored:
                self._waiting.append(action := action.edited(is_final=True))
                self._show(fold(base, [action]))
            else:
                since = base.revision if seen is None else min(seen, base.revision)
                self._append(lambda work: [_checked(action, work, since, draft.rests_on)])

    def keep(self) -> None:
        """Store what is waiting."""
        self._append(lambda _: [])

    def swap(self, number: int, actor: str, viewer: str, *, redo: bool) -> Step:
        """Undo or redo the step that was shown with this number, and no other."""

        def swapping(work: Work) -> list[Action]:
            steps = filter(None, [work.redoable(actor)]) if redo else work.undoable(actor)
            if not (step := next((step for step in steps if step.number == number), None)):
                raise Refusal("history_moved")
            found[:] = [step]
            way: dict[str, Any] = {"redoes" if redo else "undoes": step.action.id}
            code = "did_redo" if redo else "did_undo"
            return [Action(code=code, actor=actor, viewer=viewer, is_final=True, **way)]

        found: list[Step] = []
        self._append(swapping)
        return found[0]

    def erase(self, without: Callable[[Action], Action], actor: str) -> None:
        """Rewrite every action. Other readers learn of it by the one that this adds."""
        with self._lock:
            self.keep()
            last = Action(code=ERASED, actor=actor, is_final=True)
            while not self.store.rewrite(
                [*map(without, self._latest().actions), last], self._stored
            ):
                pass
            self._show(self._latest())

    def _append(self, make: Callable[[Work], Sequence[Action]]) -> None:
        with self._lock:
            while True:
                actions = make(self._latest())
                new = [*self._waiting, *actions]
                if not new or self.store.append(new, self._stored):
                    break
            self._stored, self._waiting = self._stored + len(new), []
            self._show(fold(self._work, actions))

    def _show(self, work: Work) -> None:
        self._work = work
        if getattr(self._thread, "work", None):
            self._thread.work = work

    def _latest(self) -> Work:
        with self._lock:
            if not (new := self.store.read(self._stored)):
                return self._work
            if self._stored and any(a.code == ERASED or a.renames or a.question_was for a in new):
                self._is_outdated = True
            if self._waiting or any(action.code == ERASED for action in new):
                new, self._stored = self.store.read(), 0
                # Another Eshkol has begun the work, perhaps on other questions than these.
                begun = {None, *(action.question for action in new)}
                self._waiting = [a for a in self._waiting if a.question not in begun]
                self._work = fold(Work(), [*new, *self._waiting])
            else:
                self._work = fold(self._work, new)
            self._stored += len(new)
            return self._work


def _checked(action: Action, work: Work, since: int, rests_on: set[Place]) -> Action:
    places = [place for place, value in action.values.items() if work.value(place) != value]
    # A mark means nothing under a scale that its giver did not see.
    schemes: set[Place] = {(q, name, None) for q, _, _ in places for name in ("scale", "rubric")}
    for place in (*places, *schemes, *rests_on):
        revision, viewer = work.touched.get(place, (0, ""))
        if revision > since and not (viewer and viewer == action.viewer):
            raise Refusal("changed_elsewhere")
    return action
