"""What a layout is to the reader."""

from collections.abc import Callable
from dataclasses import dataclass, field

from eshkol_marking.files.records import LmsPoints, ReadOptions, Row, Unclear
from eshkol_marking.files.table import Header, Table
from eshkol_marking.wording import Notice


@dataclass
class Parsed:
    rows: list[Row]
    notes: list[Notice] = field(default_factory=list)
    prompts: dict[str, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)  # by column, from 0
    unfinished: list[dict[str, str]] = field(default_factory=list)
    is_unsure: bool = False
    unclear: dict[int, Unclear] = field(default_factory=dict)
    cleared: set[str] = field(default_factory=set)
    dates: list[str] = field(default_factory=list)
    remarks: list[Notice] = field(default_factory=list)  # for the line that says what was detected
    is_output: bool = False
    detail_columns: tuple[str, ...] = ()
    lms_points: dict[str, LmsPoints] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    name: str  # a code
    # How well a row serves as this layout's header: 0 for not at all, and the highest wins.
    fit: Callable[[Header, ReadOptions], int]
    read: Callable[[Table, ReadOptions], Parsed]
    is_export: bool = False
