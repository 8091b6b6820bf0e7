"""A second opinion on worth, from extremely randomised trees.

A kernel weighs all n-grams alike whatever the marks. Trees find the few that a question turns on.
"""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from eshkol_clusterer.arrays import Floats

MIN_MARKS = 40  # with fewer, trees pick n-grams that fit by chance
_SHARE = 0.25


def grow(features: Floats, scores: Floats) -> ExtraTreesRegressor:
    """From the marked answers' `features` (m, f), and their `scores`."""
    return ExtraTreesRegressor(100, max_features=0.1, random_state=0).fit(features, scores)


def blend(means: Floats, opinions: Floats) -> Floats:
    """Mix the trees' `opinions` of a class into the process's `means`, on the same footing."""
    if opinions.std() < 1e-6:
        return means
    matched = (opinions - opinions.mean()) / opinions.std() * means.std() + means.mean()
    return np.asarray(means + _SHARE * (matched - means))
