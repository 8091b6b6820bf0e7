"""`eshkol grade`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from eshkol import InputError
from eshkol_cli import flags, summary
from eshkol_cli.console import is_interactive, progress, say, tell, worded
from eshkol_cli.marking_flags import Marking, Totalling
from eshkol_cli.reading import Reader
from eshkol_cli.starting import connect, read, read_options
from eshkol_cli.terminal import appeals, columns
from eshkol_cli.terminal import feedback as writing
from eshkol_cli.terminal.sitting import Sitting
from eshkol_marking.files.cells import counted
from eshkol_marking.files.gradebook import LeftOut, Lms, check_gradebook, left_out_notes
from eshkol_marking.files.writer import check_destination
from eshkol_marking.reports import check_feedback, check_report, write_feedback, write_report
from eshkol_marking.session import downloads, exam, exporting, gradebooks, grading, releases, spot
from eshkol_marking.session.session import Session

# Flagged in the output. More than a terminal's round, since each costs a trip to a spreadsheet.
_FIRST_ROUND = 20


@dataclass(frozen=True)
class Returning:
    """What takes the results back to the students."""

    gradebook: Annotated[Lms | None, Option(help="Also write this LMS's import file.")] = None
    gradebook_file: Annotated[Path | None, Option(help="By default, beside the output.")] = None
    grade_item: Annotated[str | None, Option(help="Its column; a new one by default.")] = None
    include_unreviewed: Annotated[
        bool, Option("--include-unreviewed", help="Put in scores that still need review.")
    ] = False
    release: Annotated[
        bool, Option("--release", help="Hold the settled students' results as they now are.")
    ] = False
    changes_only: Annotated[
        bool, Option("--changes-only", help="Release, with a gradebook of what has changed.")
    ] = False
    feedback_pages: Annotated[
        Path | None,
        Option(
            help="Also write each student's feedback: pages to print, or in a zip a file each.",
            metavar="OUT.html|OUT.zip",
        ),
    ] = None


def grade(
    file: flags.File,
    marking: Marking,
    totalling: Totalling,
    opinions: flags.Opinions,
    returning: Returning,
    planning: flags.Planning,
    reading: flags.FileFlags,
    servers: flags.Servers,
    output: flags.Output = None,
    overwrite: flags.Overwrite = False,
    report: Annotated[Path | None, Option(help="Also write a report for an exam board.")] = None,
    no_input: Annotated[
        bool, Option("--no-input", help="Ask for nothing, even in a terminal.")
    ] = False,
    spot_check: Annotated[
        int, Option(min=0, help="Mark this many random answers, to measure agreement.")
    ] = 0,
    feedback: Annotated[
        bool,
        Option("--feedback", help="Give feedback by group, item and profile, in place of marks."),
    ] = False,
    student: Annotated[
        str | None, Option(help="See and change one student's results.", metavar="NAME_OR_ID")
    ] = None,
    read_again: Annotated[
        bool,
        Option("--read-again", help="Have doubtful answers read again, with your marks shown."),
    ] = False,
    profiles: Annotated[int, Option(min=1, help="With a rubric: knowledge profiles to list.")] = 5,
    method: flags.Method = "gaussian_process",
    marks: Annotated[int | None, Option(min=1, help="The most to mark, per question.")] = None,
) -> None:
    """Mark a few answers, and carry the scores to the rest.

    In a terminal it asks for marks, and saves each at once: run it again to carry on.
    Otherwise it uses the marks in the file, and flags the rows to mark next.
    """
    source, asks = read(file, reading), is_interactive() and not no_input
    if is_corrected := asks and bool(source.unclear):
        source = columns.ask_unclear(source, read_options(reading))
    output = output or exporting.default_path(source, "csv")
    check_destination(output, source)
    if report:
        check_report(report, source)
    if returning.feedback_pages:
        check_feedback(returning.feedback_pages, source)
    ending = f"{'changes.' * returning.changes_only}{returning.gradebook}.csv"
    book = returning.gradebook_file or output.with_name(f"{output.stem}.{ending}")
    if returning.gradebook:
        if book.resolve() == output.resolve():
            raise InputError("--gradebook-file must not be the output. Give it another name.")
        check_gradebook(book, returning.gradebook, source)
    for is_wrong, words in (
        (returning.changes_only and not returning.gradebook, "--changes-only needs --gradebook"),
        (feedback and not asks, "--feedback needs a terminal; or use eshkol review"),
        (read_again and not opinions.has_reader, "--read-again needs a reader"),
    ):
        if is_wrong:
            raise InputError(words)
    session = marking.open(
        source, planning.plan(method, marks), profiles, opinions.guide_text(), asks
    )
    totalling.apply(session)
    if is_corrected:
        downloads.keep_roles(session, source.roles)
    if reading.questions and (marking != Marking() or opinions.guide):
        session.record.keep()  # the flags for the whole file will not repeat these
    with connect(servers, session.source, opinions) as connection:
        for notice in session.connect(connection):
            say(worded(notice), "yellow")
        _work(session, asks, spot_check, feedback, student, read_again)
        with progress("Grading") as update:
            grading.grade_all(session, update)
        to_mark = exam.to_number(session, _FIRST_ROUND)
        if not student:
            summary.show(session, to_mark)
        if returning.release or returning.gradebook:
            session.record.keep()  # so that the output names the file that will hold what went out
        left_out = exporting.write_output(session, output, to_mark, overwrite=overwrite)
        say(f"\nWrote {output}.")
        _say_left_out(left_out)
        if any(to_mark.values()):
            say("To go on, fill in `mark` where `mark_next` has a number.")
            say("Then grade that file, with the same flags and a new name for the output.")
        _return(session, returning, book, overwrite)
        if report:  # last, so that it lists this run's release
            write_report(report, session, overwrite=overwrite)
            say(f"Wrote {report}.")
    if session.record.is_kept:
        tell(f"Your marks are kept in {session.marks_file}.")


def _work(
    session: Session, asks: bool, spot_checks: int, feedback: bool, student: str | None, again: bool
) -> None:
    reader = Reader(session)
    if again or not asks:
        reader.start()
        reader.finish(follows=not again)
    if again:
        reader.start(again=True)
        reader.finish()
    try:
        if student:
            appeals.student(session, student, asks=asks)
        elif feedback:
            for question in exam.to_mark(session):
                summary.title(question)
                writing.run(question)
        elif asks:
            Sitting(session, reader).run(spot_checks)
        for question in exam.to_mark(session):
            if spot_checks and not asks and grading.grade(question):
                spot.start(question, spot_checks)
            if session.work().releases:
                appeals.doubted(question, asks=asks)
    except (EOFError, KeyboardInterrupt):
        if not asks:
            raise
        say()
    reader.finish()


def _return(session: Session, returning: Returning, book: Path, overwrite: bool) -> None:
    before = session.work().releases
    if returning.gradebook:
        written = gradebooks.write(
            session,
            book,
            returning.gradebook,
            item=returning.grade_item,
            include_unreviewed=returning.include_unreviewed,
            overwrite=overwrite,
            release=returning.release,
            changes_only=returning.changes_only,
        )
        say(f"Wrote {book}, with {counted(written.written, 'student')}.")
        for note in written.notes:
            say(worded(note))
    elif returning.release:
        releases.release(session, returning.include_unreviewed)
    if session.work().releases > before:
        summary.show_release(session)
    elif returning.gradebook and not before:
        say("Add --release when you return these grades, and later marks will not move them.")
    pages = returning.feedback_pages
    has_feedback = returning.gradebook in ("canvas", "brightspace") and any(
        t.feedback for t in exporting.totals(exam.standing(session))
    )
    if pages := pages or (book.with_name(f"{book.stem}.feedback.html") if has_feedback else None):
        everyone = returning.include_unreviewed
        left_out = write_feedback(pages, session, include_unreviewed=everyone, overwrite=overwrite)
        say(f"Wrote {pages}, with each student's feedback.")
        _say_left_out(left_out)


def _say_left_out(left_out: list[LeftOut]) -> None:
    for note in left_out_notes(left_out):
        say(worded(note))
