"""What a second reading gains, paired with the same classes read once.

second_readings.csv has a strong model's scores, which are model-labelled, for ten classes of 40
from each of two sets. `turn` numbers a class's first ten marks. `first` is the reply to Eshkol's
prompt with only a reference answer; ASAP's are the recorded opinions. `with_marks` had those marks
as examples, less the answer's own. `with_line` also had a line for the guide, which the model drew
from its differences with them.
"""

import csv
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

from scipy.stats import binomtest

import corpora
from accuracy import TARGET
from eshkol import Client
from eshkol.simulation import ROUND_SIZE, reveal
from eshkol_common.text import duplicate_key
from eshkol_marking.session import second_reading

# Each way's column of second opinions, and whether the marked answers are read again first.
WAYS = {
    "no reader": (None, False),
    "one reading": (None, False),
    "again, with marks": ("with_marks", False),
    "the marked ones too": ("with_marks", True),
    "with marks and a line": ("with_line", False),
}


def follow(client, scored, recorded, way) -> dict[str, float]:
    truth, keys = scored.scores, list(map(duplicate_key, scored.texts))
    (column, with_marked), calls = WAYS[way], len(set(keys) - {""})
    opinions = [float(row["first"]) if row["first"] else None for row in recorded]
    turns = sorted((int(row["turn"]), index) for index, row in enumerate(recorded) if row["turn"])

    def marked_question():
        question = client.question(scored.texts, scale=scored.scale, opinions=opinions)
        for _, index in turns:
            question.mark(index, truth[index], purpose="suggested")
        return question

    if way == "no reader":
        question = client.question(scored.texts, scale=scored.scale)
        reveal(question, truth, ROUND_SIZE)
    else:
        question = marked_question()
    again = []
    if column and second_reading.is_due(grades := question.grade()):
        again = [index for _, index in turns if with_marked] + second_reading.chosen(grades, keys)
        again = again[: second_reading.allowance(keys)]
        for index in again:
            opinions[index] = float(recorded[index][column])
        question = marked_question()
    while (grades := question.grade()).queue:
        for index in grades.queue[:ROUND_SIZE]:
            question.mark(index, truth[index])
    wrong = sum(answer.score != score for answer, score in zip(grades.answers, truth, strict=True))
    return {
        "read": fmean(answer.source == "teacher" for answer in grades.answers),
        "reach": 1 - wrong / len(truth) >= TARGET,
        "wrong": wrong,
        "said to be wrong": sum(1 - answer.confidence for answer in grades.answers),
        "calls for each answer": (way != "no reader") * (1 + len(again) / calls),
    }


def paired(classes, before, after) -> dict[str, float]:
    """How often each column's opinion, rounded, is the true score of an unmarked answer."""
    pairs = [
        [min(scored.scale, key=lambda s: abs(s - float(row[c]))) == score for c in (before, after)]
        for scored, recorded in classes
        for row, score in zip(recorded, scored.scores, strict=True)
        if row[after] and not row["turn"]
    ]
    changes = [new for old, new in pairs if old != new]
    return {
        "answers": len(pairs),
        "right before": fmean(old for old, _ in pairs),
        "right after": fmean(new for _, new in pairs),
        "p, by a sign test": binomtest(sum(changes), len(changes)).pvalue,
    }


def main() -> None:
    flags = corpora.parser(__doc__).parse_args()
    sets = defaultdict(lambda: defaultdict(list))
    with Path(__file__).with_name("second_readings.csv").open(newline="") as lines:
        for row in csv.DictReader(lines):
            sets[row["set"]][row["class"]].append(row)
    with Client.local(flags.model) as client:
        for name, recorded in sets.items():
            cut = [each for scored in corpora.load(flags.data, name) for each in scored.classes(40)]
            by_id = {scored.rows[0].id: scored for scored in cut}
            classes = [(by_id[rows[0]["id"]], rows) for rows in recorded.values()]
            steps = {"marks": ("first", "with_marks"), "a line": ("with_marks", "with_line")}
            ways = list(WAYS)
            if name == "asap_opinions":
                ways, steps = ways[:3], {"marks": steps["marks"]}
                for scored, rows in classes:
                    for row, opinion in zip(rows, scored.column("opinion"), strict=True):
                        row["first"] = opinion
            corpora.print_table({f"{name}, {k}": paired(classes, *v) for k, v in steps.items()})
            found = {way: [follow(client, *each, way) for each in classes] for way in ways}
            columns = {}
            for way, runs in found.items():
                columns[way] = {figure: fmean(run[figure] for run in runs) for figure in runs[0]}
                pairs = zip(runs, found["one reading"], strict=True)
                gaps = [run["read"] - once["read"] for run, once in pairs]
                columns[way]["standard error of the change"] = stdev(gaps) / len(gaps) ** 0.5
            corpora.print_table(columns)


if __name__ == "__main__":
    main()
