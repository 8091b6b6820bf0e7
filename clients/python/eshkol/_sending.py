"""Puts a question into requests, with its vectors."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from eshkol._answers import Embed
from eshkol._calls import Call, Operation
from eshkol._work import Work
from eshkol.options import Plan, plan_message
from eshkol.v1 import clusterer_pb2 as pb
from eshkol_common.limits import MAX_ANSWERS

CLUSTERER = pb.DESCRIPTOR.services_by_name["ClustererService"]
_SAMPLE = 20_000


class Sender:
    def __init__(self, work: Work, embed: Embed | None) -> None:
        self.work, self.embed = work, embed

    def sample(self, also: Iterable[int] = ()) -> Sequence[int]:
        """The answers to fit on: all; or, if no call can carry them, some and the decided ones."""
        work, size = self.work, len(self.work.answers.ids)
        if size <= MAX_ANSWERS or work.releases or work.plan != plan_message(Plan()):
            return work.answers.places
        drawn = np.random.default_rng(work.seed).choice(size, _SAMPLE, replace=False)
        return sorted({*drawn.tolist(), *work.decided(), *also})

    def fetch_vectors(self, places: Sequence[int] | None = None) -> Operation[None]:
        answers, examples = self.work.answers, self.work.marks.examples
        if self.embed:
            yield from answers.embed(self.embed, answers.places if places is None else places)
            yield from examples.embed(self.embed, examples.places)

    def call(
        self, method: MethodDescriptor, request: Any, places: Sequence[int] | None = None
    ) -> Operation[Any]:
        places = self.work.answers.places if places is None else places
        yield from self.fetch_vectors(places)
        [reply] = yield [self.carrying(method, request, places)]
        return unwrapped(reply)

    def carrying(self, method: MethodDescriptor, request: Any, places: Sequence[int]) -> Call:
        """The call with the question put into `request`, in parts if it is large."""
        request.question.CopyFrom(self.work.message())
        runs = self.work.answers.parts(places)
        if len(runs) == 1:
            request.question.answers.extend(self.work.answers.messages(runs[0]))
            return Call("clusterer", method, request)
        streamed = method.containing_service.methods_by_name["CallInParts"]
        part = GetMessageClass(streamed.input_type)
        [field] = [
            f.name for f in streamed.input_type.fields if f.message_type is method.input_type
        ]

        def parts() -> Iterator[Message]:
            yield part(**{field: request})
            for run in runs:
                piece = part()
                getattr(piece, field).question.answers.extend(self.work.answers.messages(run))
                yield piece

        return Call("clusterer", streamed, parts)


def unwrapped(reply: Any) -> Any:
    is_streamed = "call" in reply.DESCRIPTOR.oneofs_by_name
    return getattr(reply, reply.WhichOneof("call")) if is_streamed else reply
