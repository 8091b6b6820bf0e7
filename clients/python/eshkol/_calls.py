"""Operations, written once for both the blocking client and the asyncio one.

An operation is a generator. It yields the calls that it needs, which may run side by side, and is
sent their replies, or has the first error raised in it. It does no I/O of its own.
"""

import functools
from collections.abc import Callable, Coroutine, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

T = TypeVar("T")
P = ParamSpec("P")

Server = Literal["embedder", "clusterer", "reader"]

AT_ONCE = 8  # of the calls that an operation yields together


@dataclass(frozen=True)
class Call:
    server: Server
    method: MethodDescriptor
    # A message; or something that makes it, or a streamed method's parts, for each attempt.
    request: Message | Callable[[], Message | Iterator[Message]]
    # Reads the reply as it arrives, while the servers are busy with the other calls.
    then: Callable[[Any], Any] = lambda reply: reply


Operation = Generator[Sequence[Call], Sequence[Any], T]


def blocking(
    operation: Callable[Concatenate[Any, P], Operation[T]],
) -> Callable[Concatenate[Any, P], T]:
    """A method that runs `operation` on its object's transport."""

    @functools.wraps(operation)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = self._transport.run(operation(self, *args, **kwargs))
        return result

    return method


def awaitable(
    operation: Callable[Concatenate[Any, P], Operation[T]],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """The same, as a coroutine. Cancelling it cancels the server's work."""

    @functools.wraps(operation)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = await self._transport.run_async(operation(self, *args, **kwargs))
        return result

    return method
