"""The kept group to propose for a new answer, by the rule that proposes the class's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.cohort import BLANK, Cohort
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.groups import proposals
from eshkol_clusterer.groups.distance import Distance
from eshkol_serving.cancellation import checkpoint


@dataclass(frozen=True)
class _Group:
    id: str
    members: Ints  # items, as are the refused
    refused: Ints
    scores: Floats  # at which its members were accepted


class KeptGroups:
    def __init__(self, question: Question, points: Floats, scores: Floats) -> None:
        """`points` and `scores` are per item of the class."""
        self._cohort = cohort = question.cohort
        self._points, self._distance = points, Distance(cohort, points)
        self._items: Mapping[bytes, int] = {}
        self._groups: list[_Group] = []
        for group in question.decisions.kept:
            members, refused = (
                np.setdiff1d(cohort.item_of[list(rows)], [BLANK])
                for rows in (group.members, group.refused)
            )
            accepted = [
                scores[cohort.item_of[row]] if score is None else score
                for row, score in group.members.items()
                if cohort.item_of[row] != BLANK
            ]
            if accepted:
                self._groups.append(
                    _Group(group.id, members, refused, np.unique(np.round(accepted, 6)))
                )
        if self._groups:
            self._items = {key: item for item, key in enumerate(cohort.keys)}

    def for_copy(self, new: Cohort, item: int, score: float) -> str:
        """For a new item that was not predicted, since the class has it."""
        if (own := self._items.get(new.keys[item])) is None:
            return ""
        return self.propose(new, [item], self._points[[own]], np.array([score]))[0]

    def propose(
        self, new: Cohort, items: Sequence[int], points: Floats, scores: Floats
    ) -> list[str]:
        """For each of the `new` items, the nearest group's id, or ""."""
        best, nearest = [""] * len(items), np.full(len(items), np.inf)
        if not self._groups:
            return best
        places = self._distance.places_of(points, new.vectors[list(items)])
        own = np.array([self._items.get(new.keys[item], BLANK) for item in items])
        for group in self._groups:
            checkpoint()
            far = proposals.fits(self._distance, places, group.members, group.refused)
            far[is_member := np.isin(own, group.members)] = 0
            far[np.isin(own, group.refused) | ~np.isin(scores.round(6), group.scores)] = np.inf
            for place in np.flatnonzero(far < nearest).tolist():
                checkpoint()
                text = new.texts[items[place]]
                if is_member[place] or not proposals.opposes(self._cohort, text, group.members):
                    best[place], nearest[place] = group.id, far[place]
        return best
