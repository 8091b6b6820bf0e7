"""Answers like the ones that the teacher has in hand. All of these are items of the cohort."""

from collections.abc import Sequence

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.groups.distance import Distance, squared
from eshkol_clusterer.groups.negation import claims_of, read_claims

MAX_PROPOSED = 50
_SHORTLIST = 1000
_NEAREST = 3  # members, whose mean distance is a candidate's
_PROPOSED_REACH = 0.75
_ALIKE_REACH = 1.1
# How much it counts against a candidate that it is nearer to a refused answer than to the members.
_REFUSAL = 3
_OPPOSED = 30  # members that a new answer is read against, for negations


def proposed(
    cohort: Cohort, points: Floats, members: Sequence[int], refused: Sequence[int], allowed: Bools
) -> Ints:
    """More members for a kept group, the likeliest first. The members' own items lead.

    None is a member's negation, or equal to an answer that she refused.
    """
    kept, others = (np.unique(np.array(items, dtype=np.int64)) for items in (members, refused))
    own = np.setdiff1d(kept[allowed[kept]], others)
    candidates = np.setdiff1d(np.flatnonzero(allowed), np.append(kept, others))
    if not len(kept) or not len(candidates):
        return own
    candidates = candidates[~claims_of(cohort).opposes_any(candidates, kept)]
    candidates = _shortlist(points, candidates, kept)
    if not len(candidates):
        return own
    distance = Distance(cohort, points)
    far = _far(distance, distance.places(candidates), kept, others)
    order = np.argsort(far, kind="stable")
    return np.append(own, candidates[order[far[order] <= _PROPOSED_REACH]][:MAX_PROPOSED])


def fits(distance: Distance, places: Floats, members: Ints, refused: Ints) -> Floats:
    """How far each answer from outside the class is from a kept group; infinite if too far."""
    far = _far(distance, places, members, refused)
    return np.where(far <= _PROPOSED_REACH, far, np.inf)


def opposes(cohort: Cohort, text: str, members: Ints) -> bool:
    """Read with the members alone, so that other new answers have no say."""
    claims = read_claims([text, *(cohort.texts[item] for item in members[:_OPPOSED])])
    return bool(
        claims.opposes_any(np.zeros(1, np.int64), 1 + np.arange(len(members[:_OPPOSED])))[0]
    )


def _far(distance: Distance, places: Floats, members: Ints, refused: Ints) -> Floats:
    to_members = np.sort(squared(places, distance.places(members[:_SHORTLIST])), axis=1)
    far: Floats = to_members[:, :_NEAREST].mean(axis=1)
    if len(others := np.setdiff1d(refused, members)[:_SHORTLIST]):
        to_refused = squared(places, distance.places(others)).min(axis=1)
        far += _REFUSAL * np.maximum(to_members[:, 0] - to_refused, 0)
    return far


def alike(cohort: Cohort, points: Floats, item: int, allowed: Bools, count: int) -> Ints:
    """Answers to mark at once: `item`, then the nearest. No two are each other's negation."""
    first = np.array([item])
    candidates = _shortlist(points, np.setdiff1d(np.flatnonzero(allowed), first), first)
    if not len(candidates):
        return first[:count]
    far = Distance(cohort, points).between(candidates, first)[:, 0]
    order = np.argsort(far, kind="stable")
    near = np.append(first, candidates[order[far[order] <= _ALIKE_REACH]])
    opposed = claims_of(cohort).opposed(near, near)
    chosen: list[int] = []
    for place in range(len(near)):
        if len(chosen) < count and not opposed[place, chosen].any():
            chosen.append(place)
    return near[chosen]


def _shortlist(points: Floats, candidates: Ints, members: Ints) -> Ints:
    """A cheap first pass, which only a large class needs."""
    far = ((points[candidates] - points[members].mean(axis=0)) ** 2).sum(axis=1)
    return candidates[np.argsort(far, kind="stable")[:_SHORTLIST]]
