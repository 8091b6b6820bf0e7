"""Cosine neighbourhoods, with FAISS."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eshkol_clusterer import late
from eshkol_clusterer.arrays import Floats, Ints
from eshkol_common.errors import check_limit
from eshkol_serving.cancellation import checkpoint

EXACT_SIZE = 20_000  # beyond this the search is approximate
MAX_PAIRS = 5_000_000
QUERIES = 256
_ROUNDING = 1e-6  # of a float32 inner product of unit vectors

Neighbourhood = tuple[Ints, Floats]


def nearest(vectors: Floats, count: int) -> Iterator[Neighbourhood]:
    """For each of the unit `vectors` (n, d), its `count` nearest others, the nearest first."""
    count = min(count, len(vectors) - 1)
    check_limit("neighbours in all", count * len(vectors), MAX_PAIRS)
    index = _index(vectors)
    for start in range(0, len(vectors), QUERIES):
        checkpoint()
        similarities, found = index.search(vectors[start : start + QUERIES], count + 1)
        for offset in range(len(found)):
            others, cosines = _tidy(start + offset, found[offset], similarities[offset])
            yield others[:count], cosines[:count]


def within(vectors: Floats, threshold: float) -> Iterator[Neighbourhood]:
    """For each of the unit `vectors`, the others with a cosine of at least `threshold`."""
    index = _index(vectors)
    # Any query may find every vector.
    pairs, step = 0, min(QUERIES, MAX_PAIRS // len(vectors))
    for start in range(0, len(vectors), step):
        checkpoint()
        queries = vectors[start : start + step]
        ends, similarities, found = index.range_search(queries, threshold - _ROUNDING)
        pairs += len(found) - len(queries)
        check_limit("neighbours in all at this threshold", pairs, MAX_PAIRS)
        for offset in range(len(queries)):
            span = slice(ends[offset], ends[offset + 1])
            others, cosines = _tidy(start + offset, found[span], similarities[span])
            yield others, np.maximum(cosines, threshold)


def _index(vectors: Floats) -> Any:
    faiss = late.faiss
    size, dimension = vectors.shape
    index: Any = faiss.IndexFlatIP(dimension)
    if size > EXACT_SIZE:
        index = faiss.IndexIVFFlat(index, dimension, int(size**0.5), faiss.METRIC_INNER_PRODUCT)
        index.cp.max_points_per_centroid = 64
        index.train(vectors)
        index.nprobe = 12
    index.add(vectors)
    return index


def _tidy(row: int, found: Ints, similarities: Floats) -> Neighbourhood:
    # Itself by index, since among equal answers it need not rank first. FAISS pads with -1.
    kept = (found != row) & (found >= 0)
    found, similarities = found[kept], np.clip(similarities[kept], -1, 1)
    order = np.lexsort((found, -similarities))
    return found[order], similarities[order]
