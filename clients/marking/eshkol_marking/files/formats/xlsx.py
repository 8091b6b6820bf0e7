"""Write Excel's xlsx. Import this on use, because openpyxl is slow to load."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from openpyxl import Workbook, load_workbook
from openpyxl.cell import Cell
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.packaging.relationship import get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

from eshkol_marking.files.cells import digest
from eshkol_marking.files.records import FileError, Value

_CELL_CHARACTERS = 32_767
# The format spells the characters that XML cannot hold as _x000D_.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_WIDE = ("answer", "feedback", "comment")
# Charts, pictures, shapes and pivot tables, which openpyxl drops or changes.
_FRAGILE = re.compile(r"xl/(drawings/drawing|pivot|media/|threadedComments/)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_NO_CELLS = re.compile(rb"<sheetData\s*(?:/>|></sheetData>)")
_EMPTY_SHEET = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"/>'

Sheet = Sequence[Sequence[Value]]  # with its header


def write_workbook(
    sheets: Mapping[str, Sheet], old: bytes | None, ours: Sequence[str], seal: str = ""
) -> bytes:
    """These sheets, and then those of the `old` workbook that are not named in `ours`.

    If it holds nothing of hers, `is_sealed` knows it by its `seal` until somebody changes it.
    """
    book: Any = _load(_emptied(old, ours)) if old else Workbook()
    for name in book.sheetnames:
        if not old or name in ours:
            del book[name]
        else:
            book[name].sheet_view.tabSelected = False  # else Excel edits both sheets at once
    made = {book.create_sheet(name, at): rows for at, (name, rows) in enumerate(sheets.items())}
    for sheet, rows in made.items():
        _lay_out(sheet, rows)
    book.active = 0
    stream = io.BytesIO()
    has_hers = len(book.sheetnames) > len(made) or book.defined_names or len(book.custom_doc_props)
    with _Sealed(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.seal, writer = "" if has_hers else seal, _Writer(book, archive)
        writer.rows = made
        writer.save()
    return stream.getvalue()


def is_sealed(path: Path, seal: str) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == _stamp(archive, seal)
    return False


def sheet_parts(data: bytes) -> dict[str, str]:
    """Where each sheet is in the archive, by its name."""
    reader: Any = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        reader.read_manifest()
        reader.read_workbook()
        return {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}


def has_fragile_parts(old: bytes, ours: Sequence[str]) -> bool:
    """Whether `write_workbook` would lose a chart, or a formula or a note on one of `ours`."""
    archive = zipfile.ZipFile(io.BytesIO(old))
    names, parts = archive.namelist(), [p for n, p in sheet_parts(old).items() if n in ours]
    links = (archive.read(path) for path in map(get_rels_path, parts) if path in names)
    return (
        any(map(_FRAGILE.match, names))
        or any(b"/relationships/comments" in found for found in links)
        or any(_FORMULA.search(archive.read(part)) for part in parts)
    )


def _emptied(old: bytes, ours: Sequence[str]) -> bytes:
    """Without the cells of the sheets that are to be replaced, which are slow to load."""
    parts = {part for name, part in sheet_parts(old).items() if name in ours}
    links, stream = set(map(get_rels_path, parts)), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(old)) as source, zipfile.ZipFile(stream, "w") as copy:
        for name in dict.fromkeys(source.namelist()).keys() - links:
            copy.writestr(name, _EMPTY_SHEET if name in parts else source.read(name))
    return stream.getvalue()


def _load(data: bytes) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return load_workbook(io.BytesIO(data), rich_text=True)


def _stamp(archive: zipfile.ZipFile, seal: str) -> bytes:
    members = [(member.filename, member.CRC, member.file_size) for member in archive.infolist()]
    return digest(repr((seal, members)), 32).encode()


class _Sealed(zipfile.ZipFile):
    seal = ""

    def close(self) -> None:
        if self.seal and self.fp:
            self.comment = _stamp(self, self.seal)
        super().close()


class _Writer(ExcelWriter):
    """Spells the cells of our own sheets itself, since cell objects are most of the cost.

    It also keeps each sheet in memory: openpyxl's temporary files print tracebacks on a full disk.
    """

    rows: Mapping[Any, Sheet]

    def write_worksheet(self: Any, ws: Any) -> None:
        drawing: Any = SpreadsheetDrawing()
        drawing.charts, drawing.images, ws._drawing = ws._charts, ws._images, drawing
        writer: Any = WorksheetWriter(ws, io.BytesIO())
        writer.write()
        ws._rels, xml = writer._rels, writer.read()
        if rows := self.rows.get(ws):
            before, after = _NO_CELLS.split(xml.replace(b"A1:A1", ws.auto_filter.ref.encode(), 1))
            xml = b"".join([before, b"<sheetData>", _cells(ws, rows), b"</sheetData>", after])
        self._archive.writestr(ws.path[1:], xml)
        self.manifest.append(ws)


def _lay_out(sheet: Any, rows: Sheet) -> None:
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(rows[0]))}{len(rows)}"
    for column, name in enumerate(rows[0], 1):
        sheet.column_dimensions[get_column_letter(column)].width = 60 if name in _WIDE else 16


def _cells(sheet: Any, rows: Sheet) -> bytes:
    model: Any = Cell(sheet, 1, 1)
    model.quotePrefix = True  # a text stays text after the teacher edits it
    style, lines = model.style_id, list[bytes]()
    starts = [f'<c r="{get_column_letter(column + 1)}' for column in range(len(rows[0]))]

    @lru_cache(maxsize=1024, typed=True)
    def rest(value: Value) -> str:
        if not isinstance(value, str):
            is_truth = isinstance(value, bool)
            return f'" t="b"><v>{value:d}</v></c>' if is_truth else f'"><v>{value}</v></c>'
        text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(text) > _CELL_CHARACTERS:
            raise FileError("too_long_for_excel", row=len(lines) + 1, limit=_CELL_CHARACTERS)
        return (
            f'" s="{style}" t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is></c>'
        )

    for number, row in zip(map(str, range(1, len(rows) + 1)), rows, strict=True):
        cells = zip(starts, row, strict=True)
        filled = [f"{at}{number}{rest(v)}" for at, v in cells if v is not None and v != ""]
        lines.append(f'<row r="{number}">{"".join(filled)}</row>'.encode())
    return b"".join(lines)
