"""The default grader's belief about any answer, given the marks and the reader's opinions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from eshkol_clusterer.arrays import Floats, Ints
from eshkol_clusterer.domain.marks import Example, Label
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.evaluation.agreement import nearest_level
from eshkol_clusterer.features.space import PRIOR_WEIGHTS, Space, View
from eshkol_clusterer.grading import forest, reader
from eshkol_clusterer.grading.process import READER_KINDS, UNKNOWN, Process

MAX_MARKS = 1500  # fitting is cubic in the marks
_PRIOR = np.array(list(PRIOR_WEIGHTS.values()))
# The first guess at worth, per standard score of coverage, centrality and length.
_GUESS = np.array([0.7, 0.2, 0.0])
# Among fewer different answers than this, common wording is partly chance, and counts for less.
_CROWD = 16
# A rubric item asks whether one thing is said: a matter of meaning more than of fullness.
_RUBRIC_WEIGHTS = {
    "meaning": 0.4,
    "meaning among full answers": 0.03,
    "phrasing among full answers": 0.03,
}
_RUBRIC_PRIOR = np.array(list((PRIOR_WEIGHTS | _RUBRIC_WEIGHTS).values()))
_RUBRIC_GUESS = np.array([0.12, 0.0, 0.0])
_ALIKE = 10
_BY_LENGTH = -1.5  # log odds that a reader is of use, if it gives the answers in order of length
_SLIP = 0.02  # no one mark, which may be a slip, decides what the reader is worth


@dataclass(frozen=True)
class Output:
    """One thing that is predicted: the score, or one rubric item."""

    processes: list[Process]  # on the texts alone; then, given opinions, one per kind of reader
    values: Floats  # of its levels
    weights: Floats  # each process's share in an answer that has an opinion

    @property
    def trust(self) -> float:
        return float(1 - self.weights[0])

    def shares(self, opinions: Floats) -> Floats:
        """(processes, n)"""
        unaided = np.arange(len(self.weights)) == 0
        return np.where(np.isnan(opinions), unaided[:, None], self.weights[:, None])


@dataclass(frozen=True)
class Prediction:
    """For n answers."""

    worth: Floats  # (outputs, processes, n)
    spreads: Floats  # the same
    shares: Floats  # the same
    opinions: Floats  # (outputs, n)
    alike: Ints  # (n, 10) positions in `Model.evidence`, the closest under the kernels first
    traits: Floats  # (3, n)
    content: Floats  # (d, n)
    votes: Floats  # (n,) the trees' scores, if there are trees

    @property
    def means(self) -> Floats:
        """(outputs, n)"""
        return np.asarray((self.shares * self.worth).sum(axis=1))


class Model:
    """An output for the score or, given rubric marks, one for each item."""

    def __init__(
        self,
        space: Space,
        scheme: Scheme,
        labels: Sequence[Label],
        examples: Sequence[Example],
        opinions: Sequence[Opinion | None] = (),
    ) -> None:
        """`opinions` are per item of the space's cohort, if there are any."""
        self.space = space
        self.scheme = scheme
        # On a rubric question a bare score does not say which items were met.
        evidence: list[Label | Example] = [*examples, *labels]
        itemised = sum(bool(e.met) for e in evidence)
        self.by_rubric = bool(scheme.items) and 2 * itemised >= len(evidence)
        if not evidence and any(opinions):
            self.by_rubric = any(opinion and opinion.met for opinion in opinions)
        usable = [e for e in evidence if (e.met if self.by_rubric else None not in e.met)]
        self.unused = sum(not e.met for e in evidence) if self.by_rubric else 0
        self.is_sampled = len(usable) > MAX_MARKS
        # In a fixed order, so that the order of marking cannot move a score by rounding.
        own = sorted((e for e in usable if isinstance(e, Label)), key=lambda label: label.item)
        own = own[:MAX_MARKS]  # items are in the order of their hashes, so this is a fair sample
        outside = [e for e in usable if isinstance(e, Example)][: MAX_MARKS - len(own)]
        self.evidence: list[Label | Example] = [*own, *outside]
        self.labels = own
        items = np.array([label.item for label in own], dtype=np.int64)
        self._marked = space.view(
            items,
            [example.text for example in outside],
            np.array([example.vector for example in outside]),
        )
        self.opinions = self.places(opinions or [None] * len(space.cohort))
        theirs = self.places([example.opinion for example in outside])
        self.marked_opinions = np.hstack([self.opinions[:, items], theirs])
        self.reads = not np.isnan(np.hstack([self.opinions, theirs])).all()
        self.levels = nearest_level(np.array([e.score for e in self.evidence]), scheme.scale)
        self.judged = self.levels[None]  # (outputs, m) each mark's level of each output
        if self.by_rubric:
            met = [[UNKNOWN if item is None else item for item in e.met] for e in self.evidence]
            self.judged = np.array(met, dtype=np.int64).reshape(-1, len(scheme.items)).T
        kernels = space.kernels(self._marked, self._marked)
        self._by_length = reader.rewards_length(space, self.opinions.mean(axis=0))
        self.outputs = [self._output(kernels, index) for index in range(len(self.judged))]
        self.complete = (self.judged != UNKNOWN).all(axis=0)  # (m,)
        self.varied = len(set(self.levels.tolist())) > 1
        # Examples count as marks do, unless they are only model answers.
        self.mark_count = len(self.evidence if len({e.score for e in outside}) > 1 else own)
        self.trust = float(np.mean([output.trust for output in self.outputs]))
        # Its share in the scores may be right where length tells. That is no reason to read less.
        self.reliance = self.trust * (1 - self._by_length)

    def basis(self, alike: Ints, levels: Ints) -> list[list[int]]:
        """Of each answer's `alike` marks, the closest with its level, then the closest others."""
        given = self.levels.copy()  # a reader of the basis sees the marks as they were given
        for place, label in enumerate(self.labels):
            if label.given is not None:
                given[place] = np.searchsorted(self.scheme.scale, label.given)
        same = given[alike] == levels[:, None]
        order = np.argsort(~(same & (same.cumsum(axis=1) == 1)), axis=1, kind="stable")
        return list(np.take_along_axis(alike, order[:, :3], axis=1).tolist())

    def places(self, opinions: Sequence[Opinion | None]) -> Floats:
        return reader.places(opinions, self.scheme, by_rubric=self.by_rubric)

    def _output(self, kernels: Floats, index: int) -> Output:
        guess, weights = (_RUBRIC_GUESS, _RUBRIC_PRIOR) if self.by_rubric else (_GUESS, _PRIOR)
        guess = guess * min(1, len(self.space.texts) / _CROWD)
        values = np.array([0.0, 1.0]) if self.by_rubric else self.scheme.scale
        opinions, levels = self.marked_opinions[index], self.judged[index]
        processes = [
            Process(kernels, self._marked, opinions, levels, values, guess, weights, kind)
            for kind in (None, *(READER_KINDS if self.reads else ()))
        ]
        if not self.reads:
            return Output(processes, values, np.ones(1))
        odds = reader.log_odds_of_use(self.space, self.opinions[index], guess, weights)
        if self._by_length == 1 and not self.by_rubric:
            odds = min(odds, _BY_LENGTH)
        before = np.array([0, *(odds + np.log(kind.chance) for kind in READER_KINDS)])
        # The processes are weighed by how well each foretells a mark from the others.
        both = np.flatnonzero((levels != UNKNOWN) & ~np.isnan(opinions))
        foretold = [np.log(p.held_out[both, levels[both]] + _SLIP).sum() for p in processes]
        return Output(processes, values, softmax(before + foretold))

    def held_out(self) -> list[Floats]:
        """Per output, (m, levels) each mark's chances, going by the other marks."""
        return [
            np.einsum("pm,pml->ml", output.shares(opinions), [p.held_out for p in output.processes])
            for output, opinions in zip(self.outputs, self.marked_opinions, strict=True)
        ]

    def kernels(self, view: View) -> Floats:
        """Between the marks and the `view`."""
        return self.space.kernels(self._marked, view)

    @cached_property
    def _trees(self) -> forest.Forest | None:
        if self.by_rubric or len(self.evidence) < forest.MIN_MARKS:
            return None
        return forest.grow(self.space.features(self._marked), self.scheme.scale[self.levels])

    def predict(self, views: Iterable[View], opinions: Floats) -> Prediction:
        """`opinions` (outputs, n) are the `places` of all the views' answers."""
        shares = np.array([o.shares(own) for o, own in zip(self.outputs, opinions, strict=True)])
        worth, spreads = np.empty_like(shares), np.empty_like(shares)
        alike, traits, content, votes, start = [], [], [], [np.zeros(0)], 0
        weights = np.mean([output.processes[0].fit.weights for output in self.outputs], axis=0)
        lengths = np.sqrt(
            weights @ self._marked.variances + self.outputs[0].processes[0].fit.level_variance
        )
        for view in views:
            if self._trees:
                votes.append(self._trees.predict(self.space.features(view)))
            kernels, own = self.kernels(view), slice(start, start := start + len(view))
            likeness = np.zeros(kernels.shape[1:])
            for index, output in enumerate(self.outputs):
                for turn, process in enumerate(output.processes):
                    belief = process.believe(kernels, view, opinions[index, own])
                    worth[index, turn, own], spreads[index, turn, own] = belief.mean, belief.spread
                    if not turn:
                        likeness += belief.covariance
            alike.append(_least(np.ascontiguousarray(likeness.T / -lengths), _ALIKE))
            traits.append(view.traits)
            content.append(view.content)
        return Prediction(
            worth,
            spreads,
            shares,
            opinions,
            np.vstack(alike),
            np.hstack(traits),
            np.hstack(content),
            np.concatenate(votes),
        )


def _least(values: Floats, count: int) -> Ints:
    """The places of each row's `count` least values, in order."""
    if values.shape[1] <= count:
        return np.argsort(values, axis=1, kind="stable")
    places = np.sort(np.argpartition(values, count, axis=1)[:, :count], axis=1)
    order = np.argsort(np.take_along_axis(values, places, 1), axis=1, kind="stable")
    return np.take_along_axis(places, order, 1)
