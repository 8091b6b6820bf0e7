"""`eshkol pull` and `eshkol push`."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from getpass import getpass
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from eshkol import InputError
from eshkol_cli import flags
from eshkol_cli.console import is_interactive, progress, say, shorten, table, tell, worded
from eshkol_cli.starting import read
from eshkol_cli.terminal.asking import confirm
from eshkol_marking.files.atomic import write_atomically
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ClassFile
from eshkol_marking.lms import pulling
from eshkol_marking.lms.access import OwnAccess, reached
from eshkol_marking.lms.activity import Activity, Attempt
from eshkol_marking.lms.address import Address, parse
from eshkol_marking.session import downloads
from eshkol_marking.session.pushing import planning, results, sending
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

_TokenFile = Annotated[
    Path | None, Option(help="A file that holds your token; by default it is in ESHKOL_LMS_TOKEN.")
]
_KeepToken = Annotated[bool, Option("--keep-token", help="Keep it in this computer's keyring.")]
_SHOWN = 20  # changes, before she is asked


def pull(
    url: Annotated[
        str,
        Argument(help="The quiz's or assignment's address in your browser.", metavar="QUIZ_URL"),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="By default, a file here that is named after it."),
    ] = None,
    token_file: _TokenFile = None,
    keep_token: _KeepToken = False,
) -> None:
    """Fetch a quiz's or an assignment's answers from Canvas or Moodle.

    Run it again for late answers: your marks stay.
    """
    address, access = parse(url), OwnAccess(token_file)
    access.name(address)
    if keep_token:
        access.keep(address)
    _ask_token(access, address)
    with reached(address, access) as activity, progress("Fetching the answers") as update:
        earlier = _earlier(output, activity.address)
        pulled = pulling.pull(activity, earlier, update)
    path = output or (earlier.path if earlier else Path(pulled.name))
    if path.exists() and not earlier:
        raise Refusal("lms_in_the_way", path=str(path))
    write_atomically(path, pulled.content)
    _tell_if_not_kept(access, address, keep_token)
    source = read_class(path)
    for notice in (*pulled.notices, *([downloads.news(earlier, source)] if earlier else ())):
        say(worded(notice))
    rows = [
        (shorten(name, 30), shorten(source.prompts.get(name, ""), 50), f"{points.maximum:g}")
        for name, points in source.lms_points.items()
    ]
    table(("Question", "Wording", "Out of"), rows)
    say(f"Wrote {path}. To mark it, run: eshkol review {shlex.quote(str(path))}")


def push(
    file: Annotated[Path, Argument(help="What eshkol pull wrote, or an output made from it.")],
    reading: flags.FileFlags,
    dry_run: Annotated[bool, Option("--dry-run", help="List every change, and make none.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    replace_changed: Annotated[
        bool, Option("--replace-changed", help="Write over marks that were changed in the LMS.")
    ] = False,
    fudge: Annotated[
        planning.Fudge | None, Option(help="What to do with Canvas's fudge points.")
    ] = None,
    address: Annotated[
        str | None, Option(help="The quiz's address, if it was pulled elsewhere.", metavar="URL")
    ] = None,
    token_file: _TokenFile = None,
    keep_token: _KeepToken = False,
    marks_file: Annotated[Path | None, Option(help="By default FILE.eshkol.json.")] = None,
) -> None:
    """Send each released question's score and feedback to the LMS that it was pulled from.

    It is safe to run again, and to interrupt: only what differs is sent.
    """
    source = read(file, reading)
    session = Session(source, downloads.store_for(source, marks_file), Setup())
    target, access = results.address_of(session), OwnAccess(token_file)
    results.check_released(session)
    if address:
        access.name(target.named_by(address))
    if keep_token:
        access.keep(target)
    _ask_token(access, target)
    asks = is_interactive() and not (yes or dry_run)
    with reached(target, access) as activity:
        with progress("Reading the LMS's marks") as update:
            attempts = activity.read(update, with_questions=False)
        say(f"{activity.title}, at {target}", "bold")
        plan = _plan(session, attempts, planning.Choices(replace_changed, fudge), asks)
        _show(plan, len(plan.changes) if dry_run else _SHOWN)
        if dry_run:
            return say("Nothing was sent.")
        if plan.tickets and not (yes or asks):
            raise InputError("nothing was sent. To send it, add --yes")
        if plan.tickets and asks and not confirm("Send it?"):
            raise InputError("nothing was sent")
        sending.note_arrived(session, plan.arrived)
        is_whole = _send(session, activity, plan.tickets)
    _tell_if_not_kept(access, target, keep_token)
    if plan.left or not is_whole:
        raise Exit(1)
    return None


def _ask_token(access: OwnAccess, address: Address) -> None:
    try:
        access.token(address)
    except Refusal as refusal:
        if refusal.code != "lms_no_token" or not is_interactive():
            raise
        say(str(refusal))
        access.name(address, getpass("Paste it here (it is not shown): "))


def _tell_if_not_kept(access: OwnAccess, address: Address, is_wanted: bool) -> None:
    if is_wanted and not access.is_kept(address):
        tell(worded(Notice("lms_token_not_kept")))


def _earlier(output: Path | None, address: Address) -> ClassFile | None:
    if not output:
        return pulling.last_pull(Path(), address)
    if not output.exists():
        return None
    if not (found := pulling.pulled_from(output, address)):
        raise Refusal("lms_in_the_way", path=str(output))
    return found


def _plan(
    session: Session, attempts: Sequence[Attempt], choices: planning.Choices, asks: bool
) -> planning.Plan:
    plan = planning.plan(session, attempts, choices)
    if asks and plan.changed and not choices.replace_changed:
        say("\nThese were changed in the LMS:", "yellow")
        _list(plan.changed)
        choices = replace(choices, replace_changed=confirm("Write over them?"))
        plan = planning.plan(session, attempts, choices)
    if asks and plan.fudged and not choices.fudge:
        say(f"\n{Notice('lms_fudge')}", "yellow")
        table(("Student", "Fudge points"), [(s.label(), f"{n:g}") for s, n in plan.fudged])
        if confirm("Remove them?"):
            choices = replace(choices, fudge=planning.Fudge.CLEAR)
        elif confirm("Keep them, and add the scores?"):
            choices = replace(choices, fudge=planning.Fudge.KEEP)
        plan = planning.plan(session, attempts, choices)
    return plan


def _list(changes: Sequence[planning.Change]) -> None:
    rows = [
        (
            change.student.label(),
            shorten(change.result.question, 24),
            "-" if change.before.score is None else f"{change.before.score:g}",
            f"{change.result.score:g}",
            (shorten(change.result.feedback, 40) or "(removed)") * change.has_feedback,
        )
        for change in changes
    ]
    table(("Student", "Question", "LMS has", "New", "Feedback"), rows)


def _show(plan: planning.Plan, most: int) -> None:
    if plan.changes:
        # What takes the place of a mark is what she most needs to see.
        _list(sorted(plan.changes, key=lambda change: change.before.score is None)[:most])
    if plan.changes[most:]:
        say(f"And {len(plan.changes) - most:,} more, which --dry-run lists.", "dim")
    for notice in plan.notices:
        say(worded(notice))
    _notes(plan.left)


def _notes(notes: Sequence[results.Note]) -> None:
    for reason, own in results.grouped(notes):
        say(worded(reason), "yellow")
        for note in own:
            question = note.question and f", question {shorten(note.question, 40)}"
            points = "" if note.points is None else f": {note.points:g}"
            say(f"  {note.student.label()}{question}{points}")


def _send(session: Session, activity: Activity, tickets: Sequence[results.Ticket]) -> bool:
    """Whether all of it arrived."""
    outcome, is_done = sending.Outcome(), False
    try:
        with progress("Sending (Ctrl-C stops)") as update:
            for start in range(0, len(tickets), sending.BATCH):
                update(start, len(tickets))
                sending.send(session, activity, tickets[start : start + sending.BATCH], outcome)
        is_done = True
    finally:
        if tickets:
            say(worded(Notice("lms_arrived", count=outcome.arrived)))
        _notes([*outcome.left, *outcome.asides])
        if not is_done:
            say(worded(Notice("lms_cut_off")), "yellow")
    return not outcome.left
