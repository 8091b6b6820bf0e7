"""The feature space in which a plan compares a cohort's items."""

from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.features import ngrams, selection
from eshkol_clusterer.features.description import MAX_CHARACTERS
from eshkol_clusterer.features.parsing import subtree_analyser
from eshkol_clusterer.features.selection import Matrix
from eshkol_clusterer.semi_supervised.plan import FEATURE_COUNT, Features, Plan, Reduction
from eshkol_common.errors import NotReadyError
from eshkol_serving.cache import Cache

LEAST_FREQUENCY = 20
COMPONENT_COUNT = 500
MOST_DENSE_CELLS = 50_000_000


def adjusted(message: str, code: str, **fields: float) -> Notice:
    return Notice(Kind.ADJUSTED, message, code=code, fields=fields)


@dataclass(frozen=True)
class Space:
    """What does not depend on any mark."""

    matrix: Matrix  # (m, d)
    variance: Floats  # (d,)
    notes: tuple[Notice, ...]


def _size(space: Space) -> int:
    cells = space.matrix.size * (4 if isinstance(space.matrix, np.ndarray) else 8)
    return int(cells) + 8 * len(space.variance) + 1_000


spaces = Cache(768 << 20, _size)


def describe(cohort: Cohort, plan: Plan) -> Space:
    """All of the plan's features, after its unsupervised reduction."""

    def plain() -> Space:
        if plan.features is Features.EMBEDDINGS:
            return _space(cohort, cohort.vectors, ())
        return spaces.get(key, lambda: _ngrams(cohort, plan))

    key = (cohort.fingerprint, plan.features, plan.language)
    if plan.reduction is Reduction.NONE:
        return plain()
    return spaces.get((*key, plan.reduction), lambda: _reduce(cohort, plain(), plan.reduction))


def select(space: Space, seeds: Ints, scores: Floats, plan: Plan) -> Matrix:
    """The features that the plan's method uses, given its `seeds` and their `scores`."""
    if not plan.method.selects or not len(seeds):
        return space.matrix
    gain = selection.information_gain(space.matrix[seeds], scores)
    best = selection.best_features(gain, space.variance, plan.feature_count or FEATURE_COUNT)
    is_dense = len(best) <= 1_000 and space.matrix.shape[0] * len(best) <= MOST_DENSE_CELLS
    chosen = space.matrix[:, best]
    return selection.dense(chosen) if is_dense else chosen


def _ngrams(cohort: Cohort, plan: Plan) -> Space:
    if not all(cohort.texts):
        message = "n-gram features need every answer's text: send it, or use embeddings"
        raise NotReadyError(message, "needs_texts")
    notes = []
    language = None
    if plan.features is not Features.SURFACE_NGRAMS:
        language = plan.language or ngrams.guess_language(cohort.texts)
        if language is None:
            message = "No lemmas are used, because the language was not given or recognised."
            notes.append(adjusted(message, "no_lemmas"))
    analysers = [ngrams.ngram_analyser(language)]
    if plan.features is Features.NGRAMS_AND_DEPENDENCIES:
        if language is None:
            raise NotReadyError("dependency features need the answers' language", "needs_language")
        analysers.append(subtree_analyser(language))
    if len(cohort) > (sample := ngrams.VOCABULARY_SAMPLE):
        message = f"The n-grams come from a sample of {sample:,} answers."
        notes.append(adjusted(message, "ngrams_sampled", sample=sample))
    matrix = ngrams.presence(
        cohort.texts, lambda text: set().union(*(read(text[:MAX_CHARACTERS]) for read in analysers))
    )
    return _space(cohort, matrix, tuple(notes))


def _reduce(cohort: Cohort, space: Space, reduction: Reduction) -> Space:
    notes = space.notes
    if reduction is Reduction.PCA:
        if len(cohort) > (sample := selection.PCA_SAMPLE):
            message = f"PCA is fitted to a sample of {sample:,} answers."
            notes += (adjusted(message, "pca_sampled", sample=sample),)
        projected = selection.principal_components(space.matrix, COMPONENT_COUNT)
        return _space(cohort, projected, notes)
    kept = selection.frequent_features(space.matrix, cohort.counts, LEAST_FREQUENCY)
    if not np.any(space.variance[kept] > 1e-6):
        message = f"All features are kept, because no useful one is in {LEAST_FREQUENCY} answers."
        note = adjusted(message, "features_unfiltered", least=LEAST_FREQUENCY)
        return Space(space.matrix, space.variance, (*notes, note))
    return _space(cohort, space.matrix[:, kept], notes)


def _space(cohort: Cohort, matrix: Matrix, notes: tuple[Notice, ...]) -> Space:
    return Space(matrix, selection.spread(matrix, cohort.counts), notes)
