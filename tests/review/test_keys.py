"""No key reaches an answer that the teacher has not had time to see."""

import re

from playwright.sync_api import expect

from review.conftest import SEES_AT_ONCE
from review.running import current, press, read_on, ready, saved
from samples import read_csv, write_csv


def test_slips_of_the_hand_mark_nothing(start, visit, unmarked):
    with start(unmarked, "--scale=0..10") as review:
        page = visit(f"{review.link}#mark", waits=True)
        first = current(page)
        page.keyboard.type("7.5\n\n")
        expect(page.locator(".help")).to_contain_text(re.compile("7.5.* is not on the scale"))
        assert (current(page), review.marks()) == (first, {})
        page.keyboard.type("77\n")
        assert (current(page), review.marks()) == (first, {})

        page.click("#tab-mark")  # the link now has the focus, but Enter is for the score
        press(page, "1", "0", "Enter", "Enter")
        page.locator(".scorer[data-ready=false]").wait_for(state="attached")
        page.keyboard.type("3\n")  # as the next answer appears
        page.locator(".scores button").first.dispatch_event("click")
        second = current(page)
        page.locator(".scores button").first.dispatch_event("click", {"detail": 2})
        assert list(review.marks().values()) == [10]

        page.keyboard.press("4")
        saved(page, lambda: page.keyboard.down("Enter"))
        expect(page.locator("#current")).not_to_have_text(second)
        ready(page)
        page.keyboard.press("5")
        page.keyboard.down("Enter")  # still held
        page.keyboard.up("Enter")
        # U, on a Hebrew layout.
        page.locator(".card").dispatch_event("keydown", {"key": "ו", "code": "KeyU"})
        expect(page.locator("#current")).to_have_text(second)
        assert list(review.marks().values()) == [10]

        lock = review.marks_file.with_name(f"{review.marks_file.name}.lock")
        lock.unlink(missing_ok=True)
        lock.mkdir()
        ready(page)
        page.keyboard.type("2\n")
        expect(page.locator("#failure[role=alert]")).to_contain_text("Not saved.")
        assert current(page) == second
        lock.rmdir()
        press(page, "Enter")
        assert list(review.marks().values()) == [10, 2]
        ready(page)

    page.keyboard.type("1\n")
    expect(page.locator("#failure[role=alert]")).to_contain_text("Eshkol does not answer")


def test_a_doubled_enter_accepts_one_prediction(start, visit, english):
    """An answer that has an opinion is not asked about blind."""
    write_csv(english, [row | {"opinion": row["reference"]} for row in read_csv(english)])
    with start(english, "--scale=0,1,2", "--target=1", "--opinion-column=opinion") as review:
        page = visit(f"{review.link}#mark", waits=True)
        before = len(review.state()["questions"][0]["marks"])
        ready(page)
        offered = page.locator(".card .chip.predicted").text_content()
        # On a busy machine these keys may come later than any teacher's would.
        page.evaluate("() => " + SEES_AT_ONCE.replace("? 0", "? 60000"))
        press(page, "Enter", "Enter")
        page.keyboard.press("Enter")
        expect(page.locator(".card[aria-busy=false]")).to_be_visible()
        assert [f"≈{score:g}" for score in list(review.marks().values())[before:]] == [offered]


def test_every_item_has_a_key_and_a_long_answer_is_shown_whole(start, visit, tmp_path):
    items = [f"item{number}" for number in range(1, 34)]
    essay = "The axis leans, and so the light changes. " * 120 + "THE END"
    rows = [
        {"question": q, "id": n, "answer": a} for q in "12" for n, a in enumerate((essay, "No."))
    ]
    with start(write_csv(tmp_path / "class.csv", rows), "--rubric", ",".join(items)) as review:
        review.act("marks.give", index=1, rubric=[])
        page = visit(review.at("mark"))
        assert current(page) == essay
        page.locator(".scorer").evaluate("scorer => scorer.dataset.ready = false")
        page.keyboard.press("1")  # too soon
        ready(page)
        page.keyboard.press("Enter")
        expect(page.locator(".help")).to_contain_text("press Enter again")
        assert len(set(page.locator(".item kbd").all_text_contents())) == len(items)
        assert page.evaluate("current.scrollHeight <= current.clientHeight")
        page.keyboard.type("90a")
        page.keyboard.press("Shift+B")
        assert read_on(page) > 0
        assert review.state()["questions"][0]["marks"][1]["rubric"] == [
            *("item9", "item10", "item11", "item33")
        ]

        page.click("#tab-exam")
        expect(page.locator("li.question .tag")).to_have_text(["✓ Done", "Mark"])

        page.goto(review.at("answers"))
        line = page.locator(".picks .answer").first
        assert line.evaluate("line => line.scrollHeight <= line.clientHeight")
        page.click("#answer-open-0")
        ready(page)
        page.keyboard.type("1fShorter, please.")
        assert read_on(page) > 0
        [question, _] = review.state()["questions"]
        assert question["marks"][1]["rubric"] == ["item1", "item9", "item10", "item11", "item33"]
        assert question["comments"] == [[0, "Shorter, please."]]
