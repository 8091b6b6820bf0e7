"""What recorded opinions add to the grader, and what a poor reader costs, through the real servers.

A class is a run of consecutive answers, graded with nothing known of the rest.
"""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.stats import rankdata

import corpora
from accuracy import TARGET, calibration_error
from eshkol import Client
from eshkol.simulation import measure, reveal

# Each turns a recorded opinion into another reader's, given the scale and a random generator.
READERS = {
    "opinion": lambda given, scale, draw: given,
    "random": lambda given, scale, draw: draw.choice(scale),
    "all full marks": lambda given, scale, draw: scale[-1],
    "reversed": lambda given, scale, draw: scale[0] + scale[-1] - given,
    "a step too generous": lambda given, scale, draw: min(given + 1, scale[-1]),
}
POOR = ["none", "random", "all full marks", "reversed", "a step too generous"]


def opinions_of(scored: corpora.Scored, reader: str) -> list[float | None] | None:
    if reader == "none":
        return None
    if reader == "weak_opinion":
        return [float(cell) if cell else None for cell in scored.column(reader)]
    if reader == "length":  # the scale in equal shares, from the shortest answer to the longest
        places = (rankdata(list(map(len, scored.texts))) - 0.5) / len(scored.texts)
        return [scored.scale[int(place * len(scored.scale))] for place in places]
    if reader == "noisy":  # the true score, blurred at random
        scale, draw = np.array(scored.scale), random.Random(scored.rows[0].id)
        spread = np.ptp(scale) * (0.5 if len(scale) == 2 else 0.27)
        return [scale[np.abs(scale - draw.gauss(s, spread)).argmin()] for s in scored.scores]
    scale, draw = scored.scale, random.Random(scored.rows[0].id)
    return [READERS[reader](float(cell), scale, draw) for cell in scored.column("opinion")]


def study(client, classes, reader, budgets) -> dict[int, dict[str, float]]:
    """The figures at each budget. With no marks, the scores are the opinions, rounded."""
    figures = {budget: defaultdict(list) for budget in budgets}
    pooled = {budget: [] for budget in budgets}
    for scored in classes:
        truth, scale, spent = scored.scores, scored.scale, 0
        question = client.question(scored.texts, scale=scale, opinions=opinions_of(scored, reader))
        for budget, found in figures.items():
            spent += len(reveal(question, truth, budget - spent))
            grades = question.grade(target=TARGET)
            result = measure(client, grades, truth, scale)
            pairs = list(zip(grades.answers, truth, strict=True))
            predicted = [(a.confidence, a.score == s) for a, s in pairs if a.source == "predicted"]
            found["qwk"].append(result.overall.qwk)
            found["qwk_unmarked"].append(result.unmarked.qwk)
            found["signed error"].append(fmean(a.score - s for a, s in pairs))
            found["read"].append((spent + len(grades.queue)) / len(truth))
            found["after review"].append(fmean(a.needs_review or a.score == s for a, s in pairs))
            found["reader's weight"].append(grades.reader and grades.reader.weight)
            if predicted:
                actual, expected = fmean(right for _, right in predicted), grades.expected_agreement
                found["interval holds"].append(expected.low <= actual <= expected.high)
            pooled[budget] += predicted
    return {
        budget: {name: _mean(values) for name, values in found.items()}
        | {"calibration error": calibration_error(pooled[budget]), "classes": len(classes)}
        for budget, found in figures.items()
    }


def _mean(values) -> float:
    return fmean([value for value in values if value is not None] or [np.nan])


def cases(folder) -> dict[str, list[tuple]]:
    """For each table: what the classes are called, the classes, the readers and the budgets."""

    def cut(name, size):
        return [each for scored in corpora.load(folder, name) for each in scored.classes(size)]

    small, large = cut("asap_opinions", 40), cut("asap_opinions", 400)
    beetle = cut("beetle_opinions", 40)
    weak = [scored for scored in large if any(scored.column("weak_opinion"))]
    hebrew = corpora.load(folder, "asap_hebrew")
    originals = {row.id: row for scored in large for row in scored.rows}
    english = [
        replace(scored, rows=[originals[row.id] for row in scored.rows]) for scored in hebrew
    ]
    opined = [place for place, scored in enumerate(hebrew) if all(scored.column("opinion"))]
    languages = {"Hebrew": hebrew, "English": english}
    return {
        "small": [
            ("ASAP 40", small, ["none"], [5, 10]),
            ("ASAP 40", small, ["opinion"], [0, 5, 10]),
            ("Beetle 40", beetle, ["none"], [10]),
            ("Beetle 40", beetle, ["opinion"], [0, 10]),
        ],
        "large": [
            ("ASAP 400", large, ["none"], [20, 60]),
            ("ASAP 400", large, ["opinion"], [0, 20, 60]),
        ],
        "poor-small": [("ASAP 40", small, POOR, [10]), ("Beetle 40", beetle, POOR[:-1], [10])],
        "poor-large": [("ASAP 400", large, POOR, [60])],
        "weak": [("ASAP 400", weak, ["none"], [60]), ("ASAP 400", weak, ["weak_opinion"], [0, 60])],
        "hebrew": [
            *((name, found, ["none"], [45]) for name, found in languages.items()),
            *(
                (f"{name}, 5 and 6", [found[place] for place in opined], ["opinion"], [0, 15])
                for name, found in languages.items()
            ),
        ],
    }


def main() -> None:
    parser = corpora.parser(__doc__)
    tables = ["small", "large", "poor-small", "poor-large", "weak", "hebrew"]
    parser.add_argument("--tables", nargs="+", default=tables, choices=tables)
    flags = parser.parse_args()
    every = cases(flags.data)
    with Client.local(flags.model) as client:
        for table in flags.tables:
            corpora.print_table(
                {
                    f"{name}, {reader}, {budget} marks": figures
                    for name, classes, readers, budgets in every[table]
                    for reader in readers
                    for budget, figures in study(client, classes, reader, budgets).items()
                }
            )


if __name__ == "__main__":
    main()
