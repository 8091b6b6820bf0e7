"""Which answers the reader reads again, with her marks as examples of her standard."""

from collections.abc import Sequence

from eshkol.results import Grades

_MARKS = 10  # fewer show too little of her standard
_DIFFERENCES = 2  # one may be a slip
_SHARE = 0.5  # of the distinct answers, so that a question costs at most 1.5 calls for each


def is_due(grades: Grades) -> bool:
    """Once the reader has differed from her, and while there is still reading to save."""
    record = grades.reader
    if not record or not grades.queue or record.compared_count < _MARKS:
        return False
    return record.compared_count - record.agreed_count >= _DIFFERENCES


def allowance(keys: Sequence[str]) -> int:
    """`keys` are the answers' duplicate keys."""
    return int(_SHARE * len(set(keys) - {""}))


def chosen(grades: Grades, keys: Sequence[str]) -> list[int]:
    """One of each wording, the least sure first.

    Marked answers keep their first opinions. Reading those again spends calls and saves nothing.
    """
    answers, first = grades.answers, dict[str, int]()
    for index in sorted(range(len(answers)), key=lambda index: answers[index].confidence):
        if keys[index] and answers[index].source == "predicted" and not answers[index].released:
            first.setdefault(keys[index], index)
    return list(first.values())[: allowance(keys)]
