"""What a caller with nothing but the protos sees."""

import grpc
import numpy as np
import pytest

from eshkol.v1 import clusterer_pb2 as pb
from eshkol.v1 import clusterer_pb2_grpc, results_pb2
from servers import Server


def vector(*values):
    return np.array(values, "<f4").tobytes()


A, B = {"id": "a", "vector": vector(1, 0)}, {"id": "b", "vector": vector(0, 3)}
MARK = {"answer_id": "a", "score": 1}
GOOD = {"answers": [A, B], "scale": [0, 1], "marks": [MARK]}
LINK = {"first_id": "a", "second_id": "b", "kind": "LINK_KIND_APART"}


@pytest.fixture(scope="module")
def stub():
    with Server("clusterer") as server, grpc.insecure_channel(server.address) as channel:
        yield clusterer_pb2_grpc.ClustererServiceStub(channel)


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as failure:
        call(request)
    return failure.value.code().name, failure.value.details()


def test_vectors_alone_are_graded_and_not_taken_for_blanks(stub):
    answers = [A, B, {"id": "c", "vector": vector(1, 0)}, {"id": "d"}]
    reply = stub.GradeAnswers(pb.GradeAnswersRequest(question=GOOD | {"answers": answers}))
    assert [(answer.id, results_pb2.Source.Name(answer.source)) for answer in reply.answers] == [
        ("a", "SOURCE_TEACHER"),
        ("b", "SOURCE_PREDICTED"),
        ("c", "SOURCE_DUPLICATE"),
        ("d", "SOURCE_BLANK"),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answers": [A, A]}, "'a' is repeated"),
        ({"answers": [A, B | {"id": ""}]}, "answer 1 has no id"),
        ({"answers": [A, B | {"vector": vector(1, 2, 3)}]}, "'b' has the wrong size"),
        ({"answers": [A | {"vector": b"abc"}, B]}, "'a' has the wrong size"),
        ({"answers": [A, B | {"vector": vector(1, np.nan)}]}, "'b' holds NaN"),
        ({"answers": [A, B | {"vector": vector(0, 0)}]}, "'b' is all zeros"),
        ({"answers": [A, {"id": "b", "text": "secret"}]}, "'b' has no vector"),
        ({"answers": [A, B | {"text": "secret" * 20_000}]}, "120,000, and the limit is 100,000"),
        ({"answers": [A | {"vector": vector(*[1] * 9000)}]}, "9,000, and the limit is 8,192"),
        ({"marks": [MARK | {"score": 0.5}]}, "'a' is 0.5, which is not on the scale 0, 1"),
        ({"marks": [MARK | {"score": np.nan}]}, "not on the scale"),
        ({"marks": [MARK | {"answer_id": "z"}]}, "'z', which is no answer's id"),
        ({"marks": [{"answer_id": "a"}]}, "neither a score nor rubric"),
        ({"marks": [MARK, MARK]}, "two marks"),
        ({"marks": [{"answer_id": "a", "rubric": {}}]}, "no rubric"),
        ({"scale": [1]}, "two or more"),
        ({"scale": []}, "a scale or a rubric"),
        ({"rubric": [{"name": "x"}]}, "not both"),
        ({"links": [LINK | {"second_id": "a"}]}, "to itself"),
        ({"links": [LINK, LINK | {"kind": "LINK_KIND_TOGETHER"}]}, "cannot be kept apart"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(stub, change, message):
    code, details = refusal(stub.GradeAnswers, pb.GradeAnswersRequest(question=GOOD | change))
    assert code == "INVALID_ARGUMENT"
    assert message in details
    assert "secret" not in details


def test_bare_texts_need_an_embedder(stub):
    request = pb.GroupAnswersRequest(question={"answers": [{"id": "a", "text": "tilt"}]})
    code, details = refusal(stub.GroupAnswers, request)
    assert code == "FAILED_PRECONDITION"
    assert "--embedder" in details


def test_parts_give_the_same_reply_as_one_message(stub):
    pieces = [GOOD | {"answers": []}, {"answers": [A]}, {"answers": [B]}]
    parts = [pb.CallInPartsRequest(grade_answers={"question": piece}) for piece in pieces]
    whole = stub.GradeAnswers(pb.GradeAnswersRequest(question=GOOD))
    assert stub.CallInParts(iter(parts)).grade_answers == whole
    mixed = [*parts, pb.CallInPartsRequest(group_answers={})]
    assert refusal(stub.CallInParts, iter(mixed))[0] == "INVALID_ARGUMENT"
    assert refusal(stub.CallInParts, iter([]))[0] == "INVALID_ARGUMENT"
