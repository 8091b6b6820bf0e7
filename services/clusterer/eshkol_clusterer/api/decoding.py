"""Checks a question, and turns it into the mathematics' own types."""

from collections.abc import Sequence

import numpy as np

from eshkol.v1 import question_pb2 as pb
from eshkol_clusterer.api.decisions import read_decisions
from eshkol_clusterer.api.fields import Rows, member, optional, short
from eshkol_clusterer.api.vectors import Answers
from eshkol_clusterer.domain import marks, scheme, team
from eshkol_clusterer.domain.cohort import BLANK, Cohort, collapse
from eshkol_clusterer.domain.links import Link
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.groups.links import bundles
from eshkol_common.errors import InputError, check_limit
from eshkol_common.limits import MAX_FEEDBACK_CHARACTERS, MAX_TEXT_CHARACTERS
from eshkol_common.scale import check_opinion
from eshkol_common.text import model_text

MAX_LINKS = 20_000
MAX_APART_LINKS = 2000
MAX_CHANCES = 25_000_000
MAX_GROUPS = 1000


def read_scheme(message: pb.Question) -> scheme.Scheme | None:
    if message.rubric and message.scale:
        raise InputError(
            "give a scale or a rubric, not both: a rubric's points make its scale",
            "scale_and_rubric",
        )
    if message.rubric:
        points = [item.points if item.HasField("points") else 1.0 for item in message.rubric]
        return scheme.from_rubric([item.name for item in message.rubric], points)
    return scheme.from_scale(message.scale) if message.scale else None


def read_question(message: pb.Question, answers: Answers) -> Question:
    """`answers` are the message's answers, followed by those of its examples."""
    size = len(message.answers)
    ids = answers.ids[:size]
    rows = Rows(ids)
    found = read_scheme(message)
    check_limit("answers times scores", size * len(found.scale) if found else 0, MAX_CHANCES)
    check_limit("characters in the prompt", len(message.prompt), MAX_TEXT_CHARACTERS)
    cohort = collapse(answers.texts[:size], answers.vectors[:size])
    examples = []
    for row, example in enumerate(message.examples, size):
        what = f"example {row - size}"
        if answers.texts[row] == "":
            raise InputError(f"{what} is blank", "blank_example")
        vector = answers.vectors[row] / np.linalg.norm(answers.vectors[row].astype(np.float64))
        text = model_text(answers.texts[row] or "")
        score, met = _value(example, found, what)
        opinion = _opinion(example.answer, found) if example.answer.HasField("opinion") else None
        name = answers.ids[row] or what
        examples.append(marks.Example(name, text, vector.astype("f4"), score, met, opinion))
    attached = {row for row in answers.attached if row < size}
    markers = _team(message, rows, found)
    shared = markers.holding
    # A mark that may be for an attachment says nothing of the words that came with it.
    alone = [mark for mark in shared if mark.row in attached] + list(markers.alone)
    return Question(
        ids,
        cohort,
        answers.truncated[:size],
        found,
        marks.gather([mark for mark in shared if mark.row not in attached], cohort.item_of),
        examples,
        _links(message.links, rows, cohort),
        model_text(message.prompt),
        message.seed,
        decisions=read_decisions(message, rows, alone),
        opinions=read_opinions(message.answers, answers, found),
        attachments=attached,
        team=markers,
    )


def _team(message: pb.Question, rows: Rows, found: scheme.Scheme | None) -> team.Team:
    if not all(abs(share) <= 1 for share in message.severities.values()):
        said = "each severity must be from -1 to 1: copy them from TotalScores' reply"
        raise InputError(said, "bad_severity")
    return team.Team(
        team.by_row(_marks([mark for mark in message.marks if not mark.alone], rows, found)),
        _marks([mark for mark in message.marks if mark.alone], rows, found),
        short(message.lead, "the lead"),
        dict(message.severities),
    )


def read_opinions(
    messages: Sequence[pb.Answer], answers: Answers, found: scheme.Scheme | None
) -> dict[int, Opinion]:
    return {
        row: _opinion(answer, found)
        for row, answer in enumerate(messages)
        if answer.HasField("opinion") and answers.texts[row] != ""
    }


def _opinion(answer: pb.Answer, found: scheme.Scheme | None) -> Opinion:
    given, what = answer.opinion, f"the opinion on answer {answer.id!r}"
    if found is None:
        raise InputError(f"{what} needs the question to have a scale or a rubric", "no_scale")
    score, chances = optional(given, "score"), {item.name: item.chance for item in given.items}
    check_opinion(score, chances, found.scale.tolist(), found.items, what)
    return Opinion(
        None if score is None else float(np.clip(score, found.scale[0], found.scale[-1])),
        tuple(map(chances.get, found.items)) if chances else (),
        short(given.phrase, f"the phrase in {what}"),
        given.instructs,
    )


def _value(
    message: pb.Mark | pb.Example, found: scheme.Scheme | None, what: str
) -> tuple[float, tuple[bool | None, ...]]:
    if found is None:
        raise InputError(f"{what} needs the question to have a scale or a rubric", "no_scale")
    if message.HasField("rubric"):
        score, met = found.meeting(message.rubric.items, what)
        _, judged = found.meeting(message.rubric.judged_items or found.items, what)
        return score, tuple(
            own if own or seen else None for own, seen in zip(met, judged, strict=True)
        )
    if message.HasField("score"):
        return found.on_scale(message.score, what), ()
    if isinstance(message, pb.Mark):
        raise InputError(f"{what} has neither a score nor rubric items", "empty_mark")
    return float(found.scale[-1]), (True,) * len(found.items)


def _marks(
    messages: Sequence[pb.Mark], rows: Rows, found: scheme.Scheme | None
) -> list[marks.Mark]:
    read: dict[object, marks.Mark] = {}
    for mark in sorted(messages, key=lambda mark: mark.order):
        row = rows.find(mark.answer_id, "a mark")
        what = f"the mark on answer {mark.answer_id!r}"
        if mark.alone + mark.second + mark.final > 1:
            raise InputError(f"{what} may be only one of alone, second and final", "two_kinds")
        if mark.second and not mark.marker:
            raise InputError(f"{what} is a second mark, and so needs a marker", "no_marker")
        if (slot := (row, mark.final, mark.second and mark.marker)) in read:
            raise InputError(
                f"answer {mark.answer_id!r} has two marks of one kind: send only the one that "
                "holds, or set `second` on another marker's",
                "two_marks",
                answer=mark.answer_id,
            )
        check_limit(
            f"characters of feedback in {what}", len(mark.feedback), MAX_FEEDBACK_CHARACTERS
        )
        score, met = _value(mark, found, what)
        purpose = member(marks.Purpose, pb.MarkPurpose, mark.purpose, marks.Purpose.TEACHER_CHOICE)
        marker = short(mark.marker, "a marker")
        read[slot] = marks.Mark(
            row, score, purpose, met, mark.feedback, marker, mark.second, mark.final
        )
    return list(read.values())


def _links(messages: Sequence[pb.Link], rows: Rows, cohort: Cohort) -> list[Link]:
    check_limit("links", len(messages), MAX_LINKS)
    links = []
    for link in messages:
        what = f"the link between {link.first_id[:80]!r} and {link.second_id[:80]!r}"
        first, second = (
            int(cohort.item_of[rows.find(name, "a link")])
            for name in (link.first_id, link.second_id)
        )
        weight = link.weight if link.HasField("weight") else 1.0
        if link.kind not in (pb.LINK_KIND_TOGETHER, pb.LINK_KIND_APART):
            raise InputError(f"{what} must say together or apart", "bad_link")
        if link.first_id == link.second_id:
            raise InputError(f"{what} joins an answer to itself", "bad_link")
        if BLANK in (first, second):
            raise InputError(f"{what} names a blank answer, which is in no group", "blank_link")
        if not 0 < weight <= 1e6:
            raise InputError(
                f"{what} needs a weight above 0 and up to 1,000,000, not {weight:g}", "bad_link"
            )
        links.append(Link(first, second, link.kind == pb.LINK_KIND_TOGETHER, weight))
    check_limit("links that keep apart", sum(not link.together for link in links), MAX_APART_LINKS)
    together = bundles(links)
    for message, found in zip(messages, links, strict=True):
        if not found.together and together.connected(found.first, found.second):
            raise InputError(
                f"answers {message.first_id!r} and {message.second_id!r} cannot be kept apart: "
                "they are equal, or other links keep them together",
                "links_clash",
                answer=message.first_id,
                other=message.second_id,
            )
    return [link for link in links if link.first != link.second]
