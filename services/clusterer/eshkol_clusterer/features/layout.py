"""Coordinates for answers, in which to form groups and draw a map."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from eshkol_clusterer.arrays import Floats
from eshkol_clusterer.features.space import PRIOR_WEIGHTS, Space

_LANDMARKS = 300
_DIMENSIONS = 32
_BLEND = {"spelling": 0.35, "phrasing": 0.15, "meaning": 0.5}
_WORTH = 0.25


def coordinates(space: Space, worth: Floats) -> Floats:
    """(items, d): wording and meaning, by Nyström's method, then `worth` (outputs, items).

    Worth is what the marks have taught, and it tells a near miss from an answer that is far off.
    """
    blend = np.array([_BLEND.get(name, 0) for name in PRIOR_WEIGHTS], dtype=np.float32)
    landmarks = space.view(space.pool[:_LANDMARKS])
    values, vectors = np.linalg.eigh(np.tensordot(blend, space.kernels(landmarks, landmarks), 1))
    axes = vectors[:, -_DIMENSIONS:] / np.sqrt(np.maximum(values[-_DIMENSIONS:], 1e-3))
    content = [np.tensordot(blend, space.kernels(landmarks, v), 1).T @ axes for v in space.views()]
    return np.hstack([np.vstack(content), _WORTH * worth.T]).astype(np.float32)


def flatten(points: Floats) -> Floats:
    """(n, 2) the two leading principal components, each scaled to run from 0 to 1."""
    flat = np.zeros((len(points), 2))
    left, values, _ = randomized_svd(points - points.mean(axis=0), 2, random_state=0)
    flat[:, : len(values)] = left * values
    spans = np.ptp(flat, axis=0)
    return np.where(spans > 1e-6, (flat - flat.min(axis=0)) / np.maximum(spans, 1e-6), 0.5)
