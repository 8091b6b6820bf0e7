"""Downloads that need the teacher's word, or go back filled in, in the terminal and on the page."""

import pytest
from playwright.sync_api import expect

from cli.test_terminal import Terminal
from files import builders as b
from files.test_forms import NAMES, WHY, form
from files.test_moodle import one_question
from reader.stub import Stub
from samples import read_csv


def saved(path, content):
    path.write_bytes(b.as_text(content) if isinstance(content, list) else content.encode())
    return path


@pytest.fixture
def signed(tmp_path):
    return saved(tmp_path / "form.csv", form({"Sign here": NAMES}))


def test_no_name_reaches_the_reader_unasked(signed, run, server_flags):
    with Stub() as stub:
        reader = ["--scale=0-2", "--reader-url", stub.url, "--reader-model", stub.model]
        assert "'Sign here' may say who" in run("grade", signed, *reader, status=1).stderr
        assert not stub.requests
        terminal = Terminal(signed, "--scale=0-2", *server_flags)
        assert f"{NAMES[0]} | {NAMES[1]}" in terminal.screen()
        assert "(y/n)" in terminal.type("")
        assert "Mark" in terminal.type("y")
        terminal.type("q")
        run("grade", signed, *reader)
        assert {request.answer for request in stub.requests} - {None} == set(WHY)
    assert [row["student_name"] for row in read_csv(signed.with_name("form.graded.csv"))] == NAMES


def test_the_page_asks_and_outlives_a_vast_workbook(start, visit, signed, tmp_path):
    vast = tmp_path / "vast.ods"
    vast.write_bytes(b.as_ods(b.ods_row(b.ods_cell("y" * 1000, 200), repeat=900_000)))
    (work := tmp_path / "work").mkdir()
    with start(work, "--scale=0-2") as review:
        page = visit(review.link)
        expect(page.locator("main")).to_contain_text("HTML table")
        page.set_input_files("#file", vast)
        expect(page.locator("body")).to_contain_text("far larger table")
        page.set_input_files("#file", signed)
        expect(page.locator("#unclear")).to_contain_text("'Sign here' may be the students' names")
        review.call("open", status=409, name=signed.name, carry_on=False)
        page.select_option("#role-2", "name")
        expect(page.locator("#as-chosen")).to_contain_text("4 answers to 1 question")
        page.click("#agree")
        expect(page.locator("li.question")).to_have_count(1)


def test_the_whole_download_keeps_her_marks_but_for_answers_that_were_cut(start, visit, tmp_path):
    cut = saved(tmp_path / "quiz.csv", one_question("x2", "", "It flips.", "x > 5"))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    whole = b.as_page(one_question("x<5 and y>2", "<5", "It flips.", "x > 5"))
    with start(cut, "--scale=0-2") as review:
        for index in range(4):
            review.act("marks.give", index=index, score=index % 3)
        page = visit(review.link)
        expect(page.locator(".notice", has_text="as an HTML table")).to_be_visible()
        page.set_input_files("#file", saved(elsewhere / "quiz.html", whole))
        page.get_by_role("button", name="Carry on with my work").click()
        expect(page.locator("h1")).to_have_text("quiz.html")
        assert [(row["answer"], row["mark"], row["needs_review"]) for row in review.output()] == [
            ("x<5 and y>2", "", "true"),
            ("<5", "", "true"),
            ("It flips.", "2", "false"),
            ("x > 5", "0", "false"),
        ]


def test_the_page_draws_underlines_and_strike_outs_and_keeps_indentation(start, visit, tmp_path):
    texts = ["<p>un<u>kind</u> <s>x &lt; <u>y</u></s></p>", "<pre>if a:\n\tb</pre>"]
    rows = [b.brightspace_row(str(n), "1", "WR", "Why?", text) for n, text in enumerate(texts)]
    with start(
        saved(tmp_path / "quiz.csv", [b.BRIGHTSPACE_HEADER, *rows]), "--scale=0-2"
    ) as review:
        page = visit(review.at("answers"))
        expect(page.locator(".answer u")).to_have_text(["kind", "y"])
        expect(page.locator(".answer s")).to_have_text(["x", "<", "y"])
        assert page.locator(".answer.code").inner_text() == "if a:\n\tb"


def test_a_worksheet_goes_back_from_the_page(start, visit, tmp_path):
    with start(saved(tmp_path / "sheet.csv", b.worksheet("Salt", "Heat")), "--scale=0-2") as review:
        review.act("marks.give", index=0, score=2)
        review.act("marks.give", index=1, score=1)
        page = visit(f"{review.link}#results")
        expect(page.locator("#export-moodle")).to_be_visible()
        expect(page.locator("#export-canvas, #grade-item")).to_have_count(0)
        path = review.call("export", format="moodle")["files"][0]["path"]
    assert [(row["Identifier"], row["Grade"]) for row in read_csv(path)] == [
        ("Participant 1", "10"),
        ("Participant 2", "5"),
    ]


def test_prairielearn_from_a_spreadsheet_with_an_input_left_out(run, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    run("grade", saved(tmp_path / "pl.csv", b.prairielearn()), "--scale=0-2", "-o", first)
    rows = [row | {"mark": "0" if "mass" in row["question"] else "1"} for row in read_csv(first)]
    b.save_csv(first, rows)
    flags = ["--scale=0-2", "--weight=ice: mass=0", "--gradebook=prairielearn"]
    run("grade", first, "-o", second, *flags)
    back = read_csv(tmp_path / "second.prairielearn.csv")
    assert sorted((row["submission_id"], row["score_perc"]) for row in back) == [
        (f"8{n}", "50") for n in range(1, 5)
    ]
