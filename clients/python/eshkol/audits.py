"""What `compare` and `audit` return. A figure is None where it is undefined.

A profile is named by the caller's own label. audit.proto and docs/audit.md define each field.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal

from eshkol.results import Notice

Bias = Literal["favours_strong", "favours_weak", "not_shown"]


@dataclass(frozen=True)
class Match:
    """A profile's best cluster."""

    profile: Hashable
    cluster: Hashable
    precision: float
    recall: float
    f1: float
    found: bool  # whether a cluster other than noise stands for this profile


@dataclass(frozen=True)
class Merging:
    """The better profiles as one, and the rest as one, each with a cluster of its own."""

    upper: list[Hashable]
    upper_cluster: Hashable
    upper_f1: float
    lower: list[Hashable]
    lower_cluster: Hashable
    lower_f1: float


@dataclass(frozen=True)
class Comparison:
    ari: float | None
    profiles: list[Hashable]  # the rows of the four tables
    clusters: list[Hashable]  # their columns; -1 is noise
    contingency: list[list[int]]
    precision: list[list[float]]
    recall: list[list[float]]
    f1: list[list[float]]
    matches: list[Match]  # one per profile
    mergings: list[Merging]  # one per cut between ranks, the best first


@dataclass(frozen=True)
class TestResult:
    statistic: float
    p_value: float


@dataclass(frozen=True)
class Contrast:
    """Dunn's test on two profiles. `z` is positive if the first is denser."""

    first: Hashable
    second: Hashable
    z: float
    p_value: float


@dataclass(frozen=True)
class Trend:
    """Rank against similarity to the centroid: negative if better profiles are denser."""

    spearman: float
    p_value: float
    chance: float  # the correlation when the profiles are shuffled
    shuffled_p_value: float


@dataclass(frozen=True)
class Shape:
    profile: Hashable
    size: int
    within: float | None  # the median cosine of two of its answers
    to_centroid: float | None
    closer_to_best: bool | None  # than to itself


@dataclass(frozen=True)
class Audit:
    answer_count: int  # that the figures rest on; a notice says if they are a sample
    bias: Bias | None
    trend: Trend | None
    profiles: list[Shape]  # the best first, if they are ranked
    similarities: list[list[float | None]]  # median cosines, profile by profile
    # These three take pairs of answers as independent, so their p-values are too small.
    normality: TestResult | None
    kruskal_wallis: TestResult | None
    contrasts: list[Contrast]
    kmeans: Comparison
    hdbscan: Comparison
    chosen: Mapping[str, int]  # HDBSCAN's min_cluster_size and min_samples
    positions: Mapping[int, tuple[float, float]]  # by index, if a map was asked for
    notices: list[Notice]
