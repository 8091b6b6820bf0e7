"""The embedder's RPCs."""

import asyncio
import hashlib
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np
import torch

from eshkol.v1 import embedder_pb2 as pb
from eshkol_common.errors import ModelError, check_limit
from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_common.text import model_text
from eshkol_embedder import metrics
from eshkol_embedder.batcher import Batcher, Vector
from eshkol_embedder.cache import MemoryCache
from eshkol_embedder.encoder import Encoder
from eshkol_embedder.settings import EmbedderSettings
from eshkol_embedder.tokens import TURN_BYTES, Tokens
from eshkol_serving import memory
from eshkol_serving.cancellation import checkpoint, in_thread
from eshkol_serving.server import Application

T = TypeVar("T")

MAX_TEXTS_PER_CALL = 10_000
# Below these, a hop to another thread costs more than the work.
_INLINE_TEXTS, _INLINE_CHARACTERS = 32, 2000
# Bytes of keys and bookkeeping: for each text here, and for each window in the batcher.
_TEXT_OVERHEAD, _WINDOW_OVERHEAD = 1000, 1200


class Embedder:
    """A cache entry is the vector's bytes, then one byte that says if the text was truncated."""

    def __init__(self, encoder: Encoder, batcher: Batcher, cache: MemoryCache) -> None:
        self._tokenizer = encoder.tokenizer
        self._batcher = batcher
        self._cache = cache
        self._vector_bytes = 4 * encoder.dimension
        self._model = pb.Model(
            name=encoder.name,
            revision=encoder.revision,
            precision=encoder.precision,
            dimension=encoder.dimension,
            max_token_count=encoder.tokenizer.max_tokens,
            device=encoder.device,
        )

    async def get_model(self, request: pb.GetModelRequest) -> pb.GetModelResponse:
        return pb.GetModelResponse(model=self._model)

    async def embed_texts(self, request: pb.EmbedTextsRequest) -> pb.EmbedTextsResponse:
        texts = request.texts
        check_limit("texts", len(texts), MAX_TEXTS_PER_CALL)
        # Each text's vector is in its entry, in the joined bytes, and in the message.
        memory.need(len(texts) * (3 * self._vector_bytes + _TEXT_OVERHEAD), "its vectors")
        is_small = len(texts) <= _INLINE_TEXTS and sum(map(len, texts)) < _INLINE_CHARACTERS

        async def run(work: Callable[[], T]) -> T:
            return work() if is_small else await in_thread(work)

        keys, entries, tokens = await run(lambda: self._prepare(texts, request.whole))
        metrics.CACHE_HITS.inc(sum(key in entries for key in keys))
        if tokens:
            windows = {(key, n): ids for key in tokens for n, ids in enumerate(tokens[key].windows)}
            memory.need(len(windows) * (self._vector_bytes + _WINDOW_OVERHEAD), "its windows")
            vectors = await asyncio.wrap_future(self._batcher.submit(windows))
            entries |= await run(lambda: self._keep(keys, tokens, vectors))
        truncated = [index for index, key in enumerate(keys) if entries[key][-1]]
        metrics.TEXTS.inc(len(keys))
        metrics.TRUNCATED.inc(len(truncated))
        return pb.EmbedTextsResponse(
            vectors=b"".join(memoryview(entries[key])[:-1] for key in keys),
            model=self._model,
            truncated_indexes=truncated,
        )

    def _prepare(
        self, texts: Sequence[str], whole: bool
    ) -> tuple[list[bytes], dict[bytes, bytes], dict[bytes, Tokens]]:
        """Each text's key, the entries already known, and the tokens of the rest."""
        salt = self._model.SerializeToString() + bytes([whole])
        keys, distinct = [], {}
        for index, original in enumerate(texts):
            check_limit(f"characters in text {index}", len(original), MAX_TEXT_CHARACTERS)
            checkpoint()
            text = model_text(original)
            keys.append(hashlib.sha256(salt + text.encode()).digest())
            if keys[-1] not in distinct:
                memory.need(sys.getsizeof(text), "its texts")  # which spelling out can lengthen
                distinct[keys[-1]] = text
        entries = self._cache.get(distinct)
        missing = [key for key in distinct if key not in entries]
        self._batcher.check_room(len(missing))
        tokens = self._tokenizer([distinct[key] for key in missing], whole)
        return keys, entries, dict(zip(missing, tokens, strict=True))

    def _keep(
        self, keys: list[bytes], tokens: dict[bytes, Tokens], vectors: dict[Hashable, Vector]
    ) -> dict[bytes, bytes]:
        """The new texts' entries, from their windows' vectors."""
        entries = {}
        for key, found in tokens.items():
            vector = _mean([vectors[key, n] for n in range(len(found.windows))])
            if not np.isfinite(vector).all():
                message = f"the model's vector for text {keys.index(key)} is not finite "
                message += f"in {self._model.precision}; try --precision fp32"
                raise ModelError(message, "model_not_finite", precision=self._model.precision)
            entries[key] = vector.astype("<f4").tobytes() + bytes([found.truncated])
        self._cache.put(entries)
        return entries


def _mean(vectors: list[Vector]) -> Vector:
    if len(vectors) == 1:
        return vectors[0]
    total: Vector = np.sum(vectors, axis=0)
    return total / np.linalg.norm(total)


def build(settings: EmbedderSettings) -> Application:
    encoder = Encoder(settings.model, settings.device, settings.precision)
    if encoder.uses_runtime:  # torch has little left to do, and its idle threads would spin
        torch.set_num_threads(1)
    batch_tokens = settings.batch_tokens or (32_768 if encoder.device == "cuda" else 1024)
    batcher = Batcher(encoder.encode, batch_tokens, settings.max_queue_texts)
    embedder = Embedder(encoder, batcher, MemoryCache(settings.cache_mb << 20))
    service = pb.DESCRIPTOR.services_by_name["EmbedderService"]
    return Application(
        {service: {"EmbedTexts": embedder.embed_texts, "GetModel": embedder.get_model}},
        is_alive=lambda: batcher.is_alive,
        working_bytes=encoder.working_bytes(batch_tokens) + TURN_BYTES,
        facts={"model": encoder.name, "device": encoder.device, "precision": encoder.precision},
    )
