"""From the clusterer's messages to the SDK's results, and from ids to indexes."""

from collections.abc import Iterable, Mapping, Sequence
from math import isqrt
from typing import Any, TypeVar, cast

from eshkol import results
from eshkol.options import enum_name
from eshkol.v1 import clusterer_pb2, embedder_pb2, question_pb2, results_pb2

T = TypeVar("T")
Indexes = Mapping[str, int]


def optional(message: Any, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def notices(messages: Iterable[results_pb2.Notice], index: Indexes) -> list[results.Notice]:
    return [
        results.Notice(
            enum_name(results_pb2.NoticeKind, notice.kind),
            notice.message,
            [index[name] for name in notice.answer_ids],
            notice.code,
            dict(notice.fields.items()),
        )
        for notice in messages
    ]


def neighbours(reply: clusterer_pb2.FindNeighboursResponse, index: Indexes) -> results.Neighbours:
    return results.Neighbours(
        [[index[name] for name in found.answer_ids] for found in reply.neighbourhoods],
        [list(found.similarities) for found in reply.neighbourhoods],
        notices(reply.notices, index),
    )


def groups(reply: clusterer_pb2.GroupAnswersResponse, index: Indexes) -> results.Groups:
    chosen = {}
    if reply.HasField("chosen"):
        chosen["min_cluster_size"] = reply.chosen.min_cluster_sizes[0]
        chosen["min_samples"] = reply.chosen.min_samples[0]
    found = [_group(group, index) for group in reply.groups]
    return results.Groups(list(reply.labels), found, chosen, notices(reply.notices, index))


def model(maker: results_pb2.Maker) -> results.Model | None:
    return model_from(maker.model) if maker.HasField("model") else None


def model_from(message: embedder_pb2.Model) -> results.Model:
    return _copied(results.Model, message)


def _copied(kind: type[T], message: Any) -> T:
    """For a result whose fields are the message's."""
    return kind(*(getattr(message, name) for name in kind.__annotations__))


def grades(
    reply: clusterer_pb2.GradeAnswersResponse,
    index: Indexes,
    kept: Mapping[str, question_pb2.KeptGroup],
) -> results.Grades:
    check = optional(reply, "spot_check")
    return results.Grades(
        answers=[graded(answer, index) for answer in reply.answers],
        groups=[_group(group, index) for group in reply.groups],
        expected_agreement=_interval(reply.expected_agreement),
        overall_agreement=_interval(reply.overall_agreement),
        remaining_marks=reply.remaining_mark_count,
        levels=[
            results.Level(
                level.score,
                level.predicted_count,
                optional(level, "precision"),
                optional(level, "recall"),
            )
            for level in reply.levels
        ],
        false_full_credit=optional(reply, "false_full_credit"),
        spot_check=check and _spot_check(check),
        notices=notices(reply.notices, index),
        kept_groups={group.id: _kept(kept[group.id], group, index) for group in reply.kept_groups},
        doubted={
            index[a.id]: a.revised_score for a in reply.answers if a.HasField("revised_score")
        },
        queue=[index[name] for name in reply.queue_ids],
        reader=_copied(results.ReaderRecord, reply.reader) if reply.HasField("reader") else None,
        version=reply.maker.version,
        model=model(reply.maker),
        markers={m.id: marker(m, [index[name] for name in m.doubtful_ids]) for m in reply.markers},
        marker_evidence=_evidence(reply.marker_evidence) if reply.marker_evidence.markers else None,
    )


def marker(message: results_pb2.Marker, doubtful: list[T]) -> results.Marker[T]:
    counts = message.mark_count, message.compared_count, message.agreed_count
    leaning = enum_name(results_pb2.Leaning, message.leaning) if message.leaning else None
    return results.Marker(*counts, _interval(message.severity), cast(Any, leaning), doubtful)


def _evidence(given: results_pb2.MarkerEvidence) -> results.MarkerEvidence:
    return results.MarkerEvidence(
        given.markers[:], given.mark_counts[:], given.precisions[:], given.pulls[:], given.lead
    )


def profiles(reply: clusterer_pb2.FindProfilesResponse, items: Sequence[str]) -> results.Profiles:
    found = [
        results.Profile(
            profile.label,
            profile.size,
            profile.mean_score,
            dict(zip(items, profile.met_shares, strict=True)),
            list(profile.missed_items),
        )
        for profile in reply.profiles
    ]
    return results.Profiles(list(reply.labels), found, notices(reply.notices, {}))


def agreement(message: results_pb2.Agreement) -> results.Agreement:
    size = isqrt(len(message.confusion))
    return results.Agreement(
        qwk=optional(message, "qwk"),
        kappa=optional(message, "kappa"),
        exact=optional(message, "exact"),
        adjacent=optional(message, "adjacent"),
        confusion=[message.confusion[row * size : (row + 1) * size] for row in range(size)],
    )


def _interval(message: results_pb2.Interval) -> results.Interval:
    return results.Interval(message.estimate, message.low, message.high)


def _spot_check(check: results_pb2.SpotCheck) -> results.SpotCheck:
    return results.SpotCheck(
        check.answer_count,
        check.agreed_count,
        _interval(check.agreement),
        _interval(check.overall),
        enum_name(results_pb2.Verdict, check.verdict) if check.verdict else None,
        check.more_count,
    )


def _group(group: results_pb2.Group, index: Indexes) -> results.Group:
    return results.Group(
        label=group.label,
        size=group.size,
        typical=[index[name] for name in group.typical_ids],
        borderline=[index[name] for name in group.borderline_ids],
        phrases=list(group.phrases),
        score=optional(group, "score"),
        strays=group.strays,
        suggested_name=group.suggested_name,
    )


def _kept(
    group: question_pb2.KeptGroup, outlook: results_pb2.KeptGroupOutlook, index: Indexes
) -> results.KeptGroup:
    return results.KeptGroup(
        group.name,
        group.feedback,
        [index[member.answer_id] for member in group.members],
        [index[name] for name in outlook.proposed_ids],
        [index[name] for name in outlook.changed_ids],
    )


_SOURCES = {value: enum_name(results_pb2.Source, value) for value in results_pb2.Source.values()}
_REASONS: dict[int, str] = {
    value: enum_name(results_pb2.ReviewReason, value) for value in results_pb2.ReviewReason.values()
}


def graded(answer: results_pb2.GradedAnswer, index: Indexes) -> results.GradedAnswer:
    has = answer.HasField
    rubric = answer.rubric if has("rubric") else None
    # A slice of a repeated field is a list, and is made several times faster than by iterating.
    return results.GradedAnswer(
        id=answer.id,
        score=answer.score,
        source=cast(results.Source, _SOURCES.get(answer.source, "predicted")),
        confidence=answer.confidence,
        needs_review=answer.needs_review,
        review_reasons=[_REASONS.get(reason, _REASONS[0]) for reason in answer.review_reasons[:]],
        group=answer.group,
        feedback=answer.feedback,
        basis=answer.basis_ids[:],
        rubric=None if rubric is None else rubric.items[:],
        propagated_score=answer.propagated_score if has("propagated_score") else None,
        cluster=answer.cluster if has("cluster") else None,
        position=(answer.position.x, answer.position.y) if has("position") else None,
        comment=answer.comment,
        judged=None if rubric is None else rubric.judged_items[:] or None,
        released=answer.released,
        chances=tuple(answer.chances[:]),
        marker=answer.marker,
        equal=index.get(answer.equal_id),
        proposed_group=answer.proposed_group_id or None,
    )
