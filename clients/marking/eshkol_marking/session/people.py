"""Who is acting, where several people share one session."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

Role = Literal["lead", "marker"]

_actor = ContextVar("actor", default="")


@dataclass(frozen=True)
class Person:
    id: str  # in the record and on her marks: the name that she joined under, unique in the course
    name: str
    role: Role
    is_active: bool = True  # one who has left still has her marks


def current_actor() -> str:
    return _actor.get()


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    token = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(token)
