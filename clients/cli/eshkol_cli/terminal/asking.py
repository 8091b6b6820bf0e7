"""Prompts, and what is typed at them."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from secrets import token_hex
from typing import Any, TypeVar

from eshkol import EshkolError, InputError
from eshkol_cli.console import out, say, worded
from eshkol_common.scale import spell
from eshkol_marking.session import scales
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Refusal

T = TypeVar("T")

VIEWER = f"terminal {token_hex(4)}"
_OVERLAPS = {"n": "new", "b": "both"}


def ask(prompt: str) -> str:
    """q finishes at any prompt, so that it is never taken for a student's feedback."""
    if (line := out.input(prompt, markup=False, emoji=False).strip()).lower() == "q":
        raise EOFError
    return line


def confirm(question: str) -> bool:
    return ask(f"{question} (y/N): ").lower() in ("y", "yes")


def drop_typed_ahead() -> None:
    """What was typed before an answer was shown was not meant for it."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    elif sys.stdin.isatty():
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def as_shown(question: OpenQuestion) -> OpenQuestion:
    """Call it before showing anything: what others change from then on is safe from this prompt."""
    return question.seen(question.record.read().revision, VIEWER)


@contextmanager
def saving() -> Iterator[None]:
    """A slip is reported, and the teacher carries on."""
    try:
        yield
    except (InputError, Refusal) as error:
        not_saved(error)


def not_saved(error: EshkolError) -> None:
    say(f"Not saved: {worded(error).removesuffix('.')}.", "red")


def numbers(text: str, most: int) -> list[int]:
    """From "1,3-5" to positions counted from 0."""
    found: list[int] = []
    for part in text.replace(",", " ").split():
        first, _, last = part.partition("-")
        if not (
            f"{first}{last}".isdecimal()
            and first
            and 1 <= int(first[:9]) <= int((last or first)[:9]) <= most
        ):
            raise InputError(f"type numbers from 1 to {most}, as 2,5-7")
        found += range(int(first) - 1, int(last or first))
    return list(dict.fromkeys(found))


def one_of(entries: Sequence[T], line: str) -> T:
    if not line.isdecimal():
        raise InputError(f"type a number from 1 to {len(entries)}")
    return entries[numbers(line, len(entries))[0]]


def mark_prompt(question: OpenQuestion) -> str:
    return "Items met: " if question.work().rubric else f"Mark ({spell(question.scale())}): "


def show_rubric(items: Sequence[str], asked: Sequence[str] = ()) -> None:
    """An item keeps its number where only some are `asked` about."""
    say("Rubric: " + ", ".join(f"{n} {item}" for n, item in _numbered(items, asked).items()))
    say("Type the numbers of the items met, as 1,3, or 0 for none.", "dim")


def _numbered(items: Sequence[str], asked: Sequence[str]) -> dict[str, str]:
    return {str(n): item for n, item in enumerate(items, 1) if item in (asked or items)}


def parse_mark(
    line: str, items: Sequence[str], asked: Sequence[str] = ()
) -> tuple[Mapping[str, Any], str]:
    """The mark, as `marks.give` takes it, and the words after it."""
    value, _, rest = line.partition(" ")
    words = rest.strip()
    # "1 1/2" is a slip of the hand, not the mark 1 with the comment "1/2".
    if words and not any(map(str.isalpha, words)):
        raise InputError("type the mark without spaces, and any comment in words")
    if not items:
        try:
            return {"score": scales.number(value)}, words
        except ValueError:
            raise InputError("type a score, or ? for the keys") from None
    by_number = _numbered(items, asked)
    met = [] if value == "0" else value.split(",")
    # "1 3 good" is two items with a slip of the hand, not item 1 with the comment "3 good".
    if not all(number in by_number for number in met) or words[:1].isdigit():
        raise InputError(f"type any of {','.join(by_number)} with commas alone, or 0")
    return {"rubric": [by_number[number] for number in met]}, words


def with_overlap(save: Callable[..., object]) -> None:
    """Save feedback, asking about any students who already get another group's."""
    try:
        save()
    except Refusal as refusal:
        if refusal.code != "two_groups":
            raise
        say(str(refusal), "yellow")
        while (
            key := ask("They get (n: only the new feedback; b: both): ").lower()
        ) not in _OVERLAPS:
            say("Type n or b.", "dim")
        save(overlap=_OVERLAPS[key])


def ask_carry(refusal: Refusal) -> scales.Carry:
    fields = refusal.fields
    say(str(refusal), "yellow")
    pairs = ", ".join(f"{old:g} becomes {new:g}" for old, new in fields["proportion"][:12])
    choices = {"p": ("proportion", f"in proportion: {pairs}")}
    if fields["same"]:
        choices["s"] = ("same", "as the same numbers")
    choices["a"] = ("again", "not at all: withdraw them, and mark again")
    for key, (_, words) in choices.items():
        say(f"  {key}  {words}")
    if (key := ask(f"Carry the marks over ({', '.join(choices)}): ").lower()) not in choices:
        raise InputError("nothing was changed")
    return scales.Carry(choices[key][0])
