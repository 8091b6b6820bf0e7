"""Tell a form's questions on who the student is from those to be marked.

The teacher words them freely, so both the wording (`who.json`) and the answers are weighed.
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from eshkol_common.text import flat_key
from eshkol_marking.files import identity
from eshkol_marking.files.cells import NOTHING, tidy
from eshkol_marking.files.layouts import plain
from eshkol_marking.files.records import ReadOptions

# Headers that need no weighing.
LABELS = {
    *(key for kind in ("name", "email", "username", "id_number") for key in identity.ALIASES[kind]),
    *(*identity.FIRST_NAME, *identity.LAST_NAME, *plain.ID),
}
EMAIL = re.compile(r"[^@\s]++@[^@\s.]++\.\S++")
_NOBODY = NOTHING | {"anonymous", "anónimo", "anônima", "anonyme", "anonym", "אנונימי", "-", "?"}
_HINT = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_LONG_NUMBER = re.compile(r"[^\W\d]{0,4}[-/ ]?\d[\d/-]{3,}\d[^\W\d]?")
_NAME = re.compile(r"[^\W\d]++(?:[ ,'’.-]{1,2}[^\W\d]++){1,4}")
_MOST = 0.75
_FEWEST_ANSWERS = 3  # to judge by them alone


class Guess(NamedTuple):
    key: str  # the header that the column stands for: name, first name, email, id number...
    is_sure: bool

    @property
    def role(self) -> str:
        return "id" if self.key == "id number" else self.key.split()[-1]


def typed(cell: str) -> str:
    """What a student gave, if it could name anybody."""
    text = tidy(cell)
    return "" if text.casefold() in _NOBODY else text


def guess(title: str, cells: Sequence[str], has_name: bool) -> Guess | None:
    """None for a question to mark. `has_name` says that another column names the students."""
    answers = list(filter(None, map(typed, cells)))
    variety = len({text.casefold() for text in answers}) / len(answers) if answers else 1.0

    def most(test: Callable[[str], object]) -> bool:
        return sum(map(bool, map(test, answers))) >= _MOST * len(answers)

    fits = {
        "email": most(lambda text: "@" in text),
        "id": variety >= 0.5 and most(lambda text: len(text.split()) <= 2 and len(text) <= 40),
        "name": most(lambda text: len(text.split()) <= 6),
    }
    words, asked = _tokens(title), _asked(_tokens(_HINT.sub(" ", title)))
    if kinds := _kinds(asked):
        kind = next((kind for kind in kinds if fits[kind]), kinds[0])
        if "name" in kinds and kind == "id" and not most(lambda text: " " not in text):
            kind = "name"  # both in one cell
        if answers and most(EMAIL.fullmatch):
            kind = "email"
        return Guess(_key(kind, asked), fits[kind])
    if len(answers) < _FEWEST_ANSWERS or variety < 0.8:
        return None
    if most(EMAIL.fullmatch):
        return Guess("email", True)
    mentioned = _kinds(words)
    if most(_LONG_NUMBER.fullmatch) or ("id" in mentioned and fits["id"]):
        return Guess("id number", False)
    is_personal = "name" in mentioned and bool(_words("own") & set(words))
    is_named = most(_is_full_name) and (not has_name or "name" in mentioned)
    return Guess("name", False) if is_named or (is_personal and fits["name"]) else None


def as_chosen(found: Guess | None, column: int, options: ReadOptions) -> Guess | None:
    """Once the teacher has given the columns their roles, nothing is in doubt."""
    if not (found and options.roles):
        return found
    role = options.roles.get(column + 1, "")
    is_kept = role == found.role or (found.is_sure and found.role == "id" and not role)
    return found._replace(is_sure=True) if is_kept else None


@cache
def _words(*meanings: str) -> frozenset[str]:
    languages = json.loads(Path(__file__).with_name("who.json").read_bytes()).values()
    lists = (text for own in languages for m, text in own.items() if m in meanings or not meanings)
    return frozenset(_tokens(" ".join(lists)))


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", re.sub("[\"'.]", "", flat_key(text).casefold()))


def _asked(words: list[str]) -> list[str]:
    """The words that ask who the student is: all of a title, or a phrase such as `your name`."""
    if set(words) <= _words():
        return words
    for start in (at for at, word in enumerate(words) if word in _words("own")):
        end = next((at for at in range(start, len(words)) if words[at] not in _words()), len(words))
        # "Your name for this process" and "the students who left" ask something else.
        goes_on = end < len(words) and words[end] not in ("as", "so", "exactly", "eg", "using")
        if not goes_on and "who" not in words[start:end] and _kinds(words[start:end]):
            return words[start:end]
    return []


def _kinds(words: list[str]) -> list[str]:
    found = {kind for kind in ("email", "id", "name", "number", "own") if _words(kind) & set(words)}
    if {"number", "own"} <= found:
        found.add("id")
    return [kind for kind in ("email", "id", "name") if kind in found]


def _key(kind: str, words: list[str]) -> str:
    if kind != "name":
        return "id number" if kind == "id" else kind
    parts = [part for part in ("first", "last") if _words(part) & set(words)]
    is_whole = len(parts) != 1 or bool({"and", "y", "e", "et", "und", "en"} & set(words))
    return "name" if is_whole else f"{parts[0]} name"


def _is_full_name(text: str) -> bool:
    """Its first and last words have capitals, where the alphabet has any."""
    return bool(_NAME.fullmatch(text)) and not (text[0].islower() or text.split()[-1].islower())
