"""Agreement between two sets of scores on one scale."""

from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints


@dataclass(frozen=True)
class Agreement:
    """Each figure is None where it is undefined. docs/metrics.md has the formulas."""

    qwk: float | None
    kappa: float | None
    exact: float | None
    adjacent: float | None
    confusion: Ints  # (levels, levels): true level by given level


def nearest_level(scores: Floats, scale: Floats) -> Ints:
    """Positions on the ascending `scale` that are nearest to `scores`."""
    return np.searchsorted((scale[1:] + scale[:-1]) / 2, scores)


def agreement(truth: Floats, given: Floats, scale: Floats) -> Agreement:
    """Compare scores. Weights follow the scale's values, whether or not they were used."""
    confusion = np.zeros((len(scale), len(scale)), dtype=np.int64)
    np.add.at(confusion, (nearest_level(truth, scale), nearest_level(given, scale)), 1)
    if not len(truth):
        return Agreement(None, None, None, None, confusion)
    observed = confusion / len(truth)
    chance = np.outer(observed.sum(axis=1), observed.sum(axis=0))
    levels = np.arange(len(scale))
    steps = np.abs(levels[:, None] - levels)

    def kappa(weights: Floats) -> float | None:
        expected = (weights * chance).sum()
        return float(1 - (weights * observed).sum() / expected) if expected > 0 else None

    return Agreement(
        qwk=kappa((scale[:, None] - scale) ** 2),
        kappa=kappa((steps > 0).astype(float)),
        exact=float(np.trace(confusion) / len(truth)),
        adjacent=float(confusion[steps <= 1].sum() / len(truth)),
        confusion=confusion,
    )
