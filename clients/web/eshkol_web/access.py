"""Who may make a call, and what a marker may be told."""

from enum import Flag, auto

from eshkol import EshkolError
from eshkol_marking.session.people import Person
from eshkol_marking.wording import Refusal


class Who(Flag):
    LAPTOP = auto()  # one teacher, on her own computer
    LEAD = auto()
    MARKER = auto()
    TEACHER = LAPTOP | LEAD
    TEAM = LEAD | MARKER
    ANYONE = LAPTOP | TEAM


def check(who: Who, person: Person | None) -> None:
    if (Who[person.role.upper()] if person else Who.LAPTOP) not in who:
        raise Refusal("not_allowed")


def is_marker(person: Person | None) -> bool:
    return person is not None and person.role != "lead"


def for_marker(error: EshkolError) -> EshkolError:
    """An error's fields, and a server's message, may name a student or a file."""
    if isinstance(error, Refusal) and (not error.fields or error.code.startswith("team_")):
        return error
    return Refusal("tell_the_lead")
