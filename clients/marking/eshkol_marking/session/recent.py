"""The classes that were opened on this computer, so that she need not find their files again."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from eshkol.cache import cache_file
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.records import FileError
from eshkol_marking.session import downloads
from eshkol_marking.session.session import Session

_KEPT = 30
_LISTED = 8


class Recent(BaseModel):
    file: Path
    marks_file: Path


_LIST = TypeAdapter(list[Recent])


def listed() -> list[Recent]:
    """Those that have saved work, and are still where they were. The latest worked on is first."""
    found = [one for one in _stored() if one.file.is_file() and one.marks_file.is_file()]
    return sorted(found, key=lambda one: -one.marks_file.stat().st_mtime)[:_LISTED]


def remember(session: Session) -> None:
    """A newer download takes the place of the older. Only paths are kept."""
    new = Recent(file=session.source.path.resolve(), marks_file=session.marks_file.resolve())
    if new.marks_file != downloads.marks_file(session.source).resolve():
        return  # a flag named it, so the file alone would open without its work
    others = [one for one in _stored() if one.marks_file != new.marks_file]
    with suppress(OSError, FileError):  # the list is only a convenience
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(), _LIST.dump_json([new, *others][:_KEPT]))


def _stored() -> list[Recent]:
    with suppress(OSError, ValidationError):
        return _LIST.validate_json(_file().read_bytes())
    return []


def _file() -> Path:
    return cache_file().with_name("classes.json")
