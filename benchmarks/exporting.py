"""The time and memory of releasing an exam and of each export, for a class and ten times it.

The exam has ASAP's ten prompts, 60 marks on each, and a pass mark. Each step starts as it does on
the page, with the totals already shown. Memory is the process's peak during the step, on Linux.
The vectors are hashed words, since no step depends on which model made them.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from openpyxl import load_workbook

import corpora
from eshkol import Client
from eshkol.results import Embeddings, Model
from eshkol_marking import reports
from eshkol_marking.files.reader import read_class
from eshkol_marking.session import downloads, exam, exporting, feedback, releases
from eshkol_marking.session.connection import Connection
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session

MARKS, DIMENSIONS = 60, 64


def write_exam(path: Path, questions: list[corpora.Scored], students: int) -> None:
    """Where a prompt's answers run out, they come again with a word added."""
    rows = [("question", "id", "name", "answer", "mark")]
    for question in questions:
        for number in range(students):
            lap, place = divmod(number, len(question.rows))
            row = question.rows[place]
            mark = row.mark if number < min(MARKS, students // 2) else ""
            who = f"s{number}@example.edu", f"Student {number}"
            rows.append((question.name, *who, row.answer + " again" * lap, mark))
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def hashed(texts: list[str]) -> Embeddings:
    vectors = np.full((len(texts), DIMENSIONS), 0.01, np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        np.add.at(vector, [zlib.crc32(word.encode()) % DIMENSIONS for word in text.split()], 1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Embeddings(vectors, Model("hashed", "", "fp32", DIMENSIONS, 512, "cpu"), [])


def opened(path: Path, client: Client) -> Session:
    source = read_class(path)
    if hasattr(downloads, "store_for"):
        store = downloads.store_for(source, None)
    else:
        from eshkol_marking.store.store import Store

        store = Store(downloads.marks_file(source))
    session = Session(source, store, Setup(scale=[0, 1, 2, 3]))
    vectors = {name: hashed([r.answer for r in rows]) for name, rows in source.questions().items()}
    session.connect(Connection(client, vectors))
    exam.configure(session, boundaries=[len(vectors)])
    for question in session.questions:
        feedback.comment(question, 0, "Say what is measured.")
    return session


def add_her_own(path: Path) -> None:
    """As if she had worked in it. The file is saved anew, with a sheet of hers."""
    book = load_workbook(path)
    book.create_sheet("Mine")["A1"] = "=SUM(Students!B:B)"
    book.save(path)


def steps(session: Session, folder: Path) -> dict[str, Callable[[], object]]:
    if hasattr(exporting, "write_gradebook"):
        gradebook = exporting.write_gradebook
    else:
        from eshkol_marking.session.gradebooks import write as gradebook
    table, everyone = partial(exporting.write_output, session), {"include_unreviewed": True}
    return {
        "Release": partial(releases.release, session, **everyone),
        "CSV": partial(table, folder / "out.csv"),
        "xlsx": partial(table, folder / "out.xlsx"),
        "xlsx, rewritten": partial(table, folder / "out.xlsx"),
        "Gradebook": partial(gradebook, session, folder / "book.csv", "moodle", **everyone),
        "Feedback pages": partial(
            reports.write_feedback, folder / "feedback.html", session, overwrite=False, **everyone
        ),
        "Report": partial(reports.write_report, folder / "report.html", session, overwrite=False),
    }


def measure(path: Path, is_edited: bool) -> dict[str, tuple[float, float]]:
    """Each step's seconds and megabytes, with whichever version of Eshkol this process has."""
    import jinja2  # noqa: F401 (loading it is no part of a step)

    with suppress(ImportError):
        from eshkol_common.interpreter import favour_short_work

        favour_short_work()  # as the page does
    found, status = {}, Path("/proc/self/status")
    with Client.local(cache=False) as client:
        session = opened(path, client)
        for name, step in steps(session, path.parent).items():
            if is_edited and name == "xlsx, rewritten":
                add_her_own(path.with_name("out.xlsx"))
            if not found or hasattr(session, "standings"):  # else it keeps only the gradings
                exam.standing(session)
            status.with_name("clear_refs").write_text("5")  # the peak starts again
            started = time.perf_counter()
            step()
            seconds = time.perf_counter() - started
            found[name] = seconds, int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) / 1000
    return found


def run(checkout: Path, questions: list[corpora.Scored], students: int) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        write_exam(path := Path(folder, "exam.csv"), questions, students)
        command = [sys.executable, __file__, *sys.argv[1:], f"--measure={path}"]
        return json.loads(subprocess.check_output(command, env=corpora.environment(checkout)))


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--students", type=int, default=2000, help="in the large class")
    parser.add_argument("--questions", type=int, default=10)
    parser.add_argument("--earlier", type=Path, help="a checkout of another commit, to run too")
    parser.add_argument("--edited", action="store_true", help="she adds a sheet to the xlsx")
    parser.add_argument("--measure", type=Path, help="run one class in this process")
    flags = parser.parse_args()
    if flags.measure:
        return print(json.dumps(measure(flags.measure, flags.edited)))
    questions, here = corpora.load(flags.data, "asap")[: flags.questions], Path(__file__).parents[1]
    small, large = (run(here, questions, size) for size in (flags.students // 10, flags.students))
    columns = {
        f"{flags.students // 10}, s": {step: small[step][0] for step in small},
        f"{flags.students}, s": {step: large[step][0] for step in large},
        "Time, ratio": {step: large[step][0] / small[step][0] for step in large},
        "Memory, ratio": {step: large[step][1] / small[step][1] for step in large},
    }
    if flags.earlier:
        earlier = run(flags.earlier.resolve(), questions, flags.students)
        columns["Earlier, s"] = {step: earlier[step][0] for step in large}
        columns["Times as fast"] = {step: earlier[step][0] / large[step][0] for step in large}
    return corpora.print_table(columns)


if __name__ == "__main__":
    main()
