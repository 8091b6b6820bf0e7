"""How many wrong answers that nearly copy a marked right one get full credit unflagged.

The file has the columns question, answer, score (0 or 1) and role. The "marked" rows are given as
marks, a "probe" is such a near copy, and the "other" rows show what the flags cost.
"""

import argparse
import csv
from collections import Counter, defaultdict
from pathlib import Path

import corpora
from eshkol import Client


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="multilingual")
    flags = parser.parse_args()
    classes, found = defaultdict(list), defaultdict(Counter)
    with flags.file.open(encoding="utf-8-sig", newline="") as lines:
        for row in csv.DictReader(lines):
            classes[row["question"]].append(row)
    with Client.local(flags.model) as client:
        for rows in classes.values():
            question = client.question([row["answer"] for row in rows], scale=[0, 1])
            for index, row in enumerate(rows):
                if row["role"] == "marked":
                    question.mark(index, float(row["score"]))
            for row, answer in zip(rows, question.grade().answers, strict=True):
                counts = found[row["role"]]
                counts["answers"] += 1
                counts["flagged"] += answer.needs_review
                is_wrong = answer.score != float(row["score"])
                counts["wrong, unflagged"] += is_wrong and not answer.needs_review
    corpora.print_table(found)


if __name__ == "__main__":
    main()
