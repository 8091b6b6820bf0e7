"""Pull and push a class of 500 with 10 essays, against the stand-in for Canvas's rate limit.

Time is the stand-in's own, so the figures are the same on any machine. Eshkol's computing is not
in them. Run it as `python benchmarks/canvas_limit.py`.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from eshkol_marking.files.reader import read_class
from eshkol_marking.lms import access
from eshkol_marking.record.scopes import TOTALS, Held, Told
from eshkol_marking.session import downloads
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from lms.canvas import Canvas
from lms.stand_in import TOKEN
from lms.teacher import Teacher

STUDENTS, QUESTIONS = 500, 10
# What a request costs, in units; how long it takes, in seconds; and the bucket at the start.
CASES = {"usual": (0.1, 0.2, 0), "costly, from a full bucket": (5, 0.2, 800)}


def release_all(session: Session) -> None:
    """Straight into the record, since how scores come about is no part of this."""
    with session.record.act("did_release", is_final=True) as draft:
        for question in session.questions:
            work = draft.of(question.name)
            for answer in question.references:
                work.held[answer] = Held(score=1, source="teacher")
                work.told[answer] = {TOTALS: Told(score=1, feedback="Name the tilt.")}


def run(case: str, canvas: Canvas, folder: Path) -> None:
    def measure(step: str, act: Callable[[], object]) -> None:
        canvas.requests.clear()
        canvas.now = canvas.throttled = 0
        act()
        print(
            f"| {case} | {step} | {len(canvas.requests):,} | {canvas.throttled} "
            f"| {canvas.now / 60:.1f} min |"
        )

    canvas.cost, canvas.latency, canvas.bucket = CASES[case]
    for number in range(QUESTIONS):
        canvas.ask(number, f"Question {number}", 2)
    for user in range(1, STUDENTS + 1):
        canvas.take(user, {n: f"<p>Answer {n} of {user}</p>" for n in range(QUESTIONS)})
    her = Teacher(canvas.quiz_url, folder, sleep=canvas.sleep)
    measure("pull", her.pull)
    source = read_class(her.path)
    her.session = Session(source, downloads.store_for(source), Setup(scale=[0.0, 1.0, 2.0]))
    release_all(her.session)
    measure("push", her.push)
    assert her.arrived == STUDENTS * QUESTIONS
    assert all(canvas.kept(user) == QUESTIONS for user in canvas.versions)
    measure("push again", her.push)
    assert her.arrived == 0


def main() -> None:
    os.environ[access.TOKEN_VARIABLE] = TOKEN
    print("| Requests are | Step | Requests | Throttled | Time |\n|---|---|---|---|---|")
    for case in CASES:
        with (
            tempfile.TemporaryDirectory() as folder,
            patch.object(access, "_settings_file", lambda: Path(folder, "settings")),
            Canvas() as canvas,
        ):
            run(case, canvas, Path(folder))


if __name__ == "__main__":
    main()
