"""A place to keep actions. Any must pass the tests in tests/marking/stores.py."""

import threading
from collections.abc import Sequence
from typing import Protocol

from eshkol_marking.record.actions import Action


class Store(Protocol):
    """A revision is a count of actions. Several threads and processes may share one store."""

    def read(self, since: int = 0) -> Sequence[Action]:
        """The actions after that revision, the oldest first."""

    def append(self, actions: Sequence[Action], revision: int) -> bool:
        """Keep all of them, lastingly; or none, if the store has passed `revision`."""

    def rewrite(self, actions: Sequence[Action], revision: int) -> bool:
        """The same, in place of all that is there. Only erasing a student does this."""


class MemoryStore:
    """For work that is opened and must not be changed, such as an earlier class's."""

    def __init__(self, actions: Sequence[Action] = ()) -> None:
        self._actions, self._lock = list(actions), threading.RLock()

    def read(self, since: int = 0) -> Sequence[Action]:
        return self._actions[since:]

    def append(self, actions: Sequence[Action], revision: int) -> bool:
        with self._lock:
            return self.rewrite([*self._actions, *actions], revision)

    def rewrite(self, actions: Sequence[Action], revision: int) -> bool:
        with self._lock:
            if is_current := len(self._actions) == revision:
                self._actions = list(actions)
            return is_current
