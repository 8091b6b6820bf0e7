import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import AutoConfig, AutoModel, AutoTokenizer

from eshkol_common.errors import AbandonedError, InputError, ModelError
from eshkol_common.models import ALIASES
from eshkol_common.text import model_text
from eshkol_embedder import graph, packing, runtime
from eshkol_embedder.encoder import Encoder
from eshkol_embedder.tokens import MAX_WHOLE_TOKENS
from eshkol_serving.cancellation import caller_waits
from samples import HEBREW, public, scored

TEXTS = ["חמצן", "", "הדם מוביל חמצן אל התאים", "oxygen 2 cells", "א " * 700, "אב", "אג"]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def embed(encoder, texts):
    return encoder.encode([tokens.windows[0] for tokens in encoder.tokenizer(texts)])


def worst_cosine(vectors, reference):
    return (vectors * reference).sum(axis=1).min()


def reference(folder, texts=TEXTS):
    return SentenceTransformer(str(folder), device="cpu").encode(texts, normalize_embeddings=True)


def test_an_alephbert_shaped_checkpoint_matches_sentence_transformers(encoder, checkpoint):
    vectors = embed(encoder, TEXTS)
    assert encoder.packed
    assert worst_cosine(vectors, reference(checkpoint)) >= 0.9999
    assert vectors[0] @ vectors[2] < 0.99


def test_alephberts_own_vocabulary_reads_hebrew_and_formulas(make_checkpoint, tmp_path):
    vocabulary = public("alephbert/vocab.txt").read_text("utf-8").split("\n")[:-1]
    tokenizer = Encoder(str(make_checkpoint(tmp_path, vocabulary)), "cpu").tokenizer

    def pieces(text):
        return [vocabulary[token] for token in tokenizer([model_text(text)])[0].windows[0][1:-1]]

    assert pieces("חַמְצָן") == ["חמצן"]
    assert pieces("CO₂ O₂") == pieces("CO2 O2")
    assert "[UNK]" not in pieces("CO₂ O₂ 10² a≠b")
    assert pieces("a≠b") != pieces("a=b")
    assert pieces("10²") != pieces("102")


def test_real_alephbert():
    try:
        hf_hub_download(ALIASES["alephbert"], "config.json")
    except OSError:
        pytest.skip("needs onlplab/alephbert-base from the hub")
    texts = [model_text(text) for text in scored(HEBREW)[0][:32]]
    found = embed(Encoder("alephbert", "cpu"), texts)
    assert found.shape == (32, 768)
    assert worst_cosine(found, reference(ALIASES["alephbert"], texts)) >= 0.9999


@pytest.mark.parametrize(
    "mode", ["cls", "max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken", ("max", "mean")]
)
def test_a_checkpoints_pooling_length_and_layers_are_honoured(checkpoint, tmp_path, mode):
    pooling = modules.Pooling(32, pooling_mode=mode)
    stack = [modules.Transformer(str(checkpoint), max_seq_length=12), pooling]
    stack += [modules.Dense(pooling.get_embedding_dimension(), 8), modules.Normalize()]
    model = SentenceTransformer(modules=stack, prompts={"p": "ab "}, default_prompt_name="p")
    model.save(str(tmp_path))
    encoder = Encoder(str(tmp_path), "cpu")
    assert (encoder.tokenizer.max_tokens, encoder.dimension) == (12, 8)
    assert worst_cosine(embed(encoder, TEXTS), reference(tmp_path)) >= 0.9999


@pytest.mark.parametrize("family", ["roberta", "distilbert", "electra", "mpnet", "albert"])
def test_other_encoders_match_too(checkpoint, tmp_path, family):
    tokenizer = AutoTokenizer.from_pretrained(checkpoint, model_max_length=64)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), pad_token_id=0, **shape)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    encoder = Encoder(str(tmp_path), "cpu")
    assert encoder.packed == encoder.uses_runtime == (family not in ("mpnet", "albert"))
    small = Encoder(str(tmp_path), "cpu", "int8")
    assert small.precision == ("int8" if encoder.packed else "fp32")
    assert worst_cosine(embed(small, TEXTS), embed(encoder, TEXTS)) >= 0.99
    assert worst_cosine(embed(encoder, TEXTS), reference(tmp_path)) >= 0.9999


def test_vectors_and_identity_survive_a_restart(encoder, checkpoint):
    again = Encoder(str(checkpoint), "cpu")
    assert np.array_equal(embed(again, TEXTS), embed(encoder, TEXTS))
    assert again.revision == encoder.revision


def test_the_revision_follows_a_folders_content(encoder, make_checkpoint, tmp_path):
    other = Encoder(str(make_checkpoint(tmp_path, do_lower_case=False)), "cpu")
    assert other.revision != encoder.revision


def test_a_literal_marker_is_only_text(encoder):
    [tokens] = encoder.tokenizer(["א [SEP] ב [CLS] [PAD]"])
    assert [int(token) for token in tokens.windows[0] if token < 5] == [2, 3]


def test_padding_does_not_leak(encoder):
    alone = np.vstack([embed(encoder, [text]) for text in TEXTS])
    assert np.allclose(alone, embed(encoder, TEXTS), atol=1e-5)


@pytest.mark.parametrize("stated", [512, 1e30])
def test_truncation_is_reported_at_the_exact_limit(make_checkpoint, tmp_path, stated):
    encoder = Encoder(str(make_checkpoint(tmp_path, max_len=int(stated))), "cpu")
    texts = ["א " * pieces for pieces in (510, 511, 5000)]
    assert [tokens.truncated for tokens in encoder.tokenizer(texts)] == [False, True, True]
    vectors = embed(encoder, texts)
    assert np.allclose(vectors[0], vectors[2], atol=1e-6)


@pytest.mark.parametrize(
    "pieces", [0, 510, 511, 1020, 1021, MAX_WHOLE_TOKENS, MAX_WHOLE_TOKENS + 1]
)
def test_windows_hold_every_token_once_and_each_has_the_markers(encoder, pieces):
    letters = ["אבגדהוז"[place % 7] for place in range(pieces)]
    [tokens] = encoder.tokenizer([" ".join(letters)], whole=True)
    single = {letter: encoder.tokenizer([letter])[0].windows[0][1] for letter in set(letters)}
    read = [token for window in tokens.windows for token in window[1:-1]]
    assert read == [single[letter] for letter in letters[:MAX_WHOLE_TOKENS]]
    assert tokens.truncated == (pieces > MAX_WHOLE_TOKENS)
    assert {(window[0], window[-1]) for window in tokens.windows} == {(2, 3)}
    lengths = [len(window) for window in tokens.windows]
    assert max(lengths) <= min(512, min(lengths) + 1)


@pytest.mark.parametrize("side", ["right", "left"])
def test_a_very_long_text_is_cut_where_its_tokenizer_would(make_checkpoint, tmp_path, side):
    ours = Encoder(str(make_checkpoint(tmp_path, truncation_side=side)), "cpu").tokenizer
    # A word of over 100 letters is one token, so the start of the second text is not enough.
    texts = ["abc de " * 14_000, ("x" * 150 + " ") * 100 + "ab " * 900, "a-" * 50_000]
    theirs = AutoTokenizer.from_pretrained(tmp_path)(texts, truncation=True, max_length=512)
    assert [tokens.windows[0].tolist() for tokens in ours(texts)] == theirs["input_ids"]


def test_long_texts_are_tokenised_only_as_far_as_they_are_read(encoder, monkeypatch):
    given, encode = [], encoder.tokenizer._encode
    monkeypatch.setattr(encoder.tokenizer, "_encode", lambda t: given.extend(t) or encode(t))
    assert all(tokens.truncated for tokens in encoder.tokenizer(["abc de " * 14_000] * 20))
    assert sum(map(len, given)) < 20 * 7000


def test_tokenising_stops_once_its_caller_has_gone(encoder):
    waits, call = iter([True, True, False]), copy_context()
    call.run(caller_waits.set, lambda: next(waits))
    with pytest.raises(AbandonedError):
        call.run(encoder.tokenizer, ["a" * 100_000] * 600)


def test_sixteen_threads_share_the_tokenizer(encoder):
    def ids(_):
        return [tokens.windows[0].tolist() for tokens in encoder.tokenizer(TEXTS)]

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(ids, range(64))) == [ids(0)] * 64


def test_missing_weights_are_an_error_not_random_ones(make_checkpoint, tmp_path):
    config = make_checkpoint(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    with pytest.raises(ModelError, match=r"lacks \d+ weights.*Alternatives.*multilingual"):
        Encoder(str(tmp_path))


def test_nothing_in_a_checkpoint_is_run(make_checkpoint, tmp_path):
    sign = tmp_path / "ran"

    class Active:
        def __reduce__(self):
            return open, (str(sign), "w")

    (make_checkpoint(tmp_path) / "pytorch_model.bin").write_bytes(pickle.dumps(Active(), 2))
    with pytest.raises(ModelError):
        Encoder(str(tmp_path))
    custom = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tmp_path / "config.json").write_text(json.dumps(custom))
    (tmp_path / "own.py").write_text(f"open({str(sign)!r}, 'w')")
    with pytest.raises(ModelError):
        Encoder(str(tmp_path))
    assert not sign.exists()


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_half_precision_follows_full_precision(encoder, checkpoint, precision):
    half = Encoder(str(checkpoint), "cpu", precision)
    assert worst_cosine(embed(half, TEXTS), embed(encoder, TEXTS)) >= 0.999


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_gpu_is_an_error(checkpoint):
    with pytest.raises(InputError, match="no CUDA device"):
        Encoder(str(checkpoint), "cuda")


@needs_cuda
@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.9999), ("auto", 0.999)])
def test_cuda_matches_the_cpu(encoder, checkpoint, precision, least):
    gpu = Encoder(str(checkpoint), precision=precision)
    assert (gpu.device, gpu.packed) == ("cuda", True)
    assert gpu.precision == ("fp16" if precision == "auto" else "fp32")
    assert worst_cosine(embed(gpu, TEXTS), embed(encoder, TEXTS)) >= least
    alone = np.vstack([embed(gpu, [text]) for text in TEXTS])
    assert worst_cosine(alone, embed(gpu, TEXTS)) >= least


@needs_cuda
def test_cuda_running_out_of_memory_is_recoverable(checkpoint):
    gpu = Encoder(str(checkpoint))
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + (32 << 20)) / total)
    try:
        with pytest.raises(MemoryError):
            embed(gpu, ["א " * 500] * 4000)
        assert np.isfinite(embed(gpu, TEXTS)).all()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.fixture
def in_torch(checkpoint, monkeypatch):
    monkeypatch.setattr(runtime, "suits", lambda _: False)
    return Encoder(str(checkpoint), "cpu")


def test_blocks_padded_as_on_a_gpu_give_the_same_vectors(encoder, in_torch, monkeypatch):
    texts = ["א " * count for count in range(1, 40)]
    exact = embed(encoder, texts)
    monkeypatch.setitem(packing.BLOCK_RATIOS, "cpu", packing.BLOCK_RATIOS["cuda"])
    assert np.allclose(embed(in_torch, texts), exact, atol=1e-5)


def test_onnx_runtime_gives_torchs_own_vectors(encoder, in_torch):
    assert (encoder.uses_runtime, in_torch.uses_runtime) == (True, False)
    assert np.allclose(embed(encoder, TEXTS), embed(in_torch, TEXTS), atol=1e-5)


def test_layers_that_are_misread_are_an_error(checkpoint, monkeypatch):
    monkeypatch.setattr(graph, "add_layer", lambda made, tokens, *_: made.add("Identity", tokens))
    with pytest.raises(ModelError, match="go wrong in fp32"):
        Encoder(str(checkpoint), "cpu")


def test_onnx_runtime_is_told_to_report_nothing_before_it_loads():
    """The import is stopped, so that a fault here could send nothing either."""
    watch = """if True:
        import os, sys
        def heard(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime":
                os._exit(7 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 8)
        os.environ["ORT_DISABLE_TELEMETRY"] = "0"
        sys.addaudithook(heard)
        import eshkol_embedder.runtime
    """
    assert subprocess.run([sys.executable, "-c", watch]).returncode == 7


def test_int8_is_close_and_owes_nothing_to_batch_mates(client):
    texts = [*map(model_text, scored(HEBREW)[0][:12]), "the tilt " * 100, "no"]
    small = Encoder("multilingual", precision="int8")
    vectors = embed(small, texts)
    assert 0.99 <= worst_cosine(vectors, client.embed(texts).vectors) < 0.99999
    assert np.array_equal(vectors, np.vstack([embed(small, [text]) for text in texts]))
