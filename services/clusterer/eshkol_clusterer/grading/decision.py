"""Turns beliefs into scores on the scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eshkol_clusterer.arrays import Bools, Floats, Ints
from eshkol_clusterer.domain.marks import Label
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.evaluation.agreement import nearest_level
from eshkol_clusterer.features.space import View
from eshkol_clusterer.grading import forest, ordinal
from eshkol_clusterer.grading.model import Model, Prediction
from eshkol_clusterer.grading.trust import Claims
from eshkol_serving.cancellation import checkpoint

# A point of exact agreement is worth this many points of kappa.
_EXACT_WORTH = 0.3
# No score is given that has less than this share of the likeliest one's chance. Kappa would
# otherwise spread the last few answers over the scale, however sure it is that they are alike.
_PLAUSIBLE = 0.25
_ENOUGH = 5  # marks, to show that a reader is a step off
_CELLS = 50_000  # chances that are worked on at once, and stay in the processor's cache


@dataclass(frozen=True)
class Decision:
    """For n answers."""

    levels: Ints  # (n,) the level given
    chances: Floats  # (n, levels) the teacher's likely level
    met: Bools | None = None  # (n, rubric items)


class Grader:
    """A fitted model, and the rule for scores that suits its class. It can score any answer."""

    def __init__(self, model: Model, weights: Floats) -> None:
        """`weights` are the counts of the class's items that need a prediction."""
        self.model = model
        self.own = own = model.predict(model.space.views(), model.opinions)
        self._blend = forest.blender(own.worth[0, 0], own.votes) if len(own.votes) else None
        self._mix_in_trees(own)
        # Without a trusted reader, a score that the teacher has never given is not predicted.
        # Model answers alone show only the top of the scale, so then the bottom is allowed too.
        allowed = np.unique(model.levels if model.labels else np.append(model.levels, 0))
        if not model.by_rubric:
            if model.outputs[0].trust > 0.5 or not model.evidence:
                allowed = np.union1d(allowed, _within_reach(model))
            self._pick = _rule(self._chances(own)[0], model.scheme.scale, allowed, weights)

    def predict(self, view: View, opinions: Sequence[Opinion | None]) -> Prediction:
        """For answers from anywhere, each without regard to the others. `own` is the class's."""
        return self._mix_in_trees(self.model.predict([view], self.model.places(opinions)))

    def decide(self, prediction: Prediction, judged: Sequence[Label] = ()) -> Decision:
        """The rubric items that are `judged` are taken as the teacher gave them."""
        model, chances, scale = self.model, self._chances(prediction), self.model.scheme.scale
        # With no marks there is nothing to correct the reader by, and the draft is its own.
        drafted = ~np.isnan(prediction.opinions) & (not model.evidence)
        if not model.by_rubric:
            levels, own = self._pick(chances[0]), prediction.opinions[0, drafted[0]]
            levels[drafted[0]] = nearest_level(scale[0] + own * np.ptp(scale), scale)
            return Decision(levels, chances[0])
        meets = np.array([item[:, 1] for item in chances])
        met = np.where(drafted, prediction.opinions, meets) > 0.5
        for label in judged:
            known = [index for index, item in enumerate(label.met) if item is not None]
            meets[known, label.item] = met[known, label.item] = [label.met[i] for i in known]
        return _by_rubric(model.scheme, meets.T, met.T)

    def claims(self, prediction: Prediction, levels: Ints, chances: Floats) -> Claims:
        return Claims(levels, chances, self.unaided(prediction) if self.model.reads else chances)

    def unaided(self, prediction: Prediction) -> Floats:
        """(n, levels) the chances by the marks and the texts alone."""
        chances = [each[0] for each in self._by_process(prediction)]
        return _likeliest(self.model, chances).chances

    def _mix_in_trees(self, prediction: Prediction) -> Prediction:
        if self._blend:
            prediction.worth[0, 0] = self._blend(prediction.worth[0, 0], prediction.votes)
        return prediction

    def _by_process(self, prediction: Prediction) -> list[list[Floats]]:
        return [
            [
                ordinal.chances(mean, spread, process.fit.cuts)
                for process, mean, spread in zip(output.processes, means, spreads, strict=True)
            ]
            for output, means, spreads in zip(
                self.model.outputs, prediction.worth, prediction.spreads, strict=True
            )
        ]

    def _chances(self, prediction: Prediction) -> list[Floats]:
        outputs = zip(prediction.shares, self._by_process(prediction), strict=True)
        return [np.einsum("pn,pnl->nl", shares, chances) for shares, chances in outputs]


def _within_reach(model: Model) -> Ints:
    """The levels that the reader's can stand for.

    If it is nearly always above her marks, even its highest score is no sign of hers. A mere
    majority shows little, since the answers that are suggested are those in doubt.
    """
    scale, places = model.scheme.scale, model.marked_opinions[0]
    known, levels = ~np.isnan(places), np.arange(len(scale))
    gaps = nearest_level(scale[0] + places[known] * np.ptp(scale), scale) - model.levels[known]
    if len(gaps) < _ENOUGH:
        return levels
    low, high = np.sort(gaps)[[len(gaps) // 10, -1 - len(gaps) // 10]]
    return np.intersect1d(levels, levels - np.clip(0, low, high))


def held_out(model: Model, *, unaided: bool = False) -> Decision:
    """What each marked answer would have been given, going by the other marks."""
    outputs = [o.processes[0].held_out for o in model.outputs] if unaided else model.held_out()
    return _likeliest(model, [chances[: model.mark_count] for chances in outputs])


def _likeliest(model: Model, chances: list[Floats]) -> Decision:
    if not model.by_rubric:
        return Decision(chances[0].argmax(axis=1), chances[0])
    meets = np.array([item[:, 1] for item in chances]).T
    return _by_rubric(model.scheme, meets, meets > 0.5)


def _rule(own: Floats, scale: Floats, allowed: Ints, weights: Floats) -> Callable[[Floats], Ints]:
    """From chances to levels, for the best kappa and exact agreement on a class's `own` chances.

    The likeliest level alone shrinks scores to the middle, which under-scores strong answers and
    over-scores weak ones. Kappa rewards a spread like the teacher's.
    """
    if not weights.sum():
        return lambda chances: allowed[chances[:, allowed].argmax(axis=1)]
    squares = ((scale[:, None] - scale[allowed]) / np.ptp(scale)) ** 2
    shares, loss = weights / weights.sum(), own @ squares
    by_chance = shares @ loss

    def pick(chances: Floats) -> Ints:
        likely = chances[:, allowed]
        worth = _EXACT_WORTH * likely - (chances @ squares - ratio * by_chance) / expected
        worth[likely < _PLAUSIBLE * likely.max(axis=1)[:, None]] = -np.inf
        return np.asarray(worth.argmax(axis=1))

    picks = own[:, allowed].argmax(axis=1)
    for _ in range(3):
        expected = shares @ by_chance[picks] + 1e-9
        ratio = shares @ loss[np.arange(len(picks)), picks] / expected
        picks = pick(own)
    return lambda chances: allowed[pick(chances)]


def _by_rubric(scheme: Scheme, meets: Floats, met: Bools) -> Decision:
    """From the chance that each answer `meets` each item, and the items that it is given."""
    # Each item moves some of the chance of every total so far to a higher one.
    moves, reached = [], np.zeros(1, dtype=np.int64)
    for item in np.argsort(scheme.points, kind="stable"):
        raised = nearest_level(scheme.scale[reached] + scheme.points[item], scheme.scale)
        moves.append((item, reached, raised, len(np.unique(raised)) == len(raised)))
        reached = np.union1d(reached, raised)
    totals = np.empty((len(met), len(scheme.scale)))
    step = max(_CELLS // len(scheme.scale), 1)
    for start in range(0, len(met), step):
        checkpoint()
        chances = np.ascontiguousarray(meets[start : start + step].T)
        found = np.zeros((len(scheme.scale), chances.shape[1]))
        found[0] = 1
        for item, reached, raised, is_one_to_one in moves:
            before = found[reached]
            moved = before * chances[item]
            found[reached] = before - moved
            if is_one_to_one:
                found[raised] += moved
            else:
                np.add.at(found, raised, moved)
        totals[start : start + step] = found.T
    return Decision(nearest_level(met @ np.array(scheme.points), scheme.scale), totals, met)
