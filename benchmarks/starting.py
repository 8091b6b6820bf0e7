"""From `eshkol review` to the first answer on the page, for a class that has been opened before."""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

import corpora

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from review.running import launch

ANSWERS, MARKS, ROUNDS = 200, 20, 3
SHOWS_ONE = "texts => texts.some(text => document.body.innerText.includes(text))"


def write_class(path: Path, question: corpora.Scored, marks: int) -> list[str]:
    """Returns the texts that she may be asked to mark."""
    rows = [(" ".join(row.answer.split()), row.mark) for row in question.rows]
    # A short answer could not be told from the page's own words.
    rows = [row for row in rows if len(row[0]) > 30][:ANSWERS]
    with path.open("w", newline="", encoding="utf-8") as file:
        marked = [(text, mark if at < marks else "") for at, (text, mark) in enumerate(rows)]
        csv.writer(file).writerows([("answer", "mark"), *marked])
    return [text for text, _ in rows[marks:]]


def first_answer(browser, python: str, file: Path, flags: list[str], texts: list[str]) -> float:
    environment = os.environ | {"ESHKOL_CACHE_DIR": str(file.parent)}
    # An installed package is compiled once, not at each start.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [python, "-m", "eshkol_cli", "review", file.name, "--no-browser", *flags]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with browser.new_page() as page:
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=file.parent, env=environment, text=True, **pipes) as run:
            try:
                link = next(line for line in run.stdout if line.startswith("http://")).strip()
                page.goto(f"{link}#mark")  # a class with no marks opens on its overview
                page.wait_for_function(SHOWS_ONE, arg=texts, polling=25, timeout=300_000)
                return time.perf_counter() - started
            finally:
                run.kill()


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--release", help="the Python of another version, to run in turn")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    flags = parser.parse_args()
    question = next(q for q in corpora.load(flags.data, "asap") if q.name == "6")
    pythons = {"now": sys.executable}
    if flags.release:
        pythons["earlier"] = os.path.abspath(shutil.which(flags.release))
    options = [f"--model={flags.model}", "--scale=0,1,2,3"]
    columns = {}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch(playwright)
        for marks in (0, MARKS):
            seconds = {name: [] for name in pythons}
            for _ in range(1 + flags.rounds):  # the first fills the cache
                for name, python in pythons.items():
                    file = Path(folder, name, f"class-{marks}.csv")
                    file.parent.mkdir(exist_ok=True)
                    texts = write_class(file, question, marks)
                    seconds[name].append(first_answer(browser, python, file, options, texts))
            figures = {f"{name}, s": median(found[1:]) for name, found in seconds.items()}
            if flags.release:
                figures["ratio"] = figures["now, s"] / figures["earlier, s"]
            columns[f"{marks} marks"] = figures
    corpora.print_table(columns)


if __name__ == "__main__":
    main()
