"""The default grader beside other ways to spend the same marks, with a plot against the marks."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

import corpora
from eshkol import Client
from eshkol.simulation import reveal

# The first budget of each is the one in the table.
BUDGETS = {
    "asap": (150, 10, 25, 50, 100),
    "powergrading": (50, 10, 20, 35),
    "beetle": (20, 5, 10, 30),
    "saf_german": (45, 10, 25, 70),
}
# SetFit is slow on a CPU, so it gets three of the ASAP prompts with short answers.
SETFIT_PROMPTS, SETFIT_MARKS = ("5", "6", "10"), 50


def random_marks(texts, budget: int, seed: int):
    distinct = np.unique(texts, return_index=True)[1]
    return np.random.default_rng(seed).permutation(distinct)[:budget]


def by_kmeans(vectors, levels, budget: int):
    """Mark the answer nearest each centre, and give its mark to the cluster."""
    model = KMeans(min(budget, len(np.unique(vectors, axis=0))), n_init=1, random_state=0)
    centres = model.fit_transform(vectors).argmin(axis=0)
    return centres, levels[centres][model.labels_]


def by_regression(vectors, levels, marked):
    if len(set(levels[marked])) == 1:
        return marked, np.full(len(levels), levels[marked[0]])
    model = LogisticRegression(C=10, max_iter=1000).fit(vectors[marked], levels[marked])
    return marked, model.predict(vectors)


def by_setfit(python: str, model: str, texts, levels, marked):
    job = {"model": model, "texts": texts, "marks": {int(i): int(levels[i]) for i in marked}}
    command = [python, str(Path(__file__).with_name("setfit_peer.py"))]
    done = subprocess.run(
        command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True
    )
    return marked, np.array(json.loads(done.stdout.splitlines()[-1]))


def judge(client, scored, marked, given) -> dict[str, float]:
    """Marks are kept, and pass to equal answers, for every method alike."""
    truth, scores = np.array(scored.scores), np.array(scored.scale)[given]
    known = {scored.texts[index]: truth[index] for index in marked}
    scores = np.array([known.get(t, s) for t, s in zip(scored.texts, scores, strict=True)])
    scores[marked] = truth[marked]
    hidden = np.setdiff1d(np.arange(len(truth)), marked)
    overall = client.agreement(truth, scores, scale=scored.scale)
    unmarked = client.agreement(truth[hidden], scores[hidden], scale=scored.scale)
    return {"qwk": overall.qwk, "qwk_unmarked": unmarked.qwk, "exact": overall.exact}


def trials(client, scored, budgets, setfit_python=None):
    """Yields the method, the budget and the figures."""
    embeddings = client.embed(scored.texts)
    vectors, levels = embeddings.vectors, np.searchsorted(scored.scale, scored.scores)
    question, asked = client.question(scored.texts, scale=scored.scale, vectors=embeddings), []
    for budget in sorted(budgets):
        asked += reveal(question, scored.scores, budget - len(asked))
        scores = [answer.score for answer in question.grade().answers]
        results = [
            ("Eshkol", (asked, np.searchsorted(scored.scale, scores))),
            ("k-means propagation", by_kmeans(vectors, levels, budget)),
        ]
        samples = [random_marks(scored.texts, budget, seed) for seed in range(5)]
        results += [("logistic regression", by_regression(vectors, levels, m)) for m in samples]
        if setfit_python:
            found = by_setfit(
                setfit_python, embeddings.model.name, scored.texts, levels, samples[0]
            )
            results.append(("SetFit", found))
        for method, (marked, given) in results:
            yield method, budget, judge(client, scored, marked, given)


def means(found) -> dict[str, dict[int, dict[str, float]]]:
    gathered = defaultdict(lambda: defaultdict(list))
    for method, budget, figures in found:
        gathered[method][budget].append(figures)
    return {
        method: {
            budget: {name: fmean(f[name] for f in each if f[name] is not None) for name in each[0]}
            for budget, each in by_budget.items()
        }
        for method, by_budget in gathered.items()
    }


def plot(results, path: Path) -> None:
    figure, axes = plt.subplots(1, len(results), figsize=(12, 3.2), sharey=True, layout="tight")
    for axis, (name, methods) in zip(axes, results.items(), strict=True):
        for method, by_budget in methods.items():
            axis.plot(list(by_budget), [f["qwk"] for f in by_budget.values()], "o-", label=method)
        axis.set(title=name, xlabel="Marks per question", xlim=(0, None), ylim=(0, 1))
        axis.grid(alpha=0.3)
    axes[0].set_ylabel("QWK, with the marks kept")
    axes[1].legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--plot", type=Path)
    parser.add_argument(
        "--setfit-python", help="compare with SetFit instead, from this environment"
    )
    flags = parser.parse_args()
    results = {}
    with Client.local(flags.model) as client:
        for name, budgets in BUDGETS.items():
            questions = corpora.load(flags.data, name)
            if flags.setfit_python:
                questions = [q for q in questions if q.name in SETFIT_PROMPTS]
                budgets = (SETFIT_MARKS,)
            found = (t for q in questions for t in trials(client, q, budgets, flags.setfit_python))
            results[name] = means(found)
            print(f"\n{name}, {budgets[0]} marks\n")
            corpora.print_table({method: r[budgets[0]] for method, r in results[name].items()})
            if flags.setfit_python:
                return
    if flags.plot:
        plot(results, flags.plot)


if __name__ == "__main__":
    main()
