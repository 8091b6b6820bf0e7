"""Local mode's vectors on disk. The SDK reads them itself, so a known class needs no embedder."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from eshkol import _embedding
from eshkol._cache_file import CacheFile
from eshkol._calls import Operation
from eshkol.results import Embeddings, Model
from eshkol_common.models import ALIASES
from eshkol_common.text import model_text

_SAVE_EVERY = 1024  # texts, so that a long run that is stopped loses little


class KeptVectors:
    """An entry is a vector's bytes, then one byte that says if its text was truncated.

    One more entry says which model the embedder turned out to run, under the present settings.
    """

    def __init__(self, path: Path, name: str, precision: str | None) -> None:
        megabytes = os.environ.get("ESHKOL_CACHE_MB", "")
        self._file = CacheFile(path, int(megabytes if megabytes.isdecimal() else 256) << 20)
        self._name, self._precision = name, precision
        self._confirmed = False
        known = list(self._file.get([self._settings_key()]).values())
        self.model = Model(*json.loads(known[0])) if known else None

    def embed(
        self, texts: Sequence[str], progress: _embedding.Progress | None, whole: bool
    ) -> Operation[Embeddings]:
        plain = {text: model_text(text) for text in dict.fromkeys(texts)}
        model = self.model or (yield from self._confirm())
        keys, entries = self._find(model, plain, whole)
        if not self._confirmed and any(key not in entries for key in keys.values()):
            model = yield from self._confirm()
            keys, entries = self._find(model, plain, whole)
        missing = [text for text, key in keys.items() if key not in entries]
        for start in range(0, len(missing), _SAVE_EVERY):
            part = missing[start : start + _SAVE_EVERY]
            found = yield from _embedding.embed(part, None, whole)
            cut = set(found.truncated)
            new = {
                keys[text]: vector.astype("<f4").tobytes() + bytes([place in cut])
                for place, (text, vector) in enumerate(zip(part, found.vectors, strict=True))
            }
            self._file.put(new | {self._settings_key(): json.dumps(astuple(model)).encode()})
            entries |= new
            if progress and len(missing) > start + len(part):
                progress(len(keys) - len(missing) + start + len(part), len(keys))
        if progress:
            progress(len(keys), len(keys))
        rows = [entries[keys[text]] for text in texts]
        vectors = np.frombuffer(bytearray().join(row[:-1] for row in rows), "<f4")
        truncated = [index for index, row in enumerate(rows) if row[-1]]
        return Embeddings(vectors.reshape(len(rows), model.dimension), model, truncated)

    def _confirm(self) -> Operation[Model]:
        self.model = (yield from _embedding.embed([])).model
        self._confirmed = True
        return self.model

    def _find(
        self, model: Model, plain: dict[str, str], whole: bool
    ) -> tuple[dict[str, bytes], dict[bytes, bytes]]:
        salt = json.dumps([astuple(model), whole])
        keys = {text: _hash(salt + read) for text, read in plain.items()}
        return keys, self._file.get(keys.values())

    def _settings_key(self) -> bytes:
        """Changes with the settings, and with the model's files."""
        name = ALIASES.get(self._name) or os.path.expanduser(self._name)
        folder = Path(name).absolute()
        if folder.is_dir():
            files = sorted(p for p in [*folder.glob("*"), *folder.glob("[0-9]_*/*")] if p.is_file())
            state: object = [(str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in files]
        else:
            state = _cached_commit(name)
        variables = [os.environ.get(f"ESHKOL_{setting}") for setting in ("DEVICE", "PRECISION")]
        return _hash(json.dumps([name, self._precision, variables, state]))


def _cached_commit(name: str) -> str | None:
    try:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "refs", "main").read_text()
    except (ImportError, OSError, ValueError):  # the embedder will say what is wrong
        return None


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
