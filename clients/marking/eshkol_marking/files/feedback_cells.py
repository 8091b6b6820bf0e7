"""Feedback in an import file, spelt so that the student reads it as the teacher wrote it."""

import html
import re

from eshkol_marking.files.cells import guard
from eshkol_marking.files.students import Total, question_label

_MARKDOWN = re.compile(r"[\\`*_\[\]~|#]")


def for_moodle(total: Total) -> str:
    """Moodle shows it as HTML. It would show a guard against formulas, so nothing may need one."""
    text = total.feedback.strip()
    if guard(text) != text or text.startswith("'"):
        question, *others = total.student.rows
        is_labelled = not others and question.isdecimal()
        text = f"{question_label(question, text)}: {text}" if is_labelled else f"» {text}"
    return html.escape(text, quote=False)


def for_worksheet(total: Total) -> str:
    """Here a line ends only at a tag."""
    return "<br>".join(for_moodle(total).splitlines())


def for_prairielearn(feedback: str) -> str:
    """PrairieLearn shows it as Markdown."""
    text = _MARKDOWN.sub(r"\\\g<0>", html.escape(feedback.strip(), quote=False))
    text = "  \n".join(text.splitlines())
    return f"» {text}" if guard(text) != text else text
