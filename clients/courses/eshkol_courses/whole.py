"""An exam as one zip: its export and its marks file, which `eshkol review` opens as they are."""

import io
import zipfile
import zlib

from eshkol_courses import changing, shelf, store
from eshkol_courses.exam import Exam
from eshkol_courses.loading import EARLIER, earlier_files
from eshkol_courses.shelf import File
from eshkol_courses.site import Site
from eshkol_marking.files.records import MARKS_FILE_SUFFIX
from eshkol_marking.record import file_store
from eshkol_marking.wording import Refusal
from eshkol_web.call import Call

_UNPACKED_BYTES = 200_000_000
_FILES = 4
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}  # zipfile unpacks others without a bound


def pack(site: Site, exam: str, download: int) -> File:
    with site.database.writing() as sql:
        title = store.lock(sql, exam, download).title
        answers, before = shelf.get(sql, exam, "answers"), earlier_files(sql, exam)
        actions = store.read_all(sql, exam)
    if not answers:
        raise Refusal("not_found")
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(*answers)
        packed.writestr(answers.name + MARKS_FILE_SUFFIX, file_store.encoded(actions))
        for file in filter(None, before):
            packed.writestr(f"{EARLIER}/{file.name}", file.content)
    return File(
        shelf.safe_name(f"{title.replace('/', '-').replace(':', '')}.zip"), content.getvalue()
    )


def restore(call: Call, names: list[str]) -> None:
    """From what was uploaded: that zip, or an export and its marks file."""
    exam = call.classes
    assert isinstance(exam, Exam)
    if len(names) > _FILES:
        raise Refusal("not_a_whole_exam")
    own, before = [exam.file(name) for name in names], list[File]()
    if len(own) == 1:
        own, before = _unpacked(own[0].content)
    (answers, marks), earlier = _pair(own), _pair(before)
    if not (answers and marks):
        raise Refusal("not_a_whole_exam")
    changing.restore(exam.site, exam.row, answers, marks, earlier)
    for name in names:
        exam.discard(name)


def _pair(files: list[File]) -> tuple[File | None, File | None]:
    marks = [file for file in files if file.name.endswith(MARKS_FILE_SUFFIX)]
    answers = [file for file in files if file not in marks]
    if len(marks) > 1 or len(answers) > 1:
        raise Refusal("not_a_whole_exam")
    return next(iter(answers), None), next(iter(marks), None)


def _unpacked(content: bytes) -> tuple[list[File], list[File]]:
    own: list[File] = []
    before: list[File] = []
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            # A folder that is zipped again gains hidden files, and a marks file its lock.
            entries = [
                entry
                for entry in packed.infolist()
                if entry.file_size and not entry.filename.rpartition("/")[2].startswith(".")
            ]
            size, methods = sum(e.file_size for e in entries), {e.compress_type for e in entries}
            if len(entries) > _FILES or size > _UNPACKED_BYTES or methods - _METHODS:
                raise Refusal("not_a_whole_exam")
            for entry in entries:
                with packed.open(entry) as stream:
                    file = File(shelf.safe_name(entry.filename), stream.read(entry.file_size))
                (before if EARLIER in entry.filename.split("/")[:-1] else own).append(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise Refusal("not_a_whole_exam") from None
    return own, before
