"""Results in a teacher's words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from eshkol.results import Grades, Group, Interval, Notice
from eshkol_cli.console import say, shorten, table, worded
from eshkol_marking.files.cells import counted
from eshkol_marking.files.records import Row
from eshkol_marking.record.scopes import TARGET
from eshkol_marking.session import exam, exporting, feedback, releases, spot
from eshkol_marking.session.grading import grade, named
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.session.session import Session

_SOURCES = {
    "teacher": "marked by you",
    "duplicate": "equal to a marked answer",
    "predicted": "predicted",
    "blank": "blank",
}
_REASONS = {
    "uncertain": "uncertain",
    "truncated": "too long for the model",
    "conflict": "with conflicting marks",
    "unusual": "unlike the class",
    "repeats_prompt": "repeating the question",
    "keywords": "like a list of key words",
    "negation": "with a negation",
    "feedback": "with a new score in a kept group",
    "unjudged": "with a rubric item to judge",
    "draft": "only a draft",
    "instruction": "with an instruction to the marker",
    "above_marks": "rated far above what your marks suggest",
    "unsupported": "unlike any marked answer",
    "small_difference": "nearly copying a marked answer, with a difference that may matter",
    "attachment": "not shown whole in the download, so to be opened in the LMS",
    "changed": "changed since it was released",
    "markers_differ": "on which markers differ",
    "referred": "that a marker passed to the lead",
    "sent_back": "sent back for a second mark",
    "rewritten": "changed since it was marked or released",
}
_HELD = {"unscored": "no score yet", "needs_review": "needs review", "in_doubt": "in doubt"}
_MAX_STUDENTS = 60
_MAX_NOTICES = 8


def title(question: OpenQuestion) -> None:
    say(f"\nQuestion {shorten(question.name, 70)}: {counted(len(question.rows), 'answer')}", "bold")


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


def interval(found: Interval) -> str:
    return f"{found.estimate:.0%} (likely {found.low:.0%} to {found.high:.0%})"


def reasons(found: Iterable[str]) -> str:
    return ", ".join(_REASONS.get(why, why) for why in found)


def status(session: Session, question: OpenQuestion) -> str:
    marked, found = f"{len(question.marks())} marked.", grade(question)
    now = exam.standing(session)
    doubts = sum(not exam.is_settled(now, student) for student in now.students)
    left = f"About {exam.left(session)} left to read{' in the exam' * (len(now.graded) > 1)}."
    if found and not now.sides_only and any(a.source == "predicted" for a in found.grades.answers):
        marked += f" Expected agreement {interval(found.grades.overall_agreement)}."
    return f"{marked} {counted(doubts, 'student')} in doubt. {left}"


def show(session: Session, to_mark: Mapping[str, Sequence[int]]) -> None:
    now = exam.standing(session)
    for question in exam.to_mark(session):
        title(question)
        if not (found := grade(question)):
            flagged = counted(len(to_mark[question.name]), "answer")
            say(f"No marks yet, so no scores. Flagged {flagged} to mark first.")
            continue
        show_grades(question, found.grades, now.sides_only)
        if profiles := feedback.profiles(question):
            show_profiles(profiles[: session.setup.profile_count])
    if len(session.questions) > 1 or exam.has_aim(session):
        show_totals(session)
    if left := exam.left(session):
        say(f"\nAbout {counted(left, 'more mark')} would settle every student.", "yellow")
    else:
        say(f"\nDone. {worded(exam.risk(now))}", "green")


def show_totals(session: Session) -> None:
    now = exam.standing(session)
    totals = [t for t in exporting.totals(now) if t.score is not None]
    if not totals:
        return
    settled, boundaries = sum(exam.is_settled(now, t.student) for t in totals), now.boundaries
    is_set = None not in exam.maxima(session).values()
    top = f", out of {exporting.maximum(session):g}" if is_set else ""
    say(f"\nTotals{top}", "bold")
    if len(totals) <= _MAX_STUDENTS:
        rows = [
            [
                t.student.name or t.student.id,
                f"{'about ' * (now.sides_only and t.low != t.high)}{t.score:g}",
                f"{t.low:g} to {t.high:g}" * (t.low != t.high),
                _band(now.results.totals[t.student.key].band, boundaries)
                if exam.is_settled(now, t.student)
                else _HELD.get(t.held, "released, in doubt"),
            ]
            for t in totals
        ]
        table(["Student", "Total", "Likely", "Result"], rows)
    say(f"{counted(len(totals), 'student')}, {settled} settled.")
    for boundary in boundaries:
        say(f"{sum((t.score or 0) >= boundary for t in totals)} have {boundary:g} or more.")


def _band(band: int | None, boundaries: Sequence[float]) -> str:
    if band:
        return f"{boundaries[band - 1]:g} or more"
    return f"below {boundaries[0]:g}" if boundaries else "settled"


def show_release(session: Session) -> None:
    made = releases.listed(exam.standing(session))[-1]
    fresh, revised = releases.sorted_out(made.changes)
    counts = f"{counted(fresh, 'new student')}, {counted(len(revised), 'change')}"
    say(f"Release {made.number}: {counts}.")
    moves = releases.moves(made.changes, made.boundaries)
    names = {c.student.key: c.student.name or c.student.id for c, _, _ in revised}
    for change, was, now in revised:
        what = f"{was.score:g} to {now.score:g}" if was.score != now.score else "the feedback"
        if change.is_rewritten:
            what = f"a new answer, {was.score:g} to {now.score:g}"
        if change.question:
            say(f"  Question {shorten(change.question, 40)}, {names[change.student.key]}: {what}")
    for key, move in moves.items():
        told = ["{:g} to {:g}".format(*move.totals)] if move.totals else []
        told += [f"{'now' if move.is_crossing else 'still'}: {move.side}"] if move.side else []
        if key in names:
            say(f"  {'Total' if move.totals else 'Band'}, {names[key]}: {', '.join(told)}")


def show_grades(question: OpenQuestion, grades: Grades, sides_only: bool) -> None:
    """Where only sides matter, an uncertain score alone is no reason to read it."""
    sources: Counter[str] = Counter(answer.source for answer in grades.answers)
    say(", ".join(f"{sources[s]} {words}" for s, words in _SOURCES.items() if sources[s]) + ".")
    if sources["predicted"]:
        say(f"You would agree with about {interval(grades.expected_agreement)} of those predicted.")
    if sources["predicted"] and not sides_only:
        given = Counter(answer.score for answer in grades.answers)
        say()
        table(
            ["Score", "Answers", "Predicted", "Likely right", "Of those deserving it, found"],
            [
                [
                    f"{n.score:g}",
                    given[n.score],
                    n.predicted_count,
                    *map(share, (n.precision, n.recall)),
                ]
                for n in grades.levels
                if given[n.score] or n.recall is not None
            ],
        )
        say()
        if grades.false_full_credit:
            wrong = share(grades.false_full_credit)
            say(f"Of the predicted answers that deserve less, about {wrong} have full credit.")
    if record := grades.reader:
        compared = counted(record.compared_count, "mark")
        say(
            f"The reader agreed with {record.agreed_count} of {compared}: "
            f"it was higher on {record.higher_count}, and lower on {record.lower_count}."
        )
    if verdict := spot.verdict(question):
        say(worded(verdict))
    flags = [answer.review_reasons[-1] for answer in grades.answers if answer.needs_review]
    found = Counter(why for why in flags if not (sides_only and why == "uncertain"))
    work = question.work()
    aim = f"{'at least ' * work.at_least}{work.target or TARGET:.0%}" * (not sides_only)
    if found:
        causes = ", ".join(f"{n} {reasons([why])}" for why, n in found.most_common())
        reach = f" to reach {aim} agreement" if aim else ""
        say(f"Read {counted(found.total(), 'flagged answer')}{reach}: {causes}.", "yellow")
    if reached := sum(bool(answer.feedback) for answer in grades.answers):
        say(f"Your feedback reaches {counted(reached, 'student')}.")
    show_notices(question, grades.notices)


def show_notices(question: OpenQuestion, notices: Sequence[Notice]) -> None:
    surprises = [notice for notice in notices if notice.kind == "surprising_mark"]
    for notice in [n for n in notices if n.kind != "surprising_mark"] + surprises[:_MAX_NOTICES]:
        say(worded(named(question, notice)), "yellow")
    if len(surprises) > _MAX_NOTICES:
        say(f"So are {len(surprises) - _MAX_NOTICES} more marks.", "yellow")


def show_groups(rows: Sequence[Row], groups: Iterable[Group]) -> None:
    for group in groups:
        score = "" if group.score is None else f", score {group.score:g}"
        say(f"Group {group.label}: {counted(group.size, 'answer')}{score}", "cyan")
        if group.phrases:
            say(f"  Phrases: {' | '.join(group.phrases)}", "dim")
        for index in group.typical[:2]:
            say(f"  - {shorten(rows[index].answer, 110)}")


def show_profiles(profiles: Sequence[feedback.Profile]) -> None:
    rows = [
        [p.number, len(p.indexes), f"{p.score:g}", ", ".join(p.missed) or "nothing"]
        for p in profiles
    ]
    table(["Profile", "Students", "Score", "Missing"], rows)
