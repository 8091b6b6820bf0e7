"""The name of a gradebook's new column. An LMS overwrites a column that has the same name."""

import re
from datetime import date, timedelta

from eshkol_common.text import flat_key
from eshkol_marking.files import timestamps
from eshkol_marking.files.cells import digest, format_number, shorten
from eshkol_marking.files.records import MARKS_FILE_SUFFIX, ClassFile
from eshkol_marking.wording import Notice, word

BRIGHTSPACE_FORBIDS = re.compile(r'[,+/"*<>=%|]')
CANVAS_IGNORES = re.compile("(Current|Final|Override) (Score|Points|Grade)")
# What an LMS, a browser or Eshkol adds to a quiz's name.
_ADDED = re.compile(
    r"(\.(csv|tsv|txt|xlsx?|ods|jsonl?|html?|zip|graded))+$| ?\([\d-]+\)|[ -]*\(?\bresponses\)?"
    r"|[ -]*((quiz|survey) )?student analysis( report)?|[ -]*attempt details|[ -]*\(?תגובות\)?",
    re.IGNORECASE,
)
_TIME = re.compile(r"[ ,T]*\d+:\d\d.*")
_NAME_CHARACTERS = 32
_DAYS_READ = 60


def default_title(source: ClassFile, maximum: float, language: str = "en") -> str:
    """`Cells quiz written answers 2025-03-03 (out of 4)`. Two quizzes may share a file's name."""
    named = source.named_marks_file()
    name = named.name.removesuffix(MARKS_FILE_SUFFIX) if named else source.path.name
    name = BRIGHTSPACE_FORBIDS.sub(" ", _ADDED.sub("", name.replace("_", " ")))
    name = CANVAS_IGNORES.sub(lambda phrase: phrase[0].lower(), name).strip(" '-@")
    fields = {"name": shorten(name, _NAME_CHARACTERS), "when": _day(source) or _code(source)}
    return word(Notice("column_title", **fields, maximum=format_number(maximum)), language).strip()


def _day(source: ClassFile) -> str:
    """Of the first attempt, which a later download does not change."""
    days = sorted({_TIME.sub("", text).strip() for text in source.dates} - {"", "-"})
    ways = timestamps.readings(days[:_DAYS_READ]) if days else []
    first = min(ways[0].values()) if ways else 0
    return str(date(1899, 12, 30) + timedelta(int(first))) if 1 < first < 100_000 else ""


def _code(source: ClassFile) -> str:
    """From the answers, in any order."""
    return "#" + digest("\n".join(sorted(flat_key(row.answer) for row in source.rows)), 4)
