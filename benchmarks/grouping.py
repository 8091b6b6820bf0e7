"""How well groups and knowledge profiles match people's labels, beside k-means on embeddings."""

from collections import defaultdict
from statistics import fmean

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, f1_score

import corpora
from eshkol import Client
from eshkol.simulation import ROUND_SIZE, reveal

CODES = ["principles", "limitations", "statistics", "other"]
PROFILE_COUNT = 5


def kmeans(points, count: int, seed: int = 0):
    count = min(count, len(np.unique(points, axis=0)))
    return KMeans(count, n_init=10, random_state=seed).fit_predict(points)


def wrong_answers(client, scored, figures) -> None:
    """Beetle labels how each wrong answer is wrong."""
    wrong = np.flatnonzero(np.array(scored.scores) == 0)
    kinds = np.array(scored.column("profile"))[wrong]
    if len(set(kinds)) < 2:
        return
    question = client.question(scored.texts, scale=[0, 1])
    reveal(question, scored.scores, 20)
    grades = question.grade()
    groups = np.array([answer.group for answer in grades.answers])[wrong]
    vectors = client.embed(scored.texts).vectors
    figures["Eshkol's groups, 20 marks"].append(adjusted_rand_score(kinds, groups))
    whole = kmeans(vectors, len(grades.groups))[wrong]
    figures["k-means on the class, as many groups"].append(adjusted_rand_score(kinds, whole))
    for name, count in (("as many groups", len(set(groups))), ("one a kind", len(set(kinds)))):
        found = adjusted_rand_score(kinds, kmeans(vectors[wrong], count))
        figures[f"k-means on the wrong answers alone, {name}"].append(found)


def profiles(client, scored, figures) -> None:
    met = np.array([scored.column(code) for code in CODES], dtype=int).T
    truth = kmeans(met, PROFILE_COUNT)
    question = client.question(scored.texts, rubric=CODES)
    marked, budget = [], max(30, round(0.15 * len(met)))
    while asked := question.suggest(min(ROUND_SIZE, budget - len(marked))):
        for index in asked:
            question.mark(index, rubric=[CODES[i] for i in np.flatnonzero(met[index])])
        marked += asked
    labels = np.array(question.profiles(PROFILE_COUNT).labels)
    hidden = np.setdiff1d(np.arange(len(met)), marked)
    figures["Eshkol's profiles"].append(adjusted_rand_score(truth, labels))
    figures["the same, unmarked answers"].append(adjusted_rand_score(truth[hidden], labels[hidden]))
    plain = kmeans(client.embed(scored.texts).vectors, PROFILE_COUNT)
    figures["k-means on embeddings"].append(adjusted_rand_score(truth, plain))
    for rank, profile in enumerate(np.argsort(-np.bincount(truth), kind="stable"), 1):
        best = max(f1_score(truth == profile, labels == label) for label in set(labels))
        figures[f"F1 of profile {rank}, by size"].append(best)


def topics(client, scored, figures) -> None:
    kinds = scored.column("profile")
    labels = client.question(scored.texts).group("kmeans", len(set(kinds))).labels
    figures["Eshkol's k-means"].append(adjusted_rand_score(kinds, labels))


def main() -> None:
    flags = corpora.parser(__doc__).parse_args()
    studies = {"beetle": wrong_answers, "physics_rubric": profiles, "hebrew_topics": topics}
    with Client.local(flags.model) as client:
        for name, study in studies.items():
            figures = defaultdict(list)
            for scored in corpora.load(flags.data, name):
                study(client, scored, figures)
            corpora.print_table({name: {row: fmean(values) for row, values in figures.items()}})
            print()


if __name__ == "__main__":
    main()
