"""What Moodle's downloads do to an answer, and how much of that can be undone."""

import html
import re

from eshkol_common.text import duplicate_key

_LINE_BREAK = "   "
_BREAKS = re.compile(r" {3,}")
_AFTER_OPENING = re.compile(r"[:{] {3}( ++)")
_IN_TAG = re.compile(r"""<(?![ \t\r\n])|[>"']""")


def with_lines(cell: str) -> str:
    """Code gets back its lines, each of which Moodle ended with three spaces. Prose is left."""
    if "\n" in cell or _LINE_BREAK not in cell:
        return cell
    step = len(first[1]) if (first := _AFTER_OPENING.search(cell)) else 4

    def lines(run: re.Match[str]) -> str:
        width = len(run[0])
        fitting = (n for n in range(1, min(width // 3, 4) + 1) if (width - 3 * n) % step == 0)
        breaks = next(fitting, 1)
        return "\n" * breaks + " " * (width - 3 * breaks)

    text = _BREAKS.sub(lines, cell)
    return text if "\n" in duplicate_key(text) else cell


def as_cut(answer: str) -> str:
    """What is left once Moodle has dropped all that PHP takes for a tag, and read entities."""
    kept, start, depth, quote = [], 0, 0, ""
    for found in _IN_TAG.finditer(answer):
        sign = found[0]
        if quote:
            quote = "" if sign == quote else quote
        elif sign == "<":
            kept.append("" if depth else answer[start : found.start()])
            depth += 1
        elif depth and sign == ">":
            depth, start = depth - 1, found.end()
        elif depth:
            quote = sign
    return html.unescape("".join(kept) + ("" if depth else answer[start:]))
