"""Finds a model's quotes in an answer. Models tidy what they copy, and equal answers differ."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from eshkol_common.text import flat_key


def spans(text: str, quotes: Iterable[str]) -> list[tuple[int, int]]:
    """The start and end in `text` of each quote that is in it.

    Spacing, case, vowel points and the style of quotation marks may differ, and nothing else.
    """
    found = (_span(text, quote.strip()) for quote in quotes if _folded(quote))
    return list(dict.fromkeys(span for span in found if span))


def as_written(text: str, quotes: Iterable[str]) -> list[str]:
    """Those of the quotes that are in `text`, in its own characters."""
    return [text[start:end] for start, end in spans(text, quotes)]


def _span(text: str, quote: str) -> tuple[int, int] | None:
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    wanted = _folded(quote)
    if (place := _folded(text).find(wanted)) < 0:
        return None
    origins = [index for index, letter in enumerate(text) for _ in _fold(letter)]
    end = origins[place + len(wanted) - 1] + 1
    while end < len(text) and unicodedata.combining(text[end]):
        end += 1
    return origins[place], end


def _folded(text: str) -> str:
    return "".join(map(_fold, text))


@lru_cache(4096)
def _fold(letter: str) -> str:
    return unicodedata.normalize("NFD", flat_key(letter).casefold()).replace('"', "''")
