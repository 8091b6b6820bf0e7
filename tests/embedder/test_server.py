import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

import eshkol
from eshkol import _embedding
from eshkol.v1 import embedder_pb2, embedder_pb2_grpc
from eshkol_common.models import ALIASES
from eshkol_common.text import model_text
from samples import ENGLISH, HEBREW, scored
from servers import ESHKOL, Server


def test_vectors_match_sentence_transformers(client):
    texts = [*scored(ENGLISH)[0][:20], *scored(HEBREW)[0][:20], "", "the tilt " * 200]
    texts = [model_text(text) for text in texts]
    found = client.embed(texts)
    model = SentenceTransformer(ALIASES["multilingual"], device="cpu")
    reference = model.encode(texts, normalize_embeddings=True)
    assert found.vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(found.vectors, axis=1), 1, atol=1e-5)
    assert (found.vectors * reference).sum(axis=1).min() >= 0.9999
    assert found.truncated == [41]
    assert (found.model.name, found.model.max_token_count) == (ALIASES["multilingual"], 128)


@pytest.mark.parametrize("examples", [ENGLISH, HEBREW])
def test_a_thousand_words_are_read_to_the_end_when_that_is_asked_for(client, examples):
    words = " ".join(scored(examples)[0]).split()[:1000]
    assert len(words) == 1000
    texts = [" ".join(words), " ".join([*words[:-20], *["volcano"] * 20]), " ".join(words[:20])]
    usual = client.embed(texts)
    whole = client._transport.run(_embedding.embed(texts, whole=True))
    assert (usual.truncated, whole.truncated) == ([0, 1], [])
    assert np.allclose(usual.vectors[0], usual.vectors[1], atol=1e-5)
    assert not np.allclose(whole.vectors[0], whole.vectors[1], atol=1e-3)
    assert np.allclose(whole.vectors[2], usual.vectors[2], atol=1e-5)
    assert np.allclose(np.linalg.norm(whole.vectors, axis=1), 1, atol=1e-5)
    assert np.array_equal(client.embed(texts).vectors, usual.vectors)


def test_the_model_reads_normalised_text(client):
    vectors = client.embed(["חַמְצָן", "\u200fחמצן ", "CO₂", "CO2", "a≠b", "a=b"]).vectors
    assert np.array_equal(vectors[0], vectors[1])
    assert np.array_equal(vectors[2], vectors[3])
    assert not np.allclose(vectors[4], vectors[5], atol=1e-3)


def test_concurrent_callers_each_get_their_own_vectors(client):
    texts = [f"Caller {number} writes {'a lot ' * number}" for number in range(16)]
    with ThreadPoolExecutor(16) as threads:
        together = np.vstack(list(threads.map(lambda text: client.embed([text]).vectors, texts)))
    model = SentenceTransformer(ALIASES["multilingual"], device="cpu")
    assert np.allclose(together, model.encode(texts, normalize_embeddings=True), atol=1e-5)


def test_a_class_seen_before_needs_no_model_work(checkpoint):
    texts = ["Seen once before.", "Seen once before too. " * 60]
    with Server("embedder", "--model", checkpoint) as own, eshkol.Client(own.address) as client:
        first = client.embed(texts)
        batches = own.metric("eshkol_batch_tokens_count")
        again = client.embed(texts)
        assert own.metric("eshkol_batch_tokens_count") == batches > 0
    assert np.array_equal(first.vectors, again.vectors)
    assert again.truncated == first.truncated == [1]


def test_no_texts_give_no_vectors(client):
    assert client.embed([]).vectors.shape == (0, 384)


@pytest.mark.parametrize(
    ("texts", "message"),
    [(["ok", "x\ud800"], "answer 1.*surrogate"), (["ok", None], "answer 1"), ("ok", "list")],
)
def test_a_text_that_cannot_be_sent_is_named(client, texts, message):
    with pytest.raises(eshkol.InputError, match=message):
        client.embed(texts)


@pytest.mark.parametrize(
    ("texts", "message"),
    [([""] * 10_001, "10,001.*10,000"), (["", "x" * 100_001], "text 1: 100,001.*100,000")],
)
def test_limits_are_refused_with_the_value(embedder, texts, message):
    with grpc.insecure_channel(embedder.address) as channel:
        stub = embedder_pb2_grpc.EmbedderServiceStub(channel)
        with pytest.raises(grpc.RpcError, match=message) as failure:
            stub.EmbedTexts(embedder_pb2.EmbedTextsRequest(texts=texts))
        assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert stub.GetModel(embedder_pb2.GetModelRequest()).model.dimension == 384


def test_a_vector_that_is_not_finite_is_an_error_each_time(make_checkpoint, tmp_path):
    weights = torch.load(make_checkpoint(tmp_path) / "pytorch_model.bin")
    broken = (tmp_path / "vocab.txt").read_text("utf-8").split("\n").index("7")
    weights["bert.embeddings.word_embeddings.weight"][broken] = torch.inf
    torch.save(weights, tmp_path / "pytorch_model.bin")
    with Server("embedder", "--model", tmp_path) as server, eshkol.Client(server.address) as client:
        for _ in range(2):
            with pytest.raises(eshkol.NotReadyError, match="text 1 is not finite"):
                client.embed(["חמצן", "7"])
        assert np.isfinite(client.embed(["חמצן", "הדם מוביל"]).vectors).all()


@pytest.mark.system
def test_a_model_that_will_not_load_is_one_message(tmp_path):
    command = [*ESHKOL, "serve", "embedder", "--listen=127.0.0.1:0", f"--model={tmp_path}"]
    done = subprocess.run(command, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert str(tmp_path) in line
    assert "alephbert, multilingual" in line
