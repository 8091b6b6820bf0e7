"""One student's results, and released scores that later marks speak against."""

from textwrap import indent

from eshkol_cli import summary
from eshkol_cli.console import say, shorten, worded
from eshkol_cli.terminal import asking
from eshkol_marking.files.cells import counted
from eshkol_marking.session import exam, feedback, marks, reasons, releases, students
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session

_UNDER = " " * 5


def student(session: Session, text: str, *, asks: bool) -> None:
    """Show a student's answers, and let her change a score or comment for that student alone."""
    who = students.only(students.find(session, text), text)
    while True:
        views = {question.name: asking.as_shown(question) for question in session.questions}
        appeal = students.appeal(session, now := exam.standing(session), who)
        _show_total(appeal, is_rough=now.sides_only)
        for remark in appeal.remarks:
            say(worded(remark))
        shown = []
        for part, why in zip(appeal.statement.parts, appeal.explanations, strict=True):
            if can_change := part.question.name in now.gradings:
                shown.append((views[part.question.name], part.index))
            _show(str(len(shown)) * can_change, part, why)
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


def _show_total(appeal: students.Appeal, *, is_rough: bool) -> None:
    statement, total = appeal.statement, appeal.statement.total
    name = statement.student.name or statement.student.id
    if not total:
        return say(f"\n{name}: no total yet", "bold")
    likely = f" (likely {total.low:g} to {total.high:g})" * (total.low != total.high)
    about = "about " * (is_rough and bool(likely))
    say(f"\n{name}: {about}{total.score:g} out of {statement.most:g}{likely}", "bold")
    if len(counted_parts := [part for part in statement.parts if part.weight]) > 1:
        say(f"{' + '.join(map(_term, counted_parts))} = {total.score:g}")
    return None


def _term(part: students.Part) -> str:
    return _figure(part.score) + f" x {part.weight:g}" * (part.weight != 1)


def _figure(score: float | None) -> str:
    return "?" if score is None else f"{score:g}"


def _show(number: str, part: students.Part, why: reasons.Explanation) -> None:
    say(f"\n{number:>3}  Question {shorten(part.question.name, 70)}", "cyan")
    say(indent(part.question.keys[part.index] or "(blank)", _UNDER))
    weight = f", with weight {part.weight:g}" * (part.weight != 1)
    say(f"{_UNDER}{_figure(part.score)} out of {part.top:g}{weight}: {worded(why.words)}")
    for item in part.items:
        how = ("Met" if item.is_met else "Missed") if item.is_judged else "Not judged"
        say(f"{_UNDER}  {how}: {item.name} ({item.points:g})")
    for title, cited in (("With this score", why.same), ("The nearest with more", why.more)):
        if cited:
            say(f"{_UNDER}{title}:")
        for one in cited:
            _show_cited(one)
    if why.doubt:
        say(f"{_UNDER}{worded(why.doubt)}", "yellow")
    if part.feedback:
        say(indent(f"The student reads:\n{part.feedback}", _UNDER))


def _show_cited(cited: reasons.Cited) -> None:
    kind = "An example with" if cited.is_example else "Marked"
    say(indent(f"{kind} {cited.score:g}: {cited.text}", f"{_UNDER}  "))
    added = dict.fromkeys(cited.text[start:end] for start, end in cited.spans)
    for title, words in (
        ("It also meets", cited.gains),
        ("Only it has", added),
        ("Only this student wrote", cited.lacks),
    ):
        if words:
            say(f"{_UNDER}    {title}: {shorten(' | '.join(words), 150)}", "dim")
    if cited.remark:
        say(f"{_UNDER}    {worded(cited.remark)}", "dim")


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
