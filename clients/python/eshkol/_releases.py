"""A release as callers store it, by index, and as the clusterer takes it, by id."""

from typing import cast

from eshkol import _replies
from eshkol._answers import Answers
from eshkol.options import enum_name, enum_value, number
from eshkol.results import Release, Released, Source
from eshkol.v1 import embedder_pb2, question_pb2
from eshkol.v1 import results_pb2 as pb


def release_message(release: Release, answers: Answers) -> pb.Release:
    message = pb.Release(maker=pb.Maker(version=release.version))
    if release.model:
        message.maker.model.MergeFrom(embedder_pb2.Model(**vars(release.model)))
    for index, given in release.answers.items():
        answer = message.answers.add(
            answer_id=answers.ids[answers.place(index)],
            score=number(given.score, "a released score"),
            source=enum_value(pb.Source, given.source, "source"),
            feedback=given.feedback,
            carried_feedback=given.carried_feedback,
            review_reasons=[
                enum_value(pb.ReviewReason, reason, "a review reason")
                for reason in given.review_reasons
            ],
            text_hash=given.text_hash,
        )
        if given.feedback_from is not None:
            answer.feedback_source_id = answers.ids[answers.place(given.feedback_from)]
        if given.rubric is not None:
            rubric = question_pb2.RubricMark(items=given.rubric, judged_items=given.judged)
            answer.rubric.CopyFrom(rubric)
    return message


def release_from(message: pb.Release, answers: Answers) -> Release:
    found = {
        answers.index[answer.answer_id]: Released(
            answer.score,
            cast(Source, enum_name(pb.Source, answer.source)),
            answer.feedback,
            answer.carried_feedback,
            answers.index.get(answer.feedback_source_id),
            list(answer.rubric.items) if answer.HasField("rubric") else None,
            list(answer.rubric.judged_items) or None,
            [enum_name(pb.ReviewReason, reason) for reason in answer.review_reasons],
            answer.text_hash,
        )
        for answer in message.answers
        if answer.answer_id in answers.index
    }
    return Release(found, message.maker.version, _replies.model(message.maker))
