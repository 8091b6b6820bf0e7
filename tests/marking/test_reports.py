"""The report for an exam board, the pages for students, and what each export says of itself."""

import re
import zipfile
from html import unescape
from statistics import correlation

import pytest
from openpyxl import load_workbook

from eshkol_marking.files import replacing
from eshkol_marking.files.records import WouldOverwrite
from eshkol_marking.files.students import Student
from eshkol_marking.reports import board, timeline, write_feedback, write_report
from eshkol_marking.reports.handouts import file_name
from eshkol_marking.session import exam, gradebooks, groups, marks, releases, scheme
from eshkol_marking.session.exporting import write_output
from files import builders as b
from marking.helpers import SCALE, coming, scores_of
from marking.test_team import Course
from samples import ROOT, read_csv, write_csv

ROWS = read_csv(ROOT / "examples" / "exam.csv")


@pytest.fixture
def session(open_file, tmp_path):
    """The first 15 of 40 students are marked, and the pass mark is 3."""
    rows = [
        {key: row[key] for key in ("question", "id", "answer")}
        | {"name": f"Pupil {row['id']}", "mark": row["reference"] * (row["id"] < "s16")}
        for row in ROWS
    ]
    session = open_file(write_csv(tmp_path / "in.csv", rows), scale=SCALE, marker="ab")
    exam.configure(session, boundaries=[3])
    return session


def text_of(page):
    return " ".join(unescape(re.sub(r"(?s)<style>.*</style>|<.*?>", " ", page)).split())


def fail_to_pass(session):
    """Give full marks to the first answer of a student who has 2, none of them from it."""
    columns = list(map(scores_of, session.questions))
    index = next(
        i for i, own in enumerate(zip(*columns, strict=True)) if own[0] == 0 < sum(own) < 3
    )
    marks.give(session.questions[0], index, 2, alone=True)
    return sum(column[index] for column in columns)


def test_the_boards_figures(session):
    first = session.questions[0].name
    exam.configure(session, weights={first: 2}, boundaries=[2.5, 6])
    one, two, three = map(scores_of, session.questions)
    sums = [2 * a + b + c for a, b, c in zip(one, two, three, strict=True)]
    now = exam.standing(session)
    totals, item = board.totals(session, now), board.items(session, now)[1]
    assert [count for _, count in totals.bands] == [
        sum(low <= total < high for total in sums) for low, high in ((6, 9), (2.5, 6), (0, 2.5))
    ]
    assert {bar.start: bar.count for bar in totals.bars} == {
        start: sums.count(start) for start in (*range(9), 2.5)
    }
    assert item.difficulty == pytest.approx(sum(two) / 80)
    rest = [total - own for total, own in zip(sums, two, strict=True)]
    assert item.discrimination == pytest.approx(correlation(two, rest))
    assert (item.readers, item.sources.total()) == ({"ab": 15}, 40)


def test_the_report_has_the_releases_and_nothing_of_any_student(session, tmp_path):
    question = session.questions[0]
    groups.keep(question, [0, 3], "Hopeless cases", "Private words.")
    releases.release(session, include_unreviewed=True)
    fail_to_pass(session)
    assert board.totals(session, exam.standing(session)).changed == 1
    releases.release(session, include_unreviewed=True)
    exam.configure(session, boundaries=[4])
    assert [str(event.what) for event in timeline.events(exam.standing(session))] == [
        "Release 1. 40 students for the first time.",
        "A released score of 0 was marked 2.",
        "Release 2. 1 total raised. 1 student crossed a boundary. 1 score changed.",
        "The boundaries, or how the totals are made, were changed.",
    ]
    for language in ("en", "he"):
        write_report(tmp_path / "report.html", session, language, overwrite=False)
        page = (tmp_path / "report.html").read_text("utf-8")
        assert not re.search(r"Pupil|\bs\d\d\b|Hopeless|Private|To review|<script|src=|href=", page)
        assert [
            r["answer"] for r in ROWS if r["answer"][20:] and r["answer"] in text_of(page)
        ] == []
    own = re.sub("|".join(re.escape(q.name) for q in session.questions), "", text_of(page))
    assert set(re.findall("[a-z]+", own)) == {"ab", "in"}  # the marker, and the file


def test_a_release_shows_each_new_total_and_side(session):
    now = exam.standing(session)
    passing = sum(total.score >= 3 for total in now.results.totals.values())
    sides = releases.fresh_sides(releases.coming(now, now.students), now.boundaries)
    assert [(str(name), n) for name, n in sides] == [("pass", passing), ("fail", 40 - passing)]
    releases.release(session, include_unreviewed=True)
    was = fail_to_pass(session)
    [move] = releases.moves(coming(session), [3]).values()
    assert (move.totals, str(move.side), move.is_crossing) == ((was, was + 2), "pass", True)


def test_each_student_gets_one_file_with_only_their_own_work(session, tmp_path):
    path, now = tmp_path / "feedback.zip", exam.standing(session)
    assert write_feedback(path, session, include_unreviewed=True, overwrite=False) == []
    with zipfile.ZipFile(path) as archive:
        pages = {name: text_of(archive.read(name).decode()) for name in archive.namelist()}
    for student, (name, page) in zip(now.students, pages.items(), strict=True):
        assert re.findall(r"Pupil s\d\d", f"{name} {page}") == [student.name] * 2
        answers = [now.answer(question, student) for question in session.questions]
        assert re.findall(r"Score (\d) out of 2", page) == [f"{a.score:g}" for a in answers]
        for source, words in (("teacher", "A person read"), ("predicted", "No person gave")):
            assert page.count(words) == [answer.source for answer in answers].count(source)

    left_out = write_feedback(path, session, overwrite=False)
    assert 0 < len(zipfile.ZipFile(path).namelist()) == 40 - len(left_out) < 40
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(WouldOverwrite):
        write_feedback(path, session, overwrite=False)


def test_file_names_are_safe_and_distinct_on_any_disk():
    names = [
        "Dana Levi",
        "Dana Levi",
        "DANA LEVI",
        "דנה לוי",
        "דָּנָה\u202e לוי",
        "../../etc",
        "aux.b",
    ]
    names += ["CON", 'a:b*c?"<>|\\\n\0', ".", "", "-rf", "é", "e\u0301", "ש" * 300, "ש" * 301]
    found = [file_name(Student(f"s-{n}", name, name, {})) for n, name in enumerate(names)]
    assert len({name.casefold() for name in found}) == len(names)
    for name in found:
        assert re.fullmatch(r"(\w[\w -]* )?[0-9a-f]{12}\.html", name)
        assert len(name.encode()) < 150
    assert found[3].startswith("דנה לוי ")


@pytest.fixture
def quiz(open_file, tmp_path):
    """A Moodle quiz, all marked, which a fifth student has not finished."""
    source = b.read(tmp_path, [*b.moodle(), b.moodle_row("05", ["-", "-"], "In progress")])
    session = open_file(source.path, scale=SCALE)
    for question in session.questions:
        marks.give_many(question, range(4), 1)
    return session


def test_every_export_names_a_student_who_did_not_finish(quiz, tmp_path):
    tables = [write_output(quiz, tmp_path / f"out.{kind}") for kind in ("csv", "xlsx", "json")]
    pages = [write_feedback(tmp_path / f"f.{k}", quiz, overwrite=False) for k in ("html", "zip")]
    for [out] in (*tables, *pages):
        assert (out.student.name, out.reason) == ("Student 05", "unfinished")
    header, *_, last = load_workbook(tmp_path / "out.xlsx")["Students"].values
    row = dict(zip(header, last, strict=True))
    assert (row["student"], row["total"], row["status"]) == ("Student 05", None, "unfinished")
    write_report(tmp_path / "report.html", quiz, overwrite=False)
    assert "1 more student finished no attempt" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("lms", ["moodle", "canvas", "brightspace"])
def test_a_column_is_to_be_added_once(quiz, tmp_path, lms):
    def advice(**options):
        path = tmp_path / "book.csv"
        notes = gradebooks.write(quiz, path, lms, item="Quiz", overwrite=True, **options).notes
        return [note.code for note in notes if re.search("import|column", note.code)]

    assert advice(release=True) == [f"{lms}_import"]
    marks.give(quiz.questions[0], 0, 2)
    assert advice(changes_only=True) == advice() == ["column_again"]
    scheme.set_scale(quiz.questions[0], "0-3", carry="same")
    assert advice() == ["column_again", "column_new_maximum"]


def test_a_workbook_is_read_before_it_is_replaced_unless_it_has_nothing_of_hers(
    quiz, tmp_path, monkeypatch
):
    path, reads, read = tmp_path / "out.xlsx", [], replacing.read_class
    monkeypatch.setattr(replacing, "read_class", lambda path: reads.append(path) or read(path))
    write_output(quiz, path)
    marks.give(quiz.questions[0], 0, 2)
    write_output(quiz, path)
    book = load_workbook(path)
    assert (reads, book["Answers"]["D2"].value) == ([], 2)

    book.create_sheet("Mine")["A1"] = "kept"
    book.save(path)
    for _ in range(2):
        write_output(quiz, path)
    book = load_workbook(path)
    assert book["Mine"]["A1"].value == "kept"
    del book["Mine"]
    book["Answers"]["Z1"], book["Answers"]["Z2"] = "Bonus", 5
    book.save(path)
    for _ in range(2):
        write_output(quiz, path)
    book = load_workbook(path)
    assert (len(reads), [cell.value for cell in book["Answers"][2]][-1]) == (4, 5)
    book["Answers"]["D2"] = 0
    book.save(path)
    with pytest.raises(WouldOverwrite):
        write_output(quiz, path)


def test_a_team_is_in_the_report_and_a_disputed_mark_goes_nowhere(open_file, small, tmp_path):
    course = Course(open_file, small)
    for name, index, score in (("Lead", 0, 2), ("A", 0, 2), ("A", 5, 0), ("B", 5, 2), ("B", 4, 1)):
        course.give(name, index, score)
    assert list(course.disputed()) == [5]
    session, path = course.session, tmp_path / "page.html"
    write_report(path, session, "en", overwrite=False)
    markers = text_of(path.read_text("utf-8")).partition("The markers")[2]
    assert re.search(r"Lead lead 1 .* A 2 .* 1 of 2 .* B 2 .* 0 of 1 ", markers)
    [out] = write_feedback(path, session, include_unreviewed=True, overwrite=True)
    assert (out.student.id, out.reason) == ("s5", "needs_review")


def test_a_bare_score_is_not_counted_as_missing_every_item(session, tmp_path):
    question = session.questions[0]
    scheme.set_rubric(question, [("tilt", 1), ("light", 1)], carry="same")
    assert board.items(session, exam.standing(session))[0].met == []
    marks.give(question, 20, rubric=["tilt"])
    write_report(path := tmp_path / "report.html", session, overwrite=False)
    said = "in the 1 of 40 answers whose items are known: tilt : 100% light : 0%"
    assert said in text_of(path.read_text("utf-8"))
