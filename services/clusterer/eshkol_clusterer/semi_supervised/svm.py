"""The paper's supervised baseline: a linear SVM for each pair of scores, with C = 1."""

import numpy as np
from scipy import sparse

from eshkol_clusterer import late
from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.features.selection import Matrix, inner_products
from eshkol_serving.cancellation import checkpoint

BLOCK = 2_000
# Beyond this, libsvm computes the kernel as it goes and holds a bounded part of it.
MOST_FOR_GRAM = 1_000


def predict(matrix: Matrix, marked: Ints, scores: Floats) -> Floats:
    """Train on the rows `marked` of `matrix` (m, d), and give every row a score: (m,)."""
    levels, classes = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return np.full(matrix.shape[0], levels[0])
    if not sparse.issparse(matrix):
        matrix = late.preprocessing.minmax_scale(matrix)  # as Weka's SMO does
    training = matrix[marked]
    gram = len(marked) <= MOST_FOR_GRAM

    def inputs(rows: Matrix) -> Matrix:
        checkpoint()
        return inner_products(rows, training) if gram else rows

    machine = late.svm.SVC(kernel="precomputed" if gram else "linear")
    machine.fit(inputs(training), classes)
    blocks = (matrix[start : start + BLOCK] for start in range(0, matrix.shape[0], BLOCK))
    predicted: Floats = levels[np.concatenate([machine.predict(inputs(b)) for b in blocks])]
    return predicted
