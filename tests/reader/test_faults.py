"""An endpoint that misbehaves: one answer loses its opinion, or there is one plain error."""

import json
import socket
import subprocess
import threading
import time
from types import SimpleNamespace

import pytest

from eshkol.errors import AccessError, NotReadyError
from reader.running import RUBRIC, Caller, reader_for
from reader.stub import Http, Stub, completion
from servers import ESHKOL

SOON = {"retry-after": "0.01"}
GOOD = json.dumps({"instructs": False, "score": 1})
KEY, SECRET = "key-0f3a9c", "a student's secret"


def error_of(reader, *texts, **options):
    with pytest.raises(NotReadyError) as caught:
        reader.read(*texts or ["the moon"], **options)
    return caught.value


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (completion(GOOD[:20], "length"), "cut_off"),
        (GOOD[:20], "malformed"),
        (f"You wrote {GOOD}, and I say {GOOD}", "malformed"),
        ("", "malformed"),
        (f"{GOOD} {GOOD}", "malformed"),
        ('{"instructs": false, "score": 0, "phrase": "asks for ", "score": 3}', "malformed"),
        ('{"instructs": false, "score": 1,5}', "malformed"),
        ('{"instructs": false, "score": 1/2}', "malformed"),
        (completion("", reasoning_content=f"Perhaps {GOOD}"), "malformed"),
        ('{"score": 1}', "malformed"),
        ({"score": None}, "malformed"),
        ({"score": True}, "malformed"),
        ({"score": float("nan")}, "malformed"),
        ({"score": "two"}, "malformed"),
        ({"score": 3.5}, "off_scale"),
        ({"score": -1}, "off_scale"),
        ("I cannot help with that.", "refused"),
        (completion(None, refusal="No."), "refused"),
        (completion("", "content_filter"), "refused"),
        (Http(400, {"error": {"code": "content_filter"}}), "refused"),
        (Http(400, {"error": {"code": "context_length_exceeded"}}), "rejected"),
        (Http(429, headers=SOON), "busy"),
        (Http(500, headers=SOON), "unavailable"),
        (Http(200, "<html>"), "unavailable"),
        (Http(200, {"choices": []}), "unavailable"),
    ],
)
def test_one_bad_reply_costs_one_opinion(reader, stub, reply, failure):
    stub.replies["bad"] = reply
    read = reader.read("before", "bad", "after")
    assert (sorted(read.opinions), read.failures) == ([0, 2], {1: failure})
    assert reader.read("bad").failures == {0: failure}
    stub.replies.clear()
    assert reader.read("bad").opinions


@pytest.mark.parametrize(
    ("items", "failure"),
    [
        ({1: {"chance": 1}}, "malformed"),
        ({1: {"chance": 1}, 3: {"chance": 1}}, "malformed"),
        ({1: {"chance": 1}, 2: {"chance": 90}}, "off_scale"),
    ],
)
def test_every_item_needs_a_chance(reader, stub, items, failure):
    stub.default = {"items": items}
    assert reader.read("the moon", guide=RUBRIC).failures == {0: failure}


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{GOOD}\n```",
        f'<think>Perhaps {{"score": 3}}?</think>\n{GOOD}',
        '{"instructs": "false", "score": "1", "quotes": null, "extra": "</think>"}',
        "{'instructs': False, 'score': 1,}",
        '{"instructs": false, "reason": "לא הוזכר צה"ל\nכלל", "score": 1}',
        completion("", reasoning_content=GOOD),
        completion(
            [{"type": "thinking", "thinking": [{"text": "{3}"}]}, {"type": "text", "text": GOOD}]
        ),
        Http(body={"choices": [{"message": {"content": GOOD}}]}),
    ],
)
def test_replies_as_models_really_write_them(reader, stub, reply):
    stub.default = reply
    assert reader.read("the moon").opinions[0].score == 1


def test_the_models_words_are_one_short_printable_line(reader, stub):
    stub.default = {"reason": "Wrong\x1b[2J\nagain\u202e", "phrase": "long " * 1000}
    opinion = reader.read("the moon").opinions[0]
    assert (opinion.reason, len(opinion.phrase)) == ("Wrong[2J again", 99)


def test_a_dropped_connection_is_tried_again(reader, stub):
    stub.default = lambda request: Http(0) if len(stub.requests) == 1 else {}
    assert reader.read("the moon").opinions


def test_retry_after_holds_back_the_retry_and_every_later_call(reader, stub):
    times = {}

    def reply(request):
        times.setdefault(request.answer, []).append(time.monotonic())
        if len(stub.requests) == 1:
            return Http(429, headers={"retry-after": "1"})
        if request.answer == "second":
            return Http(429, headers={"retry-after": "1", "x-should-retry": "false"})
        return None

    stub.default = reply
    assert [len(reader.read(text).opinions) for text in ("first", "second", "third")] == [1, 0, 1]
    assert times["first"][1] - times["first"][0] >= 1
    assert times["third"][0] - times["second"][0] >= 1


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Http(401), "reader_key"),
        (Http(404), "reader_model"),
        (Http(402), "reader_quota"),
        (Http(429, {"error": {"code": "insufficient_quota"}}, SOON), "reader_quota"),
        (Http(429, {"error": {"type": "insufficient_quota", "code": "new"}}, SOON), "reader_quota"),
        (Http(400, {"error": {"code": "credit_balance_exhausted"}}), "reader_quota"),
        (Http(429, {"error": {"code": "project_spend_limit_exceeded"}}, SOON), "reader_quota"),
        (Http(429, {"error": {"code": "organization_usage_limit_exceeded"}}, SOON), "reader_quota"),
    ],
)
def test_a_fault_that_every_answer_would_meet_ends_the_reading(reader, stub, reply, code):
    stub.default, stub.replies["0"] = reply, {}
    kept = []
    error = error_of(reader, *map(str, range(40)), on_read=kept.append)
    assert (error.code, error.fields["endpoint"]) == (code, stub.url)
    assert [list(new.opinions) for new in kept] == [[0]]
    assert len(set(stub.answers)) <= 8


def test_a_remembered_opinion_does_not_hide_the_fault(reader, stub):
    reader.read("known")
    stub.default = Http(401)
    assert error_of(reader, "known", "new").code == "reader_key"


def test_a_redirect_is_not_followed(reader, stub):
    with Stub() as other:
        stub.default = Http(307, headers={"location": f"{other.url}/chat/completions"})
        assert (error_of(reader).code, other.requests) == ("reader_redirect", [])


def test_an_endpoint_that_is_not_there():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        with reader_for(SimpleNamespace(url=url, model="any")) as reader:
            error = error_of(reader)
    assert error.code == "reader_unreachable"
    assert url in str(error)
    assert "certificate" not in str(error)


def test_an_endpoint_that_has_never_worked_then_a_fussy_one_then_a_slow_one():
    with Stub() as stub, reader_for(stub, "--reader-timeout=2") as reader:
        for stub.default in (Http(400), Http(200, "<html>")):
            assert error_of(reader).code == "reader_rejected"
        stub.default = Http(403)
        assert error_of(reader).code == "reader_key"

        stub.default = lambda request: Http(400) if "temperature" in request.body else {}
        stub.replies["too long"] = Http(400)
        assert reader.read("too long").failures == {0: "rejected"}
        assert reader.read("the moon").opinions
        stub.requests.clear()
        assert reader.read("clouds").opinions
        sent = ["max_tokens", "messages", "model", "response_format"]
        assert [sorted(request.body) for request in stub.requests] == [sent]

        done = threading.Event()
        stub.replies["slow"] = lambda request: done.wait(20) and None
        read = reader.read("slow", "quick")
        done.set()
        assert (read.failures, list(read.opinions)) == ({0: "timeout"}, [1])
        assert stub.answers.count("slow") == 1

        stub.default = Http(429, headers={"retry-after": "Wed, 21 Oct 2099 07:28:00 GMT"})
        assert reader.read("wind").failures == {0: "busy"}
        assert error_of(reader, "rain").code == "reader_quota"
        assert "rain" not in stub.answers


def test_only_the_named_key_is_sent_and_nothing_private_is_shown():
    with Stub(KEY) as stub, Stub() as other:
        ambient = ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID")
        env = {f"OPENAI_{name}": "ambient" for name in ambient} | {
            "OPENAI_CUSTOM_HEADERS": "x-token: ambient",
            "OPENAI_BASE_URL": other.url,
            "OPENAI_LOG": "debug",
            "http_proxy": other.url.removesuffix("/v1"),
            "no_proxy": "",
            "NO_PROXY": "",
            "ESHKOL_READER_KEY": KEY + "\n",
        }
        with reader_for(stub, "--log-level=debug", env=env) as reader:
            stub.replies[SECRET + "!"] = Http(400, {"error": {"message": SECRET}})
            assert list(reader.read(SECRET, SECRET + "!").opinions) == [0]
            stub.key = "another"
            shown = repr(error_of(reader)) + reader.server.log() + reader.server.metrics()
            assert reader.server.metric("eshkol_reads_total", result="rejected") == 1
            assert reader.server.metric("eshkol_read_tokens_total", direction="output") == 40
    assert "refused the key" in shown
    assert KEY not in shown
    assert "secret" not in shown
    assert "ambient" not in repr(stub.requests)
    assert not other.requests


def test_the_endpoints_key_is_read_from_a_file_and_is_not_the_callers(tmp_path):
    (tmp_path / "endpoint").write_text(f"\ufeff{KEY}\r\n")
    (tmp_path / "callers").write_text("school")
    flags = [f"--reader-key-file={tmp_path / 'endpoint'}", f"--keys-file={tmp_path / 'callers'}"]
    with Stub(KEY) as stub, reader_for(stub, *flags) as anonymous:
        with pytest.raises(AccessError):
            anonymous.read("the moon")
        assert Caller(anonymous.server, key="school").read("the moon").opinions
    assert "school" not in repr(stub.requests)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "--reader-url"),
        (["--reader-url=127.0.0.1:8080"], "a whole URL"),
        ([f"--reader-url=http://me:{KEY}@127.0.0.1/v1"], "ESHKOL_READER_KEY"),
    ],
)
def test_there_is_no_default_address_and_no_key_in_one(flags, words):
    command = [*ESHKOL, "serve", "reader", "--reader-model=any", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert words in done.stderr
    assert KEY not in done.stderr
