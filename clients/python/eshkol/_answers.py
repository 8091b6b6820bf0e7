"""A list of texts with their ids and vectors, and its form on the wire."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eshkol._calls import Operation
from eshkol._embedding import check_same_model, checked
from eshkol._opinions import opinion_from, opinion_message
from eshkol.errors import InputError
from eshkol.opinions import Opinion
from eshkol.results import Embeddings, Model
from eshkol.v1.question_pb2 import Answer
from eshkol_common.markup import read_html

# A position in the question's texts, or the answer's id.
Index = int | str
Embed = Callable[[Sequence[str]], Operation[Embeddings]]

_PART_BYTES = 3 << 20  # within the 4 MiB that gRPC and most proxies allow by default


class Answers:
    def __init__(self, what: str) -> None:
        self.texts: list[str] = []
        self.ids: list[str] = []
        self.index: dict[str, int] = {}
        self.model: Model | None = None
        self.opinions: list[Opinion | None] = []
        self.attachments: set[int] = set()
        self._what = what
        self._vectors: list[NDArray[np.float32] | None] = []
        self._truncated: set[int] = set()

    def add(
        self,
        texts: Iterable[str],
        ids: Iterable[str] | None,
        vectors: Embeddings | ArrayLike | None,
        opinions: Sequence[Opinion | None] | None = None,
        attachments: Iterable[int] = (),
        html: bool = False,
    ) -> range:
        """Append all of them, or on an error none."""
        start = len(self.texts)
        listed = checked(texts, self._what, start)
        added = range(start, start + len(listed))
        names = checked(map(str, added if ids is None else ids), "id", start)
        if len(names) != len(listed):
            raise InputError(f"there are {len(listed)} texts but {len(names)} ids")
        if opinions is not None and len(opinions) != len(listed):
            raise InputError(f"there are {len(listed)} texts but {len(opinions)} opinions")
        attached = list(attachments)
        if not all(_is_position(place, len(listed)) for place in attached):
            raise InputError(f"attachments must be positions among the {len(listed)} texts")
        if html:
            read = list(map(read_html, listed))
            listed = [text for text, _ in read]
            attached += [place for place, (_, has_attachment) in enumerate(read) if has_attachment]
        index: dict[str, int] = {}
        for place, name in zip(added, names, strict=True):
            if not name or name in self.index or index.setdefault(name, place) != place:
                raise InputError(f"the id {name!r} of {self._what} {place} is empty or repeated")
        rows = [None] * len(listed) if vectors is None else self._rows(vectors, added)
        self.texts += listed
        self.ids += names
        self.index |= index
        self.attachments.update(start + place for place in attached)
        self._vectors += rows
        self.opinions += opinions or [None] * len(listed)
        return added

    def restore(self, messages: Sequence[Answer], model: Model | None) -> None:
        """The opposite of `messages`, for an empty list."""
        for place, answer in enumerate(messages):
            opinion = opinion_from(answer.opinion) if answer.HasField("opinion") else None
            if len(answer.vector) % 4:
                raise InputError(f"the vector of {self._what} {place} is cut short", "damaged")
            vectors = [np.frombuffer(answer.vector, "<f4")] if answer.vector else None
            attached = [0] if answer.attachment else []
            self.add([answer.text], [answer.id], vectors, [opinion], attached, answer.html)
        self._truncated = {place for place, answer in enumerate(messages) if answer.truncated}
        self.model = model

    def place(self, index: Any) -> int:
        """The position that an index, or an id, names."""
        if isinstance(index, str):
            if index not in self.index:
                raise InputError(f"no answer has the id {index!r}", "unknown_answer", answer=index)
            return self.index[index]
        if not _is_position(index, len(self.ids)):
            raise InputError(f"index {index!r} is out of range: there are {len(self.ids)} answers")
        return int(index)

    def each(self, indexes: Iterable[Any]) -> list[int]:
        """The position of each index or id."""
        if isinstance(indexes, str | bytes):  # "17" would name the answers "1" and "7"
            raise InputError(f"give a list of indexes or ids, not the one string {indexes!r}")
        return list(map(self.place, indexes))

    @property
    def places(self) -> range:
        return range(len(self.ids))

    def embed(self, embed: Embed, places: Iterable[int]) -> Operation[None]:
        """Fetch the vectors that are missing."""
        if missing := [place for place in places if self._vectors[place] is None]:
            found = yield from embed([self.texts[place] for place in missing])
            for place, row in zip(missing, self._rows(found, missing), strict=True):
                self._vectors[place] = row

    def drop_vectors(self, places: range) -> None:
        self._vectors[places.start : places.stop] = [None] * len(places)

    def messages(self, places: Iterable[int]) -> Iterator[Answer]:
        for place in places:
            row = self._vectors[place]
            yield Answer(
                id=self.ids[place],
                text=self.texts[place],
                vector=b"" if row is None else row.tobytes(),
                truncated=place in self._truncated,
                attachment=place in self.attachments,
                opinion=opinion_message(self.opinions[place]),
            )

    def parts(self, places: Sequence[int], most: int | None = None) -> list[Sequence[int]]:
        """Runs of answers, each of which fits one message, and has at `most` so many."""
        starts, size = [0], 0
        for turn, place in enumerate(places):
            if size > _PART_BYTES or turn - starts[-1] == most:
                starts.append(turn)
                size = 0
            text, row = self.texts[place], self._vectors[place]
            size += 2 * len(text) + len(self.ids[place]) + (0 if row is None else row.nbytes) + 16
            if opinion := opinion_message(self.opinions[place]):
                size += opinion.ByteSize()
        return [places[start:end] for start, end in pairwise([*starts, len(places)])]

    def _rows(self, vectors: Embeddings | ArrayLike, places: Sequence[int]) -> list[Any]:
        try:
            array = np.asarray(getattr(vectors, "vectors", vectors), dtype="<f4")
        except (TypeError, ValueError):
            raise InputError("vectors must be numbers, in rows of one size") from None
        if array.ndim != 2 or len(array) != len(places):
            raise InputError(f"vectors must have the shape ({len(places)}, d), not {array.shape}")
        if isinstance(vectors, Embeddings):
            check_same_model(self.model or vectors.model, vectors.model)
            self.model = vectors.model
            self._truncated.update(places[index] for index in vectors.truncated)
        return list(array)


def _is_position(value: Any, size: int) -> bool:
    """A mask's True and False are not positions."""
    is_whole = hasattr(value, "__index__") and not isinstance(value, bool | np.bool_)
    return is_whole and bool(0 <= value < size)
