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
_LONG_NUMBER = re.compile(r"[^\W\d]{1,4}[-/]?\d{3,}[^\W\d]?|\d[\d/-]{3,}\d[^\W\d]?")
_ID = re.compile(r"[\w#./-]{1,30}( [\w./-]{1,12})?")
_FEW_WORDS = re.compile(r"\S++( \S++){0,5}")
_NAME = re.compile(r"[^\W\d]++(?:[ '’.-]{1,2}[^\W\d]++){1,4}")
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


class _Answers:
    """What a column's answers look like."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.texts = list(filter(None, map(typed, cells)))
        self.variety = (
            len({t.casefold() for t in self.texts}) / len(self.texts) if self.texts else 1
        )

    def most(self, test: Callable[[str], object]) -> bool:
        return sum(map(bool, map(test, self.texts))) >= _MOST * len(self.texts)

    def could_be(self, kind: str) -> bool:
        """Students answer twice, and share first names, so many may be alike."""
        pattern = {"email": EMAIL, "id": _ID, "name": _FEW_WORDS}[kind]
        return self.variety >= 0.4 and self.most(pattern.fullmatch)


def guess(title: str, cells: Sequence[str], has_name: bool) -> Guess | None:
    """None for a question to mark. `has_name` says that another column names the students."""
    answers = _Answers(cells)
    return _by_wording(title, answers) or _by_answers(title, answers, has_name)


def _by_wording(title: str, answers: _Answers) -> Guess | None:
    asked = _asked(_tokens(_HINT.sub(" ", title)))
    kinds = _kinds(asked)
    # "What is the class name?" is about something else.
    if not kinds or (asked[0] in _words("what") and not _words("own") & set(asked)):
        return None
    kind = next(filter(answers.could_be, kinds), kinds[0])
    if answers.texts and answers.most(EMAIL.fullmatch):
        kind = "email"
    elif kind == "id" and "name" in kinds and not answers.most(lambda text: " " not in text):
        kind = "name"  # both in one cell
    # "Who are you?" and "Write your code" may well be questions.
    is_plain = bool(_words("id", "name", "email") & set(asked))
    is_sure = answers.could_be(kind)
    return Guess(_key(kind, asked), is_sure) if is_sure or is_plain else None


def _by_answers(title: str, answers: _Answers, has_name: bool) -> Guess | None:
    if len(answers.texts) < _FEWEST_ANSWERS or answers.variety < 0.8:
        return None
    if answers.most(EMAIL.fullmatch):
        return Guess("email", True)
    words = _tokens(title)
    mentioned, is_personal = _kinds(words), bool(_words("own") & set(words))
    if answers.most(_LONG_NUMBER.fullmatch) or ("id" in mentioned and answers.could_be("id")):
        return Guess("id number", False)
    if "name" in mentioned:
        is_named = answers.could_be("name") if is_personal else answers.most(_is_full_name)
    else:  # with no capitals, any two words pass for a name, so only a label counts
        has_capitals = answers.most(lambda text: text[0].isupper())
        is_label = len(words) <= 3 and "?" not in title
        is_named = not has_name and answers.most(_is_full_name) and (has_capitals or is_label)
    return Guess("name", False) if is_named else None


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
        if not goes_on and not _words("who") & set(words[start:end]) and _kinds(words[start:end]):
            return words[start:end]
    return []


def _kinds(words: list[str]) -> list[str]:
    found = {kind for kind in ("email", "id", "name", "number", "own") if _words(kind) & set(words)}
    if _words("who") & set(words) and "own" in found:
        found.add("name")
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
