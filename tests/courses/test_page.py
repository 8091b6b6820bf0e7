"""The course's own views in Chromium, on a server that was given no database and no graders."""

import psutil
import pytest
from playwright.sync_api import expect

import servers
from review.conftest import browser, visit  # noqa: F401 (fixtures)

pytestmark = pytest.mark.system


def test_a_lead_sets_an_exam_up_and_a_marker_marks_it(visit, answers, tmp_path):  # noqa: F811
    with servers.Server("courses", env={"XDG_DATA_HOME": str(tmp_path)}) as server:
        lead = visit(server.log().splitlines()[0])
        lead.click("#join")
        lead.fill("#course-name", "<b>Biology</b>")
        lead.click("#make-course")
        lead.fill("#exam-title", "Midterm")
        lead.click("#add-exam")
        lead.set_input_files("#file", answers)
        lead.click("#next")
        lead.locator("#scale").fill("0-2")
        lead.click("#save-scoring")
        expect(lead.locator("#status")).to_contain_text("Saved")
        lead.click("#courses")
        lead.get_by_text("Exams and people").click()
        lead.fill("#member-name", "דנה")
        lead.click("#invite")

        marker = visit(lead.input_value("#link"), "he-IL")
        marker.click("#join")
        expect(marker.locator("h2")).to_have_text("<b>Biology</b>")
        marker.get_by_text("Midterm").click()
        expect(marker.locator(".card .answer").first).to_be_visible()
        expect(marker.locator("nav a")).to_have_count(1)
        assert "Secret" not in marker.content()

        lead.keyboard.press("Escape")
        with lead.expect_download() as download:
            lead.get_by_role("link", name="Download").click()
        download.value.save_as(whole := tmp_path / download.value.suggested_filename)
        lead.get_by_role("button", name="Remove").click()
        lead.click("#agree")
        expect(lead.locator("#people")).to_contain_text("removed")
        marker.reload()
        expect(marker.locator("main")).not_to_contain_text("Midterm")
        lead.fill("#exam-title", "Again")
        lead.set_input_files("#whole", whole)
        expect(lead.locator("h1")).to_have_text("Again")

        children = psutil.Process(server.pid).children()
        server.process.terminate()
        assert server.process.wait() == 0
        assert len(children) == 2
        assert not psutil.wait_procs(children, 30)[1]
