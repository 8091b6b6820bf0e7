"""Forms that ask who the student is, forms in other languages, and Google's zip."""

import pytest

from eshkol_marking.files.layouts.attempts import anonymous_id
from eshkol_marking.files.preview import preview
from eshkol_marking.files.records import Outcome, Unclear
from eshkol_marking.files.writer import write_outcomes
from files import builders as b

NAMES = ["Ada Testwell", "Ben de Sample", "Cy Mockley", "Di Fakeham"]
HEBREW_NAMES = ["עדה דוגמה", "בן ניסיון", "גל בדיקה", "דן פלוני"]
NUMBERS = ["004100", "004107", "004114", "004121"]
EMAILS = [b.email(n) for n in range(4)]
WHY = ["The Moon pulls the sea.", "wind", "wind", "It is gravity."]


def form(columns):
    cells = zip(*columns.values(), WHY, strict=True)
    rows = [[f"2025/03/03 9:0{n}:00 AM GMT+2", *row] for n, row in enumerate(cells)]
    return [["Timestamp", *columns, "Why tides?"], *rows]


@pytest.mark.parametrize(
    ("title", "cells", "key"),
    [
        ("What is your name?", NAMES, "name"),
        ("What's your full name?", [name.lower() for name in NAMES], "name"),
        ("Please write your name as it appears on the register.", NAMES, "name"),
        ("Name (first and last)", NAMES, "name"),
        ("Who are you?", ["Ada", "Ben", "Ada", "Di"], "name"),
        ("מה שמך?", HEBREW_NAMES, "name"),
        ("שם פרטי ושם משפחה", HEBREW_NAMES, "name"),
        ("¿Cuál es tu nombre?", NAMES, "name"),
        ("Name and student number", [f"{name} 12" for name in NAMES], "name"),
        ("Enter your student number", NUMBERS, "id_number"),
        ("Student ID (e.g. 001234)", NUMBERS, "id_number"),
        ("1. Student no.", ["1", "2", "3", "4"], "id_number"),
        ('נא להזין מספר ת"ז', NUMBERS, "id_number"),
        ("Matrikelnummer", NUMBERS, "id_number"),
        ("Where can I reach you?", EMAILS, "email"),
    ],
)
def test_a_question_on_who_they_are_is_their_identity(tmp_path, title, cells, key):
    found = b.read(tmp_path, form({title: cells}))
    assert b.by_name(found) == {"Why tides?": WHY}
    assert [row.identity for row in found.rows] == [{key: cell} for cell in cells]
    assert not found.is_unsure


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("What is the name of the change from liquid to gas?", ["boiling", "steam", "fog", "mist"]),
        ("Name a mammal", ["Dog", "Cat", "Whale", "Bat"]),
        ("Who wrote Emma?", ["Jane Austen", "Jane Austen", "Mary Shelley", "Jane Austen"]),
        ("What is your name for this force?", ["pull", "pull", "gravity", "pull"]),
        ("What is the speed of light in km/s?", ["300000", "300000", "299792", "300000"]),
        ("Write your code here", ["print(x)", "x += 1", "f(x)", "y = [x]"]),
        ("What is the name of the class?", ["Mammals", "Birds", "Fish", "Reptiles"]),
        ("מהו תפקיד הלב?", ["מזרים דם", "שואב דם", "לא יודע", "מעביר חמצן"]),
        ("What is the number?", ["1", "2", "3", "4"]),
        ("What is the id, in Freud?", ["Our oldest drives and urges", *WHY[:3]]),
    ],
)
def test_a_real_question_stays_one(tmp_path, title, cells):
    found = b.read(tmp_path, form({title: cells}))
    assert (b.by_name(found), found.unclear) == ({title: cells, "Why tides?": WHY}, {})


@pytest.mark.parametrize(
    ("title", "cells", "role"),
    [
        ("Sign here", NAMES, "name"),
        ("Name your favourite scientist", NAMES, "name"),
        ("חתימה", HEBREW_NAMES, "name"),
        ("Locker", NUMBERS, "id"),
    ],
)
def test_where_it_is_unclear_she_decides(tmp_path, title, cells, role):
    rows = form({title: cells})
    found = b.read(tmp_path, rows)
    assert (found.unclear, found.is_unsure) == ({2: Unclear(title, role)}, True)
    as_question = b.read(tmp_path, rows, roles=found.roles)
    assert (len(as_question.questions()), as_question.unclear) == (2, {})
    as_identity = b.read(tmp_path, rows, roles={**found.roles, 2: role})
    assert (b.by_name(as_identity), as_identity.unclear) == ({"Why tides?": WHY}, {})
    assert [row.identity.get("name", row.id) for row in as_identity.rows] == cells


def test_she_can_make_an_identity_a_question_again(tmp_path):
    found = b.read(tmp_path, form({"Your name?": NAMES}), roles={2: "answer", 3: "answer"})
    assert b.by_question(found) == [NAMES, WHY]
    assert "Google Forms" in b.said(found.detected)


def test_two_halves_of_a_name_and_the_id_that_marks_were_stored_under(tmp_path):
    first, last = zip(*(name.split(" ", 1) for name in NAMES), strict=True)
    columns = {"Your surname?": last, "Your first name?": first, "Your ID?": NUMBERS}
    row = b.read(tmp_path, form(columns)).rows[0]
    assert row.identity == {"name": NAMES[0], "id_number": NUMBERS[0]}
    assert row.earlier_id == anonymous_id([first[0], last[0], NUMBERS[0], WHY[0]]) != row.id


def test_a_mistyped_id_does_not_replace_another_students_answers(tmp_path):
    numbers = [*NUMBERS[:3], NUMBERS[0]]
    with b.refused("same ID .row 2, row 5"):
        b.read(tmp_path, form({"Your name?": NAMES, "Your ID?": numbers}))
    again = form({"Your name?": [*NAMES[:3], "ada"], "Your ID?": numbers})
    assert b.answers(b.read(tmp_path, again)) == WHY[1:]


def test_an_anonymous_microsoft_quiz_that_asks(tmp_path):
    header, *rows = b.microsoft_forms()
    header += [f"{part}What is your student number?" for part in ("", "Points - ", "Feedback - ")]
    rows = [
        [*r[:3], "anonymous", "", *r[5:], n, "0", ""] for r, n in zip(rows, NUMBERS, strict=True)
    ]
    found = b.read(tmp_path, [header, *rows])
    assert b.by_question(found) == b.BY_QUESTION
    assert found.rows[0].identity == {"id_number": NUMBERS[0]}


def test_qualtrics_asks_too(tmp_path):
    names, wordings, imports, *rows = b.qualtrics()
    top = [[*names, "Q9"], [*wordings, "Your student ID?"], [*imports, '{"ImportId":"QID9_TEXT"}']]
    found = b.read(tmp_path, [*top, *([*r, n] for r, n in zip(rows, NUMBERS, strict=True))])
    assert b.by_question(found) == b.BY_QUESTION
    assert found.rows[0].identity["id_number"] == NUMBERS[0]


GOOGLE = [
    ("Marca temporal|Nombre de usuario|Puntuación total", "{} [Puntuación]|{} [Comentarios]"),
    ("Horodateur|Nom d'utilisateur|Score total", "{} [Score]|{} [Commentaires]"),
    ("Carimbo de data/hora|Nome de usuário|Pontuação total", "{} [Pontuação]|{} [Feedback]"),
    ("Tidstämpel|Användarnamn|Totalpoäng", "{} [Poäng]|{} [Återkoppling]"),
]
MICROSOFT = [
    (
        "ID|Hora de inicio|Hora de finalización|Correo electrónico|Nombre|Total de puntos"
        "|Comentarios del cuestionario",
        "Puntos: {}|Comentarios: {}",
    ),
    (
        "Id|Begintijd|Tijd van voltooien|E-mail|Naam|Totaal aantal punten|Feedback op toets",
        "Punten - {}|Feedback - {}",
    ),
]


@pytest.mark.parametrize(
    ("layout", "own", "parts"),
    [*((b.google_forms, *w) for w in GOOGLE), *((b.microsoft_forms, *w) for w in MICROSOFT)],
)
def test_other_languages(tmp_path, layout, own, parts):
    titles = [title.format(prompt) for prompt in b.PROMPTS for title in ("{}", *parts.split("|"))]
    found = b.read(tmp_path, [[*own.split("|"), *titles], *layout()[1:]], lms_marks=True)
    assert b.by_name(found) == dict(zip(b.PROMPTS, b.BY_QUESTION, strict=True))
    assert (found.rows[0].identity["email"], found.rows[0].mark) == (b.email("01"), 1)


def test_a_zip_of_one_file(tmp_path):
    files = {"בוחן.csv": b.as_text(b.google_forms()), "__MACOSX/._בוחן.csv": b"\0"}
    assert b.by_question(b.read(tmp_path, b.as_zip(files))) == b.BY_QUESTION
    with b.refused("holds 2 files"):
        b.read(tmp_path, b.as_zip(files | {"other.csv": b"answer\na"}))


def test_an_output_that_took_the_names_for_answers_is_read_without_them(tmp_path):
    rows = [["question", "id", "answer", "mark", "score", "source", "confidence", "needs_review"]]
    for question, answers in (("What is your name?", NAMES), ("Why tides?", WHY)):
        rows += [[question, n, text, "", 1, "predicted", 0.9, ""] for n, text in enumerate(answers)]
    found = b.read(tmp_path, rows)
    assert [row.answer for row in found.rows] == WHY
    assert "personal_questions" in [note.code for note in found.notes]


def as_output(folder, source):
    write_outcomes(path := folder / "out.csv", [Outcome(row) for row in source.rows], source)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("title", "cells", "role"),
    [("Sign here", NAMES, "name"), ("חתימה", HEBREW_NAMES, "name"), ("Locker", NUMBERS, "id")],
)
def test_what_was_unclear_is_so_in_an_output_too(tmp_path, title, cells, role):
    output = as_output(tmp_path, b.read(tmp_path, form({title: cells})))
    found = b.read(tmp_path, output)
    [(column, unclear)] = found.unclear.items()
    assert unclear == Unclear(title, role)
    with b.refused("Nothing was sent"):
        found.check_clear()
    assert {c.number: c.samples for c in preview(found.path).columns}[column] == cells[:3]
    assert b.read(tmp_path, output, roles={2: "answer", 3: "answer"}).unclear  # the form's own
    as_identity = b.read(tmp_path, output, roles={**found.roles, column: role})
    assert (b.by_name(as_identity), as_identity.unclear) == ({"Why tides?": WHY}, {})
    as_question = b.read(tmp_path, output, roles=found.roles)
    for source in (as_question, b.read(tmp_path, as_output(tmp_path, as_question))):
        assert (len(source.questions()), source.unclear) == (2, {})


def test_an_output_does_not_ask_what_she_has_answered(tmp_path):
    rows = form({"Sign here": NAMES, "Your name?": NAMES})
    source = b.read(tmp_path, rows, roles=dict.fromkeys((2, 3, 4), "answer"))
    found = b.read(tmp_path, as_output(tmp_path, source))
    assert (len(found.questions()), found.unclear) == (3, {})


def test_short_hebrew_answers_of_her_own_table_are_not_names(tmp_path):
    source = b.read(tmp_path, [["id", "answer"], *enumerate(HEBREW_NAMES, 1)])
    assert not b.read(tmp_path, as_output(tmp_path, source)).unclear
