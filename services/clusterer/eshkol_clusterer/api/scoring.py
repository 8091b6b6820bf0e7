"""ScoreAnswers, which keeps each question that it has fitted for the calls that follow."""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from weakref import WeakValueDictionary

from google.protobuf.message import Message

from eshkol._embedding import check_same_model
from eshkol._replies import model_from
from eshkol.v1 import clusterer_pb2 as pb
from eshkol.v1.embedder_pb2 import Model
from eshkol.v1.question_pb2 import Question
from eshkol_clusterer.api import estimates
from eshkol_clusterer.api.decoding import read_opinions
from eshkol_clusterer.api.dispatch import Dispatcher
from eshkol_clusterer.api.encoding import maker
from eshkol_clusterer.api.fields import Rows, optional
from eshkol_clusterer.api.replies import followed_by, in_pieces
from eshkol_clusterer.api.shapes import Shape, with_answers
from eshkol_clusterer.api.vectors import Answers
from eshkol_clusterer.domain.cohort import collapse
from eshkol_clusterer.domain.newcomers import Newcomers
from eshkol_clusterer.service.scoring import Scoring
from eshkol_common.errors import InputError, NotReadyError
from eshkol_serving import memory
from eshkol_serving.auth import tenant
from eshkol_serving.cache import Cache
from eshkol_serving.codecs import Pieces

_HASHED = 32


@dataclass(frozen=True)
class _Fitted:
    scoring: Scoring
    model: Model | None
    shape: Shape


_fitted: Cache[_Fitted] = Cache(400 << 20, lambda fitted: fitted.scoring.nbytes)
# The parts of a large job arrive together, and the first fits for them all.
_fitting: WeakValueDictionary[tuple[object, str], asyncio.Lock] = WeakValueDictionary()


async def score_answers(dispatch: Dispatcher, request: pb.ScoreAnswersRequest) -> Pieces:
    name, fitted = await _find(dispatch, request)
    memory.share(fitted, fitted.scoring.nbytes)

    def estimate(answers: Answers, dimension: int) -> tuple[Shape, float]:
        shape = with_answers(fitted.shape, answers, dimension)
        return shape, estimates.scoring(shape)

    def read(answers: Answers, model: Model | None) -> tuple[Newcomers, Model | None]:
        if model and fitted.model:
            check_same_model(model_from(fitted.model), model_from(model))
        return _newcomers(fitted.scoring, request, answers), fitted.model or model

    def score(found: tuple[Newcomers, Model | None]) -> Pieces:
        new, model = found
        answers, notices = fitted.scoring.score(new, optional(request, "least_confidence"))
        fields = {"answers": answers, "notices": notices}
        reply = in_pieces(pb.ScoreAnswersResponse, fields, new.ids)
        known = name if _fitted.find(name) else ""
        return followed_by(reply, question_hash=known, maker=maker(model))

    return await dispatch.on_answers(request.answers, estimate, read, score)


async def _find(dispatch: Dispatcher, request: pb.ScoreAnswersRequest) -> tuple[str, _Fitted]:
    name, message = request.question_hash, request.question
    if request.HasField("question"):
        name = await dispatch.run(lambda: _hash(message))
    elif not name:
        raise InputError("give the question, or its question_hash", "no_question")
    if fitted := _fitted.find(name):
        return name, fitted
    if not request.HasField("question"):
        raise NotReadyError(
            "this replica does not know that hash: send the question", "unknown_hash"
        )
    async with _fitting.setdefault((tenant.get(), name), asyncio.Lock()):
        if not (fitted := _fitted.find(name)):
            _fitted.put(name, fitted := await _fit(dispatch, message))
    return name, fitted


def _hash(message: Question) -> str:
    """Of its deterministic bytes, a few entries at a time: all at once would take three copies."""
    digest = hashlib.sha256()
    for field, value in message.ListFields():
        values = [value]
        if field.message_type and not isinstance(value, Message | Mapping):
            values = [value[start : start + _HASHED] for start in range(0, len(value), _HASHED)]
        for some in values:
            digest.update(Question(**{field.name: some}).SerializeToString(deterministic=True))
    return digest.hexdigest()


async def _fit(dispatch: Dispatcher, message: Question) -> _Fitted:
    shapes = []

    def estimate(shape: Shape) -> float:
        shapes.append(shape)
        return estimates.fitting(shape)

    scoring = await dispatch.on_question(message, estimate, Scoring)
    # A copy, since a part of the request would keep all of it in memory.
    model = (
        Model.FromString(message.model.SerializeToString()) if message.HasField("model") else None
    )
    return _Fitted(scoring, model, shapes[0])


def _newcomers(scoring: Scoring, request: pb.ScoreAnswersRequest, answers: Answers) -> Newcomers:
    Rows(answers.ids)
    return Newcomers(
        answers.ids,
        collapse(answers.texts, answers.vectors),
        answers.truncated,
        read_opinions(request.answers, answers, scoring.question.scheme),
        set(answers.attached),
    )
