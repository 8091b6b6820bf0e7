"""The habits of the endpoints that people have: Ollama, LM Studio, OpenAI and Gemini."""

import asyncio
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from eshkol.errors import NotReadyError
from eshkol_reader import pace
from eshkol_reader.endpoint import private_options
from eshkol_reader.replies import Unread
from reader.running import GUIDE, reader_for
from reader.stub import OUTPUT_TOKENS, Http, Request, Stub, completion

CLASS = [f"Answer number {number}" for number in range(40)]
WORDS = {"english": "The tilted axis matters. ", "hebrew": "נטיית הציר קובעת. "}


@pytest.mark.parametrize("kept", [1, 0.5])
@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("long", ["guide", "answer"])
def test_an_opinion_counts_only_if_the_prompt_and_the_reply_fit(reader, stub, long, language, kept):
    stub.context, stub.kept = 1024, kept
    reader.read("Tilt")
    each = Request("", {}, {"messages": [{"content": WORDS[language]}]}).tokens - 1
    edge, outcomes = (stub.context - stub.requests[0].tokens - OUTPUT_TOKENS / 2) / each, set()
    for copies in [1, *(round(edge * share) for share in (0.6, 0.9, 1, 1.1, 1.5, 2, 10)), 2]:
        words = WORDS[language] * copies
        guide, text = (replace(GUIDE, text=words), "Tilt") if long == "guide" else (GUIDE, words)
        read = reader.read(f"{text} {len(stub.requests)}", guide=guide)
        spare = stub.context - stub.requests[-1].tokens - OUTPUT_TOKENS
        if not 0 <= spare <= 16:
            assert read.failures == ({0: "too_long"} if spare < 0 else {}), spare
            outcomes.add(spare < 0)
    assert outcomes == {True, False}


def test_a_class_needs_one_check_and_no_answer_is_in_it(reader, stub):
    stub.context = 4096
    assert len(reader.read(*CLASS).opinions) == 40
    [check] = stub.checks
    assert set(json.loads(check.user)["answer"].split()) == {"a"}


def test_a_guide_that_is_too_long_stops_the_reading_until_the_context_grows(reader, stub):
    guide = replace(GUIDE, text=WORDS["hebrew"] * 200)
    stub.context = 4096
    with pytest.raises(NotReadyError, match="OLLAMA_CONTEXT_LENGTH"):
        reader.read(*CLASS, guide=guide)
    assert len(stub.answers) == 8
    stub.context = 8192
    assert len(reader.read(*CLASS[:20], guide=guide).opinions) == 20
    stub.context = 4096
    assert reader.read(CLASS[20], guide=guide).failures == {0: "too_long"}


def test_a_count_that_is_the_same_for_every_prompt_shows_no_cut(reader, stub, monkeypatch):
    monkeypatch.setattr("reader.stub.CHECK_TOKENS", 100)
    assert len(reader.read(*CLASS).opinions) == 40
    assert len(stub.checks) == 2


def test_each_option_is_dropped_alone_and_no_answer_is_blamed_on_one():
    def reasoning_model(request):
        return Http(400) if {"max_tokens", "temperature"} & set(request.body) else {}

    with Stub() as stub, reader_for(stub) as reader:
        stub.default, stub.replies["bad"] = reasoning_model, Http(400)
        read = reader.read("bad", "the moon")
        assert (read.failures, list(read.opinions)) == ({0: "rejected"}, [1])
        sent = ["max_completion_tokens", "messages", "model", "response_format"]
        assert sorted(stub.requests[-1].body) == sent
        assert "does not take temperature" in reader.server.log()


def test_a_limit_that_leaves_a_prompt_no_room_is_left_out_for_that_call(reader, stub):
    stub.replies["long"] = lambda request: Http(400) if "max_tokens" in request.body else {}
    assert reader.read("long").opinions
    reader.read("short")
    assert {"max_tokens", "temperature", "response_format"} < set(stub.requests[-1].body)


def test_only_openai_is_told_not_to_store(reader, stub):
    for host in ("api.openai.com", "eu.api.openai.com"):
        assert private_options(f"https://{host}/v1") == {"store": False}
    assert private_options("https://api.openai.com.example/v1") == {}
    reader.read("the moon")
    assert "store" not in stub.requests[0].body


@pytest.mark.parametrize("slash", ["\\", "\\\\"])
def test_latex_survives_and_so_do_real_escapes(reader, stub, slash):
    formula = r"\alpha \frac{1}{2} \times \beta \neq \rho \underline{x} \(y\)"
    written = formula.replace("\\", slash)
    reason = rf"{written}\nnext\tto \"\u05d0\""
    stub.default = (
        f'{{"instructs": false, "score": 1, "reason": "{reason}", "quotes": ["{written}"]}}'
    )
    opinion = reader.read(f"So {formula}.").opinions[0]
    assert (opinion.reason, opinion.quotes) == (f'{formula} next to "א"', (formula,))


@pytest.mark.parametrize(
    ("reply", "failure"),
    [(completion(""), "malformed"), (Http(429, headers={"x-should-retry": "false"}), "busy")],
)
def test_a_run_of_like_failures_ends_the_reading(reader, stub, reply, failure):
    stub.default = reply
    with pytest.raises(NotReadyError) as caught:
        reader.read(*CLASS)
    assert (caught.value.code, caught.value.fields["failure"]) == ("reader_failing", failure)
    assert len(stub.answers) == 8


def test_answers_that_always_fail_do_not_keep_the_rest_unread(reader, stub, monkeypatch):
    monkeypatch.setattr("random.sample", lambda rest, _: rest[::-1])
    stub.replies = dict.fromkeys(CLASS[:8], "I cannot help with that.")
    assert len(reader.read(*CLASS).opinions) == 32


def test_a_filtered_first_answer_is_not_blamed_on_the_endpoint():
    with Stub() as stub, reader_for(stub) as reader:
        choice = {"finish_reason": "content_filter: PROHIBITED_CONTENT"}
        stub.default = Http(body={"choices": [choice]})
        assert reader.read("the moon").failures == {0: "refused"}


def test_no_more_calls_go_at_once_than_would_be_served_in_time(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: clock.now))
    paced = pace.Pace(8, 240)

    async def second_waits():
        await paced.acquire()
        second = asyncio.ensure_future(paced.acquire())
        await asyncio.sleep(0)
        return not second.done()

    assert asyncio.run(second_waits())
    for seconds, at_once in [(40, 3), (200, 1), (2, 8)]:
        with paced.timing():
            clock.now += seconds
        assert paced.at_once == at_once
    with pytest.raises(Unread), paced.timing():
        raise Unread("timeout")
    assert paced.at_once == 1
