"""Choosing a file on the page, correcting its columns, and starting from an earlier class."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from queue import Queue

from playwright.sync_api import expect

from eshkol import InputError, StartError
from eshkol_cli.commands import review as command
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ReadOptions
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from eshkol_web import server
from eshkol_web.classes import Opener
from review.running import settled
from samples import ENGLISH, read_csv, write_csv


def test_columns_are_corrected_and_remembered_and_a_new_download_is_known(start, visit, tmp_path):
    rows = [{"Who": row["id"], "Why seasons": row["answer"]} for row in read_csv(ENGLISH)[:14]]
    (work := tmp_path / "work").mkdir()
    with start(work, "--scale=0-2") as review:
        page = visit(review.link)
        page.set_input_files("#file", write_csv(tmp_path / "other.csv", rows))
        expect(page.locator("#agree")).to_be_disabled()
        page.keyboard.press("Escape")
        page.set_input_files("#file", write_csv(tmp_path / "quiz.csv", rows[:12]))
        page.select_option("#role-1", "id")
        page.select_option("#role-2", "answer")
        expect(page.locator("#as-chosen")).to_contain_text("12 answers to 1 question")
        page.click("#agree")
        expect(page.locator("h1")).to_have_text("quiz.csv")
        assert not (work / "other.csv").exists()
        review.act("marks.give", index=1, score=2)

        page.set_input_files("#file", write_csv(tmp_path / "quiz (1).csv", rows[::-1]))
        page.get_by_role("button", name="Carry on with my work").click()
        expect(page.locator("h1")).to_have_text("quiz (1).csv")
    with start(work / "quiz (1).csv") as review:
        assert {row["id"]: row["mark"] for row in review.output() if row["mark"]} == {"s002": "2"}


def test_an_example_opens_and_a_class_starts_from_an_earlier_one(start, visit, english, tmp_path):
    advice = "Why do the hemispheres differ?"
    with start(english, "--scale=0-2") as review:
        review.act("groups.keep", indexes=[6, 8], name="Distance", feedback=advice)
    last_year = [english, review.marks_file]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    rows = [
        {"id": "a", "answer": "In summer the Earth is closer to the sun."},
        {"id": "b", "answer": "The tilt."},
    ]
    with start(write_csv(elsewhere / english.name, rows)) as review:
        page = visit(review.link)
        expect(page.locator("#as-read")).to_contain_text("2 answers to 1 question")
        expect(page.locator("#as-read tbody")).to_contain_text(rows[0]["answer"])
        page.set_input_files("#earlier-file", last_year)
        expect(page.locator("li.question")).to_contain_text("out of 2")
        page.click("#tab-feedback")
        expect(page.locator(".kept textarea")).to_have_value(advice)
        expect(page.locator("details.proposed")).to_contain_text(rows[0]["answer"])
        assert (review.output()[0]["score"], review.readers(advice)) == ("0", set())
    with start(elsewhere) as review:
        page = visit(review.link)
        page.get_by_role("button", name="A small exam").click()
        expect(page.locator("li.question")).to_have_count(3)
        settled(page)


def test_the_page_opens_before_the_model_has_come_and_shows_its_progress(visit, unmarked):
    steps, links = Queue(), Queue()

    def connect(session, on_download, on_embed):
        on_download(120_000_000, 480_000_000)
        steps.get()
        on_embed(10, 30)
        steps.get()
        raise InputError("the end")

    def serve():
        session = Session(
            read_class(unmarked), FileStore(unmarked.with_name("marks.json")), Setup()
        )
        opener = Opener(ReadOptions(), None, connect)
        with server.listen("127.0.0.1:0") as listener:
            server.serve(listener, session, opener, browser=False, announce=links.put)

    with ThreadPoolExecutor() as threads:
        served = threads.submit(serve)
        try:
            page = visit(links.get(timeout=30))
            expect(page.locator("main")).to_contain_text("120 of 480 MB")
            steps.put(None)
            expect(page.locator("main")).to_contain_text("10 of 30 answers")
        finally:
            steps.put(None)
            steps.put(None)
    assert str(served.exception()) == "the end"


def test_the_other_model_is_offered_and_her_class_is_found_again(
    start, visit, unmarked, monkeypatch
):
    def servers(flags, *rest, real=command.start, **wishes):
        if flags.model != "multilingual":
            raise StartError("no", "model_not_loaded", model="alephbert", cause="403 Forbidden")
        return real(replace(flags, model=None), *rest, **wishes)

    monkeypatch.setattr(command, "start", servers)
    with start(unmarked) as review:
        page = visit(review.link, "he-IL")
        expect(page.locator("#no-model")).to_contain_text("המודל לעברית")
        expect(page.locator("#no-model")).to_contain_text("403 Forbidden")
        page.click("#other-model")
        expect(page.locator("h1")).to_have_text("class.csv")
        review.act("marks.give", index=0, score=1)
    with start(shutil.copy(unmarked, unmarked.with_name("other.csv"))) as review:
        page = visit(review.link)
        page.locator("#recent button", has_text="class.csv").click()
        page.locator("dialog #other-model").click()
        expect(page.locator("li.question")).to_contain_text("Your marks cover 1 of 30")
