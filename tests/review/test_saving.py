"""Nothing that the page confirms is lost."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import expect

from eshkol_marking.files.reader import read_class
from review.running import InProcess
from samples import read_csv, write_csv

FIRST_VERSION = Path(__file__).parent / "version1"


def test_marks_survive_a_kill_and_a_reordered_export_with_late_and_changed_answers(start, unmarked):
    rows = read_csv(unmarked)
    with start(unmarked, "--scale=0,1,2", apart=True) as review:
        for index in range(6):
            review.act("marks.give", index=index, score=index % 3)

    rows[0]["answer"] = "It is the tilt, on second thoughts."
    rows = [{"id": "late", "answer": "The axis leans."}, *reversed(rows[2:]), rows[0]]
    with start(write_csv(unmarked, rows)) as review:
        state = review.state()
        marks = {
            rows[mark["index"]]["id"]: mark["score"] for mark in state["questions"][0]["marks"]
        }
        assert marks == {"s003": 2, "s004": 0, "s005": 1, "s006": 2}
        assert "changed since it was marked: s001" in state["notices"][0]
        assert "not in this file" in state["notices"][1]


def test_tabs_and_another_process_mark_at_once(start, english, run):
    rows = read_csv(english)
    firsts = {row["answer"].strip(): index for index, row in reversed([*enumerate(rows)])}
    unmarked = [index for index in firsts.values() if not rows[index]["mark"]][:24]
    with start(english, "--scale=0,1,2") as one, start(english, apart=True) as other:
        seen = one.state()["revision"]

        def mark(index, tab, score, status=200):
            review = other if tab == 2 else one
            return review.act("marks.give", 0, status, seen, str(tab), index=index, score=score)

        with ThreadPoolExecutor(6) as threads:
            list(threads.map(lambda index: mark(index, index % 3, index % 2), unmarked))
        assert mark(unmarked[0], (unmarked[0] + 1) % 3, 2, 409)["code"] == "changed_elsewhere"
    run("grade", english)
    output = read_csv(english.with_name("class.graded.csv"))
    assert [output[index]["mark"] for index in unmarked] == [str(i % 2) for i in unmarked]


def test_marks_are_saved_while_the_grader_is_down(english, tmp_path):
    flags = [f"--clusterer=unix:{tmp_path}/down", "--timeout=0.5"]
    with InProcess(english, "--scale=0,1,2", *flags) as review:
        review.act("marks.give", index=0, score=2)
        assert review.marks()["s001"] == 2
        assert review.call("grades", 409, question=0)["code"] in ("unreachable", "deadline")


def test_every_format_is_exported_and_no_edit_is_overwritten_unasked(start, english):
    with start(english, "--scale=0,1,2") as review:

        def export(name, **wishes):
            reply = review.call("export", format=name, **wishes)
            return Path(reply["files"][0]["path"]), reply

        for name in ("tsv", "xlsx", "json", "jsonl", "csv"):
            path, _ = export(name)
            marks = [row.mark for row in read_class(path).rows]
            assert (len(marks), len(marks) - marks.count(None)) == (len(read_csv(english)), 25)

        edited = read_csv(path)
        edited[0]["mark"] = "1"
        write_csv(path, edited)
        assert review.call("export", 409, format="csv")["fields"]["canReplace"]
        assert read_csv(path)[0]["mark"] == "1"
        export("csv", overwrite=True)
        assert read_csv(path)[0]["mark"] == ""

        path, reply = export("moodle")
        sent = {row["ID number"] for row in read_csv(path)}
        named = {re.search(r"s\d+", student["words"])[0] for student in reply["leftOut"]}
        assert named
        assert named == {row["id"] for row in edited} - sent
        path, reply = export("canvas", include_unreviewed=True)
        sheets = Path(reply["files"][1]["path"]).read_text("utf-8").count('"student stack"')
        assert sheets == len(edited) == len(read_csv(path)) - 1


def test_a_first_version_marks_file_opens_with_every_entry(start, visit, tmp_path):
    """Eshkol 0.1 wrote it, on model-written answers. Never regenerate it."""
    file = shutil.copy(FIRST_VERSION / "class.csv", tmp_path / "class.csv")
    shutil.copy(FIRST_VERSION / "marks.json", tmp_path / "class.csv.eshkol.json")
    with start(file) as review:
        told = visit(review.link).locator("main")
        expect(told).to_contain_text("the old one is kept as")
        expect(told).to_contain_text("kept group")
        by_scale, by_rubric = review.state()["questions"]
        assert (by_scale["scale"], by_scale["target"]) == ([0, 0.5, 1], 0.9)
        marks = [(mark["index"], mark["score"]) for mark in by_scale["marks"]]
        assert marks == [(0, 1), (1, 0), (2, 0.5), (7, 0), (12, 0.5), (13, 0)]
        kept = {group["feedback"]: group for group in review.call("grades", question=0)["kept"]}
        assert by_scale["comments"] == [[0, "Well put."]]
        named = kept["Why do hemispheres differ?"]
        assert named["name"] == "Distance"
        assert {1, 9} <= set(named["members"])
        assert 7 not in named["members"]

        assert [(item["name"], item["points"]) for item in by_rubric["rubric"]] == [
            ("חמצן", 1),
            ("אנרגיה", 2),
        ]
        marks = [(mark["score"], mark["rubric"]) for mark in by_rubric["marks"]]
        assert marks == [(3, ["חמצן", "אנרגיה"]), (0, [])]
