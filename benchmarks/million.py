"""A million answers through real servers: time and memory by size and replicas, and a kill.

Each replica is held to one core, as a pod with one CPU is. The caller shares those cores.
Answers are made of the sentences of ASAP's, and all differ. Their vectors are made up, since
embedding a million takes hours on a CPU: each is the sum of one random vector per sentence.
"""

import os
import re
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from threading import Timer

import numpy as np
import psutil

import corpora
from eshkol import Client

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Server

CLASS, MARKS, DIMENSION = 20_000, 150, 768


def answers(scored: corpora.Scored, count: int) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Texts, vectors and scores."""
    pairs = zip(scored.texts, scored.scores, strict=True)
    found = {part: score for text, score in pairs for part in re.split(r"(?<=\.) ", text)}
    sentences, worth = list(found), np.array(list(found.values()))
    draw = np.random.default_rng(0)
    picks = np.divmod(draw.choice(len(found) ** 2, count, replace=False), len(found))
    each = draw.standard_normal((len(found), DIMENSION), dtype=np.float32)
    vectors = each[picks[0]]
    for start in range(0, count, 10_000):
        vectors[start : start + 10_000] += each[picks[1][start : start + 10_000]]
    texts = [f"{sentences[a]} {sentences[b]}" for a, b in zip(*picks, strict=True)]
    return texts, vectors, np.maximum(worth[picks[0]], worth[picks[1]])


def peak(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1e6


def run(made, scale, count: int, kill: bool):
    """From the marks to every score, the fit included, on two replicas."""
    texts, vectors, truth = made
    with ExitStack() as stack:
        me, servers = psutil.Process(), []
        cores = me.cpu_affinity()
        for core in cores[:2]:
            me.cpu_affinity([core])
            servers.append(stack.enter_context(Server("clusterer")))
        me.cpu_affinity(cores)
        target = "ipv4:" + ",".join(server.address for server in servers)
        client = stack.enter_context(Client(clusterer=target))
        question = client.question(texts[:CLASS], scale=scale, vectors=vectors[:CLASS])
        for index in range(MARKS):
            question.mark(index, truth[index])

        waves, half = [], []

        def rate(some) -> float:
            (done, at), (then, later) = some[0], some[-1]
            return (then - done) / (later - at) if then > done else np.nan

        def progress(done: int, total: int) -> None:
            print(f"\r{done:,} of {total:,}", end="", file=sys.stderr)
            waves.append((done, time.perf_counter()))
            if 2 * done >= total and not half:
                half.extend([len(waves) - 1, peak(servers[-1])])
                # A moment later, so that it dies with parts in hand.
                if kill:
                    Timer(2, servers[-1].process.kill).start()

        started, own = time.perf_counter(), time.process_time()
        scores = question.score(texts[:count], vectors=vectors[:count], progress=progress)
        seconds = time.perf_counter() - started
        figures = {
            "seconds": seconds,
            "answers a second": count / seconds,
            "the same, from the first wave to half way": rate(waves[: half[0] + 1]),
            "the same, from the wave after that": rate(waves[half[0] + 1 :]),
            "the caller's CPU, seconds": time.process_time() - own,
            "a replica's peak memory, GB": max(peak(servers[0]), half[1]),
        }
    return figures, [(answer.id, answer.score) for answer in scores]


def rate_on(replicas: int, made, scale, count: int) -> dict[str, float]:
    """Once each replica has its fit. The caller shares their cores, so its time is taken off."""
    texts, vectors, truth = made
    with ExitStack() as stack:
        me, servers = psutil.Process(), []
        cores = me.cpu_affinity()
        stack.callback(me.cpu_affinity, cores)
        for core in cores[:replicas]:
            me.cpu_affinity([core])
            servers.append(stack.enter_context(Server("clusterer")))
        for thread in me.threads():
            os.sched_setaffinity(thread.id, cores[:replicas])
        target = "ipv4:" + ",".join(server.address for server in servers)
        client = stack.enter_context(Client(clusterer=target))
        question = client.question(texts[:2000], scale=scale, vectors=vectors[:2000])
        for index in range(MARKS):
            question.mark(index, truth[index])
        question.score(texts[:CLASS], vectors=vectors[:CLASS])
        started, own = time.perf_counter(), time.process_time()
        question.score(texts[CLASS:][:count], vectors=vectors[CLASS:][:count])
        seconds, own = time.perf_counter() - started, time.process_time() - own
    net = seconds - own / replicas
    return {"answers a second": count / seconds, "net of the caller's time": count / net}


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.add_argument("--answers", type=int, default=1_000_000)
    parser.add_argument("--replicas", action="store_true", help="only compare two with one")
    flags = parser.parse_args()
    scored, whole = corpora.load(flags.data, "asap")[0], flags.answers
    if flags.replicas:
        made = answers(scored, CLASS + whole)
        one, two = (rate_on(replicas, made, scored.scale, whole) for replicas in (1, 2))
        ratios = {name: two[name] / one[name] for name in one}
        return corpora.print_table({"one": one, "two": two, "ratio": ratios})
    made, known = answers(scored, max(whole, CLASS)), []
    # What follows the kill gives one replica's rate.
    for count, kill in (whole // 10, False), (whole, True), (whole, False):
        figures, scores = run(made, scored.scale, count, kill)
        figures["scores missing"] = count - len(dict(scores))
        figures["unlike the run before"] = sum(a != b for a, b in zip(scores, known, strict=False))
        known = scores
        print(file=sys.stderr)
        corpora.print_table({f"{count:,}{', one killed half way' * kill}": figures})
    return None


if __name__ == "__main__":
    main()
