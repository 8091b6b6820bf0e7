"""Fetching and sending on the page: on a laptop, and on a course server."""

import json
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from courses.serving import Server
from eshkol_marking.lms.access import TOKEN_VARIABLE
from lms.canvas import CLIENT
from lms.stand_in import TOKEN, StandIn
from review.conftest import browser as browser
from review.conftest import visit as visit
from review.running import Review

pytestmark = pytest.mark.system


def test_on_a_laptop(canvas, visit, server_flags, tmp_path, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with Review(tmp_path, *server_flags) as review:
        page = visit(review.link)
        page.fill("#lms-address", canvas.quiz_url)
        page.click("#lms-pull")
        for token, words in (("mistyped", "New Access Token"), (TOKEN, "does not accept")):
            expect(page.locator("dialog")).to_contain_text(words)
            page.fill("#lms-token", token)
            page.uncheck("#lms-keep")
            page.click("#agree")
        page.wait_for_function("() => document.querySelector('#lms-address, dialog') === null")
        page.click("#next")
        expect(page.locator("#lms-maximum")).to_contain_text("out of 5. Scores on another scale")
        expect(page.locator("#scale")).to_have_value("0-5")
        review.act("scheme.set_scale", text="0-2")
        review.act("marks.give_many", indexes=[0, 1, 2], score=2)
        review.act("feedback.comment", index=0, text="a<b <img src=x>")
        canvas.given(2, 501).update(points=1, correct="defined")
        canvas.type_total(3, 4)

        page = visit(f"{review.link}#results")
        page.click("#lms-send")
        page.click("#agree")  # to the release
        expect(page.locator("#lms-plan")).to_contain_text("1 student can see the marks at once")
        page.select_option("#lms-fudge", "clear")
        expect(page.locator("#lms-plan")).to_contain_text("write 2 marks")
        assert canvas.writes == []
        page.click("#agree")
        expect(page.locator("#lms-outcome")).to_contain_text("2 marks were written")
        expect(page.locator("[data-code=lms_left_changed]")).to_contain_text("Pupil 2")
        assert [canvas.kept(user) for user in (1, 2, 3)] == [5, 1, 5]
        assert canvas.given(1, 501)["more_comments"] == "a<b <img src=x>"

        canvas.take(4, {501: "Late"})
        page.goto(f"{review.link}#exam")
        page.click("#lms-again")
        expect(page.locator("dialog")).to_contain_text("Pupil 4")
        assert TOKEN not in review.log()
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and TOKEN.encode() in p.read_bytes()]


def test_on_a_course_server(canvas, moodle, server_flags, tmp_path):
    settings = {
        "ESHKOL_LMS_SITES": json.dumps([canvas.url, f"{moodle.url}/moodle/"]),
        "ESHKOL_LMS_KEY": "k" * 32,
        "ESHKOL_CANVAS_URL": canvas.url,
        **{f"ESHKOL_CANVAS_{name.upper()}": value for name, value in CLIENT.items()},
    }
    database = tmp_path / "courses.db"
    with Server(f"sqlite:///{database}", *server_flags, env=settings) as server, StandIn() as other:
        lead = server.lead()
        tab = lead.exam(course := lead.course())
        colleague = lead.invite(course, "Colleague", "lead").tab(tab.id)

        def pull(url, status=200, tab=tab):
            return tab.ask("lms/pull", status, url=url, job="j")

        unlisted = f"{other.url}/mod/quiz/view.php?id=3"
        refusal = tab.ask("lms/give_token", 409, url=unlisted, token=TOKEN, keep=True)
        assert {refusal["code"], pull(unlisted, 409)["code"]} == {"lms_not_listed"}
        assert other.requests == []

        assert pull(moodle.quiz_url, 409)["code"] == "lms_no_token"
        tab.ask("lms/give_token", url=moodle.quiz_url, token=TOKEN, keep=True)
        assert "3 answers" in pull(moodle.quiz_url)["notices"][0]
        assert pull(moodle.quiz_url, 409, colleague)["code"] == "lms_no_token"

        pasted = tab.ask("lms/give_token", 409, url=canvas.quiz_url, token=TOKEN, keep=True)
        link = tab.ask("lms/needs", url=canvas.quiz_url)["link"]
        consent = lead.http.get(lead.get(link).headers["location"])
        assert "did not let" in colleague.browser.http.get(consent.headers["location"]).text
        assert {pasted["code"], pull(canvas.quiz_url, 409)["code"]} == {"lms_connect"}
        canvas.token_seconds = 1  # so that it is renewed before every request
        assert "can now reach" in lead.http.get(consent.headers["location"]).text

        tab.call("open", name=pull(canvas.quiz_url)["name"], carry_on=True)
        tab.act("scheme.set_scale", text="0-2")
        tab.act("marks.give_many", indexes=[0, 1, 2], score=1)
        tab.act("releases.release", None)
        [tickets] = tab.ask("lms/plan", job="j", choices={})["batches"]
        assert "consent" in colleague.ask("lms/send", tickets=tickets)["failure"]
        assert tab.ask("lms/send", tickets=tickets) == {"arrived": 3, "left": [], "failure": None}
        assert [canvas.kept(user) for user in (1, 2, 3)] == [2.5] * 3
        assert tab.ask("lms/plan", job="j", choices={})["batches"] == []

        with closing(sqlite3.connect(database)) as sql:
            stored = "\n".join(sql.iterdump()) + server.log()
        assert stored.count('INTO "lms_tokens"') == 2
        assert not any(s in stored for s in (TOKEN, "issued-", "the-refresh-token", "the-code"))
