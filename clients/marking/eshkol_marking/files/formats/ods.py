"""OpenDocument spreadsheets, read as a stream.

A cell or a row may stand for a million equal ones. The libraries lay all of them out in memory,
and read on past a broken tag, which shifts the rest of its row.
"""

import datetime
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse

from eshkol_marking.files import limits
from eshkol_marking.files.records import FileError

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}

Rows = list[tuple[int, dict[int, object]]]  # each with its number, and its values by column


def read_ods(archive: zipfile.ZipFile, budget: limits.Budget) -> dict[str, tuple[bool, Rows]]:
    """Each sheet's name, whether it is visible, and its rows that hold something."""
    sheets: dict[str, tuple[bool, Rows]] = {}
    hidden: set[str] = set()
    rows: Rows = []
    number = 1
    try:
        for _, element in iterparse(archive.open("content.xml")):
            if element.tag == f"{_TABLE}table-row":
                repeats = _count(element, f"{_TABLE}number-rows-repeated")
                if values := _values(element, budget):
                    budget.spend(rows=repeats)
                    rows += [(number + offset, values) for offset in range(repeats)]
                number += repeats
                element.clear()
            elif element.tag == f"{_TABLE}table":
                is_visible = element.get(f"{_TABLE}style-name") not in hidden
                sheets[element.get(f"{_TABLE}name", "")] = is_visible, rows
                rows, number = [], 1
            elif element.tag == f"{_STYLE}style" and any(
                part.get(f"{_TABLE}display") == "false" for part in element
            ):
                hidden.add(element.get(f"{_STYLE}name", ""))
    except ParseError:
        raise FileError("broken_ods", row=number) from None
    return sheets


def _count(element: Element, attribute: str) -> int:
    return max(int(element.get(attribute, "1")), 1)


def _values(row: Element, budget: limits.Budget) -> dict[int, object]:
    values: dict[int, object] = {}
    column = 0
    for cell in (cell for cell in row if cell.tag in _CELLS):
        repeats = _count(cell, f"{_TABLE}number-columns-repeated")
        if (value := _value(cell, budget)) != "":
            limits.check_shape(0, column + repeats, 0)
            budget.spend(items=repeats)
            values |= dict.fromkeys(range(column, column + repeats), value)
        column += repeats
    return values


def _value(cell: Element, budget: limits.Budget) -> object:
    if number := cell.get(f"{_OFFICE}value"):
        is_share = cell.get(f"{_OFFICE}value-type") == "percentage"
        return f"{float(number) * 100:.15g}%" if is_share else float(number)
    if date := cell.get(f"{_OFFICE}date-value"):
        return datetime.datetime.fromisoformat(date)
    if truth := cell.get(f"{_OFFICE}boolean-value"):
        return truth in ("true", "1")
    lines = ["".join(_pieces(part, budget)) for part in cell if part.tag == f"{_TEXT}p"]
    return "\n".join(lines) or cell.get(f"{_OFFICE}string-value", "")


def _pieces(element: Element, budget: limits.Budget) -> Iterator[str]:
    yield element.text or ""
    for part in element:
        if part.tag in _SPACES:
            budget.spend(characters=(count := _count(part, f"{_TEXT}c")))
            yield _SPACES[part.tag] * count
        elif part.tag != f"{_OFFICE}annotation":
            yield from _pieces(part, budget)
        yield part.tail or ""
