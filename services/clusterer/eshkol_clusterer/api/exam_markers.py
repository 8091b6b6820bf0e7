"""Adds up what each question's grading said of its markers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eshkol.v1 import exam_pb2 as pb
from eshkol.v1 import results_pb2
from eshkol_clusterer.api.encoding import plain
from eshkol_clusterer.domain.team import MAX_MARKERS
from eshkol_clusterer.grading.severity import Evidence
from eshkol_clusterer.grading.trust import Interval
from eshkol_clusterer.service import markers
from eshkol_clusterer.service.results import Marker
from eshkol_common.errors import InputError

_LARGEST = 1e9


def markers_of(questions: Sequence[pb.ExamQuestion]) -> dict[str, Any]:
    """TotalScoresResponse's fields on the markers."""
    marked = [
        markers.Marked(
            position,
            float(np.ptp([level.score for level in grades.levels])),
            _evidence(position, grades.marker_evidence),
            {marker.id: _marker(marker) for marker in grades.markers},
        )
        for position, grades in enumerate(question.grades for question in questions)
        if grades.marker_evidence.markers
    ]
    found, severities = markers.over_exam(marked)
    listed = [
        {
            "marker": plain(marker),
            "doubtful": [{"question": q, "answer_id": a} for q, a in doubtful],
        }
        for marker, doubtful in found
    ]
    return {"markers": listed, "severities": severities}


def _marker(given: results_pb2.Marker) -> Marker:
    counts = (min(count, 10**6) for count in (given.compared_count, given.agreed_count))
    return Marker(
        given.id, 0, next(counts), next(counts), Interval(0, 0, 0), None, given.doubtful_ids
    )


def _evidence(position: int, given: results_pb2.MarkerEvidence) -> Evidence:
    size = len(set(given.markers))
    is_sound = (
        size == len(given.markers) == len(given.mark_counts) == len(given.pulls) <= MAX_MARKERS
        and len(given.precisions) == size**2
        and max(given.mark_counts) <= 10**6
        and all(abs(value) < _LARGEST for value in (*given.precisions, *given.pulls))
    )
    if is_sound:
        precisions = np.array(given.precisions).reshape(size, size)
        precisions = (precisions + precisions.T) / 2
        if np.linalg.eigvalsh(precisions)[0] > -1e-3:
            pulls = np.array(given.pulls)
            return Evidence(given.markers, given.mark_counts, precisions, pulls, given.lead)
    message = f"question {position} needs its marker_evidence as GradeAnswers gave it"
    raise InputError(message, "bad_evidence", question=position)
