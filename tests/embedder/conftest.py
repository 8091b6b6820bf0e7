import json

import pytest
import torch
from transformers import BertConfig, BertForMaskedLM

from eshkol_embedder.encoder import Encoder

LETTERS = "אבגדהוזחטיכךלמםנןסעפףצץקרשתabcdefghijklmnopqrstuvwxyz0123456789"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def write_alephbert_like(folder, vocabulary, **changes):
    """A small random checkpoint in AlephBERT's form: a pickled masked LM with a bare vocab.txt."""
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=64,
        type_vocab_size=1,
        initializer_range=0.2,
        architectures=["BertForMaskedLM"],
    )
    folder.mkdir(exist_ok=True)
    config.save_pretrained(folder)
    torch.save(BertForMaskedLM(config).state_dict(), folder / "pytorch_model.bin")
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    settings = {"do_lower_case": True, "max_len": 512, "strip_accents": None, **changes}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture(scope="session")
def make_checkpoint():
    letters = [*SPECIAL, *LETTERS, *(f"##{letter}" for letter in LETTERS), *"[]=!^-.,\"'"]
    return lambda folder, vocabulary=letters, **changes: write_alephbert_like(
        folder, vocabulary, **changes
    )


@pytest.fixture(scope="session")
def checkpoint(make_checkpoint, tmp_path_factory):
    return make_checkpoint(tmp_path_factory.mktemp("alephbert-like"))


@pytest.fixture(scope="session")
def encoder(checkpoint):
    return Encoder(str(checkpoint), "cpu")
