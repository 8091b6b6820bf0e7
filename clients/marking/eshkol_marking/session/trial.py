"""Has three answers read, so that she sees how a model judges, and what the rest would cost.

Nothing is saved, so trying a model moves no score. The reader remembers the three opinions.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from eshkol import Client
from eshkol.opinions import Opinion
from eshkol_marking.session import sending, spot
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.reading import ReaderRun, allowance
from eshkol_marking.wording import Notice

_ANSWERS = 3
_EXAMPLES = 30  # the most marked answers that a second reading shows
_INSTRUCTION_BYTES = 2000  # about what each call holds, beside her material and the answer

_Answer = tuple[OpenQuestion, int]


@dataclass
class Trial:
    opinions: list[tuple[OpenQuestion, int, Opinion]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def try_reader(questions: Sequence[OpenQuestion], own: Client) -> Trial:
    run, trial = ReaderRun(questions, own=own), Trial()
    answers = [(question, index) for question, indexes in run.wanted for index in indexes]
    failures: Counter[str] = Counter()
    costs = []
    for question, index in _sample(answers):
        started = time.monotonic()
        read = sending.send(question, client=own).read([index])
        failures.update(read.failures.values())
        if opinion := read.opinions.get(index):
            trial.opinions.append((question, index, opinion))
            tokens = read.usage.input_tokens + read.usage.output_tokens
            costs.append((tokens, time.monotonic() - started, _size((question, index))))
    if failures:
        causes = [Notice(f"unread_{code}", count=count) for code, count in failures.items()]
        trial.notices.append(Notice("trial_failed", count=failures.total(), causes=causes))
    if costs and (plan := run.plan):
        # The first also pays for loading the model, and for checking its context.
        spent, seconds, size = map(sum, zip(*(costs[1:] or costs), strict=True))
        later = sum(_second_size(q) for q, _ in run.wanted if q.name in run.later)
        times = (sum(map(_size, answers)) + later) / size
        minutes, in_all = math.ceil(seconds * times / 60), int(float(f"{spent * times:.2g}"))
        cost = Notice("will_take" if spent else "will_last", tokens=in_all, minutes=minutes)
        trial.notices += [plan, cost]
    return trial


def _sample(answers: Sequence[_Answer]) -> list[_Answer]:
    """The longest first, then shorter ones. An opinion that she has seen may sway her mark."""
    questions = dict.fromkeys(question for question, _ in answers)
    marked = {(q, index) for q in questions for index in q.marks(q.work())}
    blind = {(q, index) for q in questions for index in spot.pending(q)}
    pool = [answer for answer in answers if answer in marked]
    if len(pool) < _ANSWERS:
        pool = [answer for answer in answers if answer not in blind] or list(answers)
    pool.sort(key=_size, reverse=True)
    places = {len(pool) * turn // _ANSWERS for turn in range(_ANSWERS)}
    return [pool[place] for place in sorted(places) if pool]


def _second_size(question: OpenQuestion) -> float:
    sizes = [len(row.answer.encode()) for row in question.rows]
    shared = _size((question, 0)) - sizes[0]
    return allowance(question) * (shared + fmean(sizes) * (1 + min(_EXAMPLES, len(sizes) // 2)))


def _size(answer: _Answer) -> int:
    question, index = answer
    guide = sending.guide(question, question.work())
    texts = [guide.prompt, guide.text, *guide.rubric, *guide.model_answers]
    return _INSTRUCTION_BYTES + len("".join([*texts, question.rows[index].answer]).encode())
