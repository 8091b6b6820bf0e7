"""Undo, other tabs, and changes of scale or rubric lose nothing."""

from playwright.sync_api import expect

from review.running import current, press, ready, saved, settled


def items(review):
    marks = review.state()["questions"][0]["marks"]
    return [(mark["score"], mark["rubric"], mark["unknown"]) for mark in marks]


def test_a_rubric_changes_and_each_step_is_undone_after_a_restart(start, visit, unmarked):
    with start(unmarked) as review:
        page = visit(review.link)
        page.click("#next")
        page.get_by_role("radio", name="Rubric").check()
        page.get_by_label("Item", exact=True).nth(0).fill("tilt")
        page.get_by_label("Item", exact=True).nth(1).fill("rays")
        page.click("#tab-students")
        page.go_back()
        page.get_by_label("Item", exact=True).nth(1).press("Enter")
        marked = [press(page, "1", "Enter"), press(page, "1", "2", "Enter")]

        page.get_by_role("link", name="Guide and scoring").click()
        page.get_by_label("Item", exact=True).nth(0).fill("axis")
        page.get_by_label("Points", exact=True).nth(0).fill("2")
        page.get_by_role("button", name="Add an item").click()
        page.keyboard.type("days\n")
        saved(page, lambda: page.click("#item-same"))
        assert items(review) == [(2, ["axis"], ["days"]), (3, ["axis", "rays"], ["days"])]
        assert current(page) in marked
        expect(page.locator(".card .item")).to_have_count(1)
        press(page, "3", "Enter")
        assert [unknown for *_, unknown in items(review)].count([]) == 1
        judged = items(review)

    with start(unmarked) as review:
        page = visit(f"{review.link}#mark")
        ready(page)
        for shown in ("days", "rubric", marked[1]):
            page.keyboard.press("u")
            expect(page.locator("dialog")).to_contain_text(shown)
            saved(page, lambda: page.click("#agree"))
        assert items(review) == [(1, ["tilt"], [])]
        page.reload()
        for _ in range(3):
            page.click("#redo")
            saved(page, lambda: page.click("#agree"))
        assert items(review) == judged


def test_a_new_scale_asks_and_no_tab_overwrites_what_it_has_not_seen(start, visit, unmarked):
    with start(unmarked, "--scale=0-3") as review:
        page = visit(f"{review.link}#mark")
        shown = current(page)
        index = review.call("queue", skipped=[])["tasks"][0]["index"]
        review.act("marks.give", index=index, score=3)
        page.keyboard.type("1\n")
        expect(page.locator("#failure")).to_contain_text("Not saved.")
        expect(page.locator(".card .chip.given")).to_have_text("3")
        assert (current(page), list(review.marks().values())) == (shown, [3])

        review.act("groups.keep", indexes=[index], feedback="First.")
        page.reload()
        page.click("#tab-feedback")
        page.fill(".kept textarea", "Mine.")
        [group] = review.call("grades", question=0)["kept"]
        review.act("groups.edit", id=group["id"], feedback="Theirs.")
        page.keyboard.press("Control+Enter")
        expect(page.locator("#failure")).to_contain_text("Not saved.")
        expect(page.locator(".kept .notice")).to_contain_text("Theirs.")
        expect(page.locator(".kept textarea")).to_have_value("Mine.")
        assert len(review.readers("Theirs.")) == 1
        settled(page)
        saved(page, lambda: page.press(".kept textarea", "Control+Enter"))
        assert len(review.readers("Mine.")) == 1

        page.goto(review.at("scoring"))
        page.fill("#scale", "0-100")
        page.keyboard.press("Enter")
        expect(page.locator("#carry-proportion")).to_contain_text("3 becomes 100")
        assert list(review.marks().values()) == [3]
        saved(page, lambda: page.click("#carry-proportion"))
        assert list(review.marks().values()) == [100]
        press(page, "7", "5", "Enter")
        assert list(review.marks().values()) == [100, 75]
