"""The spelling of single cells: headers, numbers, and the guard against formulas."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable

from eshkol_common.text import flat_key, strip_invisible
from eshkol_marking.files.records import FileError
from eshkol_marking.wording import Notice

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,3})?")
NOTHING = {"", "na", "n/a", "#n/a", "null", "none"}
_TICKS = dict.fromkeys(("true", "yes", "y", "v", "✓", "✔", "wahr", "כן"), True)
_TICKS |= dict.fromkeys(("false", "no", "n", "✗", "✘", "falsch", "לא"), False)
# Leading apostrophes count, so that guarding is one-to-one and can be undone exactly.
_RUNNABLE = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # from full-width signs
_MADE_ID = re.compile(r"[as]-[0-9a-f]{12}(-\d+)?")


def tidy(text: str) -> str:
    """One line, without direction marks or stray spaces: for ids, names and headers."""
    return " ".join(unicodedata.normalize("NFC", strip_invisible(text)).split())


def header_key(text: str) -> str:
    """`Student_ID`, ` student id:` and `STUDENT-ID` are one header."""
    text = flat_key(text[:1000]).translate(_NARROW).casefold().replace("_", " ").replace("-", " ")
    return " ".join(text.strip(" :*").split())


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, else None."""
    text = strip_invisible(text).removeprefix("'").replace("\u2212", "-")
    if len(text) > 40 or not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def parse_mark(text: str, place: Notice, column: str) -> float | None:
    mark = parse_number(text)
    if mark is None and tidy(text).casefold() not in NOTHING:
        raise FileError("mark_not_a_number", text=shorten(text, 20), place=place, column=column)
    return mark


def parse_tick(text: str) -> bool | None:
    """Yes or no, else None. `x` is neither, since people use it for both."""
    number = parse_number(text)
    return bool(number) if number in (0, 1) else _TICKS.get(tidy(text).casefold())


def format_number(number: float | None) -> str:
    return "" if number is None else repr(float(number) + 0.0).removesuffix(".0")


def guard(text: str) -> str:
    """Put `'` before text that a spreadsheet would run as a formula."""
    return "'" + text if _RUNNABLE.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RUNNABLE.match(text) else text


def digest(text: str, length: int = 12) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def student_id(identity: str) -> str:
    """An id that shows no name and that no spreadsheet takes for a number."""
    return "s-" + digest(identity.casefold())


def answer_id(answer: str) -> str:
    """An id for a row that names nobody. Unlike a row number, it survives sorting."""
    return "a-" + digest(flat_key(answer))


def is_made_id(text: str) -> bool:
    return _MADE_ID.fullmatch(text) is not None


def shorten(text: str, length: int) -> str:
    text = tidy(text)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, cut short when there are many."""
    names = list(names)
    shown = ", ".join(repr(shorten(name, 70)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
