"""Small workbooks that describe vast tables, and broken ones."""

import io
import zipfile

import pytest
from openpyxl import Workbook

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import FileError
from files import builders as b

TABLE = [
    b.ods_row(b.ods_cell("id"), b.ods_cell("answer")),
    b.ods_row(b.ods_cell("1"), b.ods_cell("a")),
]


def xlsx(rows, copies=1):
    """A table of one answer, with this XML after it, in so many sheets."""
    source = zipfile.ZipFile(io.BytesIO(b.as_workbook([["id", "answer"], ["1", "a"]])))
    files = {name: source.read(name).decode() for name in source.namelist()}
    sheet, book = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
    files[sheet] = files[sheet].replace("</sheetData>", rows + "</sheetData>")
    more = "".join(f'<sheet name="s{n}" sheetId="{n}" r:id="rId1"/>' for n in range(2, copies + 1))
    files[book] = files[book].replace("</sheets>", more + "</sheets>")
    files[book] = files[book].replace("<sheets>", f'<sheets xmlns:r="{RELATIONS}">')
    return b.as_zip(files)


RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
VAST = {
    "empty cells": lambda: xlsx("<row>" + "<c/>" * 2_000_000 + "</row>"),
    "a far row": lambda: xlsx('<row r="999999999"><c r="A999999999"><v>1</v></c></row>'),
    "one sheet many times": lambda: xlsx('<row r="1000000"><c r="A1000000"/></row>', 50),
    "repeated rows": lambda: b.as_ods(*TABLE, b.ods_row(b.ods_cell("y"), repeat=900_000)),
    "repeated text": lambda: b.as_ods(*TABLE, b.ods_row(b.ods_cell("y" * 9000, 4000), repeat=9)),
    "spaces": lambda: b.as_ods(*TABLE, b.ods_row(b.ods_cell('<text:s text:c="9999999999"/>'))),
    "short rows": lambda: ",".join(f"Q{n}" for n in range(1000)) + "\ny" * 20_000,
    "zipped lines": lambda: b.as_zip({"a.csv": "answer\n" + "a\n" * 900_000}),
}


@pytest.mark.parametrize("case", VAST)
def test_a_vast_table_in_a_small_file_is_refused(tmp_path, case):
    with b.refused("far larger table"):
        b.read(tmp_path, VAST[case]())


def test_a_stray_cell_is_skipped_or_named(tmp_path):
    gap = b.ods_row("<table:table-cell/>", repeat=900_000)
    far = b.ods_row('<table:table-cell table:number-columns-repeated="1000"/>', b.ods_cell("x"))
    found = b.read(tmp_path, b.as_ods(*TABLE, gap, far))
    assert (b.answers(found), "row 900003" in b.said(*found.notes)) == (["a"], True)
    book = Workbook()
    book.active.append(["id", "answer"])
    book.active["XFD9"] = "x"
    with b.refused("Row 9 has something in column 16,384"):
        b.read(tmp_path, b.book_bytes(book))


def test_empty_cells_at_the_far_edge_make_no_difference(tmp_path):
    rows = "".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(3, 200))
    assert b.answers(b.read(tmp_path, xlsx(rows))) == ["a"]


def test_moodles_broken_ods_is_refused_with_its_cause(tmp_path):
    unclosed = '<table:table-cell table:style-name="ce1"'
    with b.refused("broken at row 3.*starts with =.*HTML table"):
        b.read(tmp_path, b.as_ods(*TABLE, b.ods_row(b.ods_cell("2"), unclosed, b.ods_cell("-"))))


@pytest.mark.parametrize("kind", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_whose_unpacking_has_no_bound_is_refused(tmp_path, kind):
    with zipfile.ZipFile(path := tmp_path / "class.zip", "w", kind) as archive:
        archive.writestr("class.csv", "id,answer\n1,a\n")
    with pytest.raises(FileError) as refused:
        read_class(path)
    assert refused.value.code == "bad_workbook"
