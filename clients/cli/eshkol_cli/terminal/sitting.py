"""Goes through the queue with the teacher."""

from functools import partial

from eshkol import InputError
from eshkol.simulation import ROUND_SIZE
from eshkol_cli import summary
from eshkol_cli.console import highlight, say, shorten, worded
from eshkol_cli.reading import Reader
from eshkol_cli.terminal import appeals, asking, feedback, preparing, together
from eshkol_common.quotes import spans
from eshkol_marking.session import exam, grading, groups, history, marks, queue, reading, spot
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.queue import Task
from eshkol_marking.session.session import Session

_KEYS = """2 Well put.    a mark, with a comment for whoever wrote this answer
2 +Well put.   the same for alike answers too, once you have seen them
a   mark alike answers together     g   feedback by group, rubric item and profile
f NAME   find a student             c   change the scale or the rubric
w   write the reader's guide        u, r   undo, redo
s   skip     n   next question      q   save and finish"""


class Sitting:
    def __init__(self, session: Session, reader: Reader) -> None:
        self._session, self._reader = session, reader
        self._waiting: list[tuple[OpenQuestion, Task]] = []
        self._skipped: list[tuple[str, int]] = []
        self._passed: set[str] = set()  # questions that she has moved on from
        self._open: OpenQuestion | None = None

    def run(self, spot_checks: int) -> None:
        """Until nothing is left, or she stops. With `spot_checks`, only those are asked for."""
        self._need_scales()
        say("After a mark you may type a comment. ? lists the keys, and q finishes.", "dim")
        self._reader.start()
        checked = [q for q in exam.to_mark(self._session) if spot_checks and grading.grade(q)]
        for question in checked:
            spot.start(question, spot_checks)
        while True:
            for question in checked:
                if not queue.waiting(
                    question, 1, [i for n, i in self._skipped if n == question.name]
                ):
                    self._pass(question)
            self._waiting = self._waiting or self._next_round()
            if not self._waiting:
                return
            with asking.saving():
                self._ask(*self._waiting[0])

    def _need_scales(self) -> None:
        last = ""
        for question in exam.to_mark(self._session):
            while not question.work().levels() and question.name not in self._passed:
                self._enter(question)
                again = f"Enter for {last}; " if last else ""
                say(
                    f"({again}r for a rubric; w to write a guide; d to draft a rubric from it)",
                    "dim",
                )
                line = asking.ask("Allowed scores, as 0,1,2: ") or last
                with asking.saving():
                    if line.lower() == "n":
                        self._pass(question)
                    elif line.lower() == "w":
                        preparing.write_guide(question)
                    else:
                        preparing.set_scheme(question, line)
                        last = line if question.work().scale else last

    def _next_round(self) -> list[tuple[OpenQuestion, Task]]:
        self._need_scales()
        found = exam.next_up(self._session, ROUND_SIZE, self._skipped, self._passed)
        if found:
            self._enter(question := found[0][0])
            say(f"\n{summary.status(self._session, question)}{self._reader.status()}", "cyan")
            if items := list(question.work().rubric or ()):
                asking.show_rubric(items)
        return found

    def _enter(self, question: OpenQuestion) -> None:
        if question is not self._open:
            summary.title(question)
            if question.prompt and question.prompt != shorten(question.name, 70):
                say(question.prompt)
        self._open = question

    def _pass(self, question: OpenQuestion) -> None:
        self._passed.add(question.name)
        self._waiting = [pair for pair in self._waiting if pair[0].name != question.name]

    def _ask(self, question: OpenQuestion, task: Task) -> None:
        shown = asking.as_shown(question)
        if not queue.is_open(question, task):  # marked with others, or by someone else
            del self._waiting[0]
            return
        self._enter(question)
        steps = history.latest(self._session)
        asking.drop_typed_ahead()
        _show(question, task)
        if steps[0]:
            say(f"u undoes {self._describe(steps[0])}", "dim")
        line = asking.ask(asking.mark_prompt(question))
        key = line.lower()
        if key == "s":
            self._skipped.append((question.name, self._waiting.pop(0)[1].index))
        elif key == "n":
            self._pass(question)
        elif key in ("u", "r"):
            self._swap(steps[key == "r"], redo=key == "r")
        elif key == "?":
            say(_KEYS)
        elif key.startswith("f "):
            appeals.student(self._session, line[2:], asks=True)
        elif key == "g":
            feedback.run(question)
        elif key == "c":
            self._waiting = []
            if typed := asking.ask("New scale (as 0-3; r edits the rubric; d drafts one): "):
                preparing.set_scheme(shown, typed)
                self._reader.start()
        elif key == "w":
            preparing.write_guide(shown)
            self._reader.start()
        elif _answer(shown, task, line):
            del self._waiting[0]

    def _swap(self, step: history.Step | None, *, redo: bool) -> None:
        if not step:
            say(f"There is nothing to {'redo' if redo else 'undo'}.", "dim")
            return
        words = self._describe(step)
        if step.code == "did_release" and not asking.confirm(
            f"{'Redo' if redo else 'Undo'} {words}?"
        ):
            return
        session = self._session.seen(self._session.revision(), asking.VIEWER)
        (history.redo if redo else history.undo)(session, step.number)
        say(f"{'Redone' if redo else 'Undone'}: {words}", "dim")
        question = next((q for q in self._session.questions if q.name == step.question), None)
        is_mark = step.code.startswith("did_mark")
        if question and is_mark and step.indexes and not redo:
            why: queue.Why = (
                "spot_check" if step.indexes[0] in queue.drawn(question) else "suggested"
            )
            self._waiting.insert(0, (question, Task(step.indexes[0], why)))
        elif not is_mark:
            self._waiting = []

    def _describe(self, step: history.Step) -> str:
        question = next((q for q in self._session.questions if q.name == step.question), None)
        words = worded(step)
        if question and question is not self._open:
            words += f" in question {shorten(question.name, 30)}"
        if question and len(step.indexes) == 1:
            words += f': "{shorten(question.keys[step.indexes[0]], 40)}"'
        return words


def _show(question: OpenQuestion, task: Task) -> None:
    index, copies = task.index, len(question.equals(task.index))
    opinion = None if task.blind else reading.opinions(question)[index]
    quotes = (
        [*opinion.quotes, *(q for item in opinion.items for q in item.quotes)] if opinion else []
    )
    text = question.rows[index].answer.strip() or "(no text)"
    say("\nSpot check: this answer was drawn at random." if task.spot_check else "", "dim")
    highlight(text, spans(text, quotes), style="bold")
    if copies > 1 and task.why != "changed_member":
        say(f"({copies} students wrote this. Words go to all whom you mark; f finds one.)", "dim")
    found, work = None if task.blind else grading.grade(question), question.work()
    if task.why == "conflict":
        given = ", ".join(
            f"{question.by_index(work.marks)[rival].score:g}" for rival in task.rivals
        )
        say(
            f"Its copies have the marks {given}. Give one for all, or k keeps them as they are.",
            "yellow",
        )
    elif task.why == "unjudged":
        say("Only these items are left to judge.", "yellow")
        asking.show_rubric(list(work.rubric or ()), task.items)
    elif task.why == "changed_member" and found:
        texts = " ".join(work.groups[key].feedback or work.groups[key].name for key in task.groups)
        say(
            f"Its score is now {found.grades.answers[index].score:g}, and its group has: {texts}",
            "yellow",
        )
        say("k keeps it in the group, and x takes it out.", "yellow")
    elif found:
        answer = found.grades.answers[index]
        say(f"Scored {answer.score:g}, but {summary.reasons(task.reasons)}.", "yellow")
    if task.former is not None:
        say(f"You gave {task.former:g} to it as it read before.", "yellow")
    if opinion and (reason := opinion.reason or opinion.phrase):
        say(f"The reader: {reason}", "yellow")


def _answer(question: OpenQuestion, task: Task, line: str) -> bool:
    """Whether that settles the task."""
    key, index = line.lower(), task.index
    if key == "k" and task.why == "conflict":
        marks.keep_differing(question, index)
    elif key in ("k", "x") and task.why == "changed_member":
        for group in task.groups:
            (groups.accept if key == "k" else groups.refuse)(question, group, [index])
    elif key == "a":
        together.mark(question, index)
        return False
    else:
        value, words = asking.parse_mark(line, list(question.work().rubric or ()), task.items)
        if words.startswith("+") and not (task.items or task.rivals):
            together.mark(question, index, value, words[1:].strip())
            return False
        if words and (task.items or task.rivals):
            raise InputError("type only the mark here, and use f for a comment")
        if task.items:
            marks.judge_items(
                question, [index], {item: item in value["rubric"] for item in task.items}
            )
        elif task.rivals:
            marks.give_many(question, task.rivals, **value)
        elif words and (equals := queue.with_equals(question, [index]))[1:]:
            # No name shows, so a comment for one of them would go to anyone.
            asking.with_overlap(partial(marks.give_many, question, equals, **value, feedback=words))
        else:
            marks.give(question, index, **value, comment=words or None)
    return True
