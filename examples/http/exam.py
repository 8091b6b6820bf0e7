"""From an exam's answers to its released totals, over HTTP, with nothing of Eshkol's imported.

python exam.py URL OUT.json      with ESHKOL_KEY, if the server has keys
"""

import csv
import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

PASS_MARK = 3
SCALE = [0, 1, 2]


def call(url: str, name: str, request: dict[str, Any]) -> Any:
    """Every call is safe to repeat: see ../php/Eshkol.php for a client that retries."""
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("ESHKOL_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    sent = urllib.request.Request(f"{url}/eshkol.v1.{name}", json.dumps(request).encode(), headers)
    try:
        with urllib.request.urlopen(sent, timeout=300) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        sys.exit(f"{name} was refused: {error.read().decode()}")
    except OSError as error:
        sys.exit(f"cannot reach {url}: {error}")


class Question:
    """What an LMS stores of one question. Each answer's id is its student's."""

    def __init__(self, url: str, rows: list[dict[str, str]]) -> None:
        self.url, self.name = url, rows[0]["question"]
        # An LMS would show each answer to the teacher. Here the file has her scores.
        self.teacher = {row["id"]: int(row["reference"]) for row in rows}
        answers = [{"id": row["id"], "text": row["answer"]} for row in rows]
        self.question: dict[str, Any] = {"scale": SCALE, "answers": answers, "marks": []}
        self.releases: list[Any] = []
        # Until it has marks, an exam needs only its answers' ids and its scale.
        self.grades = {
            "answers": [{"id": row["id"]} for row in rows],
            "levels": [{"score": score} for score in SCALE],
        }

    def first_answers(self, count: int) -> list[str]:
        request = {"question": self.question, "count": count}
        reply = call(self.url, "ClustererService/SuggestAnswers", request)
        return [suggestion["answerId"] for suggestion in reply["suggestions"]]

    def mark(self, ids: list[str]) -> None:
        marks = self.question["marks"]
        for id_ in ids:
            mark = {"answerId": id_, "score": self.teacher[id_], "order": len(marks)}
            marks.append(mark | {"purpose": "MARK_PURPOSE_SUGGESTED"})
        request = {"question": self.question, "releases": self.releases}
        request |= {"includeChances": True, "includeRelease": True}
        self.grades = call(self.url, "ClustererService/GradeAnswers", request)


def exam(questions: list[Question]) -> dict[str, Any]:
    listed = [{"grades": q.grades, "studentIds": list(q.teacher)} for q in questions]
    return {"questions": listed, "boundaries": [PASS_MARK]}


def main(url: str, out: str) -> None:
    by_question: dict[str, list[dict[str, str]]] = {}
    with (Path(__file__).parents[1] / "exam.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            by_question.setdefault(row["question"], []).append(row)
    questions = [Question(url, rows) for rows in by_question.values()]

    while True:
        reply = call(url, "ExamService/TotalScores", exam(questions))
        if start := reply.get("start"):
            question = questions[start["question"]]
            question.mark(question.first_answers(start["count"]))
        elif asked := reply.get("suggestions"):
            questions[asked[0]["question"]].mark([answer["answerId"] for answer in asked])
        else:
            break

    released = call(url, "ExamService/ReleaseExam", {"exam": exam(questions)})
    for question, release in zip(questions, released["releases"], strict=True):
        question.releases.append(release)  # sent with each later grading, it holds the scores
    for total in released.get("totals", []):
        parts = " + ".join(f"{part['score'] * part['weight']:g}" for part in total["parts"])
        side = "pass" if total["band"] else "fail"
        print(f"{total['studentId']}: {parts} = {total['score']:g} of {total['maximum']:g}, {side}")
    for total in released.get("waiting", []):
        print(f"{total['studentId']} waits: {', '.join(total['unsettled'])}")
    stored = {q.name: {"question": q.question, "releases": q.releases} for q in questions}
    Path(out).write_text(json.dumps(stored), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1].rstrip("/"), sys.argv[2])
