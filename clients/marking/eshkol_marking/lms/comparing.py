"""One answer's result beside what the LMS holds: whether to write it, and whether that is safe."""

from eshkol_marking.lms.activity import Answer, Mark, plain
from eshkol_marking.record.scopes import Sent


def our_comment(answer: Answer, sent: Sent | None) -> str:
    """The feedback of Eshkol's that the LMS has, if it has any."""
    if sent and answer.comment is None:  # it cannot be seen, so the record must say
        return sent.earlier_feedback if sent.over else sent.feedback
    texts = (sent.feedback, sent.earlier_feedback) if sent else ()
    return next(filter(answer.says, texts), "")


def to_write(question: str, answer: Answer, score: float, feedback: str, ours: str) -> Mark | None:
    """None if the LMS has it all. With no feedback, a comment that is not Eshkol's stays."""
    is_outdated = bool(ours) and plain(ours) != plain(feedback)
    is_said = answer.says(feedback) or (answer.comment is None and ours == feedback)
    is_new = bool(feedback) and not is_said
    if answer.has_score(score) and not (is_outdated or is_new):
        return None
    # A hidden comment cannot be left as it is, since Moodle must be sent one.
    says = is_new or (is_outdated and not is_said) or answer.comment is None
    return Mark(question, score, feedback if says else None, ours * is_outdated)


def is_changed(answer: Answer, mark: Mark, seen: str, sent: Sent | None) -> bool:
    """Whether the write would replace what someone did since the pull, which saw `seen`."""
    if answer.comment is None:  # a reviewer may have rewritten it, and that would not show
        return True
    if not sent:
        return answer.fingerprint != seen
    if answer.fingerprint == sent.over:  # the last write never arrived
        return False
    if not answer.has_score(sent.score):
        return True
    is_left_alone = mark.feedback is None or answer.thread is not None
    return not is_left_alone and plain(answer.comment or "") != plain(sent.feedback)
