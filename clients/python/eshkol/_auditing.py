"""From the caller's labels to the audit service's messages, and back."""

from collections.abc import Hashable, Iterable, Mapping
from math import isfinite
from numbers import Real
from statistics import fmean
from typing import Any, cast

from eshkol import _replies, audits
from eshkol._calls import Call, Operation
from eshkol.errors import InputError
from eshkol.options import enum_name
from eshkol.v1 import audit_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["AuditService"]

Labels = Iterable[Hashable]
Scores = Iterable[float | None]


class Profiling:
    """Profiles with their ranks. On the wire they are numbered, so any label will do."""

    def __init__(self, profiles: Labels | None, scores: Scores | None, order: Labels | None):
        if scores is not None and order is not None:
            raise InputError("give scores or order to rank the profiles, not both")
        marks = None if scores is None else _scores(scores)
        if profiles is None and marks is None:
            raise InputError("give profiles, scores or both")
        given = _labels(marks if profiles is None else profiles, "profiles")
        labels = _distinct(given)
        names = {label: f"{place:06}" for place, label in enumerate(labels)}
        self.labels = {name: label for label, name in names.items()}
        self.message = pb.Profiling(profiles=[names.get(label, "") for label in given])
        if marks is not None:
            self.message.ranks.update({names[p]: -mean for p, mean in _means(given, marks).items()})
        elif order is not None:
            listed = _labels(order, "order")
            ranks = {label: place for place, label in enumerate(listed)}
            if len(ranks) < len(listed):
                raise InputError("order names a profile twice")
            if missing := [label for label in labels if label not in ranks]:
                raise InputError(f"order lacks the profile at index {given.index(missing[0])}")
            self.message.ranks.update({name: ranks[label] for label, name in names.items()})


def compare(
    profiles: Labels, clusters: Labels, order: Labels | None
) -> Operation[audits.Comparison]:
    known, found = _labels(profiles, "profiles"), _labels(clusters, "clusters")
    if len(known) != len(found):
        raise InputError(f"there are {len(known)} profiles but {len(found)} cluster labels")
    if order is None and all(isinstance(label, Real) for label in _distinct(known)):
        order = _distinct(known)
    profiling = Profiling(known, None, order)
    numbers = {label: place for place, label in enumerate(_distinct(found))} | {None: -1, -1: -1}
    request = pb.CompareClustersRequest(
        profiling=profiling.message, clusters=[numbers[label] for label in found]
    )
    [reply] = yield [Call("clusterer", SERVICE.methods_by_name["CompareClusters"], request)]
    return _comparison(reply.comparison, profiling, {n: label for label, n in numbers.items()})


def audit(
    reply: pb.AuditAnswersResponse, profiling: Profiling, index: _replies.Indexes
) -> audits.Audit:
    labels, optional = profiling.labels, _replies.optional

    def test(field: str) -> audits.TestResult | None:
        found = optional(reply, field)
        return found and audits.TestResult(found.statistic, found.p_value)

    trend = optional(reply, "trend")
    return audits.Audit(
        answer_count=reply.answer_count,
        bias=cast(audits.Bias, enum_name(pb.Bias, reply.bias)) if reply.bias else None,
        trend=trend
        and audits.Trend(
            trend.spearman.statistic, trend.spearman.p_value, trend.chance, trend.shuffled_p_value
        ),
        profiles=[
            audits.Shape(
                labels[shape.profile],
                shape.size,
                *(optional(shape, field) for field in ("within", "to_centroid", "closer_to_best")),
            )
            for shape in reply.profiles
        ],
        similarities=[
            [row.between.get(other.profile, optional(row, "within")) for other in reply.profiles]
            for row in reply.profiles
        ],
        normality=test("normality"),
        kruskal_wallis=test("kruskal_wallis"),
        contrasts=[
            audits.Contrast(labels[c.first], labels[c.second], c.result.statistic, c.result.p_value)
            for c in reply.contrasts
        ],
        kmeans=_comparison(reply.kmeans, profiling, {}),
        hdbscan=_comparison(reply.hdbscan, profiling, {}),
        chosen={
            "min_cluster_size": reply.chosen.min_cluster_sizes[0],
            "min_samples": reply.chosen.min_samples[0],
        },
        positions=dict(sorted((index[name], (p.x, p.y)) for name, p in reply.positions.items())),
        notices=_replies.notices(reply.notices, index),
    )


def _comparison(
    message: pb.Comparison, profiling: Profiling, names: Mapping[int, Hashable]
) -> audits.Comparison:
    rows, numbers = message.retrievals, list(message.clusters)
    profiles = [profiling.labels[row.profile] for row in rows]
    clusters = {number: names.get(number, number) for number in numbers}
    matches = []
    for profile, row in zip(profiles, rows, strict=True):
        at = numbers.index(row.best_cluster)
        figures = row.precisions[at], row.recalls[at], row.f1s[at]
        matches.append(audits.Match(profile, clusters[row.best_cluster], *figures, row.found))
    return audits.Comparison(
        ari=_replies.optional(message, "ari"),
        profiles=profiles,
        clusters=list(clusters.values()),
        contingency=[list(row.counts) for row in rows],
        precision=[list(row.precisions) for row in rows],
        recall=[list(row.recalls) for row in rows],
        f1=[list(row.f1s) for row in rows],
        matches=matches,
        mergings=[
            audits.Merging(
                profiles[: cut.upper_count],
                clusters[cut.upper_cluster],
                cut.upper_f1,
                profiles[cut.upper_count :],
                clusters[cut.lower_cluster],
                cut.lower_f1,
            )
            for cut in message.mergings
        ],
    )


def _labels(values: Any, what: str) -> list[Any]:
    """Plain Python values, with None for a missing one: None, NaN or an empty string."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list of labels, not a {type(values).__name__}")
    listed = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    for place, value in enumerate(listed):
        if not isinstance(value, Hashable):
            raise InputError(f"{what}[{place}] is a {type(value).__name__}, not a name or a number")
    return [None if value == "" or value != value else value for value in listed]


def _distinct(labels: list[Any]) -> list[Any]:
    """Numbers in ascending order, then the rest by name."""
    return sorted(
        set(labels) - {None},
        key=lambda label: (0, label) if isinstance(label, Real) else (1, repr(label)),
    )


def _scores(values: Scores) -> list[Any]:
    scores = _labels(values, "scores")
    for place, score in enumerate(scores):
        if score is not None and not (isinstance(score, Real) and isfinite(score)):
            raise InputError(f"scores[{place}] must be a finite number or None")
    return scores


def _means(profiles: list[Any], scores: list[Any]) -> dict[Any, float]:
    if len(scores) != len(profiles):
        raise InputError(f"there are {len(profiles)} profiles but {len(scores)} scores")
    known: dict[Any, list[float]] = {label: [] for label in _distinct(profiles)}
    for label, score in zip(profiles, scores, strict=True):
        if label is not None and score is not None:
            known[label].append(score)
    if bare := [label for label, found in known.items() if not found]:
        raise InputError(f"the profile at index {profiles.index(bare[0])} has no score to rank by")
    # Rounded, so that equal means tie.
    return {label: round(fmean(found), 9) for label, found in known.items()}
