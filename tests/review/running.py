"""Runs `eshkol review` as a teacher does, and calls it as its page does."""

import http.client
import json
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from importlib.resources import files
from unittest.mock import patch
from urllib.parse import urlsplit

import uvicorn

from eshkol_cli.app import app
from eshkol_cli.commands import review
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import QuestionWork, id_in
from samples import read_csv
from servers import ESHKOL

BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def words(language):
    folders = (files(name) / "static/words" for name in ("eshkol_marking.reports", "eshkol_web"))
    lists = (json.loads(p.read_bytes()) for f in folders for p in f.rglob(f"{language}.json"))
    return {key: entry for found in lists for key, entry in found.items()}


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=BROWSER_FLAGS)


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


class Review:
    """A context manager, which ends in a kill -9."""

    def __init__(self, file, *flags, browser=False):
        """`file` may be a folder, to start there with no file."""
        self.file = file
        self.marks_file = file.with_name(f"{file.name}.eshkol.json")
        self._folder, named = (file, []) if file.is_dir() else (None, [str(file)])
        self._arguments = [*ESHKOL, "review", *named, *map(str, flags)]
        self._arguments += [] if browser else ["--no-browser"]

    def __enter__(self):
        self._errors = tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(
            self._arguments,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            cwd=self._folder,
        )
        self.said = ""
        while not (line := self.process.stdout.readline()).startswith("http://"):
            assert line, self.log()
            self.said += line
        return self._opened(line.strip())

    def _opened(self, link):
        self.link = link
        parts = urlsplit(self.link)
        self.address, self.token = parts.netloc, parts.query.removeprefix("token=")
        while self.state()["isOpening"]:
            time.sleep(0.02)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        self._errors.close()

    def log(self):
        self._errors.seek(0)
        return self._errors.read()

    def request(self, path, body=None, headers=None):
        """The reply, with its body as `text`."""
        connection = http.client.HTTPConnection(self.address, timeout=120)
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        connection.close()
        return reply

    def call(self, path, status=200, language="en", **message):
        """`question` is a position in the file."""
        if isinstance(message.get("question"), int):
            message["question"] = self.state()["questions"][message["question"]]["key"]
        body = json.dumps({"download": 0, **message})
        reply = self.request(f"/{self.token}/api/{path}?language={language}", body)
        assert reply.status == status, reply.text
        return json.loads(reply.text)

    def state(self):
        return self.call("state")

    def act(self, action, question=0, status=200, seen=None, tab="another", **values):
        """As another tab would, which has seen everything unless `seen` says otherwise."""
        state = self.state()
        seen = state["revision"] if seen is None else seen
        message = {"action": action, "values": values, "seen": seen, "tab": tab}
        return self.call("act", status, question=question, download=state["download"], **message)

    def at(self, view, question=0):
        """The link to one question's view."""
        return f"{self.link}#{view}?question={self.state()['questions'][question]['key']}"

    def saved(self):
        """The first question's work, straight from the disk."""
        return next(iter(Record(FileStore(self.marks_file)).read().questions.values()))

    def marks(self):
        """From the file's ids to the scores on disk, in the order of marking."""
        work = self.saved() if self.marks_file.exists() else QuestionWork()
        ordered = sorted((work.marks | work.own_marks).items(), key=lambda pair: pair[1].order)
        return {id_in(answer): mark.score for answer, mark in ordered}

    def output(self):
        """The rows of a fresh export."""
        download = self.state()["download"]
        return read_csv(self.call("export", download=download, format="csv")["files"][0]["path"])

    def readers(self, words):
        """The ids of those whose feedback holds these words."""
        return {row["id"] for row in self.output() if words in row["feedback"]}


class InProcess(Review):
    """The same command on a thread, which saves starting Python and importing it all."""

    def __enter__(self):
        links, arguments = queue.Queue(), self._arguments[len(ESHKOL) :]

        def command():
            try:
                app(arguments, standalone_mode=False)
            except Exception as error:
                links.put(error)

        def run(server, sockets, run=uvicorn.Server.run):
            self._server = server
            links.put(None)
            run(server, sockets)

        said, self._thread = [], threading.Thread(target=command, daemon=True)
        with (
            patch.object(uvicorn.Server, "run", run),
            patch.object(review, "say", lambda line, *_: said.append(line)),
        ):
            self._thread.start()
            if error := links.get():
                raise error
        return self._opened(next(line for line in said if line.startswith("http://")))

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()


def ready(page):
    """Wait until the answer that has the keys has been there long enough to take them."""
    inside = "dialog[open] " if page.locator("dialog[open]").count() else ".card[aria-busy=false] "
    page.locator(f"{inside}.scorer[data-ready=true]").wait_for()


def press(page, *keys):
    """Press keys on the card, wait for it to go, and give the answer that it showed."""
    text = current(page)
    card = page.locator(".card .scorer").element_handle()
    for key in keys:
        page.keyboard.press(key)
    card.wait_for_element_state("hidden")
    return text


def read_on(page):
    """Press Enter until it saves, and give how often it scrolled on to unread lines instead."""
    for scrolls in range(20):
        ready(page)
        page.evaluate("document.getElementById('status').replaceChildren()")
        page.keyboard.press("Enter")
        if not page.locator("#status span").text_content().startswith(("Not saved", "עדיין")):
            return scrolls
    raise AssertionError("it is never saved")


def current(page):
    ready(page)
    return page.locator("#current, .card .picks .answer").first.text_content()


def settled(page):
    """Wait until the view shows the latest work."""
    page.locator("main [aria-busy=false]").first.wait_for()


def saved(page, act):
    """Do something, and wait until the page has the reply."""
    with page.expect_response("**/api/act?*") as reply:
        act()
    assert reply.value.ok, reply.value.text()
    page.locator("#status span").wait_for()
