"""The clusterer through the SDK: grading, a teacher's wait, and growth."""

import pickle
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.cluster import KMeans

import corpora
from eshkol import Client
from eshkol.simulation import ROUND_SIZE, reveal

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers import Server

TREE = Path(__file__).resolve().parents[1]
PARTS = ["first", "again", "linear", "rubric", "wait", "growth", "beside"]
ROUNDS = 3


def timed(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def waiting(flags) -> None:
    """From new marks to the next suggestions, on ASAP's 1,000 answers, with the class cached."""
    columns = {}
    with Client.local(flags.model) as client:
        scored = corpora.load(flags.data, "asap")[0]
        embeddings = client.embed(scored.texts, whole=True)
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


def synthetic(size: int, seed: int = 0, items: int = 0):
    """Answers of 25 words, with vectors of 768, around 40 ideas that each earn a score.

    With `items`, each idea meets about half of so many rubric items instead.
    """
    draw = np.random.default_rng(seed)
    words = ["".join(draw.choice(list("etaoinshrdlu"), 5)) for _ in range(4000)]
    phrases, centres = draw.integers(4000, size=(40, 60)), draw.standard_normal((40, 768), "f")
    ideas = draw.integers(40, size=size)
    chosen = phrases[ideas[:, None], draw.integers(60, size=(size, 25))]
    texts = [" ".join(words[word] for word in row) for row in chosen.tolist()]
    vectors = centres[ideas] + draw.standard_normal((size, 768), "f")
    return texts, vectors, (draw.random((40, items)) < 0.5)[ideas] if items else ideas % 4


def graded_by(tree: Path, classes, again: int = 0):
    """(classes, 1 + again, 2) each grading's seconds, then the SDK's and server's CPU time."""
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("timed_grading.py")],
        input=pickle.dumps((synthetic(200, seed=99), classes, again)),
        stdout=subprocess.PIPE,
        env=corpora.environment(tree),
        check=True,
    )
    ran, times = pickle.loads(done.stdout)
    assert Path(ran).is_relative_to(tree), f"{tree} holds no Eshkol"
    return np.array(times)


def compared(names: tuple[str, str], slower, faster) -> dict[str, float]:
    """Medians of several gradings' times."""
    slower, faster = np.median(slower, axis=0), np.median(faster, axis=0)
    figures = {f"{names[0]}, s": slower[0], f"{names[1]}, s": faster[0]}
    return figures | dict(zip(("ratio", "ratio of CPU time"), slower / faster, strict=True))


def gradings(flags, answers, again: int = 0, rounds: int = 1) -> dict[str, float]:
    """The first grading; or so many later ones, each after 5 more marks. Versions take turns."""
    trees = ([flags.release.resolve(), TREE] if flags.release else [TREE]) * rounds
    times = [graded_by(tree, [answers], again)[0, bool(again) :] for tree in trees]
    if not flags.release:
        return {"now, s": np.median(np.vstack(times)[:, 0])}
    return compared(("the release", "now"), np.vstack(times[::2]), np.vstack(times[1::2]))


def grading(flags) -> None:
    def size(count: int) -> int:
        return max(count // flags.shrink, 200)

    columns = {}
    if "first" in flags.parts:
        columns[f"grade {size(30_000):,}"] = gradings(flags, synthetic(size(30_000)), rounds=ROUNDS)
    if "again" in flags.parts:
        scored = corpora.load(flags.data, "asap")[0]
        with Client.local(flags.model) as client:
            vectors = client.embed(scored.texts, whole=True).vectors
        asap = scored.texts, vectors, np.array(scored.scores)
        columns[f"again, ASAP's {len(scored.texts):,}"] = gradings(flags, asap, 7)
        for count, again in ((size(1000), 7), (size(10_000), ROUNDS)):
            columns[f"again, {count:,}"] = gradings(flags, synthetic(count), again)
    if columns:
        corpora.print_table(columns)
    pairs = {
        "linear": {"20,000": (size(20_000), 0), "2,000": (size(2000), 0)},
        "rubric": {"50 items on 3,000": (size(3000), 50), "one score": (size(3000), 0)},
    }
    for part in (part for part in pairs if part in flags.parts):
        # They take turns, and no class is one that the server has seen.
        turns = enumerate([*pairs[part].values()] * ROUNDS)
        times = graded_by(TREE, [synthetic(n, seed, items) for seed, (n, items) in turns])[:, 0]
        corpora.print_table({part: compared(tuple(pairs[part]), times[::2], times[1::2])})


def at_size(size: int) -> dict[str, float]:
    texts, vectors, truth = synthetic(size)
    scores = truth.tolist()
    with Server("clusterer") as server, Client(clusterer=server.address) as client:
        question = client.question(texts, scale=range(4), vectors=vectors)
        for index in range(150):
            question.mark(index, scores[index])
        figures = {
            "group, s": timed(lambda: question.group("kmeans", 12)),
            "suggest, s": timed(lambda: question.suggest(10)),
            "audit, s": timed(lambda: question.audit(scores=scores)),
            "grade, s": timed(question.grade),
        }
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    return figures | {
        "the server's peak memory, GB": int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1e6 * 1.024,
    }


def beside(tree: Path, answers) -> dict[str, float]:
    """Small calls, from the same client, while that version's server grades the `answers`."""
    texts, vectors, truth = answers
    server = Server("clusterer", env=corpora.environment(tree))
    with server, Client(clusterer=server.address) as client, ThreadPoolExecutor(1) as thread:
        question = client.question(texts, scale=range(4), vectors=vectors)
        for index in range(150):
            question.mark(index, int(truth[index]))
        small, waits = client.question(texts[:100], vectors=vectors[:100]), []
        call = partial(timed, lambda: small.group("kmeans", 4))
        alone, grading = [call() for _ in range(3)], thread.submit(timed, question.grade)
        while not grading.done():
            waits.append(call())
            time.sleep(1)
    figures = {"alone, s": alone[-1], "median, s": median(waits), "slowest, s": max(waits)}
    return figures | {"the grading, s": grading.result()}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS[:4], choices=PARTS)
    parser.add_argument("--release", type=Path, help="another version's source, to run in turn")
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes, for a trial")
    flags = parser.parse_args()
    grading(flags)
    if "wait" in flags.parts:
        waiting(flags)
    if "beside" in flags.parts:
        trees = {"now": TREE} | ({"the release": flags.release.resolve()} if flags.release else {})
        answers = synthetic(100_000 // flags.shrink)
        corpora.print_table({name: beside(tree, answers) for name, tree in trees.items()})
    if "growth" in flags.parts:
        small, large = at_size(10_000 // flags.shrink), at_size(100_000 // flags.shrink)
        ratios = {name: large[name] / small[name] for name in small}
        corpora.print_table({"10,000": small, "100,000": large, "ratio": ratios})


if __name__ == "__main__":
    main()
