"""Embeds any number of texts, in chunks that fit a message."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from eshkol._calls import Call, Operation
from eshkol.errors import InputError, NotReadyError
from eshkol.results import Embeddings, Model
from eshkol.v1 import embedder_pb2 as pb
from eshkol_common.limits import MAX_FEEDBACK_CHARACTERS, MAX_TEXT_CHARACTERS

Progress = Callable[[int, int], None]

_EMBED = pb.DESCRIPTOR.services_by_name["EmbedderService"].methods_by_name["EmbedTexts"]
_CHUNK_TEXTS = 256
_CHUNK_CHARACTERS = 500_000
# Chunks in flight: one is tokenised while another runs, and several replicas have work.
_AT_ONCE = 4


def checked(texts: Iterable[str], what: str = "answer", start: int = 0) -> list[str]:
    """The texts as a list, or an error that names the first one that cannot be sent."""
    if isinstance(texts, str | bytes):
        raise InputError("expected a list of texts, not one string", "not_a_list")
    listed = list(texts)
    for index, text in enumerate(listed, start):
        check_text(text, f"{what} {index}")
    return listed


def check_text(text: object, what: str, limit: int = MAX_TEXT_CHARACTERS) -> None:
    if not isinstance(text, str):
        message = f"{what} is {type(text).__name__}, not text; use '' for a blank"
        raise InputError(message, "not_text", what=what)
    if len(text) > limit:
        message = f"{what} has {len(text):,} characters, and the limit is {limit:,}"
        raise InputError(message, "text_too_long", what=what, value=len(text), limit=limit)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        message = f"{what} is not valid Unicode: it has a lone surrogate at character {error.start}"
        raise InputError(message, "not_unicode", what=what) from None


def short(text: str, what: str) -> str:
    """For feedback and names."""
    check_text(text, what, MAX_FEEDBACK_CHARACTERS)
    return text


def embed(
    texts: Sequence[str], progress: Progress | None = None, whole: bool = False
) -> Operation[Embeddings]:
    """With `whole`, a long text is read to its end, in windows."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    chunks = list(_chunks(places))
    vectors = np.zeros((0, 0), dtype=np.float32)
    truncated: set[int] = set()
    model, done = None, 0
    for start in range(0, len(chunks), _AT_ONCE):
        wave = chunks[start : start + _AT_ONCE]
        requests = [pb.EmbedTextsRequest(texts=chunk, whole=whole) for chunk in wave]
        replies = yield [Call("embedder", _EMBED, request) for request in requests]
        for chunk, reply in zip(wave, replies, strict=True):
            found = Model(*(getattr(reply.model, field) for field in Model.__annotations__))
            if model is None:
                model, vectors = found, np.empty((len(places), found.dimension), np.float32)
            check_same_model(model, found)
            rows = np.frombuffer(reply.vectors, "<f4").reshape(len(chunk), found.dimension)
            vectors[done : done + len(chunk)] = rows
            truncated.update(done + index for index in reply.truncated_indexes)
            done += len(chunk)
        if progress:
            progress(done, len(places))
    assert model is not None
    order = [places[text] for text in texts]
    return Embeddings(
        vectors if len(order) == len(places) else vectors[order],
        model,
        [index for index, place in enumerate(order) if place in truncated],
    )


def check_same_model(first: Model, second: Model) -> None:
    if (first.revision, first.precision) != (second.revision, second.precision):
        one, other = (f"{m.name} ({m.revision[:8]}, {m.precision})" for m in (first, second))
        message = f"vectors came from both {one} and {other}, and cannot be compared"
        raise NotReadyError(message, "mixed_models", first=one, second=other)


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for text in texts:
        if len(chunk) == _CHUNK_TEXTS or characters + len(text) > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
        chunk.append(text)
        characters += len(text)
    yield chunk  # even if empty, since the reply names the model
