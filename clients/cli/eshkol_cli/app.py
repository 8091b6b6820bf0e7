"""The list of commands, and the one place where errors become messages."""

import typer

from eshkol import EshkolError
from eshkol_cli.commands import audit, forget, grade, group, housekeeping, lms, review, simulate
from eshkol_cli.console import accept_any_text, complain, worded
from eshkol_cli.flags import expand

app = typer.Typer(
    help="Group free-text answers, mark the few that matter, and carry the scores to the rest.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print students' answers
    rich_markup_mode=None,
)
for command in (
    grade.grade,
    review.review,
    lms.pull,
    lms.push,
    forget.forget,
    group.group,
    audit.audit,
    simulate.simulate,
    housekeeping.questions,
    housekeeping.serve,
    housekeeping.invite,
    housekeeping.download,
    housekeeping.clear_cache,
):
    app.command()(expand(command))


def run() -> int:
    accept_any_text()
    try:
        app(prog_name="eshkol")
    except EshkolError as error:
        complain(worded(error))
        return 1
    return 0
