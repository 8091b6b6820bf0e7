"""A web page that is one table, as Moodle's HTML download is."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from eshkol_common.markup import html_to_text
from eshkol_marking.files.records import FileError
from eshkol_marking.files.table import Grid, collect
from eshkol_marking.wording import Notice

_OPENING = re.compile(r"\s*+<(!doctype|html|\?xml|table|!--|meta|head|body)", re.IGNORECASE)
_TAG = re.compile(r"<(/?(?:table|tr|td|th))(?![\w:-])([^<>]*+)>", re.IGNORECASE)
_SPAN = re.compile(r"""(?:col|row)span ?= ?["']?(?!1\b)\d""", re.IGNORECASE)


def looks_like_page(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_page(text: str, encoding: str) -> Grid:
    tags = list(_TAG.finditer(text))
    tables = [tag[1].lower() for tag in tags if tag[1].lower().endswith("table")]
    if tables == ["table"]:
        raise FileError("page_cut_short")
    if tables != ["table", "/table"] or any(_SPAN.search(tag[2]) for tag in tags):
        raise FileError("web_page")
    found = [Notice("html_table"), Notice("encoding", name=encoding)]
    return Grid(collect(enumerate(_rows(text, tags), 1)), found, "page")


def _rows(text: str, tags: list[re.Match[str]]) -> Iterator[list[str]]:
    row: list[str] = []
    for tag, following in pairwise(tags):
        if tag[1].lower() in ("td", "th"):
            # With no tags, a cell is text that was escaped once, and keeps its own line breaks.
            cell = text[tag.end() : following.start()]
            row.append(html_to_text(cell) if "<" in cell else html.unescape(cell))
        if row and following[1].lower() in ("tr", "/table"):
            yield row
            row = []
