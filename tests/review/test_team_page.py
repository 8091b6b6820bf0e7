"""A lead and two markers in browsers. The rules are tested in tests/marking/test_team.py."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from courses.serving import Server
from review.running import current, press, ready


@pytest.mark.system
def test_a_team_marks_an_exam(visit, unmarked, server_flags, tmp_path):
    with Server(f"sqlite:///{tmp_path}/course.db", *server_flags) as server:
        lead = server.lead()
        exam = lead.exam(course := lead.course(), unmarked)
        exam.act("scheme.set_scale", text="0-2")

        def page_of(person, view, locale="en-US"):
            page = visit("about:blank", locale)
            jar = person.http.cookies.items()
            page.context.add_cookies([{"name": k, "value": v, "url": server.url} for k, v in jar])
            page.goto(f"{server.url}/exams/{exam.id}/#{view}")
            return page

        people = [lead.invite(course, name) for name in ("Dana", "Omer")]
        leads = page_of(lead, "mark")
        first = {press(leads, "2", "Enter") for _ in range(3)}
        leads.click("#tab-team")

        dana, omer = page_of(people[0], "students"), page_of(people[1], "mark", "he-IL")
        for page in (dana, omer):
            seen = set()
            for score in "212":
                seen.add(press(page, score, "Enter"))
                expect(page.locator("#compared.done")).to_have_count(int(score == "2"))
                ready(page)
                page.keyboard.press("Enter")
                page.locator("#current").wait_for()
            assert seen == first
            expect(page.locator("nav a")).to_have_count(1)
        assert current(dana) != current(omer)

        slip = press(dana, "0", "Enter")
        ready(dana)
        dana.keyboard.press("u")
        expect(dana.locator("#current")).to_have_text(slip)
        ready(dana)
        dana.keyboard.press("f")
        dana.keyboard.type("Is 1 <b>enough</b>?")
        dana.keyboard.press("Enter")
        expect(dana.locator("#current")).not_to_have_text(slip)

        # Omer walks away, and his answer goes to another.
        with closing(sqlite3.connect(tmp_path / "course.db")) as database, database:
            database.execute("UPDATE leases SET holder = 'Noa' WHERE holder = 'Omer'")
        omer.evaluate("dispatchEvent(new Event('stillhere'))")
        omer.locator("#lapsed").wait_for()

        leads.click("#tab-mark")
        expect(leads.locator(".card .notice")).to_contain_text("Is 1 <b>enough</b>?")
        assert press(leads, "1", "Enter") == slip
        leads.click("#tab-team")
        expect(leads.locator("#markers tr", has_text="Omer")).to_contain_text("2 of 3")
