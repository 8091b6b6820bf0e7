"""One small class, and builders for each form that it can be saved in.

The answers are model-written, and the identities are placeholders.
"""

import contextlib
import csv
import html
import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook

import eshkol_cli
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import FileError, Outcome, ReadOptions
from eshkol_marking.wording import word

PROMPTS = ["Why do cells need oxygen?", "מה תפקיד ההמוגלובין?"]
CLASS = [
    ['To release energy, by "respiration"; mostly', "נושא חמצן בדם"],
    ["pH<7 and CO2>0", 'קושר חמצן ע"י ברזל'],
    ["None", ""],
    ["-5 degrees\nor so", "007"],
]
BY_QUESTION = [[student[0] for student in CLASS], [student[1] for student in CLASS]]
STUDENTS = [(f"{n:02}", answers) for n, answers in enumerate(CLASS, 1)]

MOODLE_HEADER = [
    *("Last name", "First name", "ID number", "Email address", "State", "Started on"),
    *("Completed", "Time taken", "Grade/10.00"),
]
MOODLE_HEBREW_HEADER = [
    *("שם משפחה", "שם פרטי", "מספר זיהוי", 'דוא"ל', "מצב", "התחיל ב:"),
    *("הושלם", "משך הזמן שלקח לענות", "ציונים/10.00"),
]
CANVAS_HEADER = ["name", "id", "sis_id", "section", "section_id", "submitted", "attempt"]
BLACKBOARD_FIELDS = [
    *("Question ID", "Question", "Answer", "Possible Points", "Auto Score", "Manual Score")
]


def email(n):
    return f"student{n}@example.org"


def moodle_row(n, cells, state="Finished", started="3 March 2025 9:00 AM"):
    completed = started if state in ("Finished", "הסתיים") else "-"
    return [n, "Student", f"000{n}", email(n), state, started, completed, "5 mins", "-", *cells]


def _moodle_cells(answers):
    return ["'" + a if a.startswith("-") else a or "-" for a in answers]


def moodle():
    rows = [moodle_row(n, _moodle_cells(answers)) for n, answers in STUDENTS]
    return [[*MOODLE_HEADER, "Response 1", "Response 2"], *rows]


def moodle_hebrew():
    rows = [[*MOODLE_HEBREW_HEADER, "שאלה 1", "תגובה 1", "שאלה 2", "תגובה 2"]]
    for n, answers in STUDENTS:
        first, second = _moodle_cells(answers)
        cells = [PROMPTS[0], first, PROMPTS[1], second]
        rows.append(moodle_row(n, cells, "הסתיים", "3 מרץ 2025, 9:00 AM"))
    return rows


def canvas_row(n, cells, attempt="1"):
    who = [f"Student {n}", f"41{n}", f"000{n}", "Biology A", "7"]
    return [*who, "2025-03-03 09:00:00 UTC", attempt, *cells, "0", "2", "1"]


def canvas():
    questions = [f"501: {PROMPTS[0]}", "2.0", f"502: {PROMPTS[1]}", "2.0"]
    rows = [canvas_row(n, [first, "1.0", second, "0.0"]) for n, (first, second) in STUDENTS]
    return [[*CANVAS_HEADER, *questions, "n correct", "n incorrect", "score"], *rows]


def _blackboard_items(n, answers):
    order = [0, 1] if int(n) % 2 else [1, 0]  # each student has their own order
    for position, index in enumerate(order, 1):
        lines = html.escape(answers[index]).splitlines()
        answer = "".join(f"<p>{line}</p>" for line in lines) or "<Unanswered>"
        yield [f"Question ID {position}", f"<p>{PROMPTS[index]}</p>", answer, "2", "0", "1"]


def blackboard_wide():
    fields = [f"{name} {n}" for n in (1, 2) for name in BLACKBOARD_FIELDS]
    rows = [["Username", "Last Name", "First Name", *fields]]
    for n, answers in STUDENTS:
        cells = [cell for item in _blackboard_items(n, answers) for cell in item]
        rows.append([f"student{n}", n, "Student", *cells])
    return rows


def blackboard_long():
    rows = [["Username", "Last Name", "First Name", *BLACKBOARD_FIELDS]]
    for n, answers in STUDENTS:
        rows += [[f"student{n}", n, "Student", *item] for item in _blackboard_items(n, answers)]
    return rows


def google_forms():
    fields = [f"{prompt}{part}" for prompt in PROMPTS for part in ("", " [Score]", " [Feedback]")]
    rows = [["Timestamp", "Username", "Total score", *fields]]
    for n, (first, second) in STUDENTS:
        cells = [first, "1.00 / 2", "", second, "-- / 2", ""]
        rows.append([f"2025/03/03 9:{n}:00 AM GMT+2", email(n), "1.00 / 4", *cells])
    return rows


def microsoft_forms():
    own = ["ID", "Start time", "Completion time", "Email", "Name", "Total points", "Quiz feedback"]
    fields = [f"{part}{prompt}" for prompt in PROMPTS for part in ("", "Points - ", "Feedback - ")]
    rows = [[*own, *fields]]
    for n, (first, second) in STUDENTS:
        who = [str(int(n)), "3/3/25 9:00:00", "3/3/25 9:05:00", email(n), f"Student {n}"]
        rows.append([*who, "1", "", first, "1", "", second, "", ""])
    return rows


def open_edx():
    fields = ["Answer ID", "Question", "Answer", "Correct Answer", "block_key", "state"]
    rows = [["username", "title", "location", *fields]]
    for n, answers in STUDENTS:
        for index, answer in enumerate(answers):
            cells = [f"b1_{index + 2}_1", PROMPTS[index], answer, "", "block@b1", '{"attempts": 1}']
            rows.append([f"student{n}", "Quiz", "Course > Unit", *cells])
    return rows


BRIGHTSPACE_HEADER = [
    *("Org Defined ID", "Username", "FirstName", "LastName", "Attempt #", "Attempt Start"),
    *("Attempt End", "Section #", "Q #", "Q Type", "Q Title", "Q Text", "Bonus?", "Difficulty"),
    *("Answer", "Answer Match", "Score", "Out Of"),
]


def _paragraphs(text):
    return "".join(f"<p>{line}</p>" for line in html.escape(text).splitlines())


def brightspace_row(n, number, kind, text, answer, match="", score="0", attempt="1", end="9:30"):
    who = [f"000{n}", f"student{n}", "Student", n, attempt, "2025-03-03 9:00 AM", end]
    return [*who, "", number, kind, "", text, "FALSE", "1", answer, match, score, "2"]


def brightspace():
    rows = [BRIGHTSPACE_HEADER]
    for n, (first, second) in STUDENTS:
        rows.append(brightspace_row(n, "1", "WR", PROMPTS[0], _paragraphs(first)))
        rows.append(brightspace_row(n, "2", "SA", PROMPTS[1], "", second, "1"))
    return rows


def new_quizzes_row(n, cells, attempt="1"):
    who = [f"Student {n}", f"41{n}", f"000{n}", "7", "Biology A", "BIO"]
    return [*who, "2025-03-03 09:00:00 UTC", "00:10:00", attempt, *cells, "1", "4"]


def new_quizzes():
    own = ["Name", "ID", "SISID", "SectionIDs", "SectionNames", "SectionSISIDs", "Submitted"]
    blocks = [c for text in PROMPTS for c in ("ItemID", "ItemType", text, "EarnedPoints", "Status")]
    rows = [[*own, "ElapsedTime", "Attempt", *blocks, "NumberOfCorrect", "PointsPossible"]]
    for n, (first, second) in STUDENTS:
        essay = ["51", "essay", _paragraphs(first), "0.0", "NotGraded"]
        rows.append(new_quizzes_row(n, [*essay, "52", "choice", second, "1.0", "Graded"]))
    return rows


def qualtrics_row(n, cells, status="0", finished="1"):
    times = ["2025-03-03 09:00:00", "2025-03-03 09:10:00"]
    return [*times, status, finished, f"R_{n}", n, "Student", email(n), *cells]


def qualtrics():
    own = ["StartDate", "EndDate", "Status", "Finished", "ResponseId"]
    own += ["RecipientLastName", "RecipientFirstName", "RecipientEmail"]
    ids = [json.dumps({"ImportId": name}) for name in (*own, "QID1_TEXT", "QID7_TEXT")]
    rows = [qualtrics_row(n, answers) for n, answers in STUDENTS]
    return [[*own, "Q1", "Blood"], ["Startdatum", "Enddatum", *[""] * 6, *PROMPTS], ids, *rows]


def worksheet(*texts):
    header = ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"]
    header += ["Last modified (submission)", "Online text", "Last modified (grade)"]
    handed = [(n, "Submitted for grading - 1 hour late", t) for n, t in enumerate(texts, 1)]
    absent = [(7, "No submission", ""), (8, "Draft (not submitted)", ""), (9, "Reopened - -", "")]
    when = "Monday, 3 March 2025, 9:00 AM"
    rows = [
        [f"Participant {n}", f"Student {n}", email(n), status, "", "10.00", when, text, "-", ""]
        for n, status, text in (*handed, *absent)
    ]
    return [[*header, "Feedback comments"], *rows]


def prairielearn():
    header = "uid,uin,qid,submission_id,true_answer,submitted_answer,score_perc,feedback"
    cells = [
        (1, "ice", '{"why": "It is less dense.", "mass": 1.50}'),
        (2, "ice", '{"why": "Air", "mass": null}'),
        (3, "ice", "{}"),
        (1, "salt", "{}"),
    ]
    rows = [
        [email(n), f"00{n}", question, f"8{at}", "{}", answer, "", ""]
        for at, (n, question, answer) in enumerate(cells, 1)
    ]
    return [header.split(","), *rows]


def plain(header=("question", "id", "answer")):
    rows = [[f"q{q}", n, a] for n, answers in STUDENTS for q, a in enumerate(answers, 1)]
    return [list(header), *rows]


def plain_hebrew():
    return plain(("שאלה", "מזהה", "תשובה"))


def plain_wide():
    return [["id", "Answer 1", "Answer 2"], *([n, *answers] for n, answers in STUDENTS)]


LAYOUTS = {
    moodle: "Moodle",
    moodle_hebrew: "Moodle",
    canvas: "Canvas",
    blackboard_wide: "Blackboard",
    blackboard_long: "Blackboard",
    google_forms: "Google Forms",
    microsoft_forms: "Microsoft Forms",
    open_edx: "Open edX",
    brightspace: "Brightspace",
    new_quizzes: "Canvas New Quizzes",
    qualtrics: "Qualtrics",
    plain: "Plain table",
    plain_hebrew: "Plain table",
    plain_wide: "Plain table",
}


def as_text(rows, encoding="utf-8", separator=",", newline="\r\n"):
    lines = []
    for row in rows:
        stream = io.StringIO()
        csv.writer(stream, delimiter=separator).writerow(row)
        lines.append(stream.getvalue().removesuffix("\r\n") + newline)
    return "".join(lines).encode(encoding)


def as_workbook(rows, **more_sheets):
    book = Workbook()
    book.active.title = "Class"
    for title, sheet_rows in {"Class": rows, **more_sheets}.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        for row in sheet_rows:
            sheet.append(list(row))
    return book_bytes(book)


def book_bytes(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def as_zip(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def ods_cell(text, repeat=1):
    more = f'office:value-type="string" table:number-columns-repeated="{repeat}"'
    return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"


def ods_row(*cells, repeat=1):
    more = f'table:number-rows-repeated="{repeat}"'
    return f"<table:table-row {more}>{''.join(cells)}</table:table-row>"


def as_ods(*rows):
    spaces = "".join(
        f' xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content{spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Class">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip({"mimetype": kind, "content.xml": content})


def as_page(rows):
    lines = (
        "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
        for row, tag in zip(rows, ["th", *["td"] * len(rows)], strict=False)
    )
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<!DOCTYPE html><html><body><table border=1>{body}</table></body></html>"


def as_json_lines(rows):
    return "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]).encode()


def read(folder, content, **options):
    """Read rows, text or bytes from a file whose name says nothing of its format."""
    if isinstance(content, list):
        content = as_text(content)
    path = folder / "class.dat"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_class(path, ReadOptions(**options))


def said(*coded):
    """As the terminal words them."""
    return " ".join(
        word(one, "en", Path(eshkol_cli.__file__).with_name("remedies")) for one in coded
    )


@contextlib.contextmanager
def refused(pattern):
    with pytest.raises(FileError) as caught:
        yield
    assert re.search(pattern, said(caught.value))


def graded(source, feedback=""):
    """The file's marks, and a doubtful 1 for every other answer."""
    return [
        Outcome(row, None, 1, "predicted", 0.5, True, 0, feedback)
        if row.mark is None
        else Outcome(row, row.mark, row.mark, "teacher", 1, False, 0, row.feedback)
        for row in source.rows
    ]


def answers(found):
    return [row.answer for row in found.rows]


def by_question(found):
    return [[row.answer for row in rows] for rows in found.questions().values()]


def by_name(found):
    return {name: [row.answer for row in rows] for name, rows in found.questions().items()}


def load_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save_csv(path, records, **form):
    path.write_bytes(as_text([list(records[0]), *(r.values() for r in records)], **form))
