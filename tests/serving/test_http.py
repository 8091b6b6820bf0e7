"""What only HTTP has. The other files here run on both transports, through the fixture `at`."""

import base64
import gzip
import json
import os
import subprocess
import sys

import pytest
from google.protobuf.json_format import Parse, ParseDict
from google.protobuf.message_factory import GetMessageClass

from eshkol import Client
from eshkol._transport import Transport
from eshkol.v1.clusterer_pb2 import GradeAnswersResponse
from eshkol.v1.exam_pb2 import TotalScoresResponse
from eshkol.v1.question_pb2 import Answer, Mark, Question
from eshkol.v1.results_pb2 import GradedAnswer
from eshkol_serving import plain_json
from eshkol_serving.codecs import MAX_MESSAGE_BYTES
from eshkol_serving.from_json import MAX_JSON_VALUES
from eshkol_serving.to_json import Document
from reader.stub import Stub
from samples import HEBREW, ROOT, scored
from servers import Server
from serving.http_wire import connection
from serving.wire import EMBED, GROUP, bearer, connect, http_address, send

JSON = {"content-type": "application/json", "authorization": "Bearer north-key"}
SECRET = "xylophonist"


def ask(server, path, body=None, headers=JSON, method="POST", tls=None):
    link = connection(http_address(server), tls)
    link.request(method, path, body, headers)
    response = link.getresponse()
    assert response.headers["content-type"] == "application/json"
    assert response.headers["x-request-id"]
    reply = json.loads(response.read())
    link.close()
    return response.status, reply, response.headers


@pytest.fixture(scope="module")
def reader():
    with Stub() as stub:
        flags = [f"--reader-url={stub.url}", f"--reader-model={stub.model}"]
        with Server("reader", "--http-listen=127.0.0.1:0", *flags) as server:
            yield server


def test_what_the_sdk_asks_over_grpc_gets_the_same_reply_in_json(guarded, monkeypatch):
    exchanges, call_over_grpc = [], Transport._call

    def record(self, call, deadline):
        exchanges.append((call, call_over_grpc(self, call, deadline)))
        return exchanges[-1][1]

    monkeypatch.setattr(Transport, "_call", record)
    texts, scores = (column[:30] for column in scored(HEBREW))
    targets = guarded.embedder.address, guarded.clusterer.address
    with Client(*targets, tls=guarded.mutual, key="north-key") as client:
        question = client.question(texts, scale=sorted(set(scores)))
        for index in range(10):
            question.mark(index, scores[index], feedback="יפה")
        question.suggest(3), question.grade(), question.group("kmeans", 3), question.audit(scores)
        client.agreement([0, 0], [0, 0], scale=[0, 1]), client.compare([0, 0, 1], [1, 1, 0])
    assert len({call.method for call, _ in exchanges}) >= 7
    for call, reply in exchanges:
        path = f"/{call.method.containing_service.full_name}/{call.method.name}"
        with connect(http_address(getattr(guarded, call.server)), guarded.mutual) as channel:
            in_json = send(channel, path, call.request, bearer("north-key")).result()
            packed = send(channel, path, call.request.SerializeToString(), bearer("north-key"))
        kind = GetMessageClass(call.method.output_type)
        assert Parse(in_json, kind()) == reply == kind.FromString(packed.result()), path


def test_the_reader_reads_over_http(reader):
    request = {
        "guide": {"text": "axis tilt", "scale": [0, 1]},
        "texts": ["The axis has a tilt."],
    }
    status, reply, _ = ask(reader, "/eshkol.v1.ReaderService/ReadAnswers", json.dumps(request))
    assert status == 200, reply
    assert "opinion" in json.dumps(reply)


def answers(*given):
    return json.dumps({"question": {"answers": [{"id": "a", "text": "b"}, *given]}})


@pytest.mark.parametrize(
    ("body", "reason", "field"),
    [
        ("", "not_json", None),
        ('{"question": "' + SECRET, "not_json", None),
        ("[" * 100_000, "not_json", None),
        (f'["{SECRET}"]', "not_json", None),
        ('{"question": {"prompt": "שלום"}}'.encode("cp1255"), "not_json", None),
        ('{"question": {}, "question": {}}', "repeated_name", None),
        ('{"question": {"mark": []}}', "unknown_field", "question.mark"),
        (answers({"id": 2, "text": SECRET}), "bad_field", "question.answers[1].id"),
        (answers({"text": SECRET + "\ud800"}), "bad_field", "question.answers[1].text"),
        (answers(SECRET), "bad_field", "question.answers"),
        (json.dumps({"question": {"scale": [SECRET]}}), "bad_field", "question.scale"),
        ("[" + "0," * MAX_JSON_VALUES + "0]", "over_limit", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_body_is_named_and_never_quoted(guarded, body, reason, field):
    status, error, _ = ask(guarded.clusterer, GROUP, body, tls=guarded.tls)
    assert (status, error["code"], error["reason"]) == (400, "invalid_argument", reason)
    assert error["fields"].get("field") == field
    assert SECRET not in json.dumps(error)


def test_json_as_people_send_it_is_read(steered):
    headers = {"Content-Type": "Application/JSON; charset=UTF-8", "Connect-Protocol-Version": "1"}
    for body in ('\ufeff{"texts": ["שלום"]}'.encode(), iter([b'{"texts"', b': ["a"]}'])):
        assert ask(steered, EMBED, body, headers)[1]["vectors"] == "AAAAAA=="


@pytest.mark.parametrize(
    ("method", "path", "headers", "expected"),
    [
        ("POST", GROUP, {}, (404, "unimplemented")),
        ("GET", EMBED, {}, (405, "unimplemented")),
        ("POST", EMBED, {"content-type": "text/plain"}, (415, "invalid_argument")),
        ("POST", EMBED, {"content-encoding": "br"}, (501, "unimplemented")),
        ("POST", EMBED, {"connect-timeout-ms": "soon"}, (400, "invalid_argument")),
        ("POST", EMBED, {"origin": "https://a.example"}, (403, "permission_denied")),
    ],
)
def test_what_is_no_call_gets_json_too(steered, method, path, headers, expected):
    status, error, _ = ask(steered, path, '{"texts": ["a"]}', JSON | headers, method)
    assert (status, error["code"]) == expected


def test_a_refusal_has_its_fields_and_reaches_a_client_that_is_still_sending(guarded, steered):
    status, error, _ = ask(steered, EMBED, '{"texts": ["refuse ת"]}'.encode())
    assert (status, error["fields"]) == (400, {"answer": "ת", "limit": 3})
    [detail] = error["details"]
    assert detail["type"] == "google.rpc.ErrorInfo"
    packed = base64.b64decode(detail["value"] + "==")
    assert packed.startswith(b"\n%c%s" % (len(error["reason"]), error["reason"].encode()))
    assert packed.endswith("\n\x06answer\x12\x02ת\x1a\n\n\x05limit\x12\x013".encode())
    headers = {"content-type": "application/json", "connection": "close"}
    status, _, told = ask(guarded.clusterer, GROUP, bytes(8 << 20), headers, tls=guarded.tls)
    assert (status, told["www-authenticate"]) == (401, "Bearer")


def test_gzip_is_unpacked_within_the_limit(steered):
    headers, body = JSON | {"content-encoding": "gzip"}, b'{"texts": ["a"]' + b" " * 600_000 + b"}"
    packed = gzip.compress(body)
    assert ask(steered, EMBED, iter([packed[:9], packed[9:]]), headers)[1]["vectors"] == "AAAAAA=="
    for wrong in (body, packed[:-4], packed + b"more"):
        assert ask(steered, EMBED, wrong, headers)[1]["reason"] == "not_gzip"
    _, error, _ = ask(steered, EMBED, gzip.compress(bytes(MAX_MESSAGE_BYTES + 1), 1), headers)
    assert (error["reason"], error["fields"]["limit"]) == ("over_limit", MAX_MESSAGE_BYTES)


def test_zeros_are_written_and_a_later_piece_does_not_erase_a_value():
    document = Document()
    total = {"student_id": "s1", "parts": [{"answer_id": "a"}]}
    document.add(TotalScoresResponse(totals=[total], start={}, remaining_mark_count=4))
    document.add(TotalScoresResponse(severities={"score": 0.5}, start={"count": 2}))
    found = json.loads(b"".join(document.chunks()))
    assert (found["remainingMarkCount"], found["expectedWrongCount"]) == (4, 0)
    assert (found["start"], found["severities"]) == ({"question": 0, "count": 2}, {"score": 0.5})
    [row] = found["totals"]
    assert row == {
        "studentId": "s1",
        **dict.fromkeys(["score", "low", "high", "givenPoints"], 0),
        "settled": False,
        "parts": [{"answerId": "a", "question": 0, "maximum": 0, "weight": 0}],
    }


@pytest.mark.system
def test_the_example_goes_from_answers_to_a_released_exam(guarded, tmp_path):
    url = http_address(guarded.clusterer).replace("http:", "https:")
    env = os.environ | {"ESHKOL_KEY": "north-key", "SSL_CERT_FILE": str(guarded.tls.ca)}
    command = [sys.executable, "-IS", ROOT / "examples/http/exam.py", url, tmp_path / "out.json"]
    printed = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    stored = json.loads((tmp_path / "out.json").read_text()).values()
    assert sum(len(own["question"]["marks"]) for own in stored) < 120
    held = [own["releases"][0]["answers"] for own in stored]
    lines = []
    for answers in zip(*held, strict=True):
        scores = [int(answer["score"]) for answer in answers]
        total, side = sum(scores), "pass" if sum(scores) >= 3 else "fail"
        lines.append(
            f"{answers[0]['answerId']}: {' + '.join(map(str, scores))} = {total} of 6, {side}"
        )
    assert (len(lines), printed.splitlines()) == (40, lines)


def test_markers_over_http(guarded):
    def call(name, request):
        return ask(
            guarded.clusterer, f"/eshkol.v1.{name}", json.dumps(request), tls=guarded.mutual
        )[1]

    marks = [{"answerId": "a", "score": 0, "marker": "ab"}, {"answerId": "a", "score": 1}]
    question = {"scale": [0, 1], "answers": [{"id": "a", "text": "Tilt."}], "marks": marks}
    assert call("ClustererService/GradeAnswers", {"question": question})["reason"] == "two_marks"
    marks[1] |= {"marker": "cd", "second": True}
    grades = call("ClustererService/GradeAnswers", {"question": question, "includeChances": True})
    exam = {"questions": [{"grades": grades, "studentIds": ["s"]}]}
    reply = call("ExamService/TotalScores", exam)
    assert reply["totals"][0]["unsettled"] == ["UNSETTLED_MARKERS_DIFFER"]
    assert reply["markers"][1]["doubtful"] == [{"question": 0, "answerId": "a"}]
    assert "totals" not in call("ExamService/ReleaseExam", {"exam": exam})
    assert (
        call("ExamService/ReleaseExam", {"exam": exam, "alsoIds": ["s"]})["reason"] == "no_release"
    )
    grades["markerEvidence"]["precisions"][0] = -1000
    assert call("ExamService/TotalScores", exam)["reason"] == "bad_evidence"


def test_too_large_is_not_too_busy(steered):
    declared = JSON | {"content-length": MAX_MESSAGE_BYTES + 1, "expect": "100-continue"}
    for body, headers in [(None, declared), (iter([bytes(1 << 20)] * 65), JSON)]:
        status, error, _ = ask(steered, EMBED, body, headers)
        assert (status, error["fields"]["limit"]) == (400, MAX_MESSAGE_BYTES)


@pytest.mark.parametrize("name", ["embedder", "clusterer", "reader"])
@pytest.mark.system
def test_the_server_keeps_to_its_openapi_document(name, guarded, reader, tmp_path):
    server, tls = (reader, None) if name == "reader" else (getattr(guarded, name), guarded.mutual)
    document = ask(server, "/openapi.json", method="GET", headers={}, tls=tls)[1]
    assert (EMBED in document["paths"]) == (name == "embedder")
    # The document must let replies grow. Here, unknown fields would stop most requests early.
    for schema in document["components"]["schemas"].values():
        schema["additionalProperties"] = False
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    url = http_address(server)
    flags = ["--header=Authorization: Bearer north-key", "--seed=1", "--max-examples=10"]
    flags += ["--phases=fuzzing", "--generation-database=none", "--suppress-health-check=all"]
    # A schema cannot say that a mark must name an answer, nor that "1" may stand for 1.
    flags += ["--exclude-checks=positive_data_acceptance,negative_data_rejection,ignored_auth"]
    if tls:
        url = url.replace("http:", "https:")
        flags += [f"--tls-verify={tls.ca}", f"--request-cert={tls.cert}"]
        flags += [f"--request-cert-key={tls.key}"]
    program = "from schemathesis.cli import schemathesis; schemathesis()"
    command = [sys.executable, "-c", program, "run", "openapi.json", f"--url={url}", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"Tested: {len(document['paths'])}" in done.stdout


ODD = [None, True, 1, -1, 1.5, 2**32, 1e39, float("nan"), "1", "", "AA", "AA==", "-_8=", "\ud800"]
ODD += ["MARK_PURPOSE_SEED", [], [1], ["a"], [None], {}, {"items": ["a"]}, {"score": 1}]


@pytest.mark.parametrize("kind", [Answer, Mark, Question, GradedAnswer, GradeAnswersResponse])
def test_the_quick_parser_reads_only_what_protobuf_reads_and_reads_it_alike(kind):
    names = [name for field in kind.DESCRIPTOR.fields for name in (field.name, field.json_name)]
    cases = [{name: value} for name in names for value in ODD]
    cases += [{"score": 1, "rubric": {}}, {"answer_id": "a", "answerId": "b"}]
    read = [(fields, plain_json.read(kind, fields)) for fields in cases]
    plain = [(fields, message) for fields, message in read if message is not None]
    assert 10 < len(plain) < len(cases)
    for fields, message in plain:
        assert message == ParseDict(fields, kind()), fields


def test_a_released_answer_that_was_changed_needs_review(guarded):
    def grade(request):
        path = "/eshkol.v1.ClustererService/GradeAnswers"
        return ask(guarded.clusterer, path, json.dumps(request), tls=guarded.mutual)[1]

    texts = ["The axis is tilted.", "We near the sun.", "The axis is tilted."]
    answers = [{"id": str(place), "text": text} for place, text in enumerate(texts)]
    marks = [{"answerId": "0", "score": 1}, {"answerId": "1", "score": 0}]
    request = {"question": {"scale": [0, 1], "answers": answers, "marks": marks}}
    request["releases"] = [grade(request | {"includeRelease": True})["release"]]
    held = grade(request)["answers"][2]
    assert (held["score"], held["released"], held["needsReview"]) == (1, True, False)
    answers[2]["text"] = "banana"
    changed = grade(request)["answers"][2]
    assert "REVIEW_REASON_CHANGED" in changed["reviewReasons"]
    assert changed["released"] is False


@pytest.mark.parametrize("call", ["GradeAnswers", "GroupAnswers", "ScoreAnswers"])
def test_a_group_note_is_refused_with_what_to_send_instead(guarded, call):
    question = {"scale": [0, 1], "answers": [{"id": "a"}], "groupNotes": [{"answerId": "a"}]}
    path, body = f"/eshkol.v1.ClustererService/{call}", json.dumps({"question": question})
    status, reply, _ = ask(guarded.clusterer, path, body, tls=guarded.mutual)
    assert (status, reply["reason"]) == (400, "group_notes")
    assert "kept group" in reply["message"]
