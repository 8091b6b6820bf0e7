import json
import re
import shutil
import socket
import subprocess
import sys

import pytest

from in_process import run as run
from reader.stub import Stub
from samples import ENGLISH, HEBREW, read_csv, write_csv

COLUMNS = "question,id,answer,mark,score,source,confidence,needs_review,group,feedback"


@pytest.fixture
def english(tmp_path):
    return shutil.copy(ENGLISH, tmp_path / "class.csv")


def test_the_main_job(run, english, tmp_path):
    done = run.apart("grade", english, "--scale", "0,1,2", "--target", "0.95")
    output = tmp_path / "class.graded.csv"
    rows, given = read_csv(output), read_csv(ENGLISH)
    assert output.read_bytes().startswith(b"\xef\xbb\xbf" + COLUMNS.encode())
    kept = ("id", "answer", "mark")
    assert [[row[key] for key in kept] for row in rows] == [[r[key] for key in kept] for r in given]
    assert all((row["source"] == "teacher") == bool(row["mark"]) for row in rows)
    assert sum(row["score"] == row["reference"] for row in rows) > 0.8 * len(rows)
    flagged = sum(row["needs_review"] == "true" for row in rows)
    assert "25 marked by you" in done.stdout
    assert f"Read {flagged} flagged answers to reach at least 95% agreement" in done.stdout
    assert set(rows[0]["rests_on"].split(", ")) <= {row["id"] for row in rows if row["mark"]}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["class.csv", "class.graded.csv"]
    assert english.read_bytes() == ENGLISH.read_bytes()


def test_hebrew_is_printed_whatever_the_locale(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "חמצן" in run.apart("group", HEBREW, "-o", tmp_path / "out.csv").stdout


def test_group_keeps_the_inputs_marks(run, english, tmp_path):
    run("group", english, "-o", tmp_path / "out.csv")
    marks = [row["mark"] for row in read_csv(tmp_path / "out.csv")]
    assert any(marks)
    assert marks == [row["mark"] for row in read_csv(english)]


def test_marking_through_a_spreadsheet(run, tmp_path):
    unmarked = write_csv(tmp_path / "in.csv", [row | {"mark": ""} for row in read_csv(HEBREW)])
    assert "No marks yet" in run("grade", unmarked, "-o", tmp_path / "0.csv").stdout
    for turn in (0, 1):
        rows = read_csv(tmp_path / f"{turn}.csv")
        assert any(row["score"] for row in rows) == bool(turn)
        for row in rows:
            row["mark"] = row["reference"] if row["mark_next"] else row["mark"]
        write_csv(tmp_path / f"{turn}.csv", sorted(rows, key=lambda row: row["answer"]))
        run("grade", tmp_path / f"{turn}.csv", "--scale=0..3", "-o", tmp_path / f"{turn + 1}.csv")
    rows = read_csv(tmp_path / "2.csv")
    assert sum(row["source"] == "teacher" for row in rows) == 40
    assert sum(row["score"] == row["reference"] for row in rows) > 0.85 * len(rows)


def test_questions_are_graded_apart_and_rows_keep_their_order(run, tmp_path):
    lines = ["a,1,yes,1", "b,1,yes,0", "a,2,yes,", "b,2,yes,", "c,1,=1+1,", "b,3,,", "d,1, ,"]
    (tmp_path / "in.csv").write_text("\n".join(["question,id,answer,score", *lines]))
    run("grade", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert [(row["question"], row["score"], row["source"]) for row in rows] == [
        ("a", "1", "teacher"),
        ("b", "0", "teacher"),
        ("a", "1", "duplicate"),
        ("b", "0", "duplicate"),
        ("c", "", ""),
        ("b", "0", "blank"),
        ("d", "0", "blank"),
    ]
    assert (rows[4]["answer"], rows[4]["needs_review"]) == ("'=1+1", "true")


def test_scales_that_are_given_question_by_question_are_saved(run, tmp_path):
    (path := tmp_path / "in.csv").write_text("question,id,answer,mark\na,1,yes,1\nb,1,no,1\n")
    run("grade", path, "--question=a", "--scale=0-2", "-o", tmp_path / "a.csv")
    run("grade", path, "--question=b", "--scale=0-5", "-o", tmp_path / "b.csv")
    assert "Totals, out of 7" in run("grade", path).stdout


def test_a_conflict_is_reported_by_the_files_ids(run, tmp_path):
    (tmp_path / "in.csv").write_text("id,answer,mark\n007,tilt,1\n008,tilt,0\n")
    assert "answer 007 has 1, answer 008 has 0" in run("grade", tmp_path / "in.csv").stdout
    assert [row["score"] for row in read_csv(tmp_path / "in.graded.csv")] == ["1", "0"]


def test_an_earlier_class_gives_a_head_start(run, english, tmp_path):
    fresh = write_csv(tmp_path / "new.csv", [{"answer": "We get nearer to the sun in summer."}])
    run("grade", fresh, "--earlier", english, "--scale", "0,1,2")
    [row] = read_csv(tmp_path / "new.graded.csv")
    assert (row["source"], row["mark"], row["score"]) == ("predicted", "", "0")


def test_the_gradebook_holds_back_what_needs_review(run, english, tmp_path):
    done = run("grade", english, "--scale", "0,1,2", "--gradebook", "moodle")
    rows = read_csv(tmp_path / "class.graded.csv")
    ready = {(row["id"], row["score"]) for row in rows if row["needs_review"] != "true"}
    book = {tuple(row.values()) for row in read_csv(tmp_path / "class.graded.moodle.csv")}
    assert {(row["id"], row["mark"]) for row in rows if row["mark"]} <= book <= ready
    assert sum(map(int, re.findall(r"Left out (\d+) student", done.stdout))) == 105 - len(book) > 0


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "empty"),
        ("id,colour\n1,red\n", [], "--answer-column"),
        ("id,answer,mark\n1,tilt,7\n", ["--scale=0,1"], "row 2 (id 1) is 7, which is not on the"),
        ("id,answer\n1,tilt\n1,moon\n", [], "'1'"),
        ("answer\ntilt\n", ["--scale=1"], "the scale '1'"),
        ("answer\ntilt\n", ["--target=7"], "--target"),
        ("answer\ntilt\n", ["--method=magic"], "mpckm"),
        ("answer\ntilt\n", ["--method=mpckm"], "--marks"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(run, tmp_path, content, flags, message):
    (tmp_path / "in.csv").write_text(content)
    (tmp_path / "out.csv").write_text("earlier")
    done = run("grade", tmp_path / "in.csv", "-o", tmp_path / "out.csv", *flags, status=1)
    [error] = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    assert message in error
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_an_unreachable_server_is_named(run, english):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        target = f"127.0.0.1:{unused.getsockname()[1]}"
        done = run("grade", english, flags=["--clusterer", target], status=1)
    assert f"cannot reach the clusterer at {target}" in done.stderr


@pytest.mark.parametrize("method", ["kmeans", "auto", "mpckm"])
def test_group(run, english, tmp_path, method):
    done = run("group", english, "--method", method, "--groups", "6")
    rows = read_csv(tmp_path / "class.groups.csv")
    assert {row["group"] for row in rows if row["answer"]} == set("012345")
    assert [row["mark"] for row in rows] == [row["mark"] for row in read_csv(ENGLISH)]
    assert "Group 5" in done.stdout


def test_simulate(run):
    flags = [ENGLISH, "--mark-column", "reference", "--marks", "30", "--json"]
    default = json.loads(run("simulate", *flags).stdout)
    assert default["marks"] == 30
    assert default["qwk"] > default["qwk_unmarked"] > 0.7
    assert "qwk_propagated" not in default
    paper = json.loads(run("simulate", *flags, "--method", "mpckm").stdout)
    assert paper["marks"] <= 30
    assert paper["qwk_propagated"] < paper["qwk"]
    assert "needs a score" in run("simulate", ENGLISH, "--marks", "5", status=1).stderr


def test_simulate_calls_an_undefined_figure_so(run, tmp_path):
    (tmp_path / "in.csv").write_text("answer,score\ntilt,1\naxis,1\nlean,1\n")
    found = json.loads(run("simulate", tmp_path / "in.csv", "--marks=1", "--json").stdout)
    assert (found["qwk"], found["exact"], found["undefined"]["qwk"]) == (None, 1, 1)


def test_questions_are_listed(run):
    assert run("questions", HEBREW, flags=[]).stdout.split("\n")[2].split()[:2] == ["אנמיה", "198"]


def test_an_exam_ends_with_totals_and_a_second_release_has_the_changes_alone(run, tmp_path):
    source = shutil.copy(ENGLISH.with_name("exam.csv"), tmp_path)
    flags = ["--scale", "0-2", "--boundaries", "3", "--gradebook", "moodle", "--include-unreviewed"]
    done = run("grade", source, *flags, "--release")
    assert "Totals, out of 6" in done.stdout
    assert "40 students, " in done.stdout
    assert "Release 1: 40 new students" in done.stdout
    rows, book = (
        read_csv(tmp_path / "exam.graded.csv"),
        read_csv(tmp_path / "exam.graded.moodle.csv"),
    )
    for who, total in (list(line.values()) for line in book):
        assert float(total) == sum(float(row["score"]) for row in rows if row["id"] == who)

    appeal = next(row for row in rows if row["source"] == "predicted" and row["score"] == "0")
    appeal |= {"mark": "2", "comment": "Appeal accepted."}
    done = run("grade", write_csv(tmp_path / "edited.csv", rows), *flags, "--changes-only")
    assert ": 0 to 2" in done.stdout
    assert re.search(rf"Total, {appeal['id']}: \d to \d, (now|still): (pass|fail)", done.stdout)
    assert "first add" not in done.stdout
    [line] = read_csv(tmp_path / "edited.graded.changes.moodle.csv")
    assert (line["ID number"], line["Feedback"].endswith("Appeal accepted.")) == (
        appeal["id"],
        True,
    )


def test_the_reader_says_where_answers_go_and_is_not_paid_twice(run, tmp_path):
    (tmp_path / "in.csv").write_text(
        "id,answer\nnoa,The axis is tilted.\ndan,It spins.\nli,It spins.\n"
    )
    (tmp_path / "guide.txt").write_text("The axis is tilted.\nAnd so on.", "utf-16")
    with Stub() as stub:
        flags = [
            "--scale=0-1",
            "--guide",
            tmp_path / "guide.txt",
            "--reader-url",
            stub.url,
            "--reader-model",
            stub.model,
        ]
        said = run("grade", tmp_path / "in.csv", *flags).stdout
        assert said.index("That takes 2 calls") < said.index("tokens sent")
        (tmp_path / "guide.txt").write_bytes(b"The axis is tilted. \r\nAnd so on.\r\n")
        assert "will be sent" not in run("grade", tmp_path / "in.csv", *flags).stdout
        assert len(stub.requests) == 2
    rows = read_csv(tmp_path / "in.graded.csv")
    assert [(row["score"], row["mark"], row["needs_review"]) for row in rows] == [
        (score, "", "true") for score in "100"
    ]


def test_ctrl_c_while_it_is_still_importing_prints_nothing():
    script = """if True:
        import os, signal, sys
        from eshkol_cli.__main__ import main
        class Interrupt:
            def find_spec(self, name, *_):
                if name == "numpy":
                    os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        sys.meta_path.insert(0, Interrupt())
        sys.exit(main())
    """
    done = subprocess.run([sys.executable, "-c", script, "grade", "x"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
