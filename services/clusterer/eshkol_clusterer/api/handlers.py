"""ClustererService's calls: each reads its request, calls the service, and makes its reply."""

from collections.abc import Iterator

import numpy as np

from eshkol.v1 import clusterer_pb2 as pb
from eshkol_clusterer.api import estimates
from eshkol_clusterer.api.decisions import read_released
from eshkol_clusterer.api.decoding import MAX_GROUPS
from eshkol_clusterer.api.encoding import maker, plain
from eshkol_clusterer.api.fields import Rows, count_in, optional
from eshkol_clusterer.api.plans import read_plan
from eshkol_clusterer.api.replies import followed_by, in_pieces, runs, text_size
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.service import grading, grouping, suggesting
from eshkol_clusterer.service.results import Hdbscan
from eshkol_common.errors import check_limit
from eshkol_common.limits import MAX_ANSWERS, MAX_LEVELS
from eshkol_serving import memory
from eshkol_serving.codecs import Pieces

_ANY_COUNT = 2**32 - 1


def suggest_answers(request: pb.SuggestAnswersRequest, question: Question) -> Pieces:
    rows = Rows(question.ids)
    found = suggesting.suggest_answers(
        question,
        read_plan(request.plan, question),
        count_in(request, "count", _ANY_COUNT) or 10,
        optional(request.plan, "budget"),
        [rows.find(name, "excluded_ids") for name in request.excluded_ids],
        at_random=request.spot_check,
        like=rows.find(request.like_id, "like_id") if request.like_id else None,
    )
    fields = dict(zip(("suggestions", "notices"), found, strict=True))
    return in_pieces(pb.SuggestAnswersResponse, fields, question.ids)


def grade_answers(request: pb.GradeAnswersRequest, question: Question) -> Pieces:
    grades = grading.grade_answers(
        question,
        read_plan(request.plan, question),
        optional(request, "target_agreement"),
        count_in(request, "group_count", MAX_GROUPS),
        read_released(request.releases),
        at_least=optional(request, "at_least") is not False,
        include_map=request.include_map,
        include_chances=request.include_chances,
        include_release=request.include_release,
    )
    reply = in_pieces(pb.GradeAnswersResponse, grades, question.ids)
    made = {"maker": maker(optional(request.question, "model"))}
    return followed_by(reply, release=made) if request.include_release else reply


def group_answers(request: pb.GroupAnswersRequest, question: Question) -> Pieces:
    if request.HasField("hdbscan"):
        grid = request.hdbscan
        settings = Hdbscan(grid.min_cluster_sizes, grid.min_samples, grid.profiles)
        found = grouping.group_by_hdbscan(question, settings)
    elif request.HasField("plan"):
        found = grouping.group_by_plan(question, read_plan(request.plan, question))
    elif request.HasField("kmeans"):
        count = count_in(request.kmeans, "group_count", MAX_GROUPS)
        found = grouping.group_by_kmeans(question, count)
    else:
        count = count_in(request.automatic, "group_count", MAX_GROUPS)
        found = grouping.group_by_marks(question, count)
    return in_pieces(pb.GroupAnswersResponse, found, question.ids)


def find_neighbours(request: pb.FindNeighboursRequest, question: Question) -> Pieces:
    count, ids = count_in(request, "count", _ANY_COUNT) or 5, question.ids
    memory.need(estimates.found_neighbours(request), "its neighbours")
    found, notices = grouping.find_neighbours(question, count, optional(request, "threshold"))
    near = {row: (others, cosines) for row, others, cosines in found}
    each = np.array([text_size(name) + 4 for name in ids], dtype=np.int64)
    sizes = [8 + (int(each[near[row][0]].sum()) if row in near else 0) for row in range(len(ids))]

    def pieces() -> Iterator[pb.FindNeighboursResponse]:
        for run in runs(sizes):
            piece = pb.FindNeighboursResponse()
            for row in range(run.start, run.stop):
                entry = piece.neighbourhoods.add()
                if row in near:
                    entry.answer_ids.extend([ids[other] for other in near[row][0].tolist()])
                    entry.similarities.extend(near[row][1].tolist())
            yield piece
        yield pb.FindNeighboursResponse(notices=plain(notices))

    return Pieces(sum(sizes), pieces())


def find_profiles(request: pb.FindProfilesRequest, question: Question) -> Pieces:
    count = count_in(request, "profile_count", MAX_GROUPS) or 5
    found = grading.find_profiles(question, count)
    fields = dict(zip(("labels", "profiles", "notices"), found, strict=True))
    return in_pieces(pb.FindProfilesResponse, fields)


def compare_scores(request: pb.CompareScoresRequest) -> pb.CompareScoresResponse:
    check_limit("scores", len(request.true_scores), MAX_ANSWERS)
    cells = min(len(request.scale), MAX_LEVELS) ** 2
    memory.need(200 * len(request.true_scores) + 100 * cells, "its work")
    oracle = request.HasField("oracle")
    others = request.oracle.labels if oracle else request.given.scores
    found = grading.compare_scores(request.scale, request.true_scores, others, oracle=oracle)
    return pb.CompareScoresResponse(agreement=plain(found), maker=maker(None))
