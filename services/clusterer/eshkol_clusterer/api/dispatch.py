"""Runs handlers off the event loop, with their question's vectors fetched and checked."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from eshkol.v1 import question_pb2 as pb
from eshkol.v1.embedder_pb2 import Model
from eshkol_clusterer.api import estimates
from eshkol_clusterer.api.decoding import read_question
from eshkol_clusterer.api.encoding import maker
from eshkol_clusterer.api.fields import optional
from eshkol_clusterer.api.replies import followed_by
from eshkol_clusterer.api.shapes import Shape, shape_of
from eshkol_clusterer.api.source import VectorSource
from eshkol_clusterer.api.vectors import MAX_DIMENSION, Answers, read_answers
from eshkol_clusterer.domain.question import Question
from eshkol_common.errors import InputError, check_limit
from eshkol_common.limits import MAX_ANSWERS
from eshkol_serving import memory
from eshkol_serving.cancellation import in_thread
from eshkol_serving.codecs import Pieces
from eshkol_serving.gate import Handler

R = TypeVar("R")
T = TypeVar("T")


class Dispatcher:
    def __init__(self, source: VectorSource, workers: int) -> None:
        self._source = source
        # A thread for every admitted call, so that a small call never queues behind a heavy one.
        self._threads = ThreadPoolExecutor(workers)

    async def run(self, work: Callable[[], T]) -> T:
        return await in_thread(work, self._threads)

    def plain(self, handle: Callable[[Any], Message | Pieces]) -> Handler:
        """For a request that carries no question."""
        return lambda request: self.run(lambda: handle(request))

    async def on_answers(
        self,
        given: Sequence[pb.Answer],
        estimate: Callable[[Answers, int], tuple[Shape, float]],
        read: Callable[[Answers, Model | None], R],
        work: Callable[[R], T],
    ) -> T:
        """`read` is given the answers with their vectors, and the model that was asked for them.

        `estimate` is given them with their dimension, before the embedder is put to any work.
        """
        check_limit("answers", len(given), MAX_ANSWERS)
        memory.need(estimates.RESULT * len(given), "its answers")
        packed = next((len(answer.vector) for answer in given if answer.vector), 0)
        with memory.briefly(len(given) * min(packed, 4 * MAX_DIMENSION), "its vectors"):
            (answers, missing), model = await self.run(partial(read_answers, given)), None
        dimension = await self._source.dimension(len(missing)) if missing else packed // 4
        shape, working = await self.run(partial(estimate, answers, dimension))
        vectors = (8 if missing else 4) * len(given) * dimension
        with memory.briefly(estimates.cohort(shape) + max(vectors, working), "its work"):
            if missing:
                answers, model = await self._source.fill(answers, missing)
            found = await self.run(partial(read, answers, model))
            del answers  # the cohort has its own vectors, and the work takes the place of these
            return await self.run(partial(work, found))

    async def on_question(
        self,
        message: pb.Question,
        estimate: Callable[[Shape], float],
        work: Callable[[Question], T],
    ) -> T:
        """If vectors are fetched, `message` is made to name their model."""

        def size(answers: Answers, dimension: int) -> tuple[Shape, float]:
            shape = shape_of(message, answers, dimension)
            return shape, estimate(shape)

        def read(answers: Answers, model: Model | None) -> Question:
            if model:
                message.model.CopyFrom(model)
            return read_question(message, answers)

        check_limit("answers", len(message.answers) + len(message.examples), MAX_ANSWERS)
        given = [*message.answers, *(example.answer for example in message.examples)]
        return await self.on_answers(given, size, read, work)

    def with_question(
        self,
        handle: Callable[[Any, Question], Message | Pieces],
        estimate: Callable[[Any, Shape], float],
    ) -> Handler:
        """For a request with a `question` field."""

        async def handler(request: Any) -> Pieces:
            message = request.question
            reply = await self.on_question(
                message, partial(estimate, request), partial(handle, request)
            )
            return followed_by(reply, maker=maker(optional(message, "model")))

        return handler


def in_parts(service: ServiceDescriptor, handlers: Mapping[str, Handler]) -> Handler:
    """The handler of a service's CallInParts: it passes the merged request to one of the others."""
    by_request = {m.input_type: handlers[m.name] for m in service.methods if m.name in handlers}
    reply = GetMessageClass(service.methods_by_name["CallInParts"].output_type)

    async def handler(parts: Any) -> Pieces:
        field = parts.WhichOneof("call")
        if field is None:
            raise InputError("the stream holds no request", "no_request")
        request = getattr(parts, field)
        inner = await by_request[request.DESCRIPTOR](request)
        assert isinstance(inner, Pieces)
        return Pieces(inner.size, (reply(**{field: piece}) for piece in inner.messages))

    return handler
