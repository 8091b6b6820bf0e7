"""Marking a whole exam from one queue: what is read, and how fair the totals are.

Students are made up: on each question, the answers sorted by score go to the students sorted by
ability plus noise of equal size.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np

import corpora
from eshkol import Client
from eshkol.simulation import ROUND_SIZE

# The set, its questions that are used, the questions and students of an exam, how many exams, and
# the pass mark. Without one it is the median total, which is the hardest case.
EXAMS = {
    "beetle": ("beetle_opinions", None, 12, 40, 4, 6),
    "asap": ("asap_opinions", None, 10, 40, 4, None),
    "asap-200": ("asap_opinions", (0, 1, 4, 9), 4, 200, 2, 4),
}
AIMS = ["no pass mark", "pass mark", "sides only"]


@dataclass(frozen=True)
class Part:
    """One question of an exam, in the order of the students."""

    texts: list[str]
    truth: list[float]
    opinions: list[float]
    scale: list[float]


def exams(
    questions: list[corpora.Scored], size: int, students: int, count: int, seed: int
) -> list[list[Part]]:
    classes = [
        (scored, range(start, start + students))
        for start in range(0, 400, students)
        for scored in questions
        if len(set(scored.scores[start : start + students])) > 1
        and start + students <= len(scored.rows)
    ]
    draw, made = np.random.default_rng(seed), []
    for first in range(0, min(count, len(classes) // size) * size, size):
        ability, parts = draw.normal(size=students), []
        for scored, rows in classes[first : first + size]:
            scores, texts, opinions = scored.scores, scored.texts, scored.column("opinion")
            ranked = sorted(draw.permutation(rows), key=scores.__getitem__)
            own = [
                ranked[rank] for rank in (ability + draw.normal(size=students)).argsort().argsort()
            ]
            parts.append(
                Part(
                    [texts[row] for row in own],
                    [scores[row] for row in own],
                    [float(opinions[row]) for row in own],
                    scored.scale,
                )
            )
        made.append(parts)
    return made


def sit(client, parts, boundary, aim, with_opinions, figures) -> None:
    truth = np.sum([part.truth for part in parts], axis=0)
    size, maximum = len(truth), sum(part.scale[-1] for part in parts)
    boundary = boundary or np.ceil(np.median(truth))
    questions = [
        client.question(p.texts, scale=p.scale, opinions=p.opinions if with_opinions else None)
        for p in parts
    ]
    exam = client.exam(
        questions,
        [range(size)] * len(parts),
        boundaries=[] if aim == "no pass mark" else [boundary],
        sides_only=aim == "sides only",
    )
    read, counts = 0, []
    while asked := exam.suggest(ROUND_SIZE):
        counts.append((read, exam.grade().remaining_marks))
        for position, index in asked:
            questions[position].mark(index, parts[position].truth[index])
        read += len(asked)
    found = exam.grade()
    score, low, high = np.array([(t.score, t.low, t.high) for t in found.totals.values()]).T
    shifts = ((score - truth) / maximum)[np.argsort(truth, kind="stable")]
    given = [[answer.score for answer in grades.answers] for grades in found.questions]
    figures["read"].append(read / (size * len(parts)))
    figures["shift of the weakest"].append(shifts[: size // 4].mean())
    figures["shift of the strongest"].append(shifts[-size // 4 :].mean())
    if aim != "no pass mark":
        figures["wrongly fail, in 100"].append(
            100 * fmean((score < boundary) & (truth >= boundary))
        )
        figures["wrongly pass, in 100"].append(
            100 * fmean((score >= boundary) & (truth < boundary))
        )
        figures["said to be on the wrong side, in 100"].append(100 * found.expected_wrong / size)
    figures["scores that differ"].append((np.array(given) != [p.truth for p in parts]).sum())
    figures["said to differ"].append(found.expected_differing)
    figures["interval holds"].append(((low <= truth) & (truth <= high)).mean())
    figures["error of the count left"] += [abs(said / (read - then) - 1) for then, said in counts]


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--exams", nargs="+", default=list(EXAMS), choices=list(EXAMS))
    parser.add_argument("--aims", nargs="+", default=AIMS, choices=AIMS)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    with Client.local(flags.model) as client:
        for kind in flags.exams:
            name, used, *sizes, boundary = EXAMS[kind]
            questions, columns = corpora.load(flags.data, name), {}
            made = exams([questions[q] for q in used] if used else questions, *sizes, flags.seed)
            for with_opinions, reader in enumerate(("none", "opinion")):
                for aim in flags.aims:
                    figures = defaultdict(list)
                    for parts in made:
                        sit(client, parts, boundary, aim, with_opinions, figures)
                    columns[f"{kind}, {reader}, {aim}"] = {k: fmean(v) for k, v in figures.items()}
            corpora.print_table(columns)


if __name__ == "__main__":
    main()
