"""A question's scale, rubric and guide, as typed."""

from collections.abc import Callable, Sequence
from functools import partial

from eshkol_cli.console import out, say, worded
from eshkol_cli.terminal import asking
from eshkol_marking.session import reading, scales, scheme
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Refusal


def set_scheme(question: OpenQuestion, line: str) -> None:
    """A scale; or "r", to write or edit a rubric; or "d", to have one drafted from the guide."""
    items = list((question.work().rubric or {}).items())
    if line.lower() == "d":
        say(worded(reading.draft_plan(question)), "yellow")
        _edit_rubric(question, reading.draft_rubric(question))
    elif line.lower() == "r":
        _edit_rubric(question, items)
    else:
        _carrying(partial(scheme.set_scale, question, line))


def write_guide(question: OpenQuestion) -> None:
    prompt = question.prompt or asking.ask("The question's wording (Enter for none): ")
    if guide := question.work().guide:
        say(guide, "dim")
    if count := reading.stored(question):
        say(
            f"Another guide sets aside the reader's opinions ({count}), so scores may move.",
            "yellow",
        )
    say("Type or paste how you mark this question, and end with a line that has only a full stop.")
    if lines := list(iter(lambda: out.input().rstrip(), ".")):
        reading.set_guide(question, "\n".join(lines), prompt)


def _edit_rubric(question: OpenQuestion, offered: Sequence[tuple[str, float]]) -> None:
    say("Type each item as name=points. Enter keeps an item, and x removes it.", "dim")
    items, renamed = [], {}
    for name, points in offered:
        if (line := asking.ask(f"Item ({name}={points:g}): ")).lower() != "x":
            items.append(scales.parse_item(line) if line else (name, points))
            renamed[name] = items[-1][0]
    while line := asking.ask("Another item (Enter ends): "):
        items.append(scales.parse_item(line))
    present = question.work().rubric or {}
    renamed = {
        old: new
        for old, new in renamed.items()
        if old in present and (old == new or not question.marks() or _is_reworded(old, new))
    }
    lost = [name for name in present if name not in renamed and name not in dict(items)]
    if not lost or asking.confirm(
        f"Remove {', '.join(lost)} from the rubric, and from every mark?"
    ):
        _carrying(partial(scheme.set_rubric, question, items, renamed))


def _is_reworded(old: str, new: str) -> bool:
    return asking.confirm(f'Is "{new}" only another name for "{old}", so that its ticks stay?')


def _carrying(change: Callable[..., None]) -> None:
    try:
        change()
    except Refusal as refusal:
        if refusal.code != "carry_needed":
            raise
        change(carry=asking.ask_carry(refusal))
