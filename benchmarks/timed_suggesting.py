"""Times an exam's rounds through a server of its own, for large_exam.py, which pickles in and out.

It uses only what every release has, so that PYTHONPATH can choose the version.
"""

import pickle
import sys
import time
from pathlib import Path

import eshkol

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers import Server

MARKS, ROUNDS = 60, 9


def main() -> None:
    answers, vectors, pass_mark = pickle.load(sys.stdin.buffer)
    with Server("clusterer") as server, eshkol.Client(clusterer=server.address) as client:
        questions = []
        for (texts, scores), own in zip(answers, vectors, strict=True):
            questions.append(client.question(texts, scale=range(4), vectors=own))
            for index in range(MARKS):
                questions[-1].mark(index, scores[index])
        students = [range(len(texts)) for texts, _ in answers]
        exam = client.exam(questions, students, boundaries=[pass_mark])
        chosen, seconds = exam.suggest(5), []
        for _ in range(ROUNDS):
            for position, index in chosen:
                questions[position].mark(index, answers[position][1][index])
            started = time.perf_counter()
            chosen = exam.suggest(5)
            seconds.append(time.perf_counter() - started)
    pickle.dump(seconds, sys.stdout.buffer)


if __name__ == "__main__":
    main()
