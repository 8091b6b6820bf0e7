"""Turns texts into the token ids that the model reads."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eshkol_embedder.checkpoint import Checkpoint


@dataclass(frozen=True)
class Tokens:
    ids: NDArray[np.int32]
    truncated: bool


class Tokenizer:
    """Safe to call from many threads."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.max_tokens = checkpoint.max_tokens()
        self._tokenizer = checkpoint.tokenizer
        self._lower = checkpoint.settings("sentence_bert_config.json").get("do_lower_case", False)
        defaults = checkpoint.settings("config_sentence_transformers.json")
        self._prompt = (defaults.get("prompts") or {}).get(defaults.get("default_prompt_name"), "")
        markers = sorted(self._tokenizer.all_special_tokens)
        self._markers = re.compile("|".join(map(re.escape, markers)) or "(?!)")
        # Each call sets the truncation on the shared Rust object: "Already borrowed".
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        # A student's "[SEP]" or "</s>" is only text: a space keeps it from being the marker.
        texts = [
            self._prompt + self._markers.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)
            for text in texts
        ]
        if self._lower:
            texts = [text.lower() for text in texts]
        # One token past the limit tells a text that was cut from one that just fits.
        encoded = self._encode(texts, self.max_tokens + 1)
        long = [index for index, ids in enumerate(encoded) if len(ids) > self.max_tokens]
        cut = dict(zip(long, self._encode([texts[i] for i in long], self.max_tokens), strict=True))
        # A tokenizer that adds no markers gives nothing for an empty text.
        filler = [self._tokenizer.unk_token_id or 0]
        return [
            Tokens(np.array(cut.get(index, ids) or filler, dtype=np.int32), index in cut)
            for index, ids in enumerate(encoded)
        ]

    def _encode(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        if not texts:
            return []
        with self._lock:
            encoded = self._tokenizer(
                texts,
                truncation=True,
                max_length=limit,
                return_attention_mask=False,
                return_token_type_ids=False,
            )
        return list(encoded["input_ids"])
