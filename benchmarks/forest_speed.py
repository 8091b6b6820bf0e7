"""The grader's randomised trees beside scikit-learn's, in CPU time, on real n-grams."""

import time
from statistics import median

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

import corpora
from eshkol_clusterer.domain.cohort import collapse
from eshkol_clusterer.features.space import Space
from eshkol_clusterer.grading.forest import grow

GROWERS = {
    "Eshkol": grow,
    "scikit-learn": ExtraTreesRegressor(100, max_features=0.1, random_state=0).fit,
}


def main() -> None:
    scored = corpora.load(corpora.parser(__doc__).parse_args().data, "asap")[0]
    # The trees read n-grams, so any vectors will do.
    vectors = np.random.default_rng(0).standard_normal((len(scored.texts), 8), "f")
    space = Space(cohort := collapse(scored.texts, vectors))
    features = space.features(space.view(np.arange(len(cohort))))
    scores, columns = np.array(scored.scores)[cohort.first], {}
    for marks in (50, 150):
        times = {name: [] for name in GROWERS}
        for _ in range(7):
            for name, grower in GROWERS.items():
                started = time.process_time()
                grower(features[:marks], scores[:marks]).predict(features)
                times[name].append(time.process_time() - started)
        ours, theirs = map(median, times.values())
        columns[f"{marks} marks"] = {
            "Eshkol, s": ours,
            "scikit-learn, s": theirs,
            "ratio": theirs / ours,
        }
    corpora.print_table(columns)


if __name__ == "__main__":
    main()
