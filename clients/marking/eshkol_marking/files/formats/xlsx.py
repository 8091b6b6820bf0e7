"""Write Excel's xlsx. Import this on use, because openpyxl is slow to load."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

from eshkol_marking.files.records import FileError, Value

_CELL_CHARACTERS = 32_767
# The format spells the characters that XML cannot hold as _x000D_.
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_WIDE = ("answer", "feedback", "comment")
# Charts, pictures, shapes and pivot tables, which openpyxl drops or changes.
_FRAGILE = re.compile(r"xl/(drawings/drawing|pivot|media/|threadedComments/)")

Sheet = Sequence[Sequence[Value]]  # with its header


def write_workbook(sheets: Mapping[str, Sheet], old: bytes | None, ours: Sequence[str]) -> bytes:
    """These sheets, and then those of the `old` workbook that are not named in `ours`."""
    book = _load(old) if old else Workbook()
    for name in book.sheetnames:
        if not old or name in ours:
            del book[name]
        else:
            book[name].sheet_view.tabSelected = False  # else Excel edits both sheets at once
    for position, (name, rows) in enumerate(sheets.items()):
        _fill(book.create_sheet(name, position), rows)
    book.active = 0
    stream = io.BytesIO()
    _InMemory(book, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED)).save()
    return stream.getvalue()


def has_fragile_parts(old: bytes, ours: Sequence[str]) -> bool:
    """Whether `write_workbook` would lose a chart, or a formula or a note on one of `ours`."""
    if any(map(_FRAGILE.match, zipfile.ZipFile(io.BytesIO(old)).namelist())):
        return True
    sheets = (sheet for sheet in _load(old).worksheets if sheet.title in ours)
    return any(
        cell.data_type == "f" or cell.comment for sheet in sheets for row in sheet for cell in row
    )


def _load(data: bytes) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return load_workbook(io.BytesIO(data), rich_text=True)


def _fill(sheet: Any, rows: Sheet) -> None:
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(rows[0]))}{len(rows)}"
    for column, name in enumerate(rows[0], 1):
        sheet.column_dimensions[get_column_letter(column)].width = 60 if name in _WIDE else 16
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if not isinstance(value, str):
                sheet.cell(number, column, value)
            elif value:
                text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
                if len(text) > _CELL_CHARACTERS:
                    raise FileError("too_long_for_excel", row=number, limit=_CELL_CHARACTERS)
                cell = sheet.cell(number, column, text)
                cell.data_type = "s"  # never a formula or an error code
                cell.quotePrefix = True  # and still text after the teacher edits it


class _InMemory(ExcelWriter):
    """openpyxl's own puts each sheet in a temporary file, and prints tracebacks on a full disk.

    XlsxWriter would share its strings, and a text with `_x000D_` in it is then read back changed.
    """

    def write_worksheet(self: Any, ws: Any) -> None:
        drawing: Any = SpreadsheetDrawing()
        drawing.charts, drawing.images, ws._drawing = ws._charts, ws._images, drawing
        writer: Any = WorksheetWriter(ws, io.BytesIO())
        writer.write()
        ws._rels = writer._rels
        self._archive.writestr(ws.path[1:], writer.read())
        self.manifest.append(ws)
