"""`eshkol grade --report`."""

import re

from in_process import run as run
from samples import HEBREW, read_csv, write_csv


def test_the_report_is_one_file_without_names(run, english, tmp_path):
    rows = [
        {"question": "seasons", "id": f"pupil-{n}", "name": f"Surname{n}"}
        | {"answer": row["answer"], "mark": row["mark"], "feedback": "Why?" * (n == 1)}
        for n, row in enumerate(read_csv(english))
    ]
    rows.append({**rows[0], "question": "not begun"})
    report = tmp_path / "report.html"
    run("grade", write_csv(english, rows), "--scale=0,1,2", "--report", report)
    page = report.read_text("utf-8")
    assert not re.search(r"pupil|Surname|<script|<link|src=|href=|url\(|https?:", page)
    output = [row for row in read_csv(tmp_path / "class.graded.csv") if row["score"]]
    mean = sum(float(row["score"]) for row in output) / len(output)
    assert f"<td>{round(mean, 2):g}</td>" in page
    assert "There are no marks yet" in page
    assert "1 student has no total yet" in page


def test_a_hebrew_class_gets_a_hebrew_report_which_replaces_only_a_report(run, tmp_path):
    file = write_csv(tmp_path / "class.csv", read_csv(HEBREW)[:40])
    report = tmp_path / "report.html"
    report.write_text("My own page")
    assert "did not write it" in run("grade", file, "--report", report, status=1).stderr
    assert report.read_text() == "My own page"
    run("grade", file, "--report", report, "--overwrite")
    run("grade", file, "--report", report)
    assert '<html lang="he" dir="rtl">' in report.read_text("utf-8")


def test_a_bad_name_fails_before_any_work(run, english, tmp_path):
    assert "one of .html" in run("grade", english, "--report=r.pdf", status=1).stderr
    assert not (tmp_path / "class.graded.csv").exists()
