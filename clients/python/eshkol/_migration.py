"""Brings a saved question up to date, with no server.

In version 1, a mark's feedback and a group note reached whichever answers were then alike.
"""

from itertools import count
from math import isclose

from eshkol._replies import optional
from eshkol._scheme import Scheme
from eshkol.v1 import question_pb2 as pb
from eshkol.v1.results_pb2 import SOURCE_TEACHER, ReleasedAnswer
from eshkol.v1.saved_pb2 import SavedQuestion
from eshkol_common.hashing import text_hash
from eshkol_common.markup import read_html


def from_version_1(saved: SavedQuestion) -> None:
    """In place."""
    question = saved.question
    texts = {a.id: read_html(a.text)[0] if a.html else a.text for a in question.answers}
    entries = [a for release in saved.releases for a in release.answers if a.answer_id in texts]
    _comment_on_released(question, {entry.answer_id: entry for entry in entries})
    for entry in entries:
        entry.text_hash = entry.text_hash or text_hash(texts[entry.answer_id])
        entry.carried_feedback = entry.feedback_source_id = ""
    taken = {group.id for group in question.kept_groups}
    keys = (key for number in count(1) if (key := f"group {number}") not in taken)
    for note, key in zip(question.group_notes, keys, strict=False):
        member = pb.Member(answer_id=note.answer_id, score=optional(note, "score"))
        question.kept_groups.add(id=key, name=note.name, feedback=note.feedback, members=[member])
    question.ClearField("group_notes")


def _comment_on_released(question: pb.Question, latest: dict[str, ReleasedAnswer]) -> None:
    """What was carried to a student, and is still theirs, becomes their own comment."""
    scheme = Scheme.of(question)
    marks = {mark.answer_id: mark for mark in sorted(question.marks, key=lambda mark: mark.alone)}
    replaced = {mark.answer_id for mark in question.marks if mark.feedback}
    replaced |= {note.answer_id for note in question.group_notes if note.feedback}
    comments = {comment.answer_id: comment for comment in question.comments}
    for name, given in latest.items():
        if not given.carried_feedback or name in replaced or given.feedback_source_id == name:
            continue
        if name not in marks and given.source == SOURCE_TEACHER:  # the mark was withdrawn
            continue
        score = scheme.score_of(marks[name]) if name in marks else None
        if score is None or isclose(score, given.score, abs_tol=1e-6):
            comment = comments.get(name) or question.comments.add(answer_id=name)
            comment.text = "\n\n".join(filter(None, [comment.text, given.carried_feedback]))
