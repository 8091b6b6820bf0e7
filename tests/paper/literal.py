"""MPCK-Means written straight from its objective, one point and one link at a time."""

import math

import numpy as np


class Literal:
    """`links` are (first, second, together, weight) tuples."""

    def __init__(self, points, counts, links, emphasis, damping):
        self.points, self.counts, self.links, self.emphasis = points, counts, links, emphasis
        self.corners = points.min(axis=0), points.max(axis=0)
        middle = np.average(points, axis=0, weights=counts)
        scatter = sum(c * (x - middle) ** 2 for x, c in zip(points, counts, strict=True))
        self.prior = damping * scatter.mean()

    def terms(self, labels, means):
        """The objective's coefficient on each weight a_j. Points labelled -1 are left out."""
        total = np.full(self.points.shape[1], self.prior)
        for point, count, label in zip(self.points, self.counts, labels, strict=True):
            if label >= 0:
                total += count * (point - means[label]) ** 2
        for first, second, together, weight in self.links:
            if labels[first] < 0 or labels[second] < 0:
                continue
            gap = (self.points[first] - self.points[second]) ** 2
            if together and labels[first] != labels[second]:
                total += weight * gap
            if not together and labels[first] == labels[second]:
                total += weight * ((self.corners[1] - self.corners[0]) ** 2 - gap)
        return total

    def objective(self, labels, means, metric):
        logs = sum(b * math.log(a) for a, b in zip(metric, self.emphasis, strict=True))
        return self.terms(labels, means) @ metric - sum(self.counts) * logs

    def run(self, means, seed, learn):
        rng = np.random.default_rng(seed)
        linked = sorted({end for link in self.links for end in link[:2]})
        free = [point for point in range(len(self.points)) if point not in linked]
        labels, means, metric = [-1] * len(self.points), means.copy(), self.emphasis.copy()
        while True:
            before = list(labels)
            for point in free + [linked[place] for place in rng.permutation(len(linked))]:
                costs = []
                for cluster in range(len(means)):
                    labels[point] = cluster
                    costs.append(self.objective(labels, means, metric))
                labels[point] = costs.index(min(costs))
            if labels == before:
                return np.array(labels), means, metric
            for cluster in set(labels):
                members = np.array(labels) == cluster
                means[cluster] = np.average(self.points[members], 0, self.counts[members])
            if learn:
                for j, term in enumerate(self.terms(labels, means)):
                    if term > 1e-9:
                        metric[j] = self.emphasis[j] * sum(self.counts) / term
