"""Finds and loads a checkpoint. No code from it is run, and pickles may hold tensors only."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

from eshkol_common.errors import ModelError
from eshkol_common.models import ALIASES

# For checkpoints that state no limit at all.
_DEFAULT_MAX_TOKENS = 512


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str
    network: Any
    tokenizer: Any

    def file(self, path: str) -> Path | None:
        """One more of the checkpoint's files, if it has it."""
        found = cached_file(
            self.name,
            path,
            revision=None if Path(self.name).is_dir() else self.revision,
            _raise_exceptions_for_missing_entries=False,
        )
        return Path(found) if found else None

    def settings(self, path: str) -> Any:
        """A JSON file's content, or an empty mapping."""
        file = self.file(path)
        return json.loads(file.read_bytes()) if file else {}

    @property
    def first_position(self) -> int:
        """RoBERTa and its kin count positions from after the padding index."""
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        return 0 if padding is None else int(padding) + 1

    def max_tokens(self) -> int:
        stated = self.settings("sentence_bert_config.json").get("max_seq_length")
        positions = getattr(self.network.config, "max_position_embeddings", 0) - self.first_position
        # A tokenizer with no limit of its own reports 1e30.
        limits = (stated or self.tokenizer.model_max_length, positions)
        return int(min((n for n in limits if 0 < n < 1e6), default=_DEFAULT_MAX_TOKENS))


def load(model: str) -> Checkpoint:
    """Load an alias, a hub name or a folder."""
    name = ALIASES.get(model) or os.path.expanduser(model)
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # it would ask the hub to open a PR
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    if name.startswith(("/", ".")) and not Path(name).is_dir():
        raise ModelError("there is no such folder")
    config = cached_file(name, "config.json")
    if config is None:
        raise ModelError("it has no config.json")
    folder = Path(config).parent
    # In the hub's cache, the folder is named after the commit.
    commit = None if Path(name).is_dir() else folder.name
    options = {"revision": commit, "trust_remote_code": False}
    network, report = transformers.AutoModel.from_pretrained(
        name, dtype=torch.float32, weights_only=True, output_loading_info=True, **options
    )
    # Missing weights are drawn at random. The pooler, which AlephBERT lacks, is never used.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ModelError(f"it lacks {len(missing)} weights, such as {missing[0]}")
    if network.config.is_encoder_decoder:
        raise ModelError("it is an encoder-decoder model, and an encoder is needed")
    if hasattr(network, "pooler"):
        network.pooler = None
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError("it has no vocabulary")
    return Checkpoint(name, commit or _hash_folder(folder), network.eval(), tokenizer)


def _hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")]):
        if path.is_file() and path.suffix in (".json", ".txt", ".model", ".bin", ".safetensors"):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
