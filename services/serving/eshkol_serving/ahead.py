"""Lets one large call use a second CPU."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from eshkol_serving.cpu import usable_cpus

T = TypeVar("T")

THREADS = 2  # more would only wait for Python's lock


def _give_way() -> None:
    """To small calls. Only on Linux is this the thread's priority, and not the process's."""
    if sys.platform == "linux":
        os.nice(5)


def ahead(tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Each task's result in order, with the next few under way."""
    if usable_cpus() == 1:
        yield from (task() for task in tasks)
        return
    begun: deque[Future[T]] = deque()
    with ThreadPoolExecutor(THREADS, initializer=_give_way) as threads:
        for task in tasks:
            begun.append(threads.submit(copy_context().run, task))
            if len(begun) > THREADS:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
