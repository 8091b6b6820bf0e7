"""How a question's work, or the exam's, is read and changed."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from typing import Any, Generic, Self, TypeVar, cast

from eshkol_common.limits import MAX_FEEDBACK_CHARACTERS
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import Scope
from eshkol_marking.session.people import current_actor
from eshkol_marking.wording import Refusal

S = TypeVar("S", bound=Scope)


class Acting(Generic[S]):
    """Holds no work itself: each call reads the record, which others may have changed."""

    def __init__(self, record: Record, scope: str | None, actor: str) -> None:
        self.record, self.scope, self._actor = record, scope, actor
        self.viewer = ""
        self._seen: int | None = None

    @property
    def actor(self) -> str:
        return current_actor() or self._actor

    def work(self) -> S:
        """The saved work, to be read only."""
        return cast(S, self.record.read().scope(self.scope))

    def seen(self, revision: int, viewer: str) -> Self:
        """The same, but refusing to change what another viewer has changed since `revision`."""
        view = copy(self)
        view._seen, view.viewer = revision, viewer
        return view

    @contextmanager
    def act(
        self, code: str, answers: Sequence[str] = (), *, may_wait: bool = False, **fields: Any
    ) -> Iterator[S]:
        """A step that she can undo, which `code` and `fields` describe.

        One that `may_wait` only repeats the input and the flags, so it starts no marks file.
        """
        about = {"answers": list(answers), "fields": fields, "viewer": self.viewer}
        with self._changing(code, seen=self._seen, may_wait=may_wait, **about) as scope:
            yield scope

    def note(self, code: str, *, may_wait: bool = False) -> AbstractContextManager[S]:
        """A fact, which is no decision of hers."""
        return self._changing(code, may_wait=may_wait, is_final=True)

    @contextmanager
    def _changing(self, code: str, **about: Any) -> Iterator[S]:
        self.record.check_rows()
        with self.record.act(code, question=self.scope, actor=self.actor, **about) as draft:
            yield cast(S, draft.scope(self.scope))


def typed(text: str, limit: int = MAX_FEEDBACK_CHARACTERS) -> str:
    """The teacher's text, as it can be stored and sent."""
    if len(text) > limit:
        raise Refusal("long_text", limit=limit)
    return text.encode(errors="replace").decode().strip()
