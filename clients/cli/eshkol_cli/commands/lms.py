"""`eshkol pull` and `eshkol push`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from eshkol_cli import flags
from eshkol_cli.starting import read
from eshkol_marking.session import downloads
from eshkol_marking.session.pushing import planning
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session

_TokenFile = Annotated[
    Path | None, Option(help="A file that holds your token; by default it is in ESHKOL_LMS_TOKEN.")
]
_KeepToken = Annotated[bool, Option("--keep-token", help="Keep it in this computer's keyring.")]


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
    # Slow to import, and no other command needs them.
    from eshkol_cli.terminal import lms
    from eshkol_marking.lms.access import OwnAccess

    lms.pull(url, output, OwnAccess(token_file, keep=keep_token))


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
    from eshkol_cli.terminal import lms
    from eshkol_marking.lms.access import OwnAccess

    source = read(file, reading)
    session = Session(source, downloads.store_for(source, marks_file), Setup())
    access, choices = (
        OwnAccess(token_file, keep=keep_token),
        planning.Choices(replace_changed, fudge),
    )
    if not lms.push(session, access, address, choices, dry_run=dry_run, yes=yes):
        raise Exit(1)
