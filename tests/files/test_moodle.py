"""Moodle's Responses report in its other settings, languages and formats."""

import json
import re

import pytest

from files import builders as b

HEADERS = {
    "de": "Nachname|Vorname|ID-Nummer|E-Mail-Adresse|Status|Begonnen|Beendet|Dauer|Bewertung/4,00"
    "|Frage 1|Antwort 1|Richtige Antwort 1",
    "fr": "Nom de famille|Prénom|Numéro d'identification|Adresse de courriel|Statut|Commencé"
    "|Terminé|Durée|Note/4,00|Question 1|Réponse 1|Réponse correcte 1",
    "old fr": "Nom|Prénom|Numéro d’identification|Adresse de courriel|État|Commencé le|Terminé"
    "|Temps utilisé|Note/4,00|Question 1|Réponse 1|Réponse correcte 1",
    "es": "Apellido(s)|Nombre|Número de ID|Dirección de correo|Estado|Comenzado el|Finalizado"
    "|Tiempo requerido|Calificación/4,00|Pregunta 1|Respuesta 1|Respuesta correcta 1",
    "ru": "Фамилия|Имя|Индивидуальный номер|Адрес электронной почты|Состояние|Тест начат|Завершено"
    "|Прошло времени|Оценка/4,00|Вопрос 1|Ответ 1|Правильный ответ: 1",
    "ar": "الاسم الأخير|الاسم الأول|رقم المعرف|عنوان البريد الإلكتروني|الحالة|بدأ في|تم"
    "|الوقت المستغرق|العلامة/4.00|السؤال 1|الإجابة 1|الإجابة الصحيحة  1",
    "en": "Surname|First name|ID number|Email address|Status|Started|Completed|Duration|Grade/4.00"
    "|Question 1|Response 1|Right answer 1",
}
# Finished, in progress, a later date and an earlier one.
CELLS = {
    "de": ("Beendet", "In Bearbeitung", "2. Mai 2025  09:01", "27. März 2025  09:01"),
    "fr": ("Terminée", "En cours", "2 avril 2025  09:01", "27 février 2025  09:01"),
    "old fr": ("Terminé", "En retard", "2 août 2025  09:01", "27 juin 2025  09:01"),
    "es": ("Finalizado", "En curso", "2 de abril de 2025  09:01", "27 de enero de 2025  09:01"),
    "ru": ("Завершенные", "В процессе", "2 Апрель 2025  09:01", "27 марта 2025  09:01"),
    "ar": ("منتهية", "قيد التنفيذ", "2 أبريل 2025  9:01 AM", "27 مارس 2025  9:01 AM"),
    "en": ("Finished", "In progress", "2 April 2025  9:01 AM", "27 March 2025  9:01 AM"),
}


def report(language):
    finished, unfinished, later, earlier = CELLS[language]

    def row(n, answer, state, started):
        ended = started if state == finished else "-"
        return [
            n,
            "Student",
            f"00{n}",
            b.email(n),
            state,
            started,
            ended,
            "",
            "-",
            "Why?",
            answer,
            "-",
        ]

    return [
        HEADERS[language].split("|"),
        row("1", "new", finished, later),
        row("1", "old", finished, earlier),
        row("2", "draft", unfinished, later),
        row("2", "only", finished, earlier),
    ]


def as_download(rows):
    keys = [re.sub("[^a-z0-9_-]", "", name.lower()) for name in rows[0]]
    return json.dumps([[dict(zip(keys, row, strict=True)) for row in rows[1:]]])


@pytest.mark.parametrize(
    ("language", "form"),
    [
        *((name, b.as_text) for name in HEADERS),
        *((name, as_download) for name in ("en", "de", "fr", "es")),
    ],
)
def test_languages_and_the_json_download(tmp_path, language, form):
    found = b.read(tmp_path, form(report(language)))
    assert [(row.question, row.answer, row.identity) for row in found.rows] == [
        ("1", answer, {"name": f"Student {n}", "email": b.email(n), "id_number": f"00{n}"})
        for n, answer in ((1, "new"), (2, "only"))
    ]
    assert found.prompts == {"1": "Why?"}
    assert "columns_not_read" not in [note.code for note in found.notes]


def test_addresses_under_a_sites_own_heading(tmp_path):
    header, *rows = report("de")
    header[3] = "Schulpost"
    assert b.read(tmp_path, [header, *rows]).rows[0].identity["email"] == b.email(1)


def test_what_cannot_be_read_is_refused_with_the_way_out(tmp_path):
    italian = ["Cognome", "Nome", "Stato", "Valutazione/4,00", "Risposta 1"]
    with b.refused("language to English"):
        b.read(tmp_path, [italian, ["1", "Student", "Completato", "-", "a"]])
    with b.refused("with the responses shown"):
        b.read(tmp_path, [row[:-2] for row in report("fr")])
    for lists in (b.moodle()[1:], [b.moodle()[1:]], [b.moodle()[1:2]]):
        with b.refused("no column names.*HTML table"):
            b.read(tmp_path, json.dumps(lists))


def test_a_questions_number_is_any_text(tmp_path):
    numbers = ["1", "2a", "2.1", "B-ii", "Bonus task", "3א"]
    header = [f"{part} {n}" for n in numbers for part in ("Question", "Response", "Right answer")]
    cells = [cell for n in numbers for cell in (f"Asked {n}", f"said {n}", "-")]
    found = b.read(
        tmp_path, [[*b.MOODLE_HEADER, *header, "Mine"], b.moodle_row("01", [*cells, "x"])]
    )
    assert [(row.question, row.answer) for row in found.rows] == [(n, f"said {n}") for n in numbers]
    assert found.prompts["B-ii"] == "Asked B-ii"
    assert "were not read: 'Mine'" in b.said(*found.notes)


def tries(n, started, *responses, state="Finished"):
    rows = [b.moodle_row(n, cells, started=started) for cells in responses]
    for row in rows[1:]:
        row[3] = ""
    for row in rows:
        row[4] = state if row is rows[-1] else ""
    return rows


@pytest.mark.parametrize("options", [{}, {"id_column": "Email address"}])
def test_all_tries_gives_each_questions_last(tmp_path, options):
    rows = [
        *tries("01", "4 March 2025", ["essay", "a"], ["-", "b"], ["-", "c"]),
        *tries("01", "3 March 2025", ["old essay", "x"], ["-", "y"]),
        *tries("02", "3 March 2025", ["-", "a"], ["-", "b"]),
        *tries("03", "3 March 2025", ["draft", "a"], ["-", "b"], state="In progress"),
    ]
    found = b.read(tmp_path, [b.moodle()[0], *rows], **options)
    assert b.by_question(found) == [["essay", ""], ["c", "b"]]
    assert [row.identity["email"] for row in found.rows[::2]] == [b.email("01"), b.email("02")]


def test_first_try_rows_with_no_state_are_separate_attempts(tmp_path):
    rows = [
        *tries("01", "3 March 2025", ["old", "x"], state=""),
        *tries("01", "4 March 2025", ["new", "-"], state=""),
    ]
    assert b.answers(b.read(tmp_path, [b.moodle()[0], *rows])) == ["new", ""]


def one_question(*texts):
    rows = [b.moodle_row(f"{n:02}", [text]) for n, text in enumerate(texts)]
    return [[*b.MOODLE_HEADER, "Response 1"], *rows]


def test_the_html_table_has_each_answer_whole(tmp_path):
    texts = ["x<5 and y>2", "<br>", 'Write &lt; for "less"', "if a:\n    b", "'=1", "</td> שלום"]
    found = b.read(tmp_path, b.as_page(one_question(*texts, "-")))
    assert b.answers(found) == [*texts, ""]
    assert "moodle_cuts_answers" not in [note.code for note in found.notes]


@pytest.mark.parametrize("form", [b.as_text, b.as_workbook, as_download])
def test_in_other_downloads_an_empty_cell_needs_a_person(tmp_path, form):
    found = b.read(tmp_path, form(one_question("", "", "-", "x")))
    assert [row.attachment for row in found.rows] == [True, True, False, False]
    assert len(set(b.answers(found))) == 4
    assert "as an HTML table" in b.said(*found.notes)


def test_a_whole_answer_knows_its_cut_form(tmp_path):
    pairs = {"x<5 and y>2": "x2", "x<=5, so": "x", "<5": "", "List<List<T>> a < b": "List a < b"}
    whole = b.read(tmp_path, b.as_page(one_question(*pairs, "x < 5"))).rows
    cut = b.read(tmp_path, one_question(*pairs.values(), "x < 5")).rows
    assert [row.id for row in whole] == [row.id for row in cut]
    assert [c.answer in w.earlier_forms for c, w in zip(cut, whole, strict=True)] == [1, 1, 1, 1, 0]


def test_a_last_try_that_was_cut_to_nothing_is_not_replaced_by_an_earlier_one(tmp_path):
    found = b.read(tmp_path, [b.moodle()[0], *tries("01", "4 March 2025", ["a", "x"], ["-", ""])])
    assert [row.attachment for row in found.rows] == [False, True]


@pytest.mark.parametrize("step", ["  ", "   ", "    "])
def test_code_gets_back_the_lines_that_moodle_made_spaces(tmp_path, step):
    inside, after = (f"def f(s):\n{step}for x in s:\n{step * 2}g(x)\n{step * n}h()" for n in (2, 1))
    prose = "It is tilted.\n\nSo days are longer."
    cells = [text.replace("\n", "   ") for text in (inside, after, prose)]
    assert b.answers(b.read(tmp_path, one_question(*cells))) == [inside, after, cells[2]]
