"""Time Eshkol's MPCK-Means beside active-semi-supervised-clustering's, on synthetic points.

    python -m venv peer && peer/bin/pip install active-semi-supervised-clustering
    python benchmarks/mpck_speed.py --peer-python peer/bin/python

The peer changes numpy's error settings on import, so it runs in its own process. Both get the
same points and cannot-links, and one thread. They start differently and so need different
numbers of rounds: the time per round is the stricter comparison.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from eshkol_clusterer.clustering.mpck import MOST_ROUNDS, mpck_means
from eshkol_clusterer.clustering.mpck_constraints import cannot_links

PEER = """
import json, sys, time
import numpy as np
from active_semi_clustering.semi_supervised.pairwise_constraints import MPCKMeans

class Counted(MPCKMeans):
    rounds = 0
    def _assign_clusters(self, *arguments):
        self.rounds += 1
        return super()._assign_clusters(*arguments)

data = np.load(sys.argv[1])
points, links = data["points"], data["links"].tolist()
clusters, most_rounds, seed = map(int, sys.argv[2:])
np.random.seed(seed)
model = Counted(clusters, max_iter=most_rounds)
began = time.perf_counter()
model.fit(points, cl=links)
print(json.dumps([time.perf_counter() - began, model.rounds, model.labels_.tolist()]))
"""

Run = tuple[float, int, list[int]]  # seconds, rounds, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-python", required=True, help="a Python that has the peer")
    parser.add_argument("--points", type=int, default=300)
    parser.add_argument("--features", type=int, default=20)
    parser.add_argument("--clusters", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=33, help="points that get cannot-links")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    rng = np.random.default_rng(0)
    truth = rng.integers(options.clusters, size=options.points)
    means = rng.normal(size=(options.clusters, options.features))
    points = means[truth] + rng.normal(size=(options.points, options.features))
    links = cannot_links(np.arange(options.seeds), truth[: options.seeds] % 4.0)

    def ours(seed: int) -> Run:
        began = time.perf_counter()
        found = mpck_means(points, options.clusters, links=links, seed=seed)
        return time.perf_counter() - began, found.rounds, found.labels.tolist()

    def theirs(seed: int) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input.npz")
            np.savez(path, points=points, links=np.c_[links.first, links.second])
            arguments = map(str, (path, options.clusters, MOST_ROUNDS, seed))
            done = subprocess.run(
                [options.peer_python, "-c", PEER, *arguments],
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                capture_output=True,
                text=True,
            )
        if done.returncode:
            raise SystemExit(f"The peer failed; it may at larger sizes.\n{done.stderr}")
        seconds, rounds, labels = json.loads(done.stdout)
        return seconds, rounds, labels

    print(
        f"{options.points} synthetic points, {options.features} features, {options.clusters} "
        f"clusters, {len(links)} cannot-links; medians of {options.repeats} starts\n"
    )
    print("| | Seconds | Rounds | Seconds a round | ARI to the truth |\n|---|---|---|---|---|")
    times = []
    with threadpool_limits(1):
        ours(0)  # the first call pays for lazy imports
        for name, fit in (("Eshkol", ours), ("active-semi-supervised-clustering", theirs)):
            runs = [fit(seed) for seed in range(options.repeats)]
            whole, rounds, each, ari = (
                statistics.median(column)
                for column in zip(
                    *((s, r, s / r, adjusted_rand_score(truth, labels)) for s, r, labels in runs),
                    strict=True,
                )
            )
            print(f"| {name} | {whole:.4f} | {rounds:g} | {each:.5f} | {ari:.2f} |")
            times.append(np.array([whole, each]))
    whole, each = times[1] / times[0]
    print(f"\nEshkol is {whole:.0f} times as fast for a fit, and {each:.0f} times for a round.")


if __name__ == "__main__":
    main()
