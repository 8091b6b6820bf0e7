"""Saves a marked question, and scores new answers by it."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any

from numpy.typing import ArrayLike

from eshkol import _replies, _saving, results
from eshkol._answers import Answers
from eshkol._calls import AT_ONCE, Call, Operation
from eshkol._embedding import Progress, check_same_model
from eshkol._opinions import Given
from eshkol._sending import CLUSTERER, Sending, unwrapped
from eshkol.errors import NotReadyError
from eshkol.results import Embeddings
from eshkol.v1 import clusterer_pb2 as pb
from eshkol.v1 import results_pb2
from eshkol.v1.saved_pb2 import SavedQuestion

_SCORED_TOGETHER = 2400
_WAVE = 16  # times as many. Replicas idle at a wave's end, until its slowest part is done


class Reusable(Sending):
    _hash: tuple[str, object] = "", None  # with the state that it names

    def _score(
        self,
        texts: Iterable[str],
        *,
        ids: Iterable[str] | None = None,
        vectors: Embeddings | ArrayLike | None = None,
        opinions: Iterable[Given] | None = None,
        attachments: Iterable[int] = (),
        html: bool = False,
        least_confidence: float | None = None,
        progress: Progress | None = None,
    ) -> Operation[results.Scores]:
        """Score new answers by the marks so far, each on its own. The class is unchanged.

        A score less sure than `least_confidence`, 0.8 by default, needs review. Many answers go in
        parts, side by side over the replicas; `progress` is told those done, and their total.
        """
        new = Answers("answer")
        new.add(texts, ids, vectors, self._checked(opinions, 0), attachments, html)
        return (yield from self._score_all(new, least_confidence, progress))

    def _score_all(
        self, new: Answers, least: float | None, progress: Progress | None, is_class: bool = False
    ) -> Operation[results.Scores]:
        """A wave at a time, so that progress shows, and a failure costs one wave at most."""
        yield from self._fetch_vectors(self._sample())
        found, said = results.Scores(), dict[object, results_pb2.Notice]()
        while True:
            wave = new.places[len(found) :][: _WAVE * _SCORED_TOGETHER]
            if self._embed:
                yield from new.embed(self._embed, wave)
            if self._answers.model and new.model:
                check_same_model(self._answers.model, new.model)
            runs = new.parts(wave, _SCORED_TOGETHER)
            requests = [
                pb.ScoreAnswersRequest(answers=new.messages(run), least_confidence=least)
                for run in runs
            ]
            for reply in (yield from self._scored(requests, is_class)):
                found += [_replies.graded(answer, self._answers.index) for answer in reply.answers]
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
        self, requests: list[pb.ScoreAnswersRequest], is_class: bool
    ) -> Operation[Sequence[Any]]:
        """Name the question by its hash, while it is unchanged and the replicas know it.

        Otherwise only the first few requests are sent, with the question.
        """
        method, state = CLUSTERER.methods_by_name["ScoreAnswers"], (self._state(), is_class)
        if self._hash[0] and self._hash[1] == state:
            for request in requests:
                request.question_hash = self._hash[0]
            try:
                return (yield [Call("clusterer", method, request) for request in requests])
            except NotReadyError as error:
                if error.code != "unknown_hash":
                    raise
        # Copies, since a call that was given up may still be reading them.
        requests = list(map(copy, requests[:AT_ONCE]))
        sample = self._sample()
        calls = [self._carrying(method, request, sample) for request in requests]
        for request in requests if is_class else ():
            request.question.ClearField("kept_groups")  # they are for their members alone
        replies = list(map(unwrapped, (yield calls)))
        self._hash = replies[0].question_hash, state
        return replies

    def _dumps(self) -> Operation[bytes]:
        """Everything, vectors included, for `Client.loads`. It holds the students' words."""
        yield from self._fetch_vectors(self._answers.places)
        saved = SavedQuestion(
            question=self._message(),
            plan=self._plan,
            releases=self._releases,
            guide=self._guide,
            target_agreement=_replies.optional(self._latest, "target_agreement"),
            group_count=_replies.optional(self._latest, "group_count"),
            at_least=_replies.optional(self._latest, "at_least"),
            shown_scores=self._shown,
            asked={self._answers.ids[index]: why for index, why in self._purposes.items()},
        )
        saved.question.answers.extend(self._answers.messages(self._answers.places))
        return _saving.pack(saved)

    def _load(self, saved: SavedQuestion) -> None:
        self._restore(saved.question)
        self._plan, self._releases = saved.plan, list(saved.releases)
        self._shown = list(saved.shown_scores)
        self._purposes = {self._answers.place(name): why for name, why in saved.asked.items()}
        self._latest = pb.GradeAnswersRequest(
            target_agreement=_replies.optional(saved, "target_agreement"),
            group_count=_replies.optional(saved, "group_count"),
            at_least=_replies.optional(saved, "at_least"),
        )
