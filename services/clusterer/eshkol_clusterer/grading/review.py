"""The answers that a person must read, however sure the model is and whatever the target."""

from collections.abc import Sequence

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.marks import Label
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.evaluation.agreement import nearest_level
from eshkol_clusterer.features.description import pieces
from eshkol_clusterer.grading.decision import Grader
from eshkol_clusterer.grading.guards import Guards, Reason
from eshkol_clusterer.grading.model import Prediction
from eshkol_clusterer.grading.near_copies import NearCopies
from eshkol_clusterer.grading.support import Support
from eshkol_clusterer.grading.wording import KEPT_BYTES, Wording, wording_of

_PIECES = 12  # are checked at once; the more, the fewer times that a word is read
# An opinion is far above the marks if they give it, or more, under this chance, and suggest
# a score that is lower by this share of the scale.
_UNLIKELY, _FAR = 0.05, 0.5


def read_ahead(texts: Sequence[str]) -> None:
    """As many as the cache will keep until they are checked."""
    room = KEPT_BYTES * 0.7
    for piece in pieces(texts, _PIECES):
        if (room := room - wording_of(texts[piece]).nbytes) < 0:
            break


class Reviewer:
    """Learns from a fitted grader's class and marks. It can check any answer."""

    def __init__(self, grader: Grader, prompt: str) -> None:
        self._grader, model = grader, grader.model
        self._top = len(model.scheme.scale) - 1
        texts = [
            model.space.cohort.texts[mark.item] if isinstance(mark, Label) else mark.text
            for mark in model.evidence
        ]
        pool, marked = wording_of(model.space.texts), Wording(texts)
        self._pool = set(pool.texts)
        self._guards = Guards(pool, marked, np.flatnonzero(model.levels == self._top), prompt)
        self._copies = NearCopies(marked, model.levels)
        self._support = Support(pool, model.space.cohort.counts, marked, model.levels)

    def check(
        self,
        places: Ints,
        texts: Sequence[str],
        opinions: Sequence[Opinion | None],
        prediction: Prediction,
        levels: Ints,
        confidence: Floats,
    ) -> dict[int, list[Reason]]:
        """Reasons for those of the `places` in a `prediction` that have any."""
        model = self._grader.model
        opined = opined_levels(self._grader, prediction.opinions)
        trusted = (opined >= 0) & (model.trust > 0.5)
        above = self._above_marks(prediction, opined, levels, trusted)
        # On a fine scale, a score within a tenth of the range is much the same score.
        scale = model.scheme.scale
        backed = (opined >= 0) & (model.reliance > 0.5)
        backed &= np.abs(scale[opined] - scale[levels]) <= 0.1 * np.ptp(scale)

        wanted = np.isin(np.arange(len(texts)), places)
        instructs = np.array([bool(opinion and opinion.instruction) for opinion in opinions])
        found: dict[int, list[Reason]] = {}
        for piece in pieces(texts, _PIECES):
            wording = wording_of(texts[piece])
            each = levels[piece], confidence[piece], backed[piece]
            by_text = self._by_text(wording, wanted[piece], prediction.traits[:, piece], *each)
            for reason, holds in [
                (Reason.DRAFT, np.array(not model.evidence)),
                (Reason.INSTRUCTION, instructs[piece]),
                (Reason.ABOVE_MARKS, above[piece]),
                (Reason.UNUSUAL, wording.has_picture),
                *((reason, holds & ~wording.has_picture) for reason, holds in by_text),
            ]:
                for place in (piece.start + np.flatnonzero(holds & wanted[piece])).tolist():
                    if reason not in found.setdefault(place, []):
                        found[place].append(reason)
        return dict(sorted(found.items()))

    def _by_text(
        self,
        wording: Wording,
        wanted: Bools,
        traits: Floats,
        levels: Ints,
        confidence: Floats,
        backed: Bools,
    ) -> list[tuple[Reason, Bools]]:
        in_pool = np.fromiter(map(self._pool.__contains__, wording.texts), np.bool_)
        # A reader sees a negation that the kernels miss.
        guarded = self._guards.check(wording, in_pool, traits, (levels == self._top) & ~backed)
        alone = ~backed & bool(self._grader.model.evidence)
        lacking = self._support.lacking(wording, in_pool, traits, levels, confidence)
        return [
            *((reason, holds & (levels > 0)) for reason, holds in guarded.items()),
            (Reason.SMALL_DIFFERENCE, self._copies.doubted(wording, wanted, levels, backed)),
            (Reason.UNSUPPORTED, alone & lacking),
        ]

    def _above_marks(
        self, prediction: Prediction, opined: Ints, levels: Ints, trusted: Bools
    ) -> Bools:
        model = self._grader.model
        if not model.reads or not model.evidence:
            return np.zeros(len(levels), dtype=np.bool_)
        unaided, scale = self._grader.unaided(prediction), model.scheme.scale
        chance = (unaided * (np.arange(len(scale)) >= opined[:, None])).sum(axis=1)
        far = scale[opined] - unaided @ scale >= _FAR * np.ptp(scale)
        matters = (trusted & (levels > 0)) | (levels > unaided.argmax(axis=1))
        return np.asarray((opined >= 0) & (chance < _UNLIKELY) & far & matters)


def opined_levels(grader: Grader, opinions: Floats) -> Ints:
    """The level nearest to each answer's `opinions` (outputs, n), or -1 where any is missing."""
    scheme = grader.model.scheme
    if grader.model.by_rubric:
        scores = np.array(scheme.points) @ (opinions > 0.5)
    else:
        scores = scheme.scale[0] + np.nan_to_num(opinions[0]) * np.ptp(scheme.scale)
    return np.where(np.isnan(opinions).any(axis=0), -1, nearest_level(scores, scheme.scale))
