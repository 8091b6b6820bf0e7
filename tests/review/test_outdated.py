"""A card that was ready ahead never shows what rests on a scale or a mark that has gone."""

from playwright.sync_api import expect

from review.running import ready
from samples import ENGLISH, read_csv, write_csv


def test_cards_are_dealt_again_when_what_they_rest_on_changes(start, visit, tmp_path):
    rows = [row | {"opinion": 1} for row in read_csv(ENGLISH)]  # so that no card is blind
    file = write_csv(tmp_path / "class.csv", rows)
    with start(file, "--scale=0-2", "--opinion-column=opinion", "--target=0.98") as review:
        review.act("scheme.set_scale", text="10, 20, 30", carry="proportion")
        page = visit(f"{review.link}#mark")
        scores, chips = page.locator(".card .scores button"), page.locator("main .chip")
        for key, scale in (("u", "0 1 2"), ("r", "10 20 30"), ("u", "0 1 2")):
            ready(page)
            page.keyboard.press(key)
            page.click("#agree")
            expect(scores).to_have_text(scale.split())
            assert {chip.lstrip("≈") for chip in chips.all_text_contents()} <= set(scale.split())

        similar = page.locator("aside #" + page.locator("[id^=basis-]").first.get_attribute("id"))
        other = str((int(similar.locator(".chip").text_content()) + 1) % 3)
        similar.click()
        ready(page)
        page.keyboard.press(other)
        page.keyboard.press("Enter")
        expect(similar.locator(".chip", has_not_text=other)).to_have_count(0)
