"""How well groups and clusters of profiles match people's labels, beside k-means on embeddings."""

import csv
import re
from collections import Counter, defaultdict
from math import nan
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, f1_score, pair_confusion_matrix

import corpora
from eshkol import Client
from eshkol.opinions import Opinion
from eshkol.simulation import ROUND_SIZE, reveal

CODES = ["principles", "limitations", "statistics", "other"]
PROFILE_COUNT = 5
PHRASES = Path(__file__).with_name("beetle_phrases.csv")
_VERB = re.compile(r"\b(is|are|was|were)\b")


def kmeans(points, count: int, seed: int = 0):
    count = min(count, len(np.unique(points, axis=0)))
    return KMeans(count, n_init=10, random_state=seed).fit_predict(points)


def tight_labels(grades):
    """Each answer's group. Strays share nothing, so each is a group of its own."""
    labels = np.array([answer.group for answer in grades.answers])
    strays = np.isin(labels, [group.label for group in grades.groups if group.strays])
    return np.where(strays, -2 - np.arange(len(labels)), labels), strays


def pair_precision(kinds, labels) -> float:
    """Of the pairs of answers that share a group, the share that are of one kind."""
    (_, mixed), (_, pure) = pair_confusion_matrix(kinds, labels)
    return pure / (pure + mixed) if pure + mixed else nan


def wrong_answers(client, scored, figures) -> None:
    """Beetle labels how each wrong answer is wrong."""
    wrong = np.flatnonzero(np.array(scored.scores) == 0)
    kinds = np.array(scored.column("profile"))[wrong]
    if len(set(kinds)) < 2:
        return
    question = client.question(scored.texts, scale=[0, 1])
    reveal(question, scored.scores, 20)
    grades = question.grade()
    labels, strays = tight_labels(grades)
    vectors = client.embed(scored.texts).vectors
    for name, found in {
        "Eshkol's groups, 20 marks": labels[wrong],
        "k-means on the class, as many groups": kmeans(vectors, len(grades.groups))[wrong],
        "k-means on the wrong answers alone, one a kind": kmeans(vectors[wrong], len(set(kinds))),
    }.items():
        figures[f"ARI: {name}"].append(adjusted_rand_score(kinds, found))
        figures[f"Pairs of one kind: {name}"].append(pair_precision(kinds, found))
    figures["Groups"].append(len(grades.groups))
    figures["Wrong answers that are strays"].append(strays[wrong].mean())


def negations(client, scored, figures) -> None:
    """Adds the negations of ten answers, and marks each like its original: the hardest case."""
    negated = {row: _VERB.sub(r"\g<0> not", text, 1) for row, text in enumerate(scored.texts)}
    rows = [row for row, text in negated.items() if text != scored.texts[row]][:10]
    texts = scored.texts + [negated[row] for row in rows]
    grades = marked_whole(
        client, texts, scored.scores + [scored.scores[row] for row in rows]
    ).grade()
    for row, negation in zip(rows, grades.answers[len(scored.texts) :], strict=True):
        figures["Grouped with its negation"].append(grades.answers[row].group == negation.group)


def marked_whole(client, texts, scores, **settings):
    """With every score known, only the grouping is measured."""
    question = client.question(texts, scale=[0, 1], **settings)
    for index, score in enumerate(scores):
        question.mark(index, score)
    return question


def recorded_phrases(scored):
    """The reader's phrase for each answer, model-labelled; empty for most questions."""
    with PHRASES.open(encoding="utf-8") as file:
        known = {(row["question"], row["id"]): row["phrase"] for row in csv.DictReader(file)}
    return np.array([known.get((scored.name, row.id), "") for row in scored.rows])


def by_phrase(client, scored, figures) -> None:
    phrases = recorded_phrases(scored)
    if not (named := phrases != "").any():
        return
    wrong = np.array(scored.scores) == 0
    kinds = np.array(scored.column("profile"))[wrong]
    for name, said in {"by wording": [""] * len(phrases), "by phrase": phrases.tolist()}.items():
        opinions = [Opinion(score, phrase=p) for score, p in zip(scored.scores, said, strict=True)]
        grades = marked_whole(client, scored.texts, scored.scores, opinions=opinions).grade()
        labels, _ = tight_labels(grades)
        figures[f"ARI, {name}"].append(adjusted_rand_score(kinds, labels[wrong]))
        figures[f"Pairs of one kind, {name}"].append(pair_precision(kinds, labels[wrong]))
        # Against the phrases, this is a test of the wording alone: the other was shown them.
        commonest = phrases[named] == Counter(phrases[named]).most_common(1)[0][0]
        best = max(f1_score(commonest, labels[named] == label) for label in set(labels[named]))
        figures[f"F1 of the commonest phrase's best group, {name}"].append(best)
        precision = pair_precision(phrases[named], labels[named])
        figures[f"Pairs with one phrase, {name}"].append(precision)


def proposals(client, scored, figures) -> None:
    """She keeps three answers with one mistake, then judges five proposals at a time."""
    phrases = recorded_phrases(scored)
    for phrase in sorted(p for p, count in Counter(phrases).items() if p and count >= 6):
        wanted = np.flatnonzero(phrases == phrase).tolist()
        question = marked_whole(client, scored.texts, scored.scores)
        members, refused = wanted[:3], []
        while True:
            question.keep_group(members, name="mistake", refused=refused)
            if not (shown := question.grade().kept_groups["mistake"].proposed[:5]):
                break
            if len(members) + len(refused) == 3:
                figures["Right among the first five"].append(np.isin(shown, wanted).mean())
            members += [index for index in shown if index in wanted]
            refused += [index for index in shown if index not in wanted]
        figures["Found when proposals run out"].append((len(members) - 3) / (len(wanted) - 3))
        figures["Refused on the way"].append(len(refused))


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


def profiles_from_opinions(client, scored, figures) -> None:
    """The answers with no opinion are the 30 that the model was shown, and are the marks."""
    met = np.array([scored.column(code) for code in CODES], dtype=int).T
    rows = zip(*(scored.column(f"opinion_{code}") for code in CODES), strict=True)
    read = [dict(zip(CODES, map(float, row), strict=True)) if all(row) else None for row in rows]
    for name, opinions in {"without opinions": None, "with opinions": read}.items():
        question = client.question(scored.texts, rubric=CODES, opinions=opinions)
        for index in (index for index, opinion in enumerate(read) if opinion is None):
            question.mark(index, rubric=[CODES[i] for i in np.flatnonzero(met[index])])
        labels = question.profiles(PROFILE_COUNT).labels
        found = adjusted_rand_score(kmeans(met, PROFILE_COUNT), labels)
        figures[f"Eshkol's profiles, {name}"].append(found)


def topics(client, scored, figures) -> None:
    kinds = scored.column("profile")
    labels = client.question(scored.texts).group("kmeans", len(set(kinds))).labels
    figures["Eshkol's k-means"].append(adjusted_rand_score(kinds, labels))


STUDIES = {
    wrong_answers: "beetle",
    negations: "beetle",
    by_phrase: "beetle",
    proposals: "beetle",
    profiles: "physics_rubric",
    profiles_from_opinions: "physics_opinions",
    topics: "hebrew_topics",
}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--studies", nargs="+", choices=[study.__name__ for study in STUDIES])
    flags = parser.parse_args()
    with Client.local(flags.model) as client:
        for study, name in STUDIES.items():
            if flags.studies and study.__name__ not in flags.studies:
                continue
            figures = defaultdict(list)
            for scored in corpora.load(flags.data, name):
                study(client, scored, figures)
            means = {row: np.nanmean(values) for row, values in figures.items()}
            corpora.print_table({f"{study.__name__}, on {name}": means})
            print()


if __name__ == "__main__":
    main()
