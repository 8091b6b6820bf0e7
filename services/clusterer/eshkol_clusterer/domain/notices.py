"""Things that a reply must say besides its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto


class Kind(Enum):
    """Names match the API's NoticeKind."""

    CONFLICTING_MARKS = auto()
    SURPRISING_MARK = auto()
    FEW_MARKS = auto()
    APPROXIMATED = auto()
    ADJUSTED = auto()
    DRIFT = auto()
    MARKERS_DIFFER = auto()
    MARKER = auto()


@dataclass(frozen=True)
class Notice:
    kind: Kind
    message: str  # never quotes an answer
    rows: tuple[int, ...] = ()  # positions of the answers concerned
    # A front end words the notice from these two, and from `rows`.
    code: str = field(default="", kw_only=True)
    fields: Mapping[str, str | float] = field(default_factory=dict, kw_only=True)
