"""More answers than one call can carry, with the sizes scaled down."""

import asyncio

import pytest

from eshkol import AsyncClient, Client, _scoring, _sending
from samples import ENGLISH, scored
from servers import Server

TEXTS, TRUTH = (column * 2 for column in scored(ENGLISH))
HALF = len(TEXTS) // 2


@pytest.fixture(autouse=True)
def _small_calls(monkeypatch):
    monkeypatch.setattr(_sending, "MAX_ANSWERS", 100)
    monkeypatch.setattr(_sending, "_SAMPLE", 70)
    monkeypatch.setattr(_scoring, "_SCORED_TOGETHER", 5)


def marked(client, **settings):
    question = client.question(TEXTS, scale=[0, 1, 2], **settings)
    for _ in range(3):
        for index in question.suggest(10):
            question.mark(index, TRUTH[index])
    return question


def test_every_answer_is_graded_and_equal_ones_alike(client):
    told = []
    grades = marked(client).grade(
        target=0.98, at_least=False, progress=lambda *done: told.append(done)
    )
    answers = grades.answers
    assert [answer.id for answer in answers] == list(map(str, range(len(TEXTS))))
    assert sum(a.score == truth for a, truth in zip(answers, TRUTH, strict=True)) > 0.8 * len(TEXTS)
    results = [(a.score, a.confidence, a.review_reasons) for a in answers]
    assert results[:HALF] == results[HALF:]
    assert sum(answer.source == "teacher" for answer in answers) == 30
    assert told == [(min(n, len(TEXTS)), len(TEXTS)) for n in range(40, len(TEXTS) + 80, 80)]
    unread = sum(1 - answer.confidence for answer in answers if not answer.needs_review)
    assert 0.015 < unread / len(TEXTS) <= 0.02
    assert sorted(TEXTS[i] for i in grades.queue) == sorted(
        {text for text, answer in zip(TEXTS, answers, strict=True) if answer.needs_review}
    )
    assert grades.notices[-1].code == "graded_in_parts"


@pytest.mark.system
def test_a_wave_never_fills_a_server(embedder):
    async def score(address, saved):
        async with AsyncClient(embedder.address, address) as client:
            return await (await client.loads(saved)).score(TEXTS)

    with (
        Server("clusterer", "--max-calls=9") as server,
        Client(embedder.address, server.address) as client,
    ):
        question = marked(client)
        assert question.score(TEXTS) == asyncio.run(score(server.address, question.dumps()))
        assert not server.metric("eshkol_calls_total", code="RESOURCE_EXHAUSTED")


def test_decisions_reach_only_those_they_name(client):
    question = client.question(TEXTS, scale=[0, 1, 2], attachments=[7])
    for index in range(10, 40):
        question.mark(index, TRUTH[index])
    question.mark(HALF + 11, 2 - TRUTH[11] or 1, alone=True)
    question.comment(3, "See me.")
    question.keep_group(range(12, 40), feedback="Think of the axis.")
    answers = question.grade().answers
    assert [i for i, answer in enumerate(answers) if answer.feedback] == [3, *range(12, 40)]
    assert (answers[11].score, answers[HALF + 11].score) == (TRUTH[11], 2 - TRUTH[11] or 1)
    assert [i for i, a in enumerate(answers) if "attachment" in a.review_reasons] == [7]


@pytest.mark.system
def test_nothing_is_lost_when_a_replica_is_killed_half_way(client, embedder, clusterer):
    expected = marked(client).grade()
    with Server("clusterer") as other:

        def kill(done, total):
            if 2 * done > total:
                other.process.kill()

        with Client(embedder.address, f"ipv4:{clusterer.address},{other.address}") as both:
            question = marked(both)
            assert other.metric("eshkol_calls_total", code="OK")
            found = question.grade(progress=kill)
    assert [(a.score, a.review_reasons) for a in found.answers] == [
        (a.score, a.review_reasons) for a in expected.answers
    ]
