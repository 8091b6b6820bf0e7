"""What an export leaves in a cell for a file or a picture, and what stands for a lost answer."""

import re

from eshkol_common.markup import UPLOAD
from eshkol_marking.files.cells import digest

_PLACEHOLDER = re.compile(
    r"\[(?:image|file|missing) [0-9a-f]{6}\b"  # from HTML
    r"|\] ?\((?:https?://|/|data:)"  # Canvas: [alt text] (address)
    r"|\.[^\W\d]\w{0,4} \([\d.,]{1,9}\s?[^\W\d][^()]{0,14}\)\s*+$"  # Moodle: name.pdf (48.2 KB)
)
_ADDRESS = re.compile(r"(?:https?://|(?<!\S)/)\S++")
_MISSING = re.compile(r"\[missing [0-9a-f]{6}: open it in the LMS\]")
_NAME_CHARACTERS = 250


def missing(row_id: str) -> str:
    """Stands for an answer that the file lacks. It is not blank, and no two are equal."""
    return f"[missing {digest(row_id, 6)}: open it in the LMS]"


def is_missing(answer: str) -> bool:
    return _MISSING.fullmatch(answer) is not None


def shows_attachment(answer: str) -> bool:
    if _PLACEHOLDER.search(answer) or any(map(UPLOAD.search, _ADDRESS.findall(answer))):
        return True
    # A question that asks for a file gives only its name.
    answer = answer.strip()
    ends = (found.end() for found in UPLOAD.finditer(answer[:_NAME_CHARACTERS]))
    return len(answer) in ends
