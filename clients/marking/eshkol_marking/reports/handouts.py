"""One file for each student, in one archive, so that no file of an earlier export is among them."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from datetime import datetime

from eshkol_marking.files.cells import digest
from eshkol_marking.files.students import Student

_UNSAFE = re.compile(r"[^\w @+(),'-]+")
_NAME_BYTES = 120  # Windows allows a whole path 260 characters


def file_name(student: Student) -> str:
    """The end tells apart equal names, and those that a disk takes for equal."""
    label = unicodedata.normalize("NFC", student.label())
    # With no dot in it, no name is hidden, nor one of Windows' devices, as "aux.b" is.
    label = " ".join(_UNSAFE.sub("_", label).split()).lstrip("-")
    label = label.encode(errors="ignore")[:_NAME_BYTES].decode(errors="ignore")
    return f"{label} {digest(student.key)}.html".lstrip()


def archive(pages: Iterable[tuple[Student, bytes]], time: datetime, comment: str) -> bytes:
    """Its one folder is named by the time, so two exports that are unpacked together stay apart."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
        files.comment = comment.encode()
        for student, page in pages:
            files.writestr(f"feedback {time:%Y-%m-%d %H.%M.%S}/{file_name(student)}", page)
    return stream.getvalue()
