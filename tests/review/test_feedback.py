"""Feedback reaches those whom the page named, and stays with them."""

import re

from playwright.sync_api import expect

from review.running import current, press, ready, saved, settled
from samples import ENGLISH, HEBREW, read_csv, write_csv

ADVICE = "Why do the hemispheres differ?"


def ticked(page, rows):
    """The ids of those whose answers are ticked in the dialog."""
    boxes = page.locator("dialog .picks input:checked").all()
    texts = {
        rows[int(box.get_attribute("id").split("-")[-1])]["answer"].lower().strip(". ")
        for box in boxes
    }
    return {row["id"] for row in rows if row["answer"].lower().strip(". ") in texts}


def open_student(page, name):
    page.click("#tab-students")
    page.fill("#find-student", name)
    page.get_by_role("link", name=name).click()
    page.get_by_role("button", name="Change or comment").click()
    ready(page)


def test_a_groups_feedback_outlasts_marks_an_appeal_edits_and_late_answers(start, visit, english):
    everyone = read_csv(ENGLISH)
    rows = read_csv(write_csv(english, everyone[:55]))
    with start(english, "--scale=0,1,2") as review:
        page = visit(review.at("feedback"))
        expect(page.locator(".suggested h3").first).to_have_text("Group 1")
        page.get_by_role("button", name="See all, and write feedback").first.click()
        page.locator("dialog .picks input").last.uncheck()
        members = ticked(page, rows)
        assert len(members) >= 3
        expect(page.locator("#group-reach")).to_contain_text(f"these {len(members)} students")
        page.fill("#group-feedback", ADVICE)
        page.keyboard.press("Escape")
        page.get_by_role("button", name="See all, and write feedback").first.click()
        expect(page.locator("#group-feedback")).to_have_value(ADVICE)
        assert ticked(page, rows) == members
        saved(page, lambda: page.click("#keep"))
        assert review.readers(ADVICE) == members

        for index in range(30, 55):
            review.act("marks.give", index=index, score=int(rows[index]["reference"]))
        assert review.readers(ADVICE) == members

        # An appeal changes one student, who alone is put before her.
        before = {row["id"]: row for row in review.output()}
        appellant = min(members)
        open_student(page, appellant)
        page.keyboard.type("2f")
        saved(page, lambda: page.keyboard.type("Appeal accepted.\n"))
        expect(page.locator("#still-fits")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator("article .feedback")).to_have_text(f"Appeal accepted.\n\n{ADVICE}")
        assert (review.readers("Appeal"), review.readers(ADVICE)) == ({appellant}, members)
        assert before[appellant]["score"] != "2"
        expect(page.locator("article .notice")).to_contain_text(
            "Does the group's feedback still fit"
        )
        page.click("#tab-feedback")
        changed = page.locator("details.changed")
        changed.locator("li", has=page.locator(".chip", has_text="2")).locator(
            "input"
        ).first.check()
        saved(page, changed.get_by_role("button", name="Take out of the group").click)
        members.remove(appellant)
        assert review.readers(ADVICE) == members

        settled(page)
        page.locator("details.members summary").click()
        page.locator("details.members .picks input").first.check()
        saved(page, page.get_by_role("button", name="Split into a new group").click)
        expect(page.locator(".kept")).to_have_count(2)
        page.locator(".kept textarea").last.fill("Think of Australia.")
        saved(page, lambda: page.keyboard.press("Control+Enter"))
        parted = review.readers("Australia")
        assert parted
        assert review.readers(ADVICE) == members - parted

        page.click("#tab-answers")
        stranger = next(row for row in rows if row["reference"] == "2")
        page.fill("#search", stranger["answer"])
        page.locator(".picks input").first.check()
        page.click("#move-ticked")
        page.select_option("#target-group", index=1)
        expect(page.locator("dialog .feedback")).to_have_text("Think of Australia.")
        saved(page, lambda: page.click("#agree"))
        moved = {row["id"] for row in rows if row["answer"] == stranger["answer"]}
        parted, members = parted | moved, members | moved
        for index in range(10, 30):
            if rows[index]["id"] != appellant:
                review.act("marks.give", index=index, score=int(rows[index]["reference"]))

        late = write_csv(english.parent.parent / f"{english.parent.name}-late.csv", everyone)
        page.click("#tab-exam")
        page.set_input_files("#file", late)
        page.get_by_role("button", name="Carry on with my work").click()
        expect(page.locator(".notice").first).to_contain_text("50")
        assert (review.readers("Australia"), review.readers(ADVICE)) == (parted, members - parted)

        page.click("#tab-feedback")
        page.locator(".kept").last.get_by_role("button", name="Merge into another").click()
        expect(page.locator("dialog .feedback")).to_be_visible()
        merged = page.locator("dialog .feedback").text_content()
        page.click("#agree")
        expect(page.locator("dialog .option")).to_have_count(3)  # either text, or both
        saved(page, lambda: page.click("#merged-0"))
        expect(page.locator(".kept")).to_have_count(1)
        assert review.readers(merged) == members

        page.locator("details.proposed summary").click()
        page.locator("details.proposed .picks input").first.check()
        count = int(
            re.search(r"\d+", page.locator("details.proposed .for-ticked").text_content())[0]
        )
        saved(page, page.get_by_role("button", name="Add to the group").click)
        assert len(review.readers(merged) - members) == count

        settled(page)
        page.get_by_role("button", name="Delete the group").click()
        page.keyboard.press("Enter")  # agrees to nothing
        page.get_by_role("button", name="Cancel").click()
        assert review.readers(merged) > members


def test_one_of_equal_answers_or_blanks_is_changed_alone(start, visit, tmp_path):
    texts = ["The tilt."] * 3 + [""] * 2 + ["We are nearer the sun."]
    rows = [{"id": f"p{n}", "name": f"Pupil {n}", "answer": text} for n, text in enumerate(texts)]
    with start(write_csv(tmp_path / "class.csv", rows), "--scale=0,1,2", "--marker=RK") as review:
        review.act("marks.give", index=5, score=0)
        page = visit(f"{review.link}#mark")
        assert current(page) == "The tilt."
        expect(page.locator("body")).not_to_contain_text("Pupil")
        expect(page.get_by_label("Feedback for these 3 students")).to_be_visible()
        page.keyboard.type("1f")
        press(page, *"Good", "Enter")
        assert review.readers("Good") == {"p0", "p1", "p2"}
        for name in ("Pupil 0", "Pupil 4"):
            open_student(page, name)
            saved(page, lambda: page.keyboard.type("2\n"))
            if name == "Pupil 0":
                page.click("#still-fits")
            expect(page.locator("#total")).to_have_text("2")
            expect(page.locator("article")).to_contain_text("RK marked it, for this student alone.")
        rows = review.output()
        assert [row["score"] for row in rows] == ["2", "1", "1", "0", "2", "0"]
        assert [row["marker"] for row in rows] == ["RK", "RK", "RK", "", "RK", "RK"]


def test_a_line_changes_as_one_and_a_student_is_erased(start, visit, tmp_path):
    texts = ["13 original colonies"] * 7 + ["The states."]
    rows = [{"id": f"p{n}", "name": f"Pupil {n}", "answer": text} for n, text in enumerate(texts)]
    with start(write_csv(tmp_path / "class.csv", rows), "--scale=0,1,2") as review:
        review.act("marks.give_many", indexes=list(range(8)), score=1, feedback=ADVICE)
        page = visit(review.at("answers"))
        page.locator(".picks li", has_text="colonies").get_by_role("button", name="Open").click()
        ready(page)
        expect(page.get_by_label("also for the 6 others")).to_be_checked()
        saved(page, lambda: page.keyboard.type("2\n"))
        saved(page, lambda: page.click("#fits-no-more"))
        assert [row["score"] for row in review.output()] == [*"2222222", "1"]
        assert review.readers(ADVICE) == {"p7"}

        page.click("#tab-students")
        page.get_by_role("link", name="Pupil 7").click()
        page.click("#erase")
        page.click("#agree")
        expect(page.locator(".notice", has_text="still hold")).to_contain_text("class.graded.csv")
        assert ":p7" not in review.marks_file.read_text("utf-8")
        assert len(review.output()) == 7


def test_alike_answers_are_marked_together_and_undone_as_one(start, visit, english):
    with start(english, "--scale=0,1,2", "--target=1") as review:
        page = visit(f"{review.link}#mark")
        ready(page)
        page.fill("#comment", "For one student.")
        press(page, "Escape", "g")
        lines = page.locator(".card .picks li")
        ready(page)
        while lines.count() < 4:
            press(page, "s")
            ready(page)
        expect(page.locator(".card mark").first).to_be_visible()
        expect(page.locator("#comment")).to_have_value("")
        exceptions = lines.locator(".answer").all_text_contents()[-2:]
        for line in lines.all()[-2:]:
            line.locator("input").uncheck()
        count = int(re.search(r"\d+", page.locator("#reach").text_content())[0])
        page.fill("#comment", ADVICE)
        press(page, "Enter", "1", "Enter")
        marked = set(list(review.marks())[25:])
        assert len(marked) == count
        assert review.readers(ADVICE) == marked
        assert not marked & {row["id"] for row in read_csv(english) if row["answer"] in exceptions}
        expect(lines.locator(".answer")).to_have_text(exceptions)
        saved(page, lambda: page.keyboard.press("u"))
        assert (len(review.marks()), review.readers(ADVICE)) == (25, set())
        expect(page.locator("#status")).to_contain_text("with their group and its feedback")
        expect(page.locator("#comment")).to_have_value(ADVICE)
        unticked = lines.filter(has=page.locator("input:not(:checked)"))
        expect(unticked.locator(".answer")).to_have_text(exceptions)


def test_feedback_by_profile_and_by_item_follows_the_rubric(start, visit, tmp_path):
    rows, items = read_csv(HEBREW)[:24], ["transport", "respiration", "energy"]
    file = write_csv(tmp_path / "class.csv", [{"id": r["id"], "answer": r["answer"]} for r in rows])
    with start(file, "--rubric", ",".join(items)) as review:
        for index, row in enumerate(rows):
            review.act("marks.give", index=index, rubric=[i for i in items if row[i] == "1"])
        page = visit(review.at("feedback"))
        expected = {
            "profile-011": {r["id"] for r in rows if [r[i] for i in items] == ["1", "0", "0"]},
            "item-2": {row["id"] for row in rows if row["energy"] == "0"},
        }
        for box, ids in expected.items():
            expect(page.locator(f"#{box}-readers summary")).to_have_text(
                f"Goes to {len(ids)} students."
            )
            page.fill(f"#{box}", f"For {box}")
            page.click("#tab-results")
            expect(page.locator(".unsaved q")).to_have_text(f"For {box}")
            page.click(".unsaved a")
            saved(page, page.locator(f"#{box}-save").click)
            expect(page.locator(f"#{box}-save")).to_have_text("Saved")
            assert review.readers(f"For {box}") == ids
