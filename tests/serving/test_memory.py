"""The budget for memory, against a clusterer that has little. benchmarks/memory.py has the rest."""

import hashlib
import json
import threading
import tracemalloc
from contextlib import closing

import grpc
import numpy as np
import psutil
import pytest
from google.protobuf.json_format import MessageToJson, Parse

from eshkol import Client, InputError
from eshkol.v1 import clusterer_pb2 as pb
from eshkol.v1.question_pb2 import Question
from eshkol_clusterer.api import estimates
from eshkol_clusterer.api.shapes import shape_of
from eshkol_clusterer.api.vectors import read_answers
from eshkol_clusterer.features.description import Describer
from eshkol_clusterer.groups.negation import read_claims
from eshkol_common.errors import BusyError
from eshkol_common.text import model_text
from eshkol_serving import memory
from eshkol_serving.cache import Cache
from eshkol_serving.codecs import PIECE_BYTES
from eshkol_serving.memory import MIB, Claim, container_limit
from servers import Server
from serving import stand_in
from serving.http_wire import connection
from serving.wire import EMBED, connect, embedding, eventually, http_address, send

pytestmark = pytest.mark.system

CALLS = "/eshkol.v1.ClustererService/"
GRADE, IN_PARTS = CALLS + "GradeAnswers", CALLS + "CallInParts"
LIMIT = 450
ANY_SIZE = [("grpc.max_receive_message_length", -1)]
LONG = "ש" * 5000


@pytest.fixture(scope="module")
def small():
    with Server("clusterer", f"--memory-mb={LIMIT}", "--http-listen=127.0.0.1:0") as server:
        yield server
        with open(f"/proc/{server.process.pid}/status") as status:
            assert int(status.read().split("VmHWM:")[1].split()[0]) < LIMIT << 10


def claimed(server):
    return server.metric("eshkol_memory_claimed_bytes")


def question(size, feedback="", width=0, rubric=False):
    """Two different answers, each marked once. All read the `feedback`."""
    message = Question(rubric=[{"name": "a"}, {"name": "b"}]) if rubric else Question(scale=[0, 1])
    vectors = [row.tobytes() for row in np.eye(2, dtype="<f4")]
    for row in range(size):
        message.answers.add(id=str(row).zfill(width), text="ab"[row % 2], vector=vectors[row % 2])
    for row in (0, 1):
        value = {"rubric": {"items": ["a"][:row]}} if rubric else {"score": row}
        message.marks.add(answer_id=str(row).zfill(width), **value)
    if feedback:
        members = [{"answer_id": answer.id} for answer in message.answers]
        message.kept_groups.add(id="all", feedback=feedback, members=members)
    return message


def by_one_group():
    return "GradeAnswers", pb.GradeAnswersRequest(question=question(30_000, LONG))


def by_kept_groups():
    message = question(3000)
    members = [{"answer_id": answer.id} for answer in message.answers]
    for number in range(10):
        message.kept_groups.add(id=str(number), feedback=str(number) + LONG[1:], members=members)
    return "GradeAnswers", pb.GradeAnswersRequest(question=message)


def by_profiles():
    message = question(3000, rubric=True)
    for number in range(10):
        message.profile_feedback.add(missed_items=["b"], feedback=str(number) + LONG[1:])
    return "GradeAnswers", pb.GradeAnswersRequest(question=message)


def by_a_release():
    return "GradeAnswers", pb.GradeAnswersRequest(
        question=question(10_000, LONG), include_release=True
    )


def by_scoring():
    new = question(30_000).answers
    return "ScoreAnswers", pb.ScoreAnswersRequest(question=question(2, LONG), answers=new)


def by_long_ids():
    return "FindNeighbours", pb.FindNeighboursRequest(
        question=question(800, width=500), threshold=-1
    )


@pytest.mark.parametrize(
    "make", [by_one_group, by_kept_groups, by_profiles, by_a_release, by_scoring, by_long_ids]
)
def test_a_reply_that_can_never_fit_is_refused_and_not_built(small, make):
    name, request = make()
    with connect(small.address) as channel:
        call = send(channel, CALLS + name, request)
        assert call.code() is grpc.StatusCode.INVALID_ARGUMENT
    fields = json.loads(dict(call.trailing_metadata())["error-fields-bin"])
    assert (fields["what"], fields["part"]) == ("MiB of memory for one call", "its reply")
    assert 0 < fields["limit"] < min(fields["value"], LIMIT)
    eventually(lambda: claimed(small) == 0)


def test_a_small_request_that_would_swell_is_refused_unparsed(at, small):
    request = pb.GradeAnswersRequest(question=Question.FromString(b"\x0a\x00" * 3_000_000))
    with connect(at(small)) as channel:
        call = send(channel, GRADE, request.SerializeToString())
        assert call.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert "with its request" in call.details()


def test_a_refused_message_is_freed_at_once():
    with stand_in.start("--memory-mb=100") as server, connect(server.address) as channel:
        request, process = embedding("x" * 35 * MIB), psutil.Process(server.process.pid)
        sizes = []
        for _ in range(8):
            assert send(channel, EMBED, request).code() is grpc.StatusCode.INVALID_ARGUMENT
            sizes.append(process.memory_info().rss)
    assert max(sizes) - sizes[0] < 100 * MIB


def test_a_body_is_claimed_before_it_arrives(small):
    with closing(connection(http_address(small))) as link:
        link.putrequest("POST", GRADE)
        link.putheader("content-type", "application/json")
        link.putheader("content-length", 20 * MIB)
        link.endheaders(b"{")
        eventually(lambda: claimed(small) > 40 * MIB)
    eventually(lambda: claimed(small) == 0)


def test_json_that_would_swell_is_refused_unparsed(small):
    with closing(connection(http_address(small))) as link:
        body = '{"question":{"answers":[' + "{}," * 2_000_000 + "{}]}}"
        link.request("POST", GRADE, body, {"content-type": "application/json"})
        response = link.getresponse()
        assert (response.status, json.load(response)["fields"]["part"]) == (400, "its request")


def test_the_sdk_does_not_retry_work_that_can_never_fit(small):
    before = small.metric("eshkol_calls_total")
    with Client(clusterer=small.address) as client:
        vectors = np.random.default_rng(0).normal(size=(3000, 2))
        asked = client.question(map(str, range(3000)), vectors=vectors)
        with pytest.raises(InputError, match="limit on memory for one call") as refusal:
            asked.audit(["a"] * 3000)
    assert (refusal.value.code, refusal.value.fields["part"]) == ("over_limit", "its work")
    assert small.metric("eshkol_calls_total") == before + 1


def test_what_cannot_fit_now_is_told_to_retry_and_then_fits(at, small):
    room, release = small.metric("eshkol_memory_room_bytes"), threading.Event()
    request = pb.GradeAnswersRequest(question=question(int(room / 50_000), LONG))
    part = pb.CallInPartsRequest(grade_answers={"question": {"prompt": "x" * MIB}})

    def parts():
        yield from [part.SerializeToString()] * int(0.4 * room / MIB)
        release.wait(60)

    with connect(small.address) as other, connect(at(small), options=ANY_SIZE) as channel:
        holder = other.stream_unary(IN_PARTS).future(parts())
        eventually(lambda: claimed(small) > 0.8 * room)
        call = send(channel, GRADE, request)
        assert call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        told = dict(call.trailing_metadata())
        assert told["error-reason"] == "memory_full"
        assert "retry-after" in told or "retry-after-ms" in told
        holder.cancel()
        release.set()
        eventually(lambda: claimed(small) == 0)
        assert send(channel, GRADE, request).code() is grpc.StatusCode.OK


def test_a_reply_is_counted_until_it_has_been_read(small):
    request = pb.GradeAnswersRequest(question=question(4000, LONG))
    with closing(connection(http_address(small))) as link:
        link.request("POST", GRADE, MessageToJson(request), {"content-type": "application/json"})
        response = link.getresponse()
        assert claimed(small) == response.length > 40e6
    eventually(lambda: claimed(small) == 0)


def test_a_reply_in_many_pieces_is_whole_in_every_form(small):
    request = pb.GradeAnswersRequest(question=question(151, LONG), include_release=True)
    with connect(small.address) as channel, connect(http_address(small)) as web:
        packed = send(channel, GRADE, request).result()
        in_parts = send(channel, IN_PARTS, pb.CallInPartsRequest(grade_answers=request)).result()
        assert send(web, GRADE, request.SerializeToString()).result() == packed
        in_json = send(web, GRADE, request).result()
    assert len(packed) > 10 * PIECE_BYTES
    reply = pb.GradeAnswersResponse.FromString(packed)
    assert reply == pb.CallInPartsResponse.FromString(in_parts).grade_answers
    assert reply == Parse(in_json, pb.GradeAnswersResponse())
    expected = [(str(row), row % 2, LONG) for row in range(151)]
    assert [(a.id, a.score, a.feedback) for a in reply.answers] == expected
    assert [(a.answer_id, a.score, a.feedback) for a in reply.release.answers] == expected
    assert reply.release.maker.version == reply.maker.version != ""


def test_a_questions_hash_is_that_of_its_bytes(small):
    message = question(100, "good")
    with connect(small.address) as channel:
        reply = send(channel, CALLS + "ScoreAnswers", pb.ScoreAnswersRequest(question=message))
        named = pb.ScoreAnswersResponse.FromString(reply.result()).question_hash
    assert named == hashlib.sha256(message.SerializeToString(deterministic=True)).hexdigest()


def peak_of(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize(
    ("letters", "copies", "slack"),
    [
        ("abcdefghij  ", 1, 4),
        ("abcdefghijklmnopqrstuvwxyz  ", 2, 2),
        ("אבגדהוזחטיכלמנסעפצקרשת ", 2, 2),
        ("".join(map(chr, range(0x4E00, 0x6000))), 1, 4),
        ("".join(map(chr, range(0x4E00, 0x6000))), 2, 2),
        ("\ufdfa½a", 2, 100),  # which are spelled out at many times their length
    ],
    ids=["latin", "latin pairs", "hebrew pairs", "han", "han pairs", "ligatures"],
)
def test_the_estimate_holds_however_many_words_and_ngrams_differ(letters, copies, slack):
    draw = np.random.default_rng(0)
    drawn = ["".join(draw.choice(list(letters), 2000)) for _ in range(40 // copies)]
    texts = [f"{text} {copy}" for text in drawn for copy in range(copies)]
    message = Question(answers=[{"id": text[-20:], "text": text} for text in texts])
    shape = shape_of(message, read_answers(message.answers)[0], 2)
    read = list(map(model_text, texts))
    estimate, _ = estimates.describing(shape.texts.longest(), 40)
    peak = peak_of(lambda: Describer(read, np.ones((40, 2), "f"), np.ones(40)))
    assert peak < estimate < slack * peak
    assert peak_of(lambda: read_claims(read)) < estimates.wording(shape)


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"memory.max": "4096"}, 4096),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/pod/box", {"pod/memory.max": "1024", "pod/box/memory.max": "max"}, 1024),
        ("0::/pod/box", {"pod/memory.max": "1024", "pod/box/memory.max": "512"}, 512),
        ("4:memory:/docker/a\n1:cpu:/", {"memory/memory.limit_in_bytes": "2048"}, 2048),
        ("4:memory:/\n0::/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, None),
        (None, {}, None),
    ],
)
def test_the_limit_is_the_containers(tmp_path, groups, files, expected):
    for name, text in (files | ({"groups": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert container_limit(tmp_path, tmp_path / "groups") == expected


@pytest.fixture
def budget(monkeypatch):
    monkeypatch.setattr(memory, "budget", own := memory.Budget())
    monkeypatch.setattr("eshkol_serving.cache.budget", own)
    monkeypatch.setattr(memory, "_resident", lambda: 200 * MIB)
    return own


@pytest.mark.parametrize(("limit", "one_call"), [(1000, 700), (4096, 2048), (16_384, 8192)])
def test_one_call_may_take_half_of_a_large_pod_and_all_the_room_in_a_small(budget, limit, one_call):
    budget.open(limit * MIB)
    claim = Claim()
    claim.need(one_call * MIB, "its work")
    with pytest.raises(InputError, match=f"is {one_call:,} MiB"):
        claim.need(1, "its reply")


def test_with_no_limit_a_lone_call_is_never_refused(budget):
    budget.open(None)
    first = Claim()
    first.need(2 * psutil.virtual_memory().total, "its work")
    with pytest.raises(BusyError):
        Claim().need(1, "its work")
    first.close()
    assert budget.claimed == 0


def test_caches_give_way_and_what_calls_share_is_paid_for_once(budget):
    budget.open(1000 * MIB)
    cache = Cache(600 * MIB, lambda size: size * MIB)
    cache.put("old", 300), cache.put("new", 200)
    claims = [Claim(), Claim()]
    for claim in claims:
        claim.share(1, 250 * MIB)
    assert (budget.claimed, cache.find("old"), cache.find("new")) == (250 * MIB, None, 200)
    for claim, left in zip(claims, (250 * MIB, 0), strict=True):
        claim.close()
        assert budget.claimed == left
