"""One student's results, and released scores that later marks speak against."""

from textwrap import indent

from eshkol_cli import summary
from eshkol_cli.console import say, shorten, worded
from eshkol_cli.terminal import asking
from eshkol_marking.files.cells import counted
from eshkol_marking.session import exam, feedback, grading, marks, releases, students
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session


def student(session: Session, text: str, *, asks: bool) -> None:
    """Show a student's answers, and let her change a score or comment for that student alone."""
    who = students.only(students.find(session, text), text)
    own = [question for question in exam.to_mark(session) if question.name in who.rows]
    answers = [(question, question.index_of(who.rows[question.name])) for question in own]
    while True:
        total = (now := exam.standing(session)).results.totals[who.key]
        likely = f" (likely {total.low:g} to {total.high:g})" * (total.low != total.high)
        say(f"\n{who.name or who.id}: {total.score:g}{likely}", "bold")
        shown = [(asking.as_shown(question), index) for question, index in answers]
        for number, (question, index) in enumerate(shown, 1):
            _show(number, now, question, index)
        if not asks or not (line := asking.ask("Change which answer (a number; Enter to go on): ")):
            return
        with asking.saving():
            _change(*asking.one_of(shown, line))


def doubted(question: OpenQuestion, *, asks: bool) -> None:
    question = asking.as_shown(question)
    if not (doubts := releases.doubted(question)):
        return
    summary.title(question)
    say(
        f"Your later marks speak against {counted(len(doubts), 'released score')}.",
        "yellow",
    )
    for number, (index, was, now) in enumerate(doubts, 1):
        say(f"{number:>3}  {was:g}, and now likely {now:g}: {question.keys[index]}")
    if not asks:
        say("They stay as released, unless you mark them or choose in a terminal.")
    elif line := asking.ask("Change which (as 1,3; 0 lets all stand; Enter decides later): "):
        with asking.saving():
            chosen = (
                [] if line == "0" else [doubts[n][0] for n in asking.numbers(line, len(doubts))]
            )
            releases.uphold(question, [index for index, *_ in doubts if index not in chosen])
            releases.revise(question, chosen)


def _show(number: int, now: exam.Standing, question: OpenQuestion, index: int) -> None:
    found = grading.grade(question)
    say(f"{number:>3}  Question {shorten(question.name, 70)}", "cyan")
    say(f"     {question.keys[index] or '(blank)'}")
    given = question.marks()
    mark = given.get(index)
    score = found.grades.answers[index].score if found else mark and mark.score
    say(
        f"     {'-' if score is None else f'{score:g}'}: {worded(students.reason(question, index))}"
    )
    for sent in found.grades.answers[index].basis if found else ():
        if (other := question.index_of_sent[sent]) in given:
            gave = f"{given[other].marker or 'you'} gave {given[other].score:g}"
            say(f"       {gave} to: {shorten(question.keys[other], 80)}", "dim")
    if text := feedback.returned(now, question, index):
        say(indent(f"The student reads:\n{text}", "     "))


def _change(question: OpenQuestion, index: int) -> None:
    if items := list(question.work().rubric or ()):
        asking.show_rubric(items)
    say("For this student alone. Enter keeps the score.", "dim")
    line = asking.ask(asking.mark_prompt(question))
    value, words = asking.parse_mark(line, items) if line else ({}, "")
    words = words or asking.ask("Comment (Enter keeps it; - removes it): ")
    comment = "" if words == "-" else words or None
    if value:
        marks.give(question, index, **value, alone=True, comment=comment)
    elif comment is not None:
        feedback.comment(question, index, comment)
