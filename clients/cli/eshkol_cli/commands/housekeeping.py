"""The small commands."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Option

from eshkol import InputError
from eshkol.cache import cache_file, download_model
from eshkol_cli import flags
from eshkol_cli.console import downloading, say, shorten, table, tell
from eshkol_cli.starting import read
from eshkol_common.text import duplicate_key


def questions(file: flags.File, reading: flags.FileFlags) -> None:
    """List a file's questions."""
    source = read(file, reading)
    table(
        ["Question", "Answers", "Different", "Blank", "Marked", "Wording"],
        [
            [
                shorten(name, 40),
                len(rows),
                len({duplicate_key(row.answer) for row in rows} - {""}),
                sum(not duplicate_key(row.answer) for row in rows),
                sum(row.mark is not None for row in rows),
                shorten(source.prompts.get(name, ""), 60),
            ]
            for name, rows in source.questions().items()
        ],
    )


def serve(server: Annotated[str, Argument(help="embedder, clusterer, reader or courses.")]) -> None:
    """Run a server. `eshkol serve embedder --help` lists its flags."""
    # The entry point starts the real servers before typer is even imported.
    raise InputError(
        f"the server must be embedder, clusterer, reader or courses, and is {server!r}"
    )


def invite(
    name: Annotated[str, Argument(help="A new lead's, or one who needs to sign in again.")],
    database: Annotated[
        str | None,
        Option(help="As given to `eshkol serve courses`.", metavar="URL", envvar="ESHKOL_DATABASE"),
    ] = None,
    revoke: Annotated[
        bool, Option("--revoke", help="Instead, end her link and all her sign-ins.")
    ] = False,
) -> None:
    """Print a link that signs a lead in to the course server, once."""
    # Only a course server has a database, and the libraries for one.
    from eshkol_courses.accounts import Accounts
    from eshkol_courses.database import Database

    with closing(Database(database, makes=False)) as opened:
        if revoke:
            Accounts(opened).revoke_lead(name)
            tell(f"{name} is signed out. A new invitation leads back to the same courses.")
            return
        link, is_new = Accounts(opened).invite_lead(name)
    say(link)
    whom = "a new lead" if is_new else "the lead of that name, with the courses that she has"
    tell(f"Send that link to {name} alone. It works once, and signs in {whom}.")


def download(
    model: Annotated[str, Argument(help="alephbert (for Hebrew), multilingual, or a hub name.")],
) -> None:
    """Fetch a model ahead of time, so that it needs no network later."""
    with downloading() as update:
        found = download_model(model, update)
    say(f"{found.name} is ready, and needs no network.")


def clear_cache() -> None:
    """Delete the vectors that local mode has kept on disk."""
    try:
        cache_file().unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete {cache_file()}: {error.strerror}.") from None
    say(f"Cleared {cache_file()}.")
