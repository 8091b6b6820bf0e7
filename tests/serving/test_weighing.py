from eshkol.v1 import exam_pb2
from eshkol_serving import weighing


def test_a_part_that_was_weighed_before_is_claimed_in_full_and_not_read_again(monkeypatch):
    claims, reads, varint = [], [], weighing._varint
    monkeypatch.setattr(weighing.memory, "need", lambda size, _: claims.append(size))
    monkeypatch.setattr(weighing, "_varint", lambda *given: reads.append(1) or varint(*given))
    request = exam_pb2.TotalScoresRequest(boundaries=[1])
    for count in (3, 50_000, 400):  # the second is claimed in several steps
        request.questions.add(grades={"answers": [{"id": "x" * 130}] * count})

    def weighed():
        claims.clear(), reads.clear()
        weighing.claim_binary(request.SerializeToString(), request)
        return round(sum(claims)), len(reads)

    (first, all_read), (again, few_read) = weighed(), weighed()
    assert first == again > 50_000 * 500
    assert few_read < 20 < 50_000 < all_read
    request.questions[2].grades.answers.add(id="y")
    assert weighed()[0] > first
