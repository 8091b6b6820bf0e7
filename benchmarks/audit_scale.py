"""Times the audit through the SDK and a real clusterer, on synthetic vectors of 768 dimensions."""

import argparse
import resource
import sys
import time

import numpy as np

from eshkol import Client
from hdbscan_speed import synthetic

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def measure(size: int, hdbscan: bool) -> float:
    # With the model "auto" and vectors given, no embedder starts: the clusterer is the only child.
    with Client.local() as client:
        vectors = synthetic(size, 768)
        scores = np.digitize(vectors[:, 0], np.quantile(vectors[:, 0], [0.2, 0.5, 0.8]))
        question = client.question([f"answer {index}" for index in range(size)], vectors=vectors)
        started = time.perf_counter()
        result = question.group("hdbscan") if hdbscan else question.audit(scores=scores)
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _RSS_UNIT
    print(f"{size:,} answers: {seconds:.1f} s, and the clusterer peaked at {peak / 1e9:.2f} GB")
    for notice in result.notices:
        print(f"  {notice.message}")
    return seconds


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    flags.add_argument("--hdbscan", action="store_true", help="time the HDBSCAN grid instead")
    given = flags.parse_args()
    small, large = (measure(size, given.hdbscan) for size in sorted(given.sizes))
    print(f"{large / small:.1f}x the time")


if __name__ == "__main__":
    main()
