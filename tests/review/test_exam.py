"""An export, from choosing the file to a second release, in Hebrew."""

import re

from playwright.sync_api import expect

from review.running import current, press, ready, saved, settled, words
from samples import HEBREW, read_csv, write_csv

SAY = words("he")
NAMES = ["אביב", "בר", "גל", "דקל", "הדר", "ורד", "זיו", "חן", "טל", "יובל"]
# Keys, products, files and addresses are the same in every language.
KEPT = (
    r"#[0-9a-f]{4}|\S*(responses|@|/tmp)\S*|\(\d\)\S*|\b[A-Z]\d?\b|Enter|English|Eshkol"
    "|'[^']*'|Moodle|Canvas|Brightspace|Excel|HTML|[CT]SV|JSON( Lines)?"
)


def moodle(path, answers):
    rows = [
        {"שם משפחה": "כהן", "שם פרטי": name, 'כתובת דוא"ל': f"p{n}@school.example", "מצב": "הסתיים"}
        | {f"תגובה {number}": text for number, text in enumerate(texts, 1)}
        for n, (name, texts) in enumerate(zip(NAMES, answers, strict=False))
    ]
    return write_csv(path, rows)


def check_hebrew(page):
    typed = page.evaluate("[...document.querySelectorAll('#grade-item')].map((box) => box.value)")
    shown = " ".join([page.locator("body").inner_text(), *typed])
    assert not re.findall("[A-Za-z]+", re.sub(KEPT, "", shown))


def mark_all(page, truth):
    page.click("#tab-mark")
    while (
        page.locator(".card[aria-busy=false] :is(.scorer, #done)").wait_for()
        or not page.locator("#done").count()
    ):
        check_hebrew(page)
        assert page.locator("#left").all_text_contents() != [SAY["about"].format(n=0)]
        press(page, truth[current(page)], "Enter")


def export(page):
    with page.expect_response("**/api/export?*") as reply:
        page.click("#agree")
    return reply.value.json()["files"]


def totals(path):
    return {row["Email address"][:2]: float(list(row.values())[1]) for row in read_csv(path)}


def test_an_export_goes_all_the_way_to_a_second_release(start, visit, tmp_path):
    rows = [
        row for row in read_csv(HEBREW) if re.fullmatch("[^A-Za-z]*[א-ת][^A-Za-z]*", row["answer"])
    ]
    truth = {row["answer"].strip(): row["reference"] for row in rows}
    answers = list(zip(list(truth)[:10], list(truth)[10:20], strict=True))
    (work := tmp_path / "work").mkdir()
    with start(work) as review:
        page = visit(review.link, "he")
        (tmp_path / "responses.csv").write_bytes(b"")
        page.set_input_files("#file", tmp_path / "responses.csv")
        expect(page.locator("#failure")).not_to_be_empty()
        check_hebrew(page)
        page.set_input_files("#file", moodle(tmp_path / "responses.csv", answers[:9]))
        page.click("#next")
        page.fill("#scale", "1")
        page.keyboard.press("Enter")
        expect(page.locator("#failure")).to_contain_text(SAY["notSaved"])
        check_hebrew(page)
        for number in "12":
            expect(page.locator("h1")).to_contain_text(number)
            page.fill("#scale", "0-3")
            saved(page, lambda: page.keyboard.press("Enter"))
        for typed, meaning in (("55", "המרב הוא 6"), ("5,5", "5.5"), ("half", "יש להקליד")):
            page.fill("#boundaries", typed)
            expect(page.locator("#meaning")).to_contain_text(meaning)
        page.fill("#boundaries", "50%")
        saved(page, lambda: page.click("#save-goal"))
        expect(page.locator("#boundaries")).to_have_value("3")

        page.click("#tab-results")
        expect(page.locator("#held li")).to_have_count(9)
        expect(page.locator("#unfinished > ul > li")).to_have_count(2)
        mark_all(page, truth)
        for view in ("exam", "feedback", "answers", "results"):
            page.click(f"#tab-{view}")
            settled(page)
            check_hebrew(page)
        page.click("#export-moodle")
        first = totals(export(page)[0]["path"])
        passes = {
            f"p{n}": sum(int(truth[t]) for t in texts) >= 3 for n, texts in enumerate(answers[:9])
        }
        assert len(first) == 9
        assert sum((first[key] >= 3) != passes[key] for key in first) <= 1
        expect(page.locator("#unchanged")).to_have_text(SAY["release.unchanged"])
        check_hebrew(page)

        page.click("#tab-students")
        page.fill("#find-student", "גל")
        page.get_by_role("link", name="גל").click()
        expect(page.locator("#statement #total")).to_have_text(f"{first['p2']:g}")
        page.get_by_role("button", name=SAY["student.change"]).first.click()
        ready(page)
        was = int(page.locator("dialog .verdict .chip").text_content().strip("≈"))
        page.keyboard.type(f"{(was + 1) % 4}f")
        saved(page, lambda: page.keyboard.type("הערעור התקבל\n"))
        settled(page)
        check_hebrew(page)

        page.click("#tab-exam")
        page.set_input_files("#file", moodle(tmp_path / "responses (1).csv", answers))
        page.click("#agree")
        expect(page.locator("h1")).to_have_text("responses (1).csv")
        mark_all(page, truth)
        page.click("#tab-results")
        expect(page.locator("#pending tbody tr")).to_have_text([re.compile("גל")])
        before = int(first["p2"])
        moved = SAY["change.score"].format(before=before, after=before - was + (was + 1) % 4)
        expect(page.locator("#pending td").last).to_have_text(re.compile(f"{moved}.*(עובר|נכשל)"))
        page.check("#changes-only")
        page.click("#export-moodle")
        second = totals(export(page)[0]["path"])
        assert set(second) == {"p2", "p9"}
        assert second["p2"] == first["p2"] - was + (was + 1) % 4
        expect(page.locator("details[id^=release-]")).to_have_count(2)

        with page.expect_response("**/api/export?*") as reply:
            page.click("#export-feedback")
        expect(page.locator("p.done").last).to_contain_text(".feedback.html")
        with page.expect_download() as download:
            page.get_by_role("link", name=SAY["export.get"]).last.click()
        assert download.value.suggested_filename.endswith(".feedback.html")
        sheets = visit(f"file://{reply.value.json()['files'][0]['path']}").locator(".student")
        expect(sheets).to_have_count(10)
        expect(sheets.filter(has_text="הערעור התקבל").locator("h1")).to_have_text(["גל כהן"])


def test_a_spot_check_is_blind_outlasts_a_reload_and_ends_in_plain_words(start, visit, english):
    truth = {row["answer"].strip(): row["reference"] for row in read_csv(english)}
    with start(english, "--scale=0,1,2", "--target=0.5") as review:
        page = visit(f"{review.link}#mark")
        while (
            page.locator(".card[aria-busy=false] :is(.scorer, #done)").wait_for()
            or not page.locator("#done").count()
        ):
            press(page, truth[current(page)], "Enter")
        expect(page.locator(".agreement")).to_contain_text(re.compile(r"likely \d+% to \d+%"))
        saved(page, page.get_by_role("button", name="Spot-check 10").click)
        press(page, truth[current(page)], "Enter")
        drawn = review.state()["questions"][0]["spotChecks"]
        page.goto(review.at("answers"))
        settled(page)
        assert page.locator(".picks .chip.none").count() > 0
        rows = read_csv(english)
        for index in drawn[1:]:
            review.act("marks.give", index=index, score=int(rows[index]["reference"]))
        page.click("#tab-mark")
        page.reload()
        ready(page)
        expect(page.locator(".card :is(.chip, #skip), aside .chip")).to_have_count(0)
        press(page, truth[current(page)], "Enter")
        expect(page.locator(".notice.spot")).to_contain_text("supports")
