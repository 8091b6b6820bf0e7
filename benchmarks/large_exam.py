"""How long a teacher waits on an exam of ASAP's ten prompts, with a pass mark, as the class grows.

A prompt has 1,000 answers. Each further one joins the halves of two that have the same score.
ESHKOL_CACHE_DIR keeps their vectors for a later run.
"""

import csv
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import corpora
from eshkol import Client

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from review.running import launch

TREE = Path(__file__).resolve().parents[1]
PARTS = ["first", "opening", "cards", "suggest", "ahead"]
SCALE, PASS_MARK, PACE = [0, 1, 2, 3], 11, 2
CARD = ".card[aria-busy=false] .scorer"
# From the key that saves to the first frame that has another card.
WATCH = f"""
window.waits = [];
addEventListener("keydown", ({{ key, timeStamp }}) => {{
  if (key !== "Enter") return;
  const old = document.querySelector("{CARD}");
  const look = () => {{
    const now = document.querySelector("{CARD}");
    if (now && now !== old) waits.push(performance.now() - timeStamp);
    else requestAnimationFrame(look);
  }};
  requestAnimationFrame(look);
}}, true);
"""
Class = list[tuple[list[str], list[float]]]  # each question's texts and scores


def class_of(questions: list[corpora.Scored], students: int, start: int = 0) -> Class:
    made, draw = [], np.random.default_rng(0)
    for question in questions:
        texts = [" ".join(text.split()) for text in question.texts]
        scores, size = np.array(question.scores), len(texts)
        for place in np.arange(max(students - size, 0)) % size:
            twin = draw.choice(np.flatnonzero(scores == scores[place]))
            one, other = texts[place].split(), texts[twin].split()
            texts.append(" ".join(one[: len(one) // 2] + other[len(other) // 2 :]))
        made.append(
            (texts[start:][:students], np.resize(scores, len(texts))[start:][:students].tolist())
        )
    return made


def write(folder: str, answers: Class, marked: float) -> Path:
    """A share of each question's answers is `marked` already."""
    rows = [("question", "id", "answer", "mark")]
    for number, (texts, scores) in enumerate(answers, 1):
        for place, (text, score) in enumerate(zip(texts, scores, strict=True)):
            mark = score if place < marked * len(texts) else ""
            rows.append((f"Q{number}", f"s{place}", text, mark))
    with (path := Path(folder, "exam.csv")).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@contextmanager
def marking(browser, answers: Class, marked: float, *flags: str, tree: Path = TREE) -> Iterator:
    """The page at its first card; the seconds until then; and the command's process."""
    with tempfile.TemporaryDirectory() as folder, browser.new_page() as page:
        command = [sys.executable, "-m", "eshkol_cli", "review", write(folder, answers, marked)]
        command += ["--no-browser", "--scale=0-3", f"--boundaries={PASS_MARK}", *flags]
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        page.add_init_script(WATCH)
        page.set_default_timeout(600_000)
        page.set_viewport_size({"width": 1400, "height": 1600})  # so that any answer fits
        started = time.perf_counter()
        with subprocess.Popen(command, env=corpora.environment(tree), text=True, **pipes) as run:
            try:
                link = next(line for line in run.stdout if line.startswith("http://")).strip()
                page.goto(f"{link}#mark")
                page.wait_for_selector(CARD)
                yield page, time.perf_counter() - started, psutil.Process(run.pid)
            finally:
                run.kill()


def embedded(page) -> None:
    script = page.evaluate("document.querySelector('script[src]').src")
    while page.request.post(urljoin(script, "api/state"), data="{}").json().get("embedding"):
        time.sleep(0.2)


def first(browser, answers: Class, model: str) -> dict[str, float]:
    """With no vectors kept. The first card's time includes starting Python and the model."""
    with marking(browser, answers, 0, model, "--no-cache") as (_, seconds, _):
        pass
    with Client.local(model.partition("=")[2], cache=False) as client:
        client.embed(["warm-up"])
        started = time.perf_counter()
        client.embed([text for texts, _ in answers for text in texts], whole=True)
        whole = time.perf_counter() - started
    return {"first card, s": seconds, "embedding all, s": whole, "ratio": seconds / whole}


def opening(browser, answers: Class, model: str) -> dict[str, float]:
    """Until the whole exam is totalled, with a tenth of it marked and its vectors kept."""
    with marking(browser, answers, 0.1, model) as (page, seconds, process):
        started = time.perf_counter()
        embedded(page)
        page.click("#tab-exam")
        page.wait_for_selector("main [aria-busy=false]")
        seconds += time.perf_counter() - started
        statuses = (
            Path(f"/proc/{p.pid}/status").read_text() for p in [process, *process.children()]
        )
        peaks = (int(status.split("VmHWM:")[1].split()[0]) for status in statuses)
        return {"seconds": seconds, "MB, with the servers": sum(peaks) / 1000}


def cards(browser, answers: Class, model: str, count: int, tree: Path) -> dict[str, float]:
    """With a fifth of the exam marked."""
    truth = {
        text: score for texts, scores in answers for text, score in zip(texts, scores, strict=True)
    }
    with marking(browser, answers, 0.2, model, tree=tree) as (page, *_):
        embedded(page)
        for turn in range(1, count + 1):
            page.wait_for_timeout(1000 * PACE)
            text = " ".join(page.locator("#current").text_content().split())
            page.keyboard.press(f"{truth.get(text, 1):g}")
            page.keyboard.press("Enter")
            page.wait_for_function(f"() => waits.length >= {turn}", polling=250)
        waits = page.evaluate("waits")
    figures = np.percentile(waits, [50, 95, 100])
    return dict(zip(("median, ms", "95th percentile, ms", "slowest, ms"), figures, strict=True))


def suggest(answers: Class, vectors: list[np.ndarray], tree: Path) -> float:
    script = Path(__file__).with_name("timed_suggesting.py")
    given = pickle.dumps((answers, vectors, PASS_MARK))
    printed = subprocess.check_output(
        [sys.executable, script], input=given, env=corpora.environment(tree)
    )
    return float(np.median(pickle.loads(printed)))


def read(client: Client, answers: Class, lag: int) -> int:
    """The marks that settle an exam, if the cards come from a fit that lacks the last `lag`."""
    questions = [client.question(texts, scale=SCALE) for texts, _ in answers]
    exam = client.exam(
        questions, [range(len(texts)) for texts, _ in answers], boundaries=[PASS_MARK]
    )
    given, fitted = [], 0
    while True:
        for fitted_to in (max(len(given) - lag, fitted), len(given)):  # she waits if none is left
            for position, index in given[fitted:fitted_to]:
                questions[position].mark(index, answers[position][1][index])
            fitted, chosen = fitted_to, []
            for position, indexes, lacking in exam.grade(round_size=10).rounds:
                indexes = questions[position].suggest(lacking) if lacking else indexes
                if chosen := [(position, i) for i in indexes if (position, i) not in given][:5]:
                    break
            if chosen:
                break
        if not chosen:
            return len(given)
        given += chosen


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--marks", type=int, default=40, help="key presses that are timed")
    parser.add_argument("--exams", type=int, default=8, help="of 40 students, for working ahead")
    parser.add_argument("--earlier", type=Path, help="a checkout of another commit, to run too")
    flags = parser.parse_args()
    questions, size, model = (
        corpora.load(flags.data, "asap"),
        flags.students,
        f"--model={flags.model}",
    )
    large, trees = class_of(questions, size), {"now": TREE}
    trees |= {"earlier": flags.earlier.resolve()} if flags.earlier else {}
    with Client.local(flags.model) as client:
        if {"opening", "cards", "suggest"} & set(flags.parts):
            vectors = [client.embed(texts, whole=True).vectors for texts, _ in large]
        if "ahead" in flags.parts:
            exams = [class_of(questions, 40, 40 * number) for number in range(flags.exams)]
            counts = {lag: sum(read(client, exam, lag) for exam in exams) for lag in (0, 1, 8)}
            rows = {lag: {"marks": n, "ratio": n / counts[0]} for lag, n in counts.items()}
            corpora.print_table({f"{lag} behind": row for lag, row in rows.items()})
    if "suggest" in flags.parts:
        corpora.print_table(
            {n: {"suggest, s": suggest(large, vectors, t)} for n, t in trees.items()}
        )
    with sync_playwright() as playwright:
        browser = launch(playwright)
        if "first" in flags.parts:
            corpora.print_table({f"{size:,}": first(browser, large, model)})
        if "opening" in flags.parts:
            sizes = size // 10, size
            corpora.print_table(
                {f"{n:,}": opening(browser, class_of(questions, n), model) for n in sizes}
            )
        if "cards" in flags.parts:
            runs = {f"40, {name}": (class_of(questions, 40), tree) for name, tree in trees.items()}
            runs[f"{size:,}"] = large, TREE
            corpora.print_table(
                {n: cards(browser, a, model, flags.marks, t) for n, (a, t) in runs.items()}
            )


if __name__ == "__main__":
    main()
