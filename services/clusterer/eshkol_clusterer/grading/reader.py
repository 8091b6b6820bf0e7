"""A reader's opinions as the grader takes them, and what can be known of it with no marks."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.features.description import LENGTH
from eshkol_clusterer.features.space import Space

# Of readers, this many are useless at random, and this many have the scale upside down.
_RANDOM, _REVERSED = 0.3, 0.15
# The texts never settle it: a reader may see what the kernels miss, or be led by wording.
_LOG_ODDS = (-5.0, 8.0)
_UNTESTED = 2.0  # log odds for one with too few opinions to tell
_UNVARIED = -1.5  # log odds for a reader that gives every answer the same
_EXPLAINED = 0.5  # the share of a good reader's variance that the kernels account for
_GUESS_HOLDS = (0.6, 0.35)  # how much of the first guess shows in its opinions: mean and spread
_FIRMNESS = 1.3  # good and useless readers lie further apart than these likelihoods say
_SAMPLE = 300
# How nearly opinions follow the order of the answers' lengths, as Somers' D: where doubt begins,
# and where it is complete. Among few answers, so many over their number is allowed for chance.
_BY_LENGTH, _BY_CHANCE = (0.76, 0.92), 2


def places(opinions: Sequence[Opinion | None], scheme: Scheme, *, by_rubric: bool) -> Floats:
    """(outputs, n) each opinion from 0, the least, to 1, the most; NaN where there is none."""
    points = np.array(scheme.points)
    found = np.full((len(points) if by_rubric else 1, len(opinions)), np.nan)
    for column, opinion in enumerate(opinions):
        if opinion is None:
            continue
        met = np.array(opinion.met, dtype=np.float64)
        if by_rubric and len(met):
            found[:, column] = met
        elif opinion.score is not None:  # of an item, a total says that it is about as likely
            found[:, column] = (opinion.score - scheme.scale[0]) / np.ptp(scheme.scale)
        elif len(met):
            found[:, column] = met @ points / points.sum()
    return found


def log_odds_of_use(space: Space, opinions: Floats, guess: Floats, weights: Floats) -> float:
    """That the reader is of use, going by its `opinions` (items,) and the texts alone.

    A useful reader gives like answers like scores, and tends to agree with the first `guess`.
    """
    items = _opined(space, opinions)
    given = opinions[items]
    if len(items) < 5:
        return _UNTESTED
    if given.std() < 1e-6:
        return _UNVARIED
    given = (given - given.mean()) / given.std()
    view = space.view(items)
    first = guess @ view.traits
    first = first - first.mean()
    alike = np.tensordot(weights / weights.sum(), space.kernels(view, view), 1)
    holds, spread = _GUESS_HOLDS
    covariance = _EXPLAINED * alike + (1 - _EXPLAINED) * np.eye(len(items))
    covariance *= 1 - min(holds**2 * first.var(), 0.5)
    factor = cho_factor(covariance + spread**2 * np.outer(first, first))

    def likelihood(mean: Floats) -> float:
        distance = (given - mean) @ cho_solve(factor, given - mean)
        return float(-distance / 2 - np.log(factor[0].diagonal()).sum())

    useless = np.logaddexp(
        np.log(_RANDOM) - len(items) / 2, np.log(_REVERSED) + likelihood(-holds * first)
    )
    return float(np.clip(_FIRMNESS * (likelihood(holds * first) - useless), *_LOG_ODDS))


def rewards_length(space: Space, opinions: Floats) -> float:
    """From 0 to 1, how far the `opinions` (items,) seem to be no more than the answers' lengths.

    Such a reader passes `log_odds_of_use` best of all, and adds nothing to the kernels.
    """
    items = _opined(space, opinions)
    gaps, lengths = opinions[items, None] - opinions[items], space.view(items).traits[LENGTH]
    if not gaps.any():
        return 0
    in_order = (gaps * np.sign(lengths[:, None] - lengths)).sum() / np.abs(gaps).sum()
    return float(np.interp(in_order - _BY_CHANCE / len(items), _BY_LENGTH, (0, 1)))


def _opined(space: Space, opinions: Floats) -> Ints:
    return space.pool[~np.isnan(opinions[space.pool])][:_SAMPLE]
