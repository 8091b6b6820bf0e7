"""Reaches the servers, and embeds a file's answers."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import Any, TypeVar

from eshkol import Client, EshkolError, Question
from eshkol.results import Embeddings
from eshkol_marking.files.records import ClassFile, Row

A = TypeVar("A")
T = TypeVar("T")
Progress = Callable[[int, int], None]  # how many are done, and of how many

# Questions in flight. They spread over a clusterer's replicas, or over its cores.
_AT_ONCE = 4
_AT_OPENING = 500  # so many answers are worth waiting for
_SAMPLE = 100


@dataclass(frozen=True)
class Connection:
    """A client, and each question's vectors. Without them, the clusterer is sent bare texts."""

    client: Client
    vectors: Mapping[str, Embeddings]
    has_reader: bool = False

    def unembedded(self, names: Iterable[str]) -> tuple[str, ...]:
        found = self.vectors
        return tuple(n for n in names if isinstance(found, Vectors) and not found.is_ready(n))

    def embedding(self) -> int:
        """How many questions are still being embedded behind her."""
        is_busy = isinstance(self.vectors, Vectors) and self.vectors.is_busy
        return len(self.unembedded(self.vectors)) if is_busy else 0

    def question(self, rows: Sequence[Row], **settings: Any) -> Question:
        return self.client.question(
            [row.answer for row in rows],
            ids=map(sent_id, range(len(rows))),
            vectors=self.vectors.get(rows[0].question),
            **settings,
        )


def sent_id(index: int) -> str:
    """Servers get positions, since a file's own ids may be names."""
    return f"#{index + 1}"


class Vectors(Mapping[str, Embeddings]):
    """By question. Each is embedded when it is first asked for, and tried again if that fails."""

    def __init__(self, client: Client, source: ClassFile) -> None:
        self._client, self._found = client, dict[str, Embeddings]()
        self.texts = {name: [r.answer for r in rows] for name, rows in source.questions().items()}
        self._locks = {name: threading.Lock() for name in self.texts}
        self.is_busy = False

    def __getitem__(self, name: str) -> Embeddings:
        with self._locks[name]:
            if name not in self._found:
                self._found[name] = self._client.embed(self.texts[name], whole=True)
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def __len__(self) -> int:
        return len(self.texts)

    def is_ready(self, name: str) -> bool:
        return name in self._found

    def fill(self) -> None:
        with suppress(EshkolError):  # whoever needs the question will meet it again
            list(self.values())
        self.is_busy = False


def sample(size: int) -> range:
    """The answers among which a question's first cards are chosen, until all are embedded."""
    return range(0, size, ceil(size / _SAMPLE))


def embed(
    client: Client, source: ClassFile, progress: Progress | None = None, *, behind: bool = False
) -> Connection:
    """With `behind`, a large exam waits for one sample, and the rest is embedded as she marks."""
    questions = source.questions()
    texts = [row.answer for rows in questions.values() for row in rows]
    if behind and len(texts) > _AT_OPENING:
        client.choose_model(texts)
        coming, first = Vectors(client, source), next(iter(questions.values()))
        client.embed([first[i].answer for i in sample(len(first))], progress=progress, whole=True)
        coming.is_busy = True
        threading.Thread(target=coming.fill, daemon=True).start()
        return Connection(client, coming)
    found = client.embed(texts, progress=progress, whole=True)
    vectors, start = {}, 0
    for name, rows in questions.items():
        end = start + len(rows)
        truncated = [index - start for index in found.truncated if start <= index < end]
        vectors[name] = Embeddings(found.vectors[start:end], found.model, truncated)
        start = end
    return Connection(client, vectors)


def side_by_side(
    work: Callable[[A], T], questions: Iterable[A], progress: Progress | None = None
) -> list[T]:
    """Do `work` for several questions at once, and keep their order."""
    listed, results = list(questions), []
    threads = ThreadPoolExecutor(_AT_ONCE)
    try:
        for result in threads.map(work, listed):
            results.append(result)
            if progress:
                progress(len(results), len(listed))
        return results
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
