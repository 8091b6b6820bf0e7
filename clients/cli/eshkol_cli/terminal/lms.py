"""Pulling and pushing in a terminal: what is shown, and what she is asked."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from getpass import getpass
from pathlib import Path

from eshkol import InputError
from eshkol_cli.console import is_interactive, progress, say, shorten, table, worded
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
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

_SHOWN = 20  # changes, before she is asked


def pull(url: str, output: Path | None, access: OwnAccess) -> None:
    address = parse(url)
    access.name(address)
    _ask_token(access, address)
    with reached(address, access) as activity, progress("Fetching the answers") as update:
        earlier = _earlier(output, activity.address)
        pulled = pulling.pull(activity, earlier, update)
    path = output or (earlier.path if earlier else Path(pulled.name))
    if path.exists() and not earlier:
        raise Refusal("lms_in_the_way", path=str(path))
    write_atomically(path, pulled.content)
    source = read_class(path)
    news = [downloads.news(earlier, source)] if earlier else []
    for notice in (*pulled.notices, *news, *access.notices(address)):
        say(worded(notice))
    rows = [
        (shorten(name, 30), shorten(source.prompts.get(name, ""), 50), f"{points.maximum:g}")
        for name, points in source.lms_points.items()
    ]
    table(("Question", "Wording", "Out of"), rows)
    say(f"Wrote {path}. To mark it, run: eshkol review {shlex.quote(str(path))}")


def push(
    session: Session,
    access: OwnAccess,
    address: str | None,
    choices: planning.Choices,
    *,
    dry_run: bool,
    yes: bool,
) -> bool:
    """Whether the LMS now has all that is released."""
    target = results.address_of(session)
    results.check_released(session)
    if address:
        access.name(target.named_by(address))
    _ask_token(access, target)
    asks = is_interactive() and not (yes or dry_run)
    with reached(target, access) as activity:
        with progress("Reading the LMS's marks") as update:
            attempts = activity.read(update, with_questions=False)
        say(f"{activity.title}, at {target}", "bold")
        plan = _plan(session, attempts, choices, asks)
        _show(plan, len(plan.changes) if dry_run else _SHOWN)
        if dry_run:
            say("Nothing was sent.")
            return True
        if plan.tickets and not (yes or asks):
            raise InputError("nothing was sent. To send it, add --yes")
        if plan.tickets and asks and not confirm("Send it?"):
            raise InputError("nothing was sent")
        sending.note_arrived(session, plan.arrived)
        is_whole = _send(session, activity, plan.tickets)
    for notice in access.notices(target):
        say(worded(notice))
    return is_whole and not plan.left


def _ask_token(access: OwnAccess, address: Address) -> None:
    try:
        access.token(address)
    except Refusal as refusal:
        if refusal.code != "lms_no_token" or not is_interactive():
            raise
        say(str(refusal))
        token = getpass("Paste it here (it is not shown): ")
        access.give(address, token, keep=confirm("Keep it in this computer's keyring?"))


def _earlier(output: Path | None, address: Address) -> ClassFile | None:
    if not output:
        return pulling.last_pull(Path(), address)
    if not output.exists():
        return pulling.last_pull(output.parent, address)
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
        _list(plan.by_weight()[:most])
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
