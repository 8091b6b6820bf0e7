"""Second thoughts and stray keys send nothing to the wrong student, and lose nothing."""

from playwright.sync_api import expect

from review.running import current, press, read_on, ready, saved
from samples import write_csv

TEXTS = [*["The tilt."] * 3, "We are nearer the sun.", "It spins.", "The clouds."]


def small(path):
    return write_csv(path, [{"id": f"p{n}", "answer": text} for n, text in enumerate(TEXTS)])


def tick(page, *indexes):
    page.check("#answer-all")
    page.uncheck("#answer-all")
    for index in indexes:
        page.check(f"#answer-{index}")


def test_words_and_ticks_stay_with_those_whom_they_were_for(start, visit, tmp_path):
    with start(small(tmp_path / "class.csv"), "--scale=0,1,2") as review:
        page = visit(review.at("feedback"))
        expect(page.locator("main")).to_contain_text("There are no marks yet")
        review.act("marks.give", index=5, score=0)
        page.goto(review.at("answers"))
        page.reload()
        tick(page, 3, 4)
        page.click("#make-group")
        page.uncheck("#member-4")
        page.fill("#group-feedback", "Abandoned.")
        for indexes, way in (([3, 4], "mark-ticked"), ([0, 4], "make-group")):
            page.keyboard.press("Escape")
            tick(page, *indexes)
            page.click(f"#{way}")
            expect(page.locator("#group-feedback")).to_have_value("")
            expect(page.locator("#member-4")).to_be_checked()
        page.fill("#group-feedback", "First.")
        page.fill("#group-name", "Mine")
        saved(page, lambda: page.click("#keep"))

        expect(page.locator(".tag.member")).to_have_text(["Mine", "Mine"])
        page.select_option("#group-filter", index=1)
        expect(page.locator("#found")).to_have_text("4 answers")
        page.click("#answer-open-0")
        page.fill("#dialog-comment", "Second.")
        page.click("#save-comment")
        expect(page.locator("dialog").last).to_contain_text("3 of these students already get")
        saved(page, lambda: page.click("#overlap-new"))
        assert (review.readers("Second."), review.readers("First.")) == ({"p0", "p1", "p2"}, {"p4"})

        page.set_viewport_size({"width": 360, "height": 640})
        page.click("#tab-feedback")
        assert page.locator(".kept h3").first.bounding_box()["height"] < 30  # one line
        page.set_viewport_size({"width": 1280, "height": 720})

        page.click("#tab-answers")
        page.click("#answer-open-5")
        page.fill("#dialog-comment", "See me.")
        page.get_by_role("button", name="Withdraw the mark").click()
        page.click("#agree")
        expect(page.locator("dialog")).to_have_count(0)
        [question] = review.state()["questions"]
        assert (question["marks"], question["comments"]) == ([], [[5, "See me."]])

        review.act("marks.give", index=5, score=0)
        page.click("#answer-open-3")
        page.fill("#dialog-comment", "For this year's p3.")
        page.keyboard.press("Escape")
        page.keyboard.press("Escape")
        page.click("#tab-exam")
        rows = [{"id": f"p{n}", "answer": TEXTS[3] if n == 3 else f"New {n}."} for n in range(6)]
        (tmp_path / "next").mkdir()
        page.set_input_files("#file", write_csv(tmp_path / "next" / "other.csv", rows))
        page.click("#agree")
        expect(page.locator("h1")).to_have_text("other.csv")
        page.click("#tab-answers")
        page.click("#answer-open-3")
        expect(page.locator("#dialog-comment")).to_have_value("")


def test_a_key_waits_for_a_save_and_for_lines_below_the_window(start, visit, unmarked):
    with start(unmarked, "--scale=0,1,2") as review:
        page, held = visit(f"{review.link}#mark"), []
        first = current(page)
        page.route("**/api/act?*", lambda route: held.append(route), times=1)
        with page.expect_request("**/api/act?*"):
            page.keyboard.type("1\n")
        page.keyboard.type("sgu")
        held[0].continue_()
        expect(page.locator("#status")).to_contain_text("Undone")
        assert (current(page), review.marks()) == (first, {})
        expect(page.locator("#together")).to_have_attribute("aria-pressed", "false")

        page.set_viewport_size({"width": 1000, "height": 330})
        press(page, "g")
        ready(page)
        page.keyboard.type("2\n")
        expect(page.locator("#status")).to_contain_text("here is the rest")
        assert review.marks() == {}
        read_on(page)
        assert len(review.marks()) > 4

        page.click("#tab-answers")
        page.check("#answer-all")
        page.click("#make-group")
        page.fill("#group-feedback", "For all.")  # which jumps over the list
        page.keyboard.press("Control+Enter")
        expect(page.locator("#status")).to_contain_text("here is the rest")
        assert not review.saved().groups

        page.keyboard.press("Escape")
        review.act("groups.keep", indexes=[0], feedback="Kept.")
        page.goto(review.at("feedback"))
        page.reload()
        page.click("#suggested-2-add")
        expect(page.locator("dialog .feedback")).to_have_text("Kept.")
        count = int(page.locator("#group-reach").text_content().split()[1])
        saved(page, lambda: page.click("#keep"))
        assert len(review.readers("Kept.")) == count + 1


def test_an_item_keeps_its_key_and_its_ticks_pass_to_no_other(start, visit, tmp_path):
    with start(small(tmp_path / "class.csv"), "--rubric=tilt,light") as review:
        review.act("marks.give", index=0, rubric=["tilt", "light"])
        page = visit(review.at("scoring"))
        page.get_by_label("Item", exact=True).nth(0).fill("the tilt")
        page.get_by_label("Item", exact=True).nth(1).fill("spelling")
        page.click("#save-scoring")
        page.click("#item-same")
        page.click("#item-other")
        assert current(page) == TEXTS[0]
        expect(page.locator(".item kbd")).to_have_text(["2"])
        page.keyboard.press("1")
        expect(page.locator(".help")).to_contain_text("No item here has the key")
        page.keyboard.press("Enter")
        [mark] = review.saved().marks.values()
        assert (mark.rubric, mark.unknown) == (["the tilt"], ["spelling"])
        press(page, "2", "Enter")
        assert [row["score"] for row in review.output()[:3]] == ["2", "2", "2"]
