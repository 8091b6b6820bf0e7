"""Scores any number of answers by a marked question, in parts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from eshkol import _replies, results
from eshkol._answers import Answers
from eshkol._calls import AT_ONCE, Call, Operation
from eshkol._embedding import Progress, check_same_model
from eshkol._sending import CLUSTERER, Sender, unwrapped
from eshkol.errors import NotReadyError
from eshkol.v1 import clusterer_pb2 as pb
from eshkol.v1 import results_pb2

_SCORED_TOGETHER = 2400
_WAVE = 16  # times as many. Replicas idle at a wave's end, until its slowest part is done


class Scorer:
    def __init__(self, sender: Sender) -> None:
        self._sender, self._work = sender, sender.work
        self._hash: tuple[str, object] = "", None  # with the state that it names

    def score(
        self, new: Answers, least: float | None, progress: Progress | None, is_class: bool = False
    ) -> Operation[results.Scores]:
        """A wave at a time, so that progress shows, and a failure costs one wave at most."""
        yield from self._sender.fetch_vectors(self._sender.sample())
        found, said = results.Scores(), dict[object, results_pb2.Notice]()
        while True:
            wave = new.places[len(found) :][: _WAVE * _SCORED_TOGETHER]
            if self._sender.embed:
                yield from new.embed(self._sender.embed, wave)
            if self._work.answers.model and new.model:
                check_same_model(self._work.answers.model, new.model)
            runs = new.parts(wave, _SCORED_TOGETHER)
            requests = [partial(_request, new, run, least) for run in runs]
            for answers, reply in (yield from self._scored(requests, is_class)):
                found += answers
                said |= {(notice.code, *notice.answer_ids): notice for notice in reply.notices}
                found.version, found.model = reply.maker.version, _replies.model(reply.maker)
            if not is_class:
                new.drop_vectors(range(wave.start, len(found)))
            if progress:
                progress(len(found), len(new.ids))
            if len(found) == len(new.ids):
                found.notices = _replies.notices(said.values(), new.index)
                return found

    def _scored(
        self, requests: Sequence[Callable[..., pb.ScoreAnswersRequest]], is_class: bool
    ) -> Operation[Sequence[Any]]:
        """Name the question by its hash, while it is unchanged and the replicas know it.

        Otherwise only the first few requests are sent, with the question.
        """
        method, state = CLUSTERER.methods_by_name["ScoreAnswers"], (self._work.state(), is_class)
        if self._hash[0] and self._hash[1] == state:
            named = (partial(request, self._hash[0]) for request in requests)
            try:
                return (yield [Call("clusterer", method, make, self._read) for make in named])
            except NotReadyError as error:
                if error.code != "unknown_hash":
                    raise
        first, sample = [request() for request in requests[:AT_ONCE]], self._sender.sample()
        calls = [self._sender.carrying(method, request, sample) for request in first]
        for request in first if is_class else ():
            request.question.ClearField("kept_groups")  # they are for their members alone
        replies = list(map(unwrapped, (yield calls)))
        self._hash = replies[0].question_hash, state
        return list(map(self._read, replies))

    def _read(self, reply: Any) -> tuple[list[results.GradedAnswer], Any]:
        index = self._work.answers.index
        return [_replies.graded(answer, index) for answer in reply.answers], reply


def _request(
    new: Answers, run: Sequence[int], least: float | None, question_hash: str = ""
) -> pb.ScoreAnswersRequest:
    answers = new.messages(run)
    return pb.ScoreAnswersRequest(
        answers=answers, least_confidence=least, question_hash=question_hash
    )
