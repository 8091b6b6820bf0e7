import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from review.running import InProcess, Review, chromium, launch
from samples import ENGLISH, read_csv, write_csv

# The page holds keys back from each new answer for 0.6 s, which only the tests of that wait for.
SEES_AT_ONCE = "{ const wait = setTimeout; setTimeout = (f, ms) => wait(f, ms === 600 ? 0 : ms); }"


@pytest.fixture
def start(server_flags, monkeypatch, tmp_path_factory):
    """In this process, unless it is to be killed, or to start in a folder."""
    # Or the start page would list other tests' classes.
    monkeypatch.setenv("ESHKOL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))

    def review(file, *flags, apart=False):
        return (Review if apart or file.is_dir() else InProcess)(file, *flags, *server_flags)

    return review


@pytest.fixture
def english(tmp_path):
    """A copy of the example, which has 25 marks."""
    return shutil.copy(ENGLISH, tmp_path / "class.csv")


@pytest.fixture
def unmarked(tmp_path):
    rows = [{"id": row["id"], "answer": row["answer"]} for row in read_csv(ENGLISH)[:30]]
    return write_csv(tmp_path / "class.csv", rows)


@pytest.fixture(scope="module")  # playwright runs an event loop, which must not outlive its tests
def browser():
    if not chromium():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("needs chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    """Opens a link. The test fails if a script throws, breaks the policy or calls another site."""
    pages, faults = [], []

    def open_page(link, locale="en-US", *, waits=False):
        page = browser.new_page(locale=locale)
        if not waits:
            page.add_init_script(SEES_AT_ONCE)
        own = ("http://127.0.0.1:", "file:")
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("dialog", lambda asked: asked.accept())  # leaving with unsaved text
        pages.append(page)
        page.goto(link)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
