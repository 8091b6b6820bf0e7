import pytest

from eshkol import Client
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.session import exam, marks, reading
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.grading import grade
from eshkol_marking.wording import Refusal
from reader.stub import Http, Stub
from samples import ENGLISH, read_csv, write_csv
from servers import Server

SETUP = {"scale": [0.0, 1.0, 2.0], "guide": "The axis is tilted. Sunlight is more direct."}


@pytest.fixture(scope="module")
def endpoint(clusterer):
    with Stub() as stub:
        flags = [
            f"--reader-url={stub.url}",
            f"--reader-model={stub.model}",
            "--reader-concurrency=2",
            "--cache-mb=0",
        ]
        with (
            Server("reader", *flags) as server,
            Client(None, clusterer.address, reader=server.address) as client,
        ):
            yield stub, client


@pytest.fixture
def stub(endpoint):
    endpoint[0].requests.clear()
    endpoint[0].replies.clear()
    endpoint[0].default = {}
    return endpoint[0]


def read(question, again=False):
    job = reading.ReaderRun([question], again)
    job.start()
    job.wait()
    return job


def test_each_wording_is_paid_for_once_and_no_name_is_sent(open_file, small, endpoint, stub):
    [question] = open_file(small, using=endpoint[1], **SETUP).questions
    assert "That takes 6 calls" in str(reading.ReaderRun([question]).plan)
    assert not stub.requests
    job = read(question)
    assert (len(stub.answers), job.done, job.tokens > 0) == (6, 6, True)
    assert "Pupil" not in str(stub.requests)
    assert all(answer.needs_review for answer in grade(question).grades.answers[:8])  # a draft
    assert all(task.blind for _, task in exam.next_up(open_file(small)))

    write_csv(small, [*read_csv(small), {"id": "late", "name": "", "answer": "The moon."}])
    [question] = open_file(small, using=endpoint[1]).questions
    read(question)
    assert stub.answers[6:] == ["The moon."]

    reading.set_guide(question, "Another guide.")
    assert not any(reading.opinions(question))
    reading.set_guide(question, SETUP["guide"])
    assert reading.ReaderRun([question]).total == 0
    assert sum(map(bool, reading.opinions(open_file(small).questions[0]))) == 9  # with no reader


def test_a_stopped_reading_is_resumed_and_a_failure_is_tried_again(
    open_file, small, endpoint, stub
):
    [question] = open_file(small, using=endpoint[1], **SETUP).questions
    job = reading.ReaderRun([question])
    stub.replies[question.rows[0].answer] = lambda _: job.stop() or {"score": 2}
    job.start()
    job.wait()
    assert (job.done, len(stub.answers)) == (2, 2)
    stub.replies["The Earth spins."] = "I cannot help with that."
    job = read(question)
    assert (job.done, job.failed, reading.opinions(question)[7]) == (4, 1, None)
    assert "1 answer has no opinion (1 refused)" in str(job.outcome()[-1])
    assert reading.ReaderRun([question]).total == 1


def test_a_wrong_key_is_one_error(open_file, small, endpoint, stub):
    [question] = open_file(small, using=endpoint[1], **SETUP).questions
    stub.replies.update({row.answer: Http(401) for row in question.rows})
    assert read(question).error.code == "reader_key"


def test_doubtful_answers_are_read_again_with_her_marks(open_file, small, endpoint, stub):
    [question] = open_file(small, using=endpoint[1], **SETUP).questions
    read(question)
    marks.give(question, 7, 0)
    stub.requests.clear()
    assert read(question, again=True).done > 1
    assert all("The Earth spins." in str(request) for request in stub.requests)


@pytest.fixture
def forty(tmp_path):
    texts = [*filter(None, dict.fromkeys(row["answer"].strip() for row in read_csv(ENGLISH)))][:40]
    return write_csv(tmp_path / "forty.csv", [{"id": n, "answer": t} for n, t in enumerate(texts)])


def agree(question):
    consent, job = Consent(), reading.ReaderRun([question])
    consent.give(job)
    job.start()
    job.wait()
    return consent, job


@pytest.mark.parametrize("has_rubric", [False, True])
def test_a_reader_that_differs_reads_once_more(open_file, forty, endpoint, stub, has_rubric):
    setup = {"rubric": {"zebra": 1.0, "yacht": 1.0}} if has_rubric else SETUP
    [question] = open_file(forty, using=endpoint[1], **setup).questions
    stub.default = {"score": 0}
    assert "up to 20 answers" in str(reading.ReaderRun([question]).plan)
    consent, _ = agree(question)
    given = [{"rubric": []}, {"rubric": ["zebra"]}] if has_rubric else [{"score": 0}, {"score": 1}]
    for index in range(12):
        assert index != 9 or consent.follow([question]) is None
        marks.give(question, index, **given[index % 2])
    consent.follow([question]).wait()
    again = stub.requests[40:]
    assert 0 < len(again) <= 20
    examples = [row.answer for row in question.rows[:12]]
    for request in again:
        assert request.answer not in examples
        assert request.system.count('{"answer": "') == 1 + len(examples)

    marks.give(question, 12, **given[0])
    assert consent.follow([question]) is None
    [question] = open_file(forty, using=endpoint[1]).questions
    assert agree(question)[0].follow([question]) is None
    assert len(stub.requests) == 40 + len(again)


def test_no_second_reading_unless_they_differ_and_she_has_agreed(open_file, forty, endpoint, stub):
    [question] = open_file(forty, using=endpoint[1], **SETUP).questions
    stub.replies = {row.answer: {"score": n % 2} for n, row in enumerate(question.rows)}
    consent, job = agree(question)
    for index in range(10):
        marks.give(question, index, index % 2)
    assert grade(question).grades.queue
    assert consent.follow([question]) is None
    for index in (10, 11, 12):
        marks.give(question, index, 2)
    job.stop()
    assert consent.follow([question]) is None
    assert Consent().follow([question]) is None

    stub.replies, stub.default = {}, Http(401)
    consent, _ = agree(question)
    (failed := consent.follow([question])).wait()
    assert failed.error.code == "reader_key"
    assert agree(question)[0].follow([question]) is None
    assert all(reading.opinions(question))


def test_opinions_come_from_a_column(open_file, small):
    rows = [
        row | {"model": value} for row, value in zip(read_csv(small), "20001020  ", strict=True)
    ]
    options = ReadOptions(opinion_column="model")
    [question] = open_file(write_csv(small, rows), options=options).questions
    assert [answer.score for answer in grade(question).grades.answers] == [
        2,
        0,
        0,
        0,
        1,
        0,
        2,
        0,
        0,
        0,
    ]
    with pytest.raises(Refusal, match="row 2 must be a score from 0 to 1"):
        open_file(small, options=options, scale=[0.0, 1.0])
