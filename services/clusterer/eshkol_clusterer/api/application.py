"""Which handler serves each RPC."""

from functools import partial

from google.protobuf.descriptor import ServiceDescriptor

from eshkol.v1 import audit_pb2, clusterer_pb2, exam_pb2
from eshkol_clusterer import late
from eshkol_clusterer.api import auditing, estimates, exam_releases, exams, handlers, scoring
from eshkol_clusterer.api.dispatch import Dispatcher, in_parts
from eshkol_clusterer.api.source import VectorSource
from eshkol_clusterer.settings import ClustererSettings
from eshkol_serving.gate import Handler
from eshkol_serving.server import Application


def build(settings: ClustererSettings) -> Application:
    if not settings.supervised:  # a deployed server's calls must not wait, or grow it unclaimed
        late.load_all()
    dispatch = Dispatcher(VectorSource(settings), settings.max_calls)
    services: dict[ServiceDescriptor, dict[str, Handler]] = {
        clusterer_pb2.DESCRIPTOR.services_by_name["ClustererService"]: {
            "SuggestAnswers": dispatch.with_question(handlers.suggest_answers, estimates.grading),
            "GradeAnswers": dispatch.with_question(handlers.grade_answers, estimates.grading),
            "ScoreAnswers": partial(scoring.score_answers, dispatch),
            "GroupAnswers": dispatch.with_question(handlers.group_answers, estimates.grouping),
            "FindNeighbours": dispatch.with_question(
                handlers.find_neighbours, estimates.neighbours
            ),
            "FindProfiles": dispatch.with_question(handlers.find_profiles, estimates.profiling),
            "CompareScores": dispatch.plain(handlers.compare_scores),
        },
        audit_pb2.DESCRIPTOR.services_by_name["AuditService"]: {
            "CompareClusters": dispatch.plain(auditing.compare_clusters),
            "AuditAnswers": dispatch.with_question(auditing.audit_answers, estimates.auditing),
        },
    }
    for service, calls in services.items():
        calls["CallInParts"] = in_parts(service, dict(calls))
    totals = {
        "TotalScores": dispatch.plain(exams.total_scores),
        "ReleaseExam": dispatch.plain(exam_releases.release_exam),
    }
    return Application(services | {exam_pb2.DESCRIPTOR.services_by_name["ExamService"]: totals})
