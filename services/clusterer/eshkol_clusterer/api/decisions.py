"""Checks the teacher's comments, kept groups, rubric feedback and releases."""

from collections import Counter
from collections.abc import Iterable
from math import isfinite

from eshkol.v1 import question_pb2 as pb
from eshkol.v1 import results_pb2
from eshkol_clusterer.api.fields import Rows, member, optional, short
from eshkol_clusterer.domain.decisions import Decisions, KeptGroup, Pattern
from eshkol_clusterer.domain.marks import Mark
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.service.results import ReleasedAnswer, RubricMark, Source
from eshkol_common.errors import InputError, check_limit
from eshkol_common.scale import check_items

MAX_KEPT_GROUPS = 1000
MAX_MEMBERS = 1_000_000


def read_decisions(message: pb.Question, rows: Rows, alone: Iterable[Mark]) -> Decisions:
    if message.group_notes:
        raise InputError(
            "group_notes are no longer taken, since their feedback followed groups that move: "
            "send a kept group for each, and list the answers that are to read it",
            "group_notes",
        )
    comments: dict[int, str] = {}
    for comment in message.comments:
        name = comment.answer_id
        if (row := rows.find(name, "a comment")) in comments:
            raise InputError(f"answer {name!r} has two comments", "two_comments", answer=name)
        comments[row] = short(comment.text, f"the comment on answer {name!r}")
    groups = message.kept_groups
    check_limit("kept groups", len(groups), MAX_KEPT_GROUPS)
    check_limit("members of kept groups", sum(len(group.members) for group in groups), MAX_MEMBERS)
    if any(not name or n > 1 for name, n in Counter(group.id for group in groups).items()):
        raise InputError("each kept group needs an id of its own", "bad_group_id")
    kept = [_kept(group, rows) for group in groups]
    for_blanks = short(message.blank_feedback, "the blanks' feedback")
    lone = {mark.row: mark for mark in alone}
    return Decisions(lone, comments, kept, _patterns(message), for_blanks)


def _kept(group: pb.KeptGroup, rows: Rows) -> KeptGroup:
    short(group.name, "a kept group's name")
    return KeptGroup(
        short(group.id, "a kept group's id"),
        short(group.feedback, "a kept group's feedback"),
        {rows.find(m.answer_id, "a kept group"): optional(m, "score") for m in group.members},
        [rows.find(name, "a kept group's refused_ids") for name in group.refused_ids],
        {
            rows.find(m.answer_id, "a kept group"): frozenset(m.rubric.items)
            for m in group.members
            if m.HasField("rubric")
        },
    )


def _patterns(message: pb.Question) -> list[Pattern]:
    check_limit("profiles with feedback", len(message.profile_feedback), MAX_KEPT_GROUPS)
    patterns = [
        Pattern(frozenset(), frozenset([item.name]), short(item.feedback, "an item's feedback"))
        for item in message.rubric
    ]
    for profile in message.profile_feedback:
        met, missed = frozenset(profile.met_items), frozenset(profile.missed_items)
        check_items(sorted(met | missed), [item.name for item in message.rubric], "a profile")
        if not (met or missed) or met & missed:
            raise InputError("a profile needs items, each either met or missed", "bad_profile")
        patterns.append(Pattern(met, missed, short(profile.feedback, "a profile's feedback")))
    return [pattern for pattern in patterns if pattern.feedback]


def read_released(releases: Iterable[results_pb2.Release]) -> dict[str, ReleasedAnswer]:
    """Each answer's latest entry, by its id."""
    latest = {answer.answer_id: answer for release in releases for answer in release.answers}
    return {name: _released(answer) for name, answer in latest.items()}


def _released(answer: results_pb2.ReleasedAnswer) -> ReleasedAnswer:
    name, rubric = answer.answer_id, optional(answer, "rubric")
    if not answer.source or not isfinite(answer.score):
        message = f"the release of answer {name[:80]!r} needs a source and a finite score"
        raise InputError(message, "bad_release", answer=name[:80])
    return ReleasedAnswer(
        name,
        answer.score,
        member(Source, results_pb2.Source, answer.source, Source.PREDICTED),
        answer.feedback,
        # What was written on this very answer is in the request, unless she has taken it back.
        "" if answer.feedback_source_id == name else short(answer.carried_feedback, "feedback"),
        rubric and RubricMark(list(rubric.items), list(rubric.judged_items)),
        [
            member(Reason, results_pb2.ReviewReason, r, Reason.UNCERTAIN)
            for r in answer.review_reasons
        ],
        answer.text_hash,
    )
