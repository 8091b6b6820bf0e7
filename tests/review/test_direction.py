"""Mixed text, by where the browser draws each glyph; and students' text stays text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from eshkol_marking.reports.direction import shown
from review.running import settled
from samples import write_csv

# Each text's pieces, which must stand from right to left, and each formula from left to right.
TEXTS = [
    ("הנקודה ", "(2, 7)", " על הישר"),
    ("בתחום ", "[0, 5)", " בלבד"),
    ("כי ", "12 : 4", " הם שלוש"),
    ("יש ", "5!", " סידורים"),
    ("היון ", "Cl-", " שלילי"),
    ("לכן ", "∠ABC = 90°", " בדיוק"),
    ("", "CO2", " + מים"),
    ("נקלט ", "CO2", ". ", "O2", " נפלט"),
    ("", "ATP", " נוצר כאשר ", "6CO2 + 6H2O → C6H12O6", ", בתא."),
    ("الجواب هو ", "x - 2 = 5", " فقط"),
]
GLYPHS = """(element) => {
  const [found, walker] = [[], document.createTreeWalker(element, NodeFilter.SHOW_TEXT)];
  for (let node; (node = walker.nextNode()); )
    for (let place = 0; place < node.length; place++) {
      const range = new Range();
      range.setStart(node, place);
      range.setEnd(node, place + 1);
      const { left, right } = range.getBoundingClientRect();
      found.push([(left + right) / 2, node.data[place]]);
    }
  return found.sort((one, other) => one[0] - other[0]).map((pair) => pair[1]).join("");
}"""


def from_the_left(pieces):
    return "".join(p if n % 2 else p[::-1] for n, p in reversed(list(enumerate(pieces))))


def test_formulas_stand_whole_and_markup_stays_text(start, visit, tmp_path):
    script = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
    texts = [*("".join(pieces) for pieces in TEXTS), script]
    rows = [
        {"question": "<b>", "id": f"s{n}", "name": f"<i>{n}", "answer": text, "mark": n % 2}
        for n, text in enumerate(texts)
    ]
    expected = [from_the_left(pieces) for pieces in TEXTS]
    with start(write_csv(tmp_path / "class.csv", rows), "--scale=0,1") as review:
        for index, text in enumerate(texts):
            review.act("feedback.comment", index=index, text=text)
        review.act("groups.keep", indexes=[len(TEXTS)], name=script, feedback=script)
        pages = []
        for language in ("he", "en"):
            pages.append(page := visit(review.at("answers"), language))
            settled(page)
            assert [line.evaluate(GLYPHS) for line in page.locator(".picks .answer").all()][
                :-1
            ] == expected
        page.check("#answer-all")
        page.click("#make-group")
        expect(page.locator("dialog mark").first).to_be_visible()  # highlights split the text
        assert [line.evaluate(GLYPHS) for line in page.locator("dialog .answer").all()][
            :-1
        ] == expected

        for kind in ("report", "feedback"):
            path = review.call("export", format=kind, include_unreviewed=True)["files"][0]["path"]
            pages.append(sheets := visit(f"file://{path}"))
        assert [line.evaluate(GLYPHS) for line in sheets.locator(".feedback").all()][
            :-1
        ] == expected
        report = pages[2]  # which quotes no student, but names the question
        expect(report.get_by_text(script)).to_have_count(0)
        for page in pages:
            expect(page.get_by_text("<b>" if page is report else script).first).to_be_attached()
            expect(page.locator("body :is(script, b, i, img[src=x])")).to_have_count(0)
            assert page.title() != "run"


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("כי 3 - 2 = 1, ולכן נשאר אחד", ["3 - 2 = 1"]),
        ("התוצאה היא -5 מעלות", ["-5"]),
        ("עולה ב-5 מעלות, בסעיפים 1, 2", []),
        ("הפונקציה f(x) = (x+1)^2 (ראו ATP) עולה", ["f(x) = (x+1)^2", "ATP"]),
        ("אנרגיה (ATP בעיקר)", ["ATP"]),
        ("ה-DNA-פולימראז פועל על CO2+מים", ["DNA", "CO2"]),
        ("היונים Cl-, Na+ וגם SO4^2-.", ["Cl-", "Na+", "SO4^2-"]),
        ("זהו ATP! יש (n-1)! דרכים", ["ATP", "(n-1)!"]),
        ("הקבוצה {1, 2, 3} והקטע (-∞, 5]", ["{1, 2, 3}", "(-∞, 5]"]),
        ("לכן x = 2, 3 או y = 1, z = 4", ["x = 2, 3", "y = 1", "z = 4"]),
        ("המילה 'ATP' והנגזרת f'", ["ATP", "f'"]),
        ("הוא כתב לנו Rain falls. Plants grow. וזהו", ["Rain falls. Plants grow"]),
    ],
)
def test_a_formula_ends_where_the_sentence_goes_on(text, formulas):
    assert shown(text)[1::2] == formulas


def test_english_that_quotes_a_hebrew_word_stays_left_to_right():
    text = "אשכול means a cluster of grapes"
    assert shown(text) == text


@given(st.text("אבxy12 -+=()[].,!':\n"))
def test_no_character_is_lost(text):
    assert "".join(shown(text)) == text.strip()
