"""The next card does not wait for the refit."""

from playwright.sync_api import expect

from review.running import press, ready
from samples import ENGLISH, read_csv, write_csv


def test_cards_come_with_their_evidence_while_no_refit_arrives(start, visit, tmp_path):
    rows = [row | {"opinion": 1} for row in read_csv(ENGLISH)]  # so that no card is blind
    with start(
        write_csv(tmp_path / "class.csv", rows),
        "--scale=0-2",
        "--opinion-column=opinion",
        "--target=0.98",
    ) as review:
        page, held = visit(f"{review.link}#mark"), []
        page.locator(".card .scorer").wait_for()
        page.route("**/api/queue?*", lambda route: held.append(route), times=1)
        page.route("**/api/grades?*", lambda route: route.abort())
        tasks = review.call("queue", skipped=[])["tasks"]
        assert len(tasks) == 10
        assert {task["blind"] for task in tasks} == {False}
        for task in tasks:
            expect(page.locator(".card[aria-busy=false] .scorer")).to_be_visible()
            expect(page.locator(".card .verdict .chip.predicted")).to_have_count(1)
            if task is not tasks[-1]:
                press(page, "1", "Enter")
        ready(page)
        page.keyboard.press("Enter")
        expect(page.locator(".card")).to_have_attribute("aria-busy", "true")
        assert not page.locator("#done").count()
        held[0].continue_()
        expect(page.locator(".card[aria-busy=false] .scorer")).to_be_visible()


def test_a_question_that_the_tab_knows_is_not_sent_again(start, english):
    with start(english, "--scale=0-2") as review:
        [question] = review.state()["questions"]
        known = [question["stamp"]]
        assert review.call("state", known=known)["questions"] == [{"key": question["key"]}]
        review.act("feedback.comment", index=0, text="Why?")
        assert review.call("state", known=known)["questions"][0]["comments"] == [[0, "Why?"]]
