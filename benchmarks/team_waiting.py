"""How long each of eight markers waits for her next card, as the class grows.

The exam is large_exam.py's, with a fifth of it marked, on one replica and PostgreSQL. Each marker
makes the page's calls. ESHKOL_CACHE_DIR keeps the vectors for a later run.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import corpora
from large_exam import PACE, PASS_MARK, Class, class_of, write

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from courses.serving import Postgres, Server, Tab


def mark(tab: Tab, truth: dict[str, float], count: int, delay: float) -> list[float]:
    """The seconds from sending each mark to having the next card."""
    time.sleep(delay)
    card, waits, preparing = tab.call("team/next")["card"], [], None
    with ThreadPoolExecutor(1) as behind:
        while card and len(waits) < count:
            if not preparing or preparing.done():
                preparing = behind.submit(tab.call, "team/prepare")
            time.sleep(PACE)
            score, started = truth[card["text"]], time.perf_counter()
            tab.call("team/give", ticket=card["ticket"], scheme=card["scheme"], score=score)
            if card := tab.call("team/next")["card"]:
                waits.append(time.perf_counter() - started)
    if preparing:
        preparing.result()
    return waits


def sit(server: Server, answers: Class, markers: int, count: int) -> dict[str, float]:
    lead = server.lead(f"Lead of {len(answers[0][0])}")
    with tempfile.TemporaryDirectory() as folder:
        exam = lead.exam(course := lead.course(), write(folder, answers, 0.2))
    for place in range(len(answers)):
        exam.act("scheme.set_scale", place, text="0-3")
    exam.act("exam.configure", None, boundaries=[PASS_MARK])
    tabs = [lead.invite(course, f"M{number}").tab(exam.id) for number in range(markers)]
    while exam.call("state")["embedding"]:
        time.sleep(1)
    tabs[0].call("team/prepare")
    truth = {text: score for own in answers for text, score in zip(*own, strict=True)}
    with ThreadPoolExecutor(markers) as threads:
        working = [
            threads.submit(mark, tab, truth, count, PACE * number / markers)
            for number, tab in enumerate(tabs)
        ]
    waits = [1000 * wait for one in working for wait in one.result()]
    names, found = ("median", "95th percentile", "slowest"), np.percentile(waits, [50, 95, 100])
    return {"cards": len(waits)} | {f"{n}, ms": ms for n, ms in zip(names, found, strict=True)}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[40, 2000])
    parser.add_argument("--markers", type=int, default=8)
    parser.add_argument("--marks", type=int, default=40, help="for each marker")
    flags = parser.parse_args()
    questions = corpora.load(flags.data, "asap")
    with Postgres() as postgres, Server(postgres.database(), f"--model={flags.model}") as server:
        found = {
            f"{size:,}": sit(server, class_of(questions, size), flags.markers, flags.marks)
            for size in flags.students
        }
    corpora.print_table(found)


if __name__ == "__main__":
    main()
