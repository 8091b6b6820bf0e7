"""What calls return. An index is a position in the question's texts; the protos say more."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Source = Literal["teacher", "duplicate", "predicted", "blank"]
_Place = TypeVar("_Place")


@dataclass(frozen=True)
class Model:
    name: str
    revision: str
    precision: str
    dimension: int
    max_token_count: int
    device: str


@dataclass(frozen=True, eq=False)
class Embeddings:
    vectors: NDArray[np.float32]  # (n, d), each of unit length
    model: Model
    truncated: list[int]  # the texts whose end the model did not read


@dataclass(frozen=True)
class Notice:
    kind: str  # such as "conflicting_marks" or "few_marks"
    message: str
    indexes: list[int]
    code: str = ""  # finer than the kind; with `fields`, enough to word it in any language
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Neighbour:
    index: int
    similarity: float


@dataclass(frozen=True)
class Neighbours:
    """Per answer, the nearest first. Indexing it gives one answer's neighbours."""

    indexes: list[list[int]]
    similarities: list[list[float]]
    notices: list[Notice]

    def __len__(self) -> int:
        return len(self.indexes)

    def __getitem__(self, index: int) -> list[Neighbour]:
        return list(map(Neighbour, self.indexes[index], self.similarities[index]))


@dataclass(frozen=True)
class Group:
    label: int
    size: int
    typical: list[int]
    borderline: list[int]
    phrases: list[str]
    score: float | None  # if all members have the same
    strays: bool = False  # its answers are like no other
    suggested_name: str = ""  # the reader's phrase for what they have wrong


@dataclass(frozen=True)
class Groups:
    labels: list[int]  # per answer; -1 for a blank answer, or for HDBSCAN's noise
    groups: list[Group]
    chosen: Mapping[str, int]  # for HDBSCAN, the min_cluster_size and min_samples that won
    notices: list[Notice]


@dataclass(frozen=True)
class Interval:
    """A figure, and its 90% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class GradedAnswer:
    id: str
    score: float
    source: Source
    confidence: float  # the probability that the teacher would give this score
    needs_review: bool
    review_reasons: list[str]
    group: int  # -1 for a blank answer
    feedback: str  # all that the student is to read
    basis: list[str]  # ids of the marked answers and examples that the score most rests on
    rubric: list[str] | None  # the items met
    propagated_score: float | None  # for a plan with one of the paper's methods
    cluster: int | None
    position: tuple[float, float] | None
    comment: str = ""  # the part of the feedback that is for this student alone
    judged: list[str] | None = None  # where its mark leaves rubric items unknown: the others
    released: bool = False  # the score is held as it was released
    chances: tuple[float, ...] = ()  # of each level, where no mark settles it
    equal: int | None = None  # with the chances: the first answer that is equal to this one
    marker: str = ""  # who gave the mark that settles it
    proposed_group: str | None = None  # from `score`: the key of the kept group that it fits best


class Scores(list[GradedAnswer]):
    """New answers' results, in their order."""

    notices: list[Notice]  # their indexes are among the new answers
    version: str  # the grader's
    model: Model | None


@dataclass(frozen=True)
class KeptGroup:
    name: str
    feedback: str
    members: list[int]
    proposed: list[int]  # the likeliest first; none has the feedback
    changed: list[int]  # members whose result has changed since they were accepted


@dataclass(frozen=True)
class Released:
    """One student's result, as it was given."""

    score: float
    source: Source
    feedback: str = ""
    # Only where an earlier Eshkol carried feedback to similar answers: that part, and its origin.
    carried_feedback: str = ""
    feedback_from: int | None = None
    rubric: list[str] | None = None  # the items met
    judged: list[str] | None = None  # all the items that the rubric then had
    review_reasons: list[str] = field(default_factory=list)
    text_hash: str = ""  # names the words that it was given for


@dataclass(frozen=True)
class Release:
    answers: Mapping[int, Released]  # those that were new, or had changed
    version: str = ""  # the grader's
    model: Model | None = None


@dataclass(frozen=True)
class Level:
    """What to expect of the predicted scores at one level of the scale."""

    score: float
    predicted_count: int
    precision: float | None  # of those given this score, the share that deserve it
    recall: float | None  # of those that deserve it, the share that got it


@dataclass(frozen=True)
class SpotCheck:
    answer_count: int
    agreed_count: int
    agreement: Interval
    overall: Interval | None = None  # of all scores, going by the check alone
    verdict: str | None = None  # on the target: "supports", "undecided" or "contradicts"
    more_count: int = 0  # further answers to check, for the target to be supported


@dataclass(frozen=True)
class ReaderRecord:
    """How the opinions, rounded to the scale, compare with the marks."""

    compared_count: int
    agreed_count: int
    higher_count: int
    lower_count: int
    weight: float  # the opinions' share in the scores


@dataclass(frozen=True)
class Marker(Generic[_Place]):
    """How one of several markers has marked a question, or an exam."""

    count: int
    compared_count: int  # their marks on answers that another marker has marked too
    agreed_count: int  # of those, the ones that equal the final mark; or, with none, all the others
    severity: Interval  # mean points an answer above the standard: below 0 is harsh
    leaning: Literal["harsh", "lenient"] | None  # if that is too much to be chance
    doubtful: list[_Place]  # indexes; or, for an exam, (question's position, index)


@dataclass(frozen=True)
class MarkerEvidence:
    """What one question says of its markers, in the form that an exam adds up."""

    markers: list[str]
    mark_counts: list[int]
    precisions: list[float]
    pulls: list[float]
    lead: str


@dataclass(frozen=True)
class Grades:
    answers: list[GradedAnswer]
    groups: list[Group]
    expected_agreement: Interval  # the share of predicted scores that the teacher would give
    overall_agreement: Interval  # the same, with the marked answers counted in
    remaining_marks: int  # about how many following the queue will take
    levels: list[Level]
    false_full_credit: float | None  # of the predicted answers that deserve less
    spot_check: SpotCheck | None
    notices: list[Notice]
    kept_groups: Mapping[str, KeptGroup] = field(default_factory=dict)  # by key
    # For each released score that later marks speak against, the score that they suggest.
    doubted: Mapping[int, float] = field(default_factory=dict)
    queue: list[int] = field(default_factory=list)  # what to mark, the next first
    reader: ReaderRecord | None = None
    version: str = ""  # the grader's
    model: Model | None = None
    markers: Mapping[str, Marker[int]] = field(default_factory=dict)  # if there are two or more
    marker_evidence: MarkerEvidence | None = None


class Part(NamedTuple):
    """What one answer adds to a total."""

    question: int  # its position
    index: int  # type: ignore[assignment]
    score: float | None  # before the weight; None while its question has no marks
    maximum: float  # before the weight
    weight: float

    @property
    def points(self) -> float:
        return self.weight * (self.score or 0)


@dataclass(frozen=True)
class Total:
    """A student's total, and its 90% interval."""

    score: float
    low: float
    high: float
    settled: bool  # the evidence suffices to return it; with sides_only, to return the band
    band: int | None = None  # how many boundaries it meets, if there are any
    # The rest explains it. There is no maximum where given points came with none of their own.
    maximum: float | None = field(default=None, compare=False)
    given: float = field(default=0, compare=False)  # the certain points
    parts: list[Part] = field(default_factory=list, compare=False)
    unsettled: list[str] = field(default_factory=list, compare=False)  # such as "near_boundary"


class Round(NamedTuple):
    """What to mark next in one question of an exam."""

    question: int  # its position
    indexes: list[int]
    first_marks: int  # if it lacks any, `Question.suggest` chooses them


@dataclass(frozen=True)
class ExamGrades:
    totals: Mapping[Hashable, Total]
    questions: list[Grades | None]  # None for a question that has no marks yet
    remaining_marks: int
    expected_wrong: float  # students on the wrong side of a boundary
    expected_differing: float = 0  # scores that are not the ones that the teacher would give
    markers: Mapping[str, Marker[tuple[int, int]]] = field(default_factory=dict)
    severities: Mapping[str, float] = field(default_factory=dict)  # for `Question.severities`
    rounds: list[Round] = field(default_factory=list)  # if `round_size` was given


@dataclass(frozen=True)
class Profile:
    label: int  # 0 is the best
    size: int
    mean_score: float
    met_shares: Mapping[str, float]  # per rubric item
    missed: list[str]


@dataclass(frozen=True)
class Profiles:
    labels: list[int]
    profiles: list[Profile]
    notices: list[Notice]


@dataclass(frozen=True)
class Agreement:
    """Each figure is None where it is undefined."""

    qwk: float | None
    kappa: float | None
    exact: float | None
    adjacent: float | None
    confusion: list[list[int]]  # true level by given level, ascending
