"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from eshkol_marking.files import limits
from eshkol_marking.files.records import FileError
from eshkol_marking.files.table import Grid, Line, collect
from eshkol_marking.wording import Notice

_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_NONE = "\uffff"  # a non-character: the separator of a file with one column
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)  # Excel's own hint
_QUOTED = re.compile('"(?:[^"]|"")*+"')
_HEAD_CHARACTERS = 500_000

# Given a file's first rows: how well the best one serves as a header, and that row.
Judge = Callable[[Sequence[Line]], tuple[int, Line | None]]


def read_delimited(text: str, encoding: str, separator: str | None, judge: Judge) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS + 1))
    text = text.removesuffix("\x1a")
    chosen = _by_name(separator) if separator else None
    if declared := _DECLARED.match(text):
        text, chosen = text[declared.end() :], chosen or _by_name(declared[1])
    head = text[:_HEAD_CHARACTERS]
    chosen = chosen or _detect(head, judge)
    header = judge(_first_lines(head, chosen))[1]
    # `id, answer` shows that the spaces are the typist's, and that quotes may follow them.
    padded = header is not None and any(cell.startswith(" ") for cell in header.cells[1:])
    shape = Notice(f"{_NAMES.get(chosen, 'otherwise')}_separated", separator=chosen)
    found = [Notice("encoding", name=encoding), Notice("one_column") if chosen == _NONE else shape]
    header = header or max(
        _first_lines(head, chosen), key=lambda line: len(line.cells), default=Line(0, [])
    )
    return Grid(collect(enumerate(_rows(text, chosen, padded, header), 1)), found, "text")


def write_delimited(rows: Iterable[Sequence[str]], separator: str, *, bom: bool = True) -> bytes:
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=separator).writerows(rows)
    return stream.getvalue().encode("utf-8-sig" if bom else "utf-8")


def _by_name(separator: str) -> str:
    by_name = {name: character for character, name in _NAMES.items()} | {"\\t": "\t"}
    separator = by_name.get(separator.casefold(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise FileError("bad_separator", separator=separator)
    return separator


def _first_lines(head: str, separator: str) -> list[Line]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    lines = (Line(number, row) for number, row in enumerate(reader, 1))
    return list(islice((ln for ln in lines if not ln.is_empty()), limits.HEADER_SEARCH_ROWS))


def _detect(head: str, judge: Judge) -> str:
    """The separator that yields the best header. Counting fails on answers full of commas."""

    def merit(separator: str) -> tuple[int, int]:
        lines = _first_lines(head, separator)
        score, header = judge(lines)
        if header is not None:
            return score, len(header.cells)
        widths = sorted(len(line.cells) for line in lines)
        return 0, widths[len(widths) // 2] if widths else 0

    best = max([_NONE, *_NAMES], key=merit)
    # What barely passed for a one-column header may be a title over an unknown table.
    for separator in _NAMES if best == _NONE and merit(best)[0] == 1 else ():
        widths = [len(line.cells) for line in _first_lines(head, separator)[1:]]
        if len(widths) > 2 and min(widths) == max(widths) > 1:
            return separator
    return best


def _rows(text: str, separator: str, padded: bool, header: Line) -> Iterator[list[str]]:
    if padded:
        text = re.sub(f'" ++(?={re.escape(separator)}|[\\r\\n]|$)', '"', text)
    width, number = len(header.cells), 0
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=padded)
    if separator == "\t" and _is_bare(text, header):
        reader = csv.reader(stream, delimiter=separator, quoting=csv.QUOTE_NONE)
    try:
        for number, row in enumerate(reader, 1):
            whole = len(row) == 1 and separator in row[0] and number > header.number
            yield _unwrapped(row, separator, width) if whole else row
    except csv.Error as error:
        if "field limit" in str(error):
            raise FileError("cell_too_long", row=number + 1, limit=limits.CELL_CHARACTERS) from None
        raise FileError("stray_quote", row=number + 1) from None


def _is_bare(text: str, header: Line) -> bool:
    """TSV as programs write it: a line to a row, in which a quote is part of the text."""
    rows = [line.split("\t") for line in re.split(r"\r\n?|\n", text)[header.number :] if line]
    return {len(row) for row in rows} == {len(header.cells)} != {1} and any(
        cell.startswith('"') and not _QUOTED.fullmatch(cell) for row in rows for cell in row
    )


def _unwrapped(row: list[str], separator: str, width: int) -> list[str]:
    """An Excel that expects another separator takes a line for one cell, and quotes it whole."""
    if '"' not in row[0] and ";" not in row[0]:
        return row  # Excel had no reason to quote it, so this is one cell
    rows = list(csv.reader(io.StringIO(row[0], newline=""), delimiter=separator))
    return rows[0] if len(rows) == 1 and len(rows[0]) == width else row
