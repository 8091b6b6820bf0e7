"""Cards are ready before the fit has caught up, and before the exam is embedded."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from eshkol import NotReadyError
from eshkol.errors import UnavailableError
from eshkol.exam import BaseExam
from eshkol_marking.files.reader import read_class
from eshkol_marking.session import ahead, connection, downloads, exam, marks
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from marking.helpers import SCALE
from samples import ENGLISH, read_csv, write_csv


@pytest.fixture
def two(tmp_path):
    """Two questions, and no marks."""
    texts = list(dict.fromkeys(row["answer"] for row in read_csv(ENGLISH) if row["answer"]))
    rows = [
        {"question": name, "id": f"s{number}", "answer": text}
        for name, own in (("A", texts[:24]), ("B", texts[24:48]))
        for number, text in enumerate(own)
    ]
    return write_csv(tmp_path / "exam.csv", rows)


@pytest.fixture
def behind(two, client, monkeypatch):
    """Opens it as a large exam. A whole question is embedded only once `gate` lets it."""
    monkeypatch.setattr(connection, "_AT_OPENING", 10)
    monkeypatch.setattr(connection, "_SAMPLE", 8)

    def opened(gate):
        def gated(texts, embed=client.embed, **wishes):
            return embed(texts, **wishes) if len(texts) <= 8 or gate() else None

        monkeypatch.setattr(client, "embed", gated)
        source = read_class(two)
        session = Session(source, downloads.store_for(source, None), Setup(scale=SCALE))
        session.connect(connection.embed(client, source, behind=True))
        return session

    return opened


def give_all(tasks):
    for question, task in tasks:
        marks.give(question, task.index, SCALE[task.index % 3])


def test_she_starts_on_samples_and_is_not_done_when_they_run_out(behind):
    go = threading.Event()
    session = behind(go.wait)
    for name in "AB":
        hand = ahead.ready(session)
        assert [(q.name, task.index % 3) for q, task in hand.tasks] == [(name, 0)] * 5
        assert session.connection.embedding() == 2
        give_all(hand.tasks)
    with ThreadPoolExecutor() as threads:
        coming = threads.submit(ahead.ready, session)
        with pytest.raises(TimeoutError):
            coming.result(0.3)
        go.set()
        assert coming.result().tasks
    assert all(exam.standing(session).gradings.values())


def test_embedding_that_fails_behind_her_is_told_and_tried_again(behind):
    faults = [UnavailableError("the embedder is down", "unavailable")]

    def gate():
        if faults:
            raise faults[0]
        return True

    session = behind(gate)
    for _ in "AB":
        give_all(ahead.ready(session).tasks)
    with pytest.raises(UnavailableError):
        ahead.ready(session)
    faults.clear()
    assert ahead.ready(session).tasks


def test_callers_who_wait_together_share_one_totalling(two, open_file, monkeypatch):
    session, calls, total = open_file(two, scale=SCALE), [], BaseExam._total
    for _ in "AB":
        give_all(exam.next_up(session))
    monkeypatch.setattr(BaseExam, "_total", lambda *given: calls.append(1) or total(*given))
    with ThreadPoolExecutor(8) as threads:
        hands = list(threads.map(lambda _: ahead.ready(session, 20), range(8)))
    assert all(exam.left_in(hands[0].now, question) for question in session.questions)
    assert len(calls) == 1
    assert [question.name for question, _ in hands[0].tasks] == ["A"] * 10 + ["B"] * 10


def test_a_clusterer_that_knows_no_rounds_is_an_error_and_not_done(two, open_file, monkeypatch):
    session, total = open_file(two, scale=SCALE), BaseExam._total
    monkeypatch.setattr(BaseExam, "_total", lambda self, known, _: total(self, known, {}))
    with pytest.raises(NotReadyError, match="older"):
        ahead.ready(session)
