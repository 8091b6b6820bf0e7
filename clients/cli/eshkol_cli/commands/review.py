"""`eshkol review`."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from eshkol import Plan, StartError
from eshkol_cli import flags
from eshkol_cli.console import is_interactive, say, tell, worded
from eshkol_cli.marking_flags import Marking, Totalling
from eshkol_cli.starting import read, read_options
from eshkol_cli.starting import servers as start
from eshkol_cli.terminal import columns
from eshkol_marking.files.records import ClassFile
from eshkol_marking.session import downloads
from eshkol_marking.session.connection import Connection, Progress
from eshkol_marking.session.session import Session


def review(
    marking: Marking,
    totalling: Totalling,
    opinions: flags.Opinions,
    reading: flags.FileFlags,
    servers: flags.Servers,
    file: Annotated[
        Path | None, Argument(help="An export or an output; without one, choose it on the page.")
    ] = None,
    listen: Annotated[
        str, Option(help="A loopback address; port 0 takes any free one.", metavar="HOST:PORT")
    ] = "127.0.0.1:0",
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Mark on a page in your browser, see the class, and give feedback by group.

    Each action is saved at once, in the marks file that `eshkol grade` shares.
    """
    # Slow to import, and no other command needs them.
    from eshkol_marking.lms.access import OwnAccess
    from eshkol_marking.session.own_reader import OwnReader
    from eshkol_web import server
    from eshkol_web.classes import Opener
    from eshkol_web.models import ModelChoice

    guide, choice = opinions.guide_text(), ModelChoice()

    def load(source: ClassFile, asks: bool = False) -> Session:
        session = marking.open(source, Plan(), guide=guide, asks=asks)
        totalling.apply(session)
        if reading.questions and (marking != Marking() or guide):
            session.record.keep()  # the flags for the whole file will not repeat these
        return session

    @cache  # the servers start behind the page, which can then show a model's download
    def started(
        model: str | None, on_download: Progress
    ) -> Callable[[ClassFile, Progress], Connection]:
        chosen = replace(servers, model=model)
        return running.enter_context(start(chosen, opinions, on_download, behind=True))

    def connect(session: Session, on_download: Progress, on_embed: Progress) -> None:
        choice.failure = None
        try:
            attach = started(choice.chosen or servers.model, on_download)
            connection = attach(session.source, on_embed)
        except StartError as error:
            choice.note(session.source.path, error)
            if choice.failure:  # the page stays open, to offer the other model
                tell(worded(error))
            raise
        for notice in session.connect(connection):
            say(worded(notice), "yellow")

    def announce(link: str) -> None:
        say(link)
        saved = f" Each mark is saved in {first.marks_file}." if first else ""
        tell(f"Open that link.{saved} Ctrl-C stops.")

    source = read(file, reading) if file else None
    options, is_corrected = read_options(reading), False
    if source and source.unclear and is_interactive():
        source, is_corrected = columns.ask_unclear(source, options), True
    with server.listen(listen) as listener, ExitStack() as running:
        first = load(source, is_interactive()) if source else None
        if first and is_corrected:
            downloads.keep_roles(first, first.source.roles)
        is_hers = not (opinions.has_reader or servers.embedder or servers.clusterer)
        own = running.enter_context(closing(OwnReader())) if is_hers else None
        opener = Opener(options, load, connect, own, model=choice, lms=OwnAccess())
        server.serve(listener, first, opener, browser=not no_browser, announce=announce)
