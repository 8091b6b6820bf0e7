"""Gets the answers' vectors: from the request, or else from the embedder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import eshkol
from eshkol.v1 import question_pb2 as pb
from eshkol_clusterer.arrays import Bools, Floats
from eshkol_clusterer.settings import ClustererSettings
from eshkol_common.auth import Keys, tenant
from eshkol_common.errors import (
    BusyError,
    InputError,
    NotReadyError,
    UnavailableError,
    check_limit,
)
from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_common.logs import request_id
from eshkol_common.text import duplicate_key

MAX_ANSWERS = 200_000
MAX_DIMENSION = 8192
MAX_ID_CHARACTERS = 500


@dataclass(frozen=True)
class Answers:
    """Checked answers. A blank one has an empty text and a vector of zeros."""

    ids: list[str]
    texts: list[str | None]  # None where only a vector was sent
    vectors: Floats
    truncated: Bools


def read_answers(answers: Sequence[pb.Answer]) -> tuple[Answers, list[int]]:
    """The answers, and the positions of those whose vectors must still be fetched."""
    check_limit("answers", len(answers), MAX_ANSWERS)
    ids: list[str] = []
    texts: list[str | None] = []
    missing = []
    vectors = np.zeros((len(answers), 0), dtype=np.float32)
    for row, answer in enumerate(answers):
        check_limit(f"characters in the id of answer {row}", len(answer.id), MAX_ID_CHARACTERS)
        ids.append(answer.id)
        text, packed = answer.text, answer.vector
        check_limit(f"characters in answer {answer.id!r}", len(text), MAX_TEXT_CHARACTERS)
        if packed and not answer.HasField("text"):
            texts.append(None)
        else:
            texts.append(text if duplicate_key(text) else "")
        if texts[-1] == "":
            continue
        if not packed:
            missing.append(row)
            continue
        if not vectors.shape[1]:
            check_limit("values in a vector", len(packed) // 4, MAX_DIMENSION)
            vectors = np.zeros((len(answers), len(packed) // 4), dtype=np.float32)
        if len(packed) != 4 * vectors.shape[1]:
            expected = (
                f"{4 * vectors.shape[1]}, as the first" if len(packed) % 4 == 0 else "4 a value"
            )
            raise InputError(
                f"the vector of answer {answer.id!r} has the wrong size: "
                f"{len(packed)} bytes, not {expected}"
            )
        vector = vectors[row] = np.frombuffer(packed, "<f4")
        if not 1e-30 < np.abs(vector).max() < np.inf:
            fault = "is all zeros" if np.isfinite(vector).all() else "holds NaN or infinity"
            raise InputError(f"the vector of answer {answer.id!r} {fault}")
    if missing and vectors.shape[1]:
        raise InputError(
            f"answer {ids[missing[0]]!r} has no vector, though others do: send all or none, "
            "so that they come from one model"
        )
    truncated = np.array([answer.truncated for answer in answers], dtype=np.bool_)
    return Answers(ids, texts, vectors, truncated), missing


class VectorSource:
    """The embedder that this clusterer was given, if any. No request can name another."""

    def __init__(self, settings: ClustererSettings) -> None:
        self._client = None
        if settings.embedder:
            keys = Keys(settings.embedder_key_file) if settings.embedder_key_file else None

            def metadata() -> dict[str, str]:
                key = {"authorization": f"Bearer {keys.current()[0]}"} if keys else {}
                return {"x-request-id": request_id.get(), "x-tenant": tenant.get(), **key}

            tls = (settings.embedder_ca, settings.embedder_cert, settings.embedder_cert_key)
            try:
                self._client = eshkol.AsyncClient(
                    embedder=settings.embedder,
                    tls=eshkol.Tls(*tls) if any(tls) else None,
                    metadata=metadata,
                )
            except eshkol.InputError as error:
                raise InputError(str(error)) from None

    async def fill(self, answers: Answers, missing: list[int]) -> Answers:
        if not missing:
            return answers
        if self._client is None:
            raise NotReadyError(
                f"answer {answers.ids[missing[0]]!r} has no vector, and this clusterer has no "
                "embedder: send vectors, or start it with --embedder"
            )
        try:
            found = await self._client.embed([answers.texts[row] or "" for row in missing])
        except eshkol.BusyError as error:
            raise BusyError(str(error)) from None
        except (eshkol.UnavailableError, eshkol.DeadlineError) as error:
            raise UnavailableError(str(error)) from None
        except eshkol.EshkolError as error:
            raise NotReadyError(f"the clusterer could not get vectors: {error}") from None
        vectors = np.zeros((len(answers.ids), found.vectors.shape[1]), dtype=np.float32)
        vectors[missing] = found.vectors
        truncated = answers.truncated.copy()
        truncated[[missing[index] for index in found.truncated]] = True
        return Answers(answers.ids, answers.texts, vectors, truncated)
