"""The embedder through gRPC, with its cache off, beside its peers in the same run."""

import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import grpc
import numpy as np
from sentence_transformers import SentenceTransformer

import corpora
from embedder_peers import peers
from eshkol import AsyncClient, Client
from eshkol.v1 import embedder_pb2, embedder_pb2_grpc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers import Server

CALLERS = 32
ROUNDS = 3
EXACT = ["ONNX Runtime", "OpenVINO", "sentence-transformers"]


def embedder(model: str, *flags: str) -> Server:
    return Server("embedder", f"--model={model}", "--cache-mb=0", *flags)


def race(runners, texts) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """Median seconds, and vectors. They take turns, so that a slow minute is slow for all."""
    seconds, vectors = {name: [] for name in runners}, {}
    for _ in range(ROUNDS):
        for name, run in runners.items():
            started = time.perf_counter()
            vectors[name] = run(texts)
            seconds[name].append(time.perf_counter() - started)
            time.sleep(0.2)  # for its threads to stop spinning
    return {name: median(found) for name, found in seconds.items()}, vectors


def throughput(model: str, samples, precision: str | None, exports: Path) -> None:
    reference = SentenceTransformer(model)
    runners = {"sentence-transformers": partial(reference.encode, normalize_embeddings=True)}
    runners |= peers(model, exports)
    columns = {}
    with ExitStack() as stack:
        for name, own in {"Eshkol": precision or "auto", "Eshkol's int8": "int8"}.items():
            server = stack.enter_context(embedder(model, f"--precision={own}"))
            client = stack.enter_context(Client(server.address))
            runners[name] = lambda texts, client=client: client.embed(texts).vectors
        for sample, texts in samples.items():
            seconds, vectors = race(runners, texts)
            cosines = {n: (v * vectors["sentence-transformers"]).sum(1) for n, v in vectors.items()}
            exact, small = (seconds[name] for name in ("Eshkol", "Eshkol's int8"))
            alone = np.vstack([runners["Eshkol's int8"]([text]) for text in texts[:16]])
            columns[sample] = {
                "texts a second": len(texts) / exact,
                **{f"times as fast as {name}": seconds[name] / exact for name in EXACT},
                "int8, texts a second": len(texts) / small,
                "int8, times as fast as ONNX Runtime's": seconds["ONNX Runtime's int8"] / small,
                **{f"mean cosine, {name}": found.mean() for name, found in cosines.items()},
                "int8, worst cosine": cosines["Eshkol's int8"].min(),
                "int8, values that change with batch-mates": (
                    alone != vectors["Eshkol's int8"][:16]
                ).sum(),
            }
    corpora.print_table(columns)


async def crowd(connect, texts) -> dict[str, float]:
    """Each caller sends one text, waits for its vector, and sends the next."""
    waits = []

    async def caller(own) -> None:
        call = await connect()
        for text in own:
            started = time.perf_counter()
            await call(text)
            waits.append(time.perf_counter() - started)

    await (await connect())("warm-up")
    started = time.perf_counter()
    await asyncio.gather(*(caller(texts[number::CALLERS]) for number in range(CALLERS)))
    p50, p99 = np.percentile(waits, [50, 99]) * 1000
    rate = len(texts) / (time.perf_counter() - started)
    return {"texts a second": rate, "p50, ms": p50, "p99, ms": p99}


async def crowd_on_eshkol(address: str, texts) -> dict[str, float]:
    async with AsyncClient(address) as client:

        async def connect():
            return lambda text: client.embed([text])

        return await crowd(connect, texts)


async def crowd_on_infinity(port: int, model: str, texts) -> dict[str, float]:
    async def connect():  # bare HTTP, so that no client library slows the peer
        reader, writer = await asyncio.open_connection("127.0.0.1", port)

        async def call(text: str) -> None:
            body = json.dumps({"model": model, "input": [text], "encoding_format": "base64"})
            head = "POST /embeddings HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert reply.startswith(b"http/1.1 200"), reply
            await reader.readexactly(int(reply.split(b"content-length:")[1].split()[0]))

        return call

    return await crowd(connect, texts)


@contextmanager
def infinity(program: str, model: str):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --engine torch --dtype float32 --log-level error"
    flags += " --no-bettertransformer --no-model-warmup"
    environment = {**os.environ, "DO_NOT_TRACK": "1", "INFINITY_ANONYMOUS_USAGE_STATS": "0"}
    command = [program, "v2", "--model-id", model, *flags.split()]
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as process:
        try:
            for _ in range(240):
                with socket.socket() as probe:
                    if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.5)
            yield port
        finally:
            process.kill()


def concurrency(model: str, texts, program: str | None) -> None:
    with ExitStack() as stack:
        crowds = {
            name: partial(crowd_on_eshkol, stack.enter_context(embedder(model, *flags)).address)
            for name, flags in (("batching", []), ("no batching", ["--batch-tokens=1"]))
        }
        if program:
            port = stack.enter_context(infinity(program, model))
            crowds["infinity-emb"] = partial(crowd_on_infinity, port, model)
        rounds = [{n: asyncio.run(run(texts)) for n, run in crowds.items()} for _ in range(ROUNDS)]
    corpora.print_table(
        {n: {row: median(r[n][row] for r in rounds) for row in rounds[0][n]} for n in crowds}
    )


async def fairness(server: Server, texts) -> None:
    """Small calls, while one call of 10,000 texts is in the queue."""
    async with grpc.aio.insecure_channel(server.address) as channel:
        embed = embedder_pb2_grpc.EmbedderServiceStub(channel).EmbedTexts
        job = embed(embedder_pb2.EmbedTextsRequest(texts=texts))
        while not server.metric("eshkol_queue_texts"):
            await asyncio.sleep(0.1)
        first, started, waits = server.metric("eshkol_batch_tokens_count"), time.perf_counter(), []
        for number in range(12):
            await asyncio.sleep(random.Random(number).random() / 2)
            sent = time.perf_counter()
            await embed(embedder_pb2.EmbedTextsRequest(texts=[f"a small call, {number}"]))
            waits.append(time.perf_counter() - sent)
        batch = (time.perf_counter() - started) / (
            server.metric("eshkol_batch_tokens_count") - first
        )
        figures = {"median wait, in batches": median(waits) / batch, "worst": max(waits) / batch}
        figures |= {"a batch, s": batch, "texts still queued": server.metric("eshkol_queue_texts")}
        job.cancel()
    corpora.print_table({"behind 10,000 texts": figures})


def main() -> None:
    parser = corpora.parser(__doc__)
    parser.set_defaults(model="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--infinity", help="the infinity_emb program, in an environment of its own")
    parts = ["throughput", "concurrency", "fairness"]
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--texts", type=int, default=256, help="in each sample, for throughput")
    parser.add_argument("--precision", help="in place of the device's usual one, as bf16")
    parser.add_argument("--exports", type=Path, default=Path("out"), help="for the peers' models")
    flags = parser.parse_args()

    def distinct(name: str, question: str | None = None) -> list[str]:
        chosen = [q for q in corpora.load(flags.data, name) if question in (None, q.name)]
        return list(dict.fromkeys(" ".join(t.split()) for q in chosen for t in q.texts))

    asap, short = distinct("asap"), random.Random(0).sample(distinct("powergrading"), 640)
    if "throughput" in flags.parts:
        pool = asap + distinct("beetle") + distinct("saf_german")
        mixed = random.Random(0).sample(pool, flags.texts)
        samples = {"ASAP 6": distinct("asap", "6"), "mixed": mixed, "very short": short}
        samples = {name: texts[: flags.texts] for name, texts in samples.items()}
        throughput(flags.model, samples, flags.precision, flags.exports)
    if "concurrency" in flags.parts:
        concurrency(flags.model, short, flags.infinity)
    if "fairness" in flags.parts:
        with embedder(flags.model) as server:
            asyncio.run(fairness(server, (asap + distinct("beetle"))[:10_000]))


if __name__ == "__main__":
    main()
