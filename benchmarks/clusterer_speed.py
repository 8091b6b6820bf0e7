"""The clusterer through the SDK: a teacher's wait, and growth from 10,000 answers to 100,000."""

import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.cluster import KMeans

import corpora
from eshkol import Client
from eshkol.simulation import ROUND_SIZE, reveal

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers import Server


def timed(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def waiting(flags) -> None:
    """From new marks to the next suggestions, on ASAP's 1,000 answers, with the class cached."""
    columns = {}
    with Client.local(flags.model) as client:
        scored = corpora.load(flags.data, "asap")[0]
        embeddings = client.embed(scored.texts)
        question, spent = client.question(scored.texts, scale=scored.scale, vectors=embeddings), 0
        for marks in (25, 125):
            spent += len(reveal(question, scored.scores, marks - spent))
            ours, theirs = [], []
            for seed in range(5):
                ours.append(timed(lambda: reveal(question, scored.scores, ROUND_SIZE)))
                fits = [KMeans(150, random_state=2 * seed + turn) for turn in range(2)]
                theirs.append(timed(lambda f=fits: [fit.fit(embeddings.vectors) for fit in f]))
                time.sleep(0.3)  # for its threads to stop spinning
            spent += 5 * ROUND_SIZE
            columns[f"{marks} to {spent} marks"] = {
                "suggest, s": median(ours),
                "two KMeans(150) fits, s": median(theirs),
                "ratio": median(ours) / median(theirs),
            }
    corpora.print_table(columns)


def synthetic(size: int):
    """Answers of 25 words, with vectors of 768, around 40 ideas that each earn a score."""
    draw = np.random.default_rng(0)
    words = ["".join(draw.choice(list("etaoinshrdlu"), 5)) for _ in range(4000)]
    phrases, centres = draw.integers(4000, size=(40, 60)), draw.standard_normal((40, 768), "f")
    ideas = draw.integers(40, size=size)
    chosen = phrases[ideas[:, None], draw.integers(60, size=(size, 25))]
    texts = [" ".join(words[word] for word in row) for row in chosen.tolist()]
    return texts, centres[ideas] + draw.standard_normal((size, 768), "f"), (ideas % 4).tolist()


def at_size(size: int) -> dict[str, float]:
    texts, vectors, scores = synthetic(size)
    with Server("clusterer") as server, Client(clusterer=server.address) as client:
        question = client.question(texts, scale=range(4), vectors=vectors)
        for index in range(150):
            question.mark(index, scores[index])
        figures = {
            "group, s": timed(lambda: question.group("kmeans", 12)),
            "suggest, s": timed(lambda: question.suggest(10)),
            "audit, s": timed(lambda: question.audit(scores=scores)),
        }
        small, waits = client.question(texts[:100], vectors=vectors[:100]), []
        with ThreadPoolExecutor(1) as thread:
            grading = thread.submit(timed, question.grade)
            while not grading.done():
                waits.append(timed(lambda: small.group("kmeans", 4)))
                time.sleep(1)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    return figures | {
        "grade, s": grading.result(),
        "a small call meanwhile, median s": median(waits),
        "the same, worst s": max(waits),
        "the server's peak memory, GB": int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1e6 * 1.024,
    }


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument(
        "--parts", nargs="+", default=["wait", "growth"], choices=["wait", "growth"]
    )
    flags = parser.parse_args()
    if "wait" in flags.parts:
        waiting(flags)
    if "growth" in flags.parts:
        small, large = at_size(10_000), at_size(100_000)
        ratios = {name: large[name] / small[name] for name in small}
        corpora.print_table({"10,000": small, "100,000": large, "ratio": ratios})


if __name__ == "__main__":
    main()
