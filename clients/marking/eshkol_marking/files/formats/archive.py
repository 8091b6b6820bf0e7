"""Zip archives, of which xlsx and ods are two. A small one can describe a vast table."""

import io
import zipfile
from pathlib import PurePosixPath

from eshkol_marking.files import limits
from eshkol_marking.files.records import FileError

_CHUNK_BYTES = 1 << 20
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def open_archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
        raise FileError("workbook_too_large", limit=limits.UNPACKED_BYTES // 10**6)
    # zipfile unpacks the other kinds without a bound, whatever size they claim.
    if any(member.compress_type not in _BOUNDED for member in archive.infolist()):
        raise FileError("bad_workbook")
    return archive


def weigh(archive: zipfile.ZipFile, budget: limits.Budget) -> None:
    """Before any parser runs, since one may hold a whole row or part in memory."""
    for member in archive.infolist():
        with archive.open(member) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                budget.spend(characters=len(chunk), items=chunk.count(b"<"))


def unzipped(data: bytes) -> bytes | None:
    """The content of the one file in a plain zip. None for a workbook."""
    try:
        archive = open_archive(data)
        paths = [PurePosixPath(name) for name in archive.namelist() if not name.endswith("/")]
        if any(path.name in ("[Content_Types].xml", "content.xml") for path in paths):
            return None
        # A Mac adds hidden files of its own.
        names = [str(path) for path in paths if not path.name.startswith(".")]
        if len(names) != 1:
            raise FileError("zip_of_several", count=len(names))
        content = archive.read(names[0])
    except FileError:
        raise
    except Exception as error:  # each kind of compression has exceptions of its own
        raise FileError("bad_workbook") from error
    limits.Budget(len(data)).spend(characters=len(content), rows=content.count(b"\n"))
    return content
