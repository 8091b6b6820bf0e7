"""`eshkol forget`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from eshkol import InputError
from eshkol_cli import flags
from eshkol_cli.console import is_interactive, say, worded
from eshkol_cli.starting import read
from eshkol_cli.terminal.asking import confirm
from eshkol_marking.session import downloads, erasing
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session


def forget(
    file: flags.File,
    reading: flags.FileFlags,
    student: Annotated[str, Option(help="Whom to erase.", metavar="NAME_OR_ID")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    marks_file: Annotated[Path | None, Option(help="By default FILE.eshkol.json.")] = None,
) -> None:
    """Erase one student from the marks file, its history and its backups."""
    source = read(file, reading)
    session = Session(source, downloads.store_for(source, marks_file), Setup())
    who = erasing.find(session, student)
    if not yes and not is_interactive():
        raise InputError(f"that would erase {who.label()} for good. To do so, add --yes")
    if not yes and not confirm(f"Erase {who.label()}? That cannot be undone."):
        raise InputError("nothing was changed")
    for notice in erasing.forget(session, who):
        say(worded(notice))
