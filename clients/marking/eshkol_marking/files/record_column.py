"""The output's `eshkol_record` column: what a re-read cannot tell from the other cells.

A spreadsheet that opens a CSV file turns 007 into 7 and 1/2 into a date. The record keeps
such cells as they were. It also tells what Eshkol wrote from what the teacher typed later.
"""

import json
import re

from eshkol_common.text import flat_key
from eshkol_marking.files.cells import digest

COLUMN = "eshkol_record"
# Keys of a record. Every other key is a column's name, and holds its exact text.
FEEDBACK = "#feedback"
CARRIED = "#carried"  # in older outputs, the same for feedback that was given on another answer
MARK = "#mark"
COMMENT = "#comment"
ITEM = "#met "  # before an item's name
ATTACHMENT = "#attachment"
POINTS = "#points"  # the LMS's, on this answer
OUT_OF = "#out of"  # and on its question
AUTOMATIC = "#automatic"
PROMPT = "#prompt"
CLEARED = "#real question"  # though its answers look like names or ids
DETAILS = "#details"

_SAFE_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")
_WORDS = re.compile(
    r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*|[ap]m|e"
    r"|ינו|פבר|מרץ|אפר|מאי|יונ|יול|אוג|ספט|אוק|נוב|דצמ"
)
_FIGURES = re.compile(r"[\d\s.,:/%$€£₪()+-]+")
_CONSTANTS = {"true", "false", "wahr", "falsch", "#name?", "#value!", "#div/0!", "#ref!"}


def at_risk(text: str) -> bool:
    """Whether a spreadsheet might save this cell with another spelling."""
    return not _SAFE_INTEGER.fullmatch(text) and looks_typed(text)


def without_point(text: str) -> str | None:
    """1 for 1.0, as pandas saves it. Had Eshkol written 1.0, the record would say so."""
    whole = text.removesuffix(".0")
    return whole if whole != text and _SAFE_INTEGER.fullmatch(whole) else None


def looks_typed(text: str) -> bool:
    """Whether this could be a number, a date, a time or a truth value."""
    if len(text) > 60:
        return False
    text = text.strip().casefold()
    if text in _CONSTANTS:
        return True
    return any(map(str.isdigit, text)) and bool(_FIGURES.fullmatch(_WORDS.sub("", text)))


def fingerprint(feedback: str) -> str:
    return digest(flat_key(feedback), 8)


def encode(record: dict[str, str]) -> str:
    return json.dumps(record, ensure_ascii=False) if record else ""


def decode(cell: str) -> dict[str, str] | None:
    """None where the cell was damaged."""
    if not cell.strip():
        return {}
    try:
        record = json.loads(cell)
        encode(record).encode()  # refuses lone surrogates
    except (ValueError, RecursionError):
        return None
    valid = isinstance(record, dict) and all(isinstance(text, str) for text in record.values())
    return record if valid else None
