"""Shows alike answers together, to give them one mark or the same feedback."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from eshkol_cli.console import highlight, say
from eshkol_cli.terminal import asking
from eshkol_marking.files.cells import counted
from eshkol_marking.session import alike, marks, queue
from eshkol_marking.session.question import OpenQuestion


def show(question: OpenQuestion, indexes: Sequence[int], start: int = 1) -> list[list[int]]:
    """Each wording once, with the words that differ standing out. Returns who wrote each."""
    equal: dict[str, list[int]] = {}
    for index in indexes:
        equal.setdefault(question.keys[index], []).append(index)
    for number, (text, spans) in enumerate(
        zip(equal, alike.differences(list(equal)), strict=True), start
    ):
        copies = f"  ({len(equal[text])} students)" if len(equal[text]) > 1 else ""
        highlight(text or "(blank)", spans, before=f"{number:>3}  ", after=copies)
    return list(equal.values())


def untick(question: OpenQuestion, indexes: Sequence[int]) -> tuple[list[int], list[int]]:
    """Those that she leaves in, and those that she takes out."""
    shown = show(question, indexes)
    asking.drop_typed_ahead()
    out: list[int] | None = None if len(shown) > 1 else []
    while out is None:
        with asking.saving():
            out = asking.numbers(
                asking.ask("Leave out which (as 2,5; Enter for none): "), len(shown)
            )
    return (
        [index for place, same in enumerate(shown) if place not in out for index in same],
        [index for place in out for index in shown[place]],
    )


def mark(
    question: OpenQuestion, index: int, value: Mapping[str, Any] | None = None, feedback: str = ""
) -> None:
    """Those that she leaves out come next, together: they often deserve one score."""
    shown = queue.with_equals(question, queue.alike(question, index))
    while shown := _mark_some(question, shown, value, feedback):
        value = None
        say("\nThose that you left out:", "cyan")


def _mark_some(
    question: OpenQuestion, indexes: list[int], value: Mapping[str, Any] | None, feedback: str
) -> list[int]:
    """Returns those that are left to mark; none if she goes back."""
    say()
    chosen, refused = untick(question, indexes)
    if not chosen:
        return []
    students = counted(len(chosen), "student")
    if value is None:
        say(
            f"One mark for {students}. Any words after it go to all of them. Enter goes back.",
            "dim",
        )
        if not (line := asking.ask(asking.mark_prompt(question))):
            return []
        value, feedback = asking.parse_mark(line, list(question.work().rubric or ()))
    elif not asking.confirm(f"Give that mark and feedback to {students}?"):
        return []
    give = partial(marks.give_many, question, chosen, **value, feedback=feedback, refused=refused)
    asking.with_overlap(give)
    return refused
