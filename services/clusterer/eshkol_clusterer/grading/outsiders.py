"""Scores answers from outside the class, each without regard to the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.features.description import CENTRALITY
from eshkol_clusterer.features.layout import coordinates
from eshkol_clusterer.grading import grader
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.grading.review import Reviewer

# The class's own answers that lie furthest out are this share of it.
_EDGE = 0.1
# New answers have drifted if at least this share lie beyond them, and chance cannot explain it.
_DRIFTED, _BY_CHANCE = 0.5, 0.01


@dataclass(frozen=True)
class Scored:
    """For n answers."""

    levels: Ints
    met: Bools | None
    confidence: Floats
    reasons: dict[int, list[Reason]]
    basis: list[list[int]]  # places in the model's evidence
    is_far: Bools  # beyond the class's edge
    points: Floats  # (n, d) as the class's groups are formed in


class Outsiders:
    """Fits once. Nothing changes afterwards, so calls may share it."""

    def __init__(self, question: Question) -> None:
        own = grader.score(question, None, question.marking.labels)
        self._grader, self.scores = own.grader, own.values  # of the class's items
        self.points = coordinates(own.prediction.content, own.prediction.means)
        self.model = self._grader.model
        self._calibration = grader.calibrate(self.model)
        self._reviewer = Reviewer(self._grader, question.prompt)
        centrality = self._grader.own.traits[CENTRALITY]
        # The class pulled its centre towards its own answers, by about this much.
        self._edge = np.quantile(centrality, _EDGE) - 4 / len(centrality) ** 0.5

    def score(
        self, texts: Sequence[str], vectors: Floats, opinions: Sequence[Opinion | None]
    ) -> Scored:
        view = self.model.space.view(np.zeros(0, dtype=np.int64), texts, vectors)
        prediction = self._grader.predict(view, opinions)
        decided = self._grader.decide(prediction)
        levels, places = decided.levels, np.arange(len(texts))
        claims = self._grader.claims(prediction, levels, decided.chances)
        confidence = self._calibration.doubts(claims).confidence
        return Scored(
            levels,
            decided.met,
            confidence,
            self._reviewer.check(places, texts, opinions, prediction, levels, confidence),
            self.model.basis(prediction.alike, levels),
            prediction.traits[CENTRALITY] < self._edge,
            coordinates(prediction.content, prediction.means),
        )


def has_drifted(far: int, count: int) -> bool:
    """Whether `far` of `count` different answers is too many to lie beyond the class's edge."""
    return far >= max(_DRIFTED * count, 1) and bool(bdtrc(far - 1, count, _EDGE) < _BY_CHANCE)
