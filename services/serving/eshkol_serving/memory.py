"""One budget for a server's memory. A call says what it will need before it spends it."""

import ctypes
import gc
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol
from weakref import WeakSet

import psutil

from eshkol_common.errors import BusyError, InputError

MIB = 1 << 20
# One call may take this much, if there is room; or half of a limit that is over twice as large.
_ONE_CALL = 2048 * MIB
# Of the limit, for what nobody claims: sockets' buffers, and freed memory that the allocator keeps.
_MARGIN = 0.1
_LEAST_ROOM = 32 * MIB


class Store(Protocol):
    """A cache, which gives way to calls."""

    @property
    def nbytes(self) -> int: ...
    def shrink(self, by: int) -> None: ...


def container_limit(
    mount: Path = Path("/sys/fs/cgroup"), groups: Path = Path("/proc/self/cgroup")
) -> int | None:
    """The least limit on this process's cgroup and on those above it, under cgroup v2 or v1."""
    limits = []
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    limits.append(int((mount / controllers / group / name).read_text()))
    return min((limit for limit in limits if limit < 1 << 60), default=None)  # v1's "no limit"


class Budget:
    """What the calls in progress and the caches may hold together. Safe between threads."""

    def __init__(self) -> None:
        self.limit = self.room = self.one_call = sys.maxsize
        self._is_limited = False
        self.claimed = 0
        self.stores: WeakSet[Store] = WeakSet()
        self.lock = threading.RLock()
        self.sharers: Counter[int] = Counter()
        self._rest = self._working = 0

    def open(self, limit: int | None, working: int = 0) -> None:
        """Call once the server is loaded. It takes `working` bytes more whenever it is at work.

        With no `limit`, calls share the machine's memory, and one that is alone is never refused.
        """
        self.limit, self._working = limit or psutil.virtual_memory().total, working
        self._is_limited = bool(limit)
        self._measure()

    @property
    def cached(self) -> int:
        with self.lock:
            return sum(store.nbytes for store in self.stores)

    @property
    def free(self) -> int:
        return self.room - self.claimed - self.cached

    def full(self) -> BusyError:
        limit = self.room // MIB
        message = f"with the calls in progress, this one would pass the limit of {limit:,} MiB"
        return BusyError(message, "memory_full", limit=limit)

    def take(self, size: int, own: int) -> None:
        """`size` more for a call that holds `own`."""
        with self.lock:
            if self.claimed + size > self.room and self.claimed > own:
                raise self.full()
            self.claimed += size
            self.evict()

    def evict(self) -> None:
        with self.lock:
            while self.free < 0 and self.cached:
                max(self.stores, key=lambda store: store.nbytes).shrink(-self.free)

    def tidy(self) -> None:
        """Return freed memory to the system. glibc keeps it, apart for each thread."""
        unclaimed = _resident() - self.cached - self.claimed - self._rest
        is_untidy = unclaimed > self._working + min(_MARGIN * self.limit / 2, 256 * MIB)
        if is_untidy:
            gc.collect()
            if sys.platform == "linux":
                with suppress(AttributeError):  # musl keeps none
                    ctypes.CDLL(None).malloc_trim(0)
        with self.lock:
            # What is left was loaded late, as dictionaries are.
            if not self.claimed and (is_untidy or unclaimed < 0):
                self._measure()

    def _measure(self) -> None:
        self._rest = max(_resident() - self.cached, 0)
        spare = int((1 - _MARGIN) * self.limit) - self._rest - self._working
        self.room = max(spare, _LEAST_ROOM)
        if self._is_limited:
            self.one_call = min(self.room, max(self.limit // 2, _ONE_CALL))


budget = Budget()


class Claim:
    """One call's part of the budget. It holds the most that the call has needed at any time."""

    def __init__(self, is_open: bool = True) -> None:
        self.used = self.held = self.peak = 0
        self._shared: dict[int, int] = {}
        self._is_open = is_open

    def need(self, size: int, what: str) -> None:
        with budget.lock:
            if not self._is_open:
                return
            total, shared = self.used + size, sum(self._shared.values())
            if size > 0 and total + shared > budget.one_call:
                raise _too_large(total + shared, what)
            if total > self.held:
                budget.take(total - self.held, self.held + shared)
                self.held = total
            self.used, self.peak = total, max(self.peak, total + shared)

    def share(self, key: int, size: int) -> None:
        with budget.lock:
            if self._is_open and key not in self._shared:
                if not budget.sharers[key]:
                    budget.take(size, self.held + sum(self._shared.values()))
                budget.sharers[key] += 1
                self._shared[key] = size

    def close(self, keep: int = 0) -> None:
        """Give back all but `keep`, which is for a reply that has yet to leave."""
        with budget.lock:
            self._is_open = False
            for key, size in self._shared.items():
                budget.sharers -= Counter([key])
                budget.claimed -= 0 if key in budget.sharers else size
            self._shared.clear()
            budget.claimed -= max(self.held - keep, 0)
            self.held = min(self.held, keep)


claim: ContextVar[Claim | None] = ContextVar("claim", default=None)


def need(size: float, what: str) -> None:
    """Claim `size` more bytes until the current call ends. `what` they are for, as "its reply".

    Raises InputError if the call can never fit, and BusyError if it cannot now.
    """
    if own := claim.get():
        own.need(int(size), what)


@contextmanager
def briefly(size: float, what: str) -> Iterator[None]:
    """The same, for memory that is freed when the block ends, and so serves later needs."""
    own = claim.get() or Claim(is_open=False)  # a generator's block may end in another context
    own.need(int(size), what)
    try:
        yield
    finally:
        own.need(-int(size), what)


def share(value: object, size: int) -> None:
    """The current call keeps alive `value`, which a cache may drop. Calls pay for it once."""
    if own := claim.get():
        own.share(id(value), size)


def _too_large(size: int, what: str) -> InputError:
    value, limit = -(-size // MIB), budget.one_call // MIB
    message = (
        f"with {what}, this call needs about {value:,} MiB, and the limit on memory for one call "
        f"is {limit:,} MiB: send less at once, or give the server more memory"
    )
    name = "MiB of memory for one call"
    return InputError(message, "over_limit", what=name, value=value, limit=limit, part=what)


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)
