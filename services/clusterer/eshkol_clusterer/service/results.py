"""What the calls return. The protos describe each field, under the same name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.domain.marks import Purpose
from eshkol_clusterer.domain.notices import Notice
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.grading.remarks import ReaderRecord
from eshkol_clusterer.grading.severity import Evidence, Leaning
from eshkol_clusterer.grading.spot_check import SpotCheck
from eshkol_clusterer.grading.trust import Interval


class Source(Enum):
    TEACHER = auto()
    DUPLICATE = auto()
    PREDICTED = auto()
    BLANK = auto()


@dataclass(frozen=True)
class Suggestion:
    answer_id: str
    purpose: Purpose
    equal_count: int


@dataclass(frozen=True)
class RubricMark:
    items: Sequence[str]
    judged_items: Sequence[str] = ()


@dataclass(frozen=True)
class Point:
    x: float
    y: float


@dataclass
class GradedAnswer:
    id: str
    score: float
    source: Source
    group: int
    confidence: float = 1
    needs_review: bool = False
    review_reasons: Sequence[Reason] = ()
    feedback: str = ""
    basis_ids: Sequence[str] = ()
    rubric: RubricMark | None = None
    propagated_score: float | None = None
    cluster: int | None = None
    position: Point | None = None
    comment: str = ""
    released: bool = False
    revised_score: float | None = None
    chances: Floats | None = None
    equal_id: str = ""
    marker: str = ""
    proposed_group_id: str = ""

    def flag(self, *reasons: Reason) -> None:
        self.review_reasons = list(dict.fromkeys([*self.review_reasons, *reasons]))
        self.needs_review = bool(self.review_reasons)


@dataclass(frozen=True)
class ReleasedAnswer:
    answer_id: str
    score: float
    source: Source
    feedback: str
    carried_feedback: str
    rubric: RubricMark | None
    review_reasons: Sequence[Reason]
    text_hash: str


@dataclass(frozen=True)
class Release:
    answers: Sequence[ReleasedAnswer]


@dataclass(frozen=True)
class KeptGroupOutlook:
    id: str
    proposed_ids: Sequence[str]
    changed_ids: Sequence[str]


@dataclass(frozen=True)
class Group:
    label: int
    size: int
    typical_ids: list[str]
    borderline_ids: list[str]
    phrases: list[str]
    score: float | None
    strays: bool
    suggested_name: str


@dataclass(frozen=True)
class LevelOutlook:
    score: float
    predicted_count: int = 0
    precision: float | None = None
    recall: float | None = None


@dataclass(frozen=True)
class Marker:
    id: str
    mark_count: int
    compared_count: int
    agreed_count: int
    severity: Interval
    leaning: Leaning | None
    doubtful_ids: Sequence[str] = ()


@dataclass
class Grades:
    answers: list[GradedAnswer]
    levels: list[LevelOutlook]
    notices: list[Notice]
    groups: Sequence[Group] = ()
    expected_agreement: Interval = field(default=Interval(1, 1, 1))
    overall_agreement: Interval = field(default=Interval(1, 1, 1))
    remaining_mark_count: int = 0
    false_full_credit: float | None = None
    spot_check: SpotCheck | None = None
    kept_groups: Sequence[KeptGroupOutlook] = ()
    release: Release | None = None
    queue_ids: Sequence[str] = ()
    reader: ReaderRecord | None = None
    markers: Sequence[Marker] = ()
    marker_evidence: Evidence | None = None


@dataclass(frozen=True)
class Hdbscan:
    min_cluster_sizes: Sequence[int]
    min_samples: Sequence[int]
    profiles: Sequence[str] = ()


@dataclass(frozen=True)
class Groups:
    labels: list[int]
    groups: list[Group]
    notices: list[Notice]
    chosen: Hdbscan | None = None


@dataclass(frozen=True)
class Profile:
    label: int
    size: int
    mean_score: float
    met_shares: list[float]
    missed_items: list[str]
