"""Four simulated markers, one of whom is off: are they noticed, and do the unread scores move?

A fair marker gives the data set's score, or its second rater's where it has one. The answers are
those that the grader suggests, dealt to the markers in turn, and one in ten is marked twice.
The shift is the mean change in the unread answers' scores from those of the same team with the odd
marker fair. "Unnamed" sends the same first marks with no marker, so nothing is allowed for.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

import corpora
from eshkol import Client
from eshkol.simulation import reveal

MARKERS = ("lead", "second", "third", "odd")
STUDENTS = 400


@dataclass(frozen=True)
class Case:
    off: Callable[[np.random.Generator], int]  # the odd marker's mark less a fair one
    leaning: str | None
    lead: str = "lead"


CASES = {
    "all fair": Case(lambda _: 0, None),
    "harsh": Case(lambda _: -1, "harsh"),
    "harsh, no lead": Case(lambda _: -1, "harsh", ""),
    "lenient": Case(lambda _: 1, "lenient"),
    "noisy but fair": Case(lambda random: random.choice([-1, 0, 1], p=[0.2, 0.6, 0.2]), None),
}


@dataclass(frozen=True)
class Sitting:
    """One question, and each mark that fair markers would give: its answer, marker and score."""

    scored: corpora.Scored
    vectors: object
    first: list[tuple[int, str, float]]
    second: list[tuple[int, str, float]]


def deal(scored, vectors, order, random, twice) -> Sitting:
    turns = np.concatenate([random.permutation(4) for _ in range(0, len(order), 4)])

    def mark(index: int, turn: int) -> tuple[int, str, float]:
        other = scored.rows[index].extra.get("second_rater") if turn % 2 else None
        return index, MARKERS[turn], float(other or scored.scores[index])

    again = random.choice(len(order), round(twice * len(order)), replace=False)
    second = [mark(order[place], (turns[place] + random.integers(1, 4)) % 4) for place in again]
    return Sitting(scored, vectors, list(map(mark, order, turns)), second)


def questions_of(client, sitting: Sitting, case: Case, random):
    """With the markers named, and unnamed."""
    scored, scale = sitting.scored, sitting.scored.scale
    named, unnamed = (
        client.question(scored.texts, scale=scale, vectors=sitting.vectors, lead=lead)
        for lead in (case.lead, "")
    )
    for marks in (sitting.first, sitting.second):
        for index, marker, score in marks:
            if marker == "odd":
                score = float(np.clip(score + case.off(random), scale[0], scale[-1]))
            named.mark(index, score, marker=marker, second=marks is sitting.second)
            if marks is sitting.first:
                unnamed.mark(index, score)
    return named, unnamed


def graded(client, questions):
    found = client.exam(questions, [range(STUDENTS)] * len(questions)).grade()
    unread = [a for q in found.questions for a in q.answers if a.source == "predicted"]
    return np.array([a.score for a in unread]), fmean(a.confidence for a in unread), found.markers


def study(client, sittings, cases, random, figures) -> None:
    truth = []
    for sitting in sittings:
        answers = questions_of(client, sitting, CASES["all fair"], random)[1].grade().answers
        pairs = zip(sitting.scored.scores, answers, strict=True)
        truth += [(score, answer.score) for score, answer in pairs if answer.source == "predicted"]
    true, fair = np.array(truth).T
    for name in cases:
        case, own = CASES[name], figures[name]
        named, unnamed = zip(
            *(questions_of(client, s, case, random) for s in sittings), strict=True
        )
        scores, confidence, markers = graded(client, named)
        if case.leaning:
            own["noticed"].append(markers["odd"].leaning == case.leaning)
        innocent = [m for who, m in markers.items() if who != "odd" or not case.leaning]
        own["teams with a false alarm"].append(any(marker.leaning for marker in innocent))
        own["odd marker's severity"].append(markers["odd"].severity.estimate)
        own["shift"].append(fmean(scores - fair))
        own["shift's size in one team"].append(abs(own["shift"][-1]))
        own["exact agreement"].append(fmean(scores == true))
        own["confidence"].append(confidence)
        plain = fair if name == "all fair" else graded(client, unnamed)[0]
        own["shift, unnamed"].append(fmean(plain - fair))
        own["exact agreement, unnamed"].append(fmean(plain == true))


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--set", default="asap")
    parser.add_argument("--marks", type=int, default=25, help="of each marker, in all")
    parser.add_argument("--questions", type=int, default=1, help="that they are spread over")
    parser.add_argument("--teams", type=int, default=4, help="for each run of questions")
    parser.add_argument("--twice", type=float, default=0.1, help="the share that is marked twice")
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--start", type=int, default=0, help="the first answer, and the seed")
    flags = parser.parse_args()
    random, figures = np.random.default_rng(flags.start), defaultdict(lambda: defaultdict(list))
    with Client.local(flags.model) as client:
        prepared = []
        for whole in corpora.load(flags.data, flags.set):
            scored = corpora.Scored(whole.name, whole.rows[flags.start :][:STUDENTS], whole.scale)
            vectors = client.embed(scored.texts, whole=True)
            question = client.question(scored.texts, scale=scored.scale, vectors=vectors)
            order = reveal(question, scored.scores, 4 * flags.marks // flags.questions)
            prepared.append((scored, vectors, order))
        for start in range(0, len(prepared) - flags.questions + 1, flags.questions):
            for _ in range(flags.teams):
                run = prepared[start : start + flags.questions]
                sittings = [deal(*each, random, flags.twice) for each in run]
                study(client, sittings, flags.cases, random.spawn(1)[0], figures)
    corpora.print_table(
        {
            name: {"teams": len(own["shift"])} | {row: fmean(values) for row, values in own.items()}
            for name, own in figures.items()
        }
    )


if __name__ == "__main__":
    main()
